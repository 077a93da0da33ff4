"""The config file. Its model, and so its schema, is built from the settings that each rule declares."""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, create_model

from awi_engine.analysis.strategy import strategy_of
from awi_engine.core.config import Config, Ignore, Rates
from awi_engine.core.errors import AwiError
from awi_engine.core.profiles import DEFAULT, Profile
from awi_engine.rules.rule import Rule
from awi_engine.rules.ruleset import RuleSet, builtin_rules
from awi_engine.sources.cursor import Cursor
from awi_engine.sources.inputs import Input

_STRICT = ConfigDict(extra="forbid", strict=True)
_MILLION = 10**6
_PART = "[A-Za-z_][A-Za-z0-9_]*"
_REASONS = {
    "extra_forbidden": "unknown key (letter case matters)",
    "model_type": "expected an object",
    "string_pattern_mismatch": "expected names joined by dots, such as meta.requestId",
}


def _whole(value: Any) -> Any:
    return int(value) if type(value) is float and value.is_integer() else value


def _no_reserved_part(path: str) -> str:
    if {"__proto__", "constructor", "prototype"} & set(path.split(".")):
        raise ValueError("AWI allows no part named __proto__, constructor or prototype")
    return path


def _number(low: int, high: int, description: str) -> Any:
    return Annotated[int, Field(ge=low, le=high, description=description), BeforeValidator(_whole)]


IgnorePath = Annotated[str, Field(pattern=rf"^{_PART}(\.{_PART}){{0,63}}$"), AfterValidator(_no_reserved_part)]
ToolPattern = Annotated[str, Field(min_length=1)]


class Fingerprint(BaseModel):
    model_config = _STRICT
    ignorePaths: list[IgnorePath] = Field([], max_length=100, description="Arguments left out when calls are compared.")


class Tools(BaseModel):
    """Tool names, or shell patterns such as mcp__docs__*."""

    model_config = _STRICT
    exempt: list[ToolPattern] = Field([], description="Their calls are never part of a finding.")
    polling: list[ToolPattern] = Field([], description="They only wait, so their repeats belong to AWI102.")
    stateChanging: list[ToolPattern] = Field([], description="A success of one is progress, and ends a repeat.")


Dollars = Annotated[float, Field(ge=0, le=_MILLION, allow_inf_nan=False)]


class Price(BaseModel):
    """US dollars for a million tokens."""

    model_config = _STRICT
    input: Dollars
    output: Dollars
    cacheRead: Dollars | None = Field(None, description="By default as input.")
    cacheWrite: Dollars | None = Field(None, description="By default as input.")
    cacheWrite1h: Dollars | None = Field(None, description="Of a write kept for an hour. By default as cacheWrite.")

    def rates(self) -> Rates:
        read = self.input if self.cacheRead is None else self.cacheRead
        written = self.input if self.cacheWrite is None else self.cacheWrite
        kept = written if self.cacheWrite1h is None else self.cacheWrite1h
        return Rates(*(price / _MILLION for price in (self.input, self.output, read, written, kept)))


class IgnoreEntry(BaseModel):
    """Findings that are counted, and not reported."""

    model_config = _STRICT
    rule: ToolPattern = Field(description="A rule's id, or a shell pattern.")
    tool: ToolPattern | None = Field(None, description="Only where every call of the finding is of this tool.")
    reason: str = Field("", description="Why, for whoever reads the config.")


def _rule_model(rule: Rule) -> type[BaseModel]:
    fields: dict[str, Any] = {
        name: (_number(setting.low, setting.high, setting.meaning), setting.default)
        for name, setting in rule.settings.items()
    }
    return create_model(rule.id, __config__=_STRICT, __doc__=rule.title, enabled=(bool, rule.enabled), **fields)


@lru_cache(maxsize=4)
def config_model(rules: RuleSet, profile: Profile = DEFAULT) -> type[BaseModel]:
    def optional(model: type[BaseModel]) -> Any:
        return model, Field(default_factory=model)

    by_id = {rule.id: optional(_rule_model(rule)) for rule in rules}
    fields: dict[str, Any] = {
        "version": (_number(1, 1, "The version of this format."), 1),
        "rules": optional(create_model("Rules", __config__=_STRICT, **by_id)),
        "fingerprint": optional(Fingerprint),
        "tools": optional(Tools),
        "prices": (dict[str, Price], Field({}, description="By model name or shell pattern. They win over the list.")),
        "ignore": (list[IgnoreEntry], []),
        "schema_url": (str, Field("", alias="$schema")),
    }
    if (keys := strategy_of(profile).config_keys) is not None:
        fields = {key: fields[key] for key in keys}
    return create_model("Config", __config__=_STRICT, **fields)


def parse_config(
    value: Any, profile: Profile = DEFAULT, rules: RuleSet | None = None, *, path: str | None = None
) -> Config:
    """It may set the `rules`, by default the profile's. `path` is the file that held it."""
    model = config_model(rules or builtin_rules(profile), profile)
    try:
        given = model.model_validate(value).model_dump(exclude_unset=True)
    except ValidationError as error:
        faults = [(fault["loc"], _REASONS.get(fault["type"], fault["msg"])) for fault in error.errors()[:4]]
        raise _invalid(path, faults) from None
    ignore = tuple(Ignore(entry["rule"], entry.get("tool")) for entry in given.get("ignore", ()))
    for place, entry in enumerate(ignore):
        if re.fullmatch(r"(?i)AWI\d+", entry.rule) and entry.rule.upper() not in builtin_rules(profile):
            raise _invalid(path, [(("ignore", place, "rule"), f"there is no rule {entry.rule}")])
    tools = given.get("tools", {})
    return Config(
        given.get("rules", {}),
        tuple(given.get("fingerprint", {}).get("ignorePaths", ())),
        exempt_tools=tuple(tools.get("exempt", ())),
        polling_tools=tuple(tools.get("polling", ())),
        state_changing_tools=tuple(tools.get("stateChanging", ())),
        prices=tuple((model, Price(**price).rates()) for model, price in given.get("prices", {}).items()),
        ignore=ignore,
    )


def _invalid(path: str | None, faults: list[tuple[tuple[str | int, ...], str]]) -> AwiError:
    from awi_engine.core.yamltext import line_in_json

    data = Path(path).read_bytes() if path and os.path.isfile(path) else None  # a pipe cannot be read again
    lines = [
        f"  {f'line {line_in_json(data, at)}: ' if data else ''}{'.'.join(map(str, at)) or 'the top level'}: {problem}"
        for at, problem in faults
    ]
    heading = f"{path or 'config'}: not a valid config (`awi-tui schema config` has the keys):"
    return AwiError("\n".join([heading, *lines]))


def read_config(path: str | os.PathLike[str], profile: Profile = DEFAULT, rules: RuleSet | None = None) -> Config:
    name = os.fspath(path)
    return parse_config(Cursor(Input(name)).document(strict=True).value, profile, rules, path=name)
