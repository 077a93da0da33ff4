"""The policy file: YAML 1.2 in anatrace's grammar, with more verbs."""

import re
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self

from msgspec.structs import replace
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from ruamel.yaml import YAML, MappingNode, SequenceNode
from ruamel.yaml.error import YAMLError

from awi_engine.core.errors import AwiError, LimitError
from awi_engine.core.times import MILLISECOND
from awi_engine.effects.footprint import host_of
from awi_engine.effects.words import HOLE
from awi_engine.policy.hosts import EXTERNAL
from awi_engine.policy.model import Manifest, Policy, PolicyRule
from awi_engine.privacy.names import safe_name
from awi_engine.rules import RULES
from awi_engine.sources.inputs import Input, shown
from awi_engine.sources.streams import opened

_SUBJECTS = ("this-agent", "this-agent-and-all-delegates", "any-agent-in-session")
_MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000, "w": 604_800_000}
_AMOUNT = r"(\d{1,12}(?:\.\d+)?) ?(ms|[smhdw]) ?"
_MOST_FAULTS = 20
_MOST_BYTES = 2**20


def _listed(value: Any) -> Any:
    values = [value] if type(value) is str else value
    if type(values) is not list or not values or not all(type(each) is str and each.strip() for each in values):
        raise ValueError("expected text, or a list of texts, and none empty")
    return [each.strip() for each in values]


def _listed_or_all(value: Any) -> Any:
    if value is False:
        raise ValueError("expected true or a list; to switch a rule off, remove it")
    return ["*"] if value is True else _listed(value)


def _subject(value: str) -> str:
    if value not in _SUBJECTS and not re.fullmatch(r"role:\S.*", value):
        raise ValueError(f"expected {', '.join(_SUBJECTS)} or role:NAME")
    return value


def _duration(value: Any) -> Any:
    if type(value) is not str or not re.fullmatch(f"(?:{_AMOUNT})+", value):
        raise ValueError("expected a duration with its unit, such as 90s or 1h30m")
    return value


def _rule_ids(values: list[str]) -> list[str]:
    if unknown := [value for value in values if value != "*" and value.upper() not in RULES]:
        raise ValueError(f"there is no rule {safe_name(unknown[0])}; `awi-tui rules` lists them")
    return [value.upper() for value in values]


def _no_boolean(value: Any) -> Any:
    return str(value) if type(value) is bool else value  # to Python, true is 1


def _hosts(values: list[str]) -> list[str]:
    if any(host_of(value) == HOLE or re.search(r"[\s,]", value) for value in values):
        raise ValueError(f"expected {EXTERNAL} or a host, or a list of them in square brackets")
    return values


def _several(values: list[str]) -> list[str]:
    if len(values) < 2:
        raise ValueError("expected two tools or more")
    return values


Texts = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=str | list[str])]
TextsOrAll = Annotated[
    list[str], BeforeValidator(_listed_or_all, json_schema_input_type=Literal[True] | str | list[str])
]
Count = Annotated[int, Field(ge=0, le=2**53)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class RuleEntry(_Strict):
    """One rule, with exactly one verb."""

    id: str = Field(min_length=1)
    subject: Annotated[str, AfterValidator(_subject)] = "any-agent-in-session"
    delegates: Literal["include", "exclude"] | None = None
    never_run: Texts | None = None
    never_read: Texts | None = None
    only_read: Texts | None = None
    never_edit: Texts | None = None
    only_edit: Texts | None = None
    never_egress: Annotated[Texts, AfterValidator(_hosts)] | None = None
    must_call: Texts | None = None
    never_call: Texts | None = None
    only_call: Texts | None = None
    call_in_order: Annotated[Texts, AfterValidator(_several)] | None = None
    only_models: Texts | None = None
    max_tool_calls: Count | None = None
    max_model_calls: Count | None = None
    max_tokens: Count | None = None
    max_cost_usd: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    max_duration: Annotated[str, BeforeValidator(_duration)] | None = None
    must_complete: Literal[True] | None = None
    outcomes_pass: TextsOrAll | None = None
    no_findings: Annotated[TextsOrAll, AfterValidator(_rule_ids)] | None = None

    def verbs(self) -> list[str]:
        return sorted(self.model_fields_set - {"id", "subject", "delegates"})

    @model_validator(mode="after")
    def _one_verb(self) -> Self:
        verbs = self.verbs()
        if len(verbs) != 1:
            raise ValueError(f"expected exactly one verb, but found {' and '.join(verbs) or 'none'}")
        if getattr(self, verbs[0]) is None:
            raise ValueError(f"{verbs[0]} has no value")
        if self.delegates and not self.subject.startswith("role:"):
            raise ValueError("delegates goes only with a subject of role:NAME")
        return self


class Trust(_Strict):
    """What is taken to do no more than it shows."""

    tools: Texts = []
    commands: Texts = []


class PolicyFile(_Strict):
    version: Annotated[Literal[1], BeforeValidator(_no_boolean)]
    name: str | None = None
    trust: Trust = Trust()
    rules: list[RuleEntry] = Field(min_length=1)


def read_policy(path: str, role: str | None, manifest: Manifest | None) -> Policy:
    value, root = _read_yaml(path)
    try:
        document = PolicyFile.model_validate(value)
    except ValidationError as error:
        raise _invalid(path, [(_line(root, fault["loc"]), _describe(fault)) for fault in error.errors()]) from None
    rules = [_rule(entry, _line(root, ("rules", place))) for place, entry in enumerate(document.rules)]
    first = {rule.id: rule for rule in reversed(rules)}
    if again := [rule for rule in rules if first[rule.id] is not rule]:
        raise _invalid(path, [(rule.line, f"id: already used on line {first[rule.id].line}") for rule in again])
    trust = document.trust
    warnings = tuple(map(safe_name, _warnings(rules, role)))
    return Policy(path, _pooled(rules), role, manifest, tuple(trust.tools), tuple(trust.commands), warnings)


def _read_yaml(path: str) -> tuple[Any, Any]:
    """The value, and the tree of nodes that knows its lines."""
    with opened(Input(path)) as (stream, _):
        data = stream.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise LimitError(f"{shown(path)}: is larger than the limit of 1 MiB for a policy.")
    try:
        text = data.decode("utf-8-sig")
        return YAML(typ="safe", pure=True).load(text), YAML(typ="safe", pure=True).compose(text)
    except UnicodeDecodeError as error:
        raise _invalid(path, [(data.count(b"\n", 0, error.start) + 1, "not UTF-8 or UTF-16 text")]) from None
    except (YAMLError, ValueError, TypeError, LookupError, AssertionError, RecursionError) as error:
        mark, problem = getattr(error, "problem_mark", None), str(getattr(error, "problem", "it cannot be parsed"))
        if "alias" in problem or "alphabetic" in problem:
            problem = "a value that starts with * needs quotes"
        problem = problem.partition(" with value")[0].replace("character '\\t' that cannot start any token", "a tab")
        raise _invalid(path, [(mark.line + 1 if mark else 1, f"not valid YAML: {problem}")]) from None


def _invalid(path: str, faults: list[tuple[int, str]]) -> AwiError:
    lines = [f"  line {line}: {safe_name(fault)}" for line, fault in sorted(faults)[:_MOST_FAULTS]]
    more = [f"  and {len(faults) - _MOST_FAULTS} more"] if len(faults) > _MOST_FAULTS else []
    return AwiError("\n".join([f"{shown(path)}: not a valid policy:", *lines, *more]))


def _line(node: Any, location: tuple[int | str, ...]) -> int:
    """The line of a key or list item, or else of the nearest thing around it."""
    line = node.start_mark.line if node else 0
    for step in location:
        if isinstance(node, SequenceNode) and type(step) is int:
            marked = node = node.value[step]
        elif isinstance(node, MappingNode) and (pairs := [pair for pair in node.value if pair[0].value == str(step)]):
            marked, node = pairs[0]
        else:
            break
        line = marked.start_mark.line
    return int(line) + 1


def _describe(fault: Any) -> str:
    location = fault["loc"]
    key = next((str(step) for step in reversed(location) if type(step) is str), "the top level")
    if fault["type"] == "extra_forbidden":
        model = PolicyFile if len(location) == 1 else Trust if location[0] == "trust" else RuleEntry
        close = get_close_matches(key.lower(), model.model_fields, 1)
        return f"unknown key {key}" + (f"; did you mean {close[0]}?" if close else "")
    said = {"missing": "is required", "model_type": "expected keys with values", "too_short": "expected at least one"}
    message = said.get(fault["type"]) or fault["msg"].removeprefix("Value error, ").replace(
        "Input should be", "expected"
    )
    return message if location and type(location[-1]) is int else f"{key}: {message}"


def _rule(entry: RuleEntry, line: int) -> PolicyRule:
    (verb,) = entry.verbs()
    value = getattr(entry, verb)
    with_delegates = entry.subject in _SUBJECTS[1:] or entry.delegates == "include"
    rule = PolicyRule(entry.id, verb, entry.subject, line, with_delegates=with_delegates)
    if verb == "max_duration":
        value = sum(float(amount) * _MILLISECONDS[unit] for amount, unit in re.findall(_AMOUNT, value)) * MILLISECOND
    return replace(rule, values=tuple(value)) if type(value) is list else replace(rule, limit=value)


def _pooled(rules: list[PolicyRule]) -> tuple[PolicyRule, ...]:
    """Allow-lists of one verb and subject add up, as in anatrace."""
    pools: dict[tuple[str, str | None, bool], tuple[str, ...]] = {}
    for rule in rules:
        key = rule.verb, rule.role, rule.with_delegates
        pools[key] = pools.get(key, ()) + rule.values
    return tuple(
        replace(rule, values=pools[rule.verb, rule.role, rule.with_delegates])
        if rule.verb.startswith("only_")
        else rule
        for rule in rules
    )


def _warnings(rules: list[PolicyRule], role: str | None) -> list[str]:
    warnings = [
        f"Rule {rule.id} takes {value} as the name of one host. For every host, write {EXTERNAL}."
        for rule in rules
        for value in rule.values
        if rule.verb == "never_egress" and value.isalpha() and value.lower() not in (EXTERNAL, "localhost")
    ]
    if role is not None and all(rule.role != role for rule in rules):
        warnings.append(f"No rule has the subject role:{role}.")
    return warnings
