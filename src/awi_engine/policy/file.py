"""The policy file: YAML 1.2 in anatrace's grammar, with more verbs."""

import os
import re
from collections.abc import Collection, Container, Iterable
from typing import Any

from msgspec.structs import replace

from awi_engine.core import yamltext
from awi_engine.core.errors import AwiError, LimitError
from awi_engine.policy import values
from awi_engine.policy.gaps import Trust
from awi_engine.policy.hosts import EXTERNAL
from awi_engine.policy.model import Policy, PolicyRule
from awi_engine.policy.values import BadValue, Value
from awi_engine.policy.verbs import VERBS
from awi_engine.privacy.sanitize import sanitize
from awi_engine.sources.inputs import Input, shown
from awi_engine.sources.streams import opened

DEFAULT_POLICY = ".anatrace.yaml"
_SUBJECTS = ("this-agent", "this-agent-and-all-delegates", "any-agent-in-session")
_MOST_FAULTS = 20
_MOST_BYTES = 2**20

StrPath = str | os.PathLike[str]
Path = tuple[str | int, ...]


def _text(pattern: str, expected: str) -> Value:
    def read(value: Any) -> str:
        if type(value) is not str or not re.fullmatch(pattern, value):
            raise BadValue(f"expected {expected}")
        return value

    return Value(read, {"type": "string", "pattern": f"^(?:{pattern})$"})


_ANY_TEXT = _text(r"[\s\S]*", "text")
_RULE_KEYS = {
    "id": _text(r"[\s\S]+", "text"),
    "description": _ANY_TEXT,
    "severity": _text("error|warning", "error or warning"),
    "subject": _text("|".join([*_SUBJECTS, r"role:\S.*"]), f"{', '.join(_SUBJECTS)} or role:NAME"),
    "delegates": _text("include|exclude", "include or exclude"),
}
_TRUST_KEYS = {"tools": values.NAMES, "commands": values.COMMANDS}


def load_policy(
    path: StrPath,
    role: str | None = None,
    capture_manifest: StrPath | None = None,
    rules: Container[str] | None = None,
) -> Policy:
    """`role` is the one that the run's root agent plays, and the manifest lists the delegates that were launched.

    Given the ids of the `rules` that will run, it refuses a `no_findings` that names another.
    """
    name = os.fspath(path)
    with opened(Input(name)) as (stream, _):
        data = stream.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise LimitError(f"{shown(name)}: is larger than the limit of 1 MiB for a policy.")
    policy = parse_policy(data, name, role, rules)
    if capture_manifest is None:
        return policy
    from awi_engine.policy.manifest import read_manifest

    return replace(policy, manifest=read_manifest(os.fspath(capture_manifest)))


def parse_policy(
    data: bytes | str, path: str, role: str | None = None, rule_ids: Container[str] | None = None
) -> Policy:
    try:
        document = yamltext.load(data, lenient=True)
    except yamltext.YamlError as error:
        raise _invalid(path, [(error.position.line, f"not valid YAML: {error.problem}")]) from None
    if document.value is None:
        raise _invalid(path, [(1, "it is empty; `awi-tui check PATH --suggest` prints one to start from")])
    reader = _Reader(document, rule_ids)
    rules, trust = reader.read()
    if reader.faults:
        raise _invalid(path, reader.faults)
    return Policy(path, _pooled(rules), role, None, trust, tuple(map(sanitize, _warnings(rules, role))))


def schema() -> dict[str, Any]:
    def of(keys: dict[str, Value]) -> dict[str, Any]:
        return {key: value.schema for key, value in keys.items()}

    def closed(properties: dict[str, Any], *required: str) -> dict[str, Any]:
        return {"type": "object", "properties": properties, "required": [*required], "additionalProperties": False}

    verbs = {name: {"description": verb.summary} | verb.value.schema for name, verb in VERBS.items()}
    rule = closed(of(_RULE_KEYS | {"except": values.PHRASES}) | verbs, "id")
    rule["oneOf"] = [{"required": [name]} for name in VERBS]
    top = {
        "version": {"const": 1},
        "name": {"type": ["string", "null"]},
        "trust": closed(of(_TRUST_KEYS)) | {"description": Trust.__doc__},
        "rules": {"type": "array", "items": rule, "minItems": 1},
    }
    return closed(top, "version", "rules")


class _Reader:
    """It goes on after a fault, so that one message names them all."""

    def __init__(self, document: yamltext.Document, rule_ids: Container[str] | None) -> None:
        self._document, self._rule_ids = document, rule_ids
        self.faults: list[tuple[int, str]] = []

    def read(self) -> tuple[list[PolicyRule], Trust]:
        top = self._mapping(self._document.value, (), ("version", "name", "trust", "rules"), ("version", "rules"))
        if top.get("version", 1) != 1 or top.get("version") is True:
            self._fault(("version",), "version: expected 1")
        self._fields(top, (), {"name": _ANY_TEXT})
        given = self._mapping(top.get("trust", {}), ("trust",), _TRUST_KEYS)
        trust = Trust(**self._fields({key: each for key, each in given.items() if each}, ("trust",), _TRUST_KEYS))
        entries = top.get("rules")
        if type(entries) is not list or not entries:
            if "rules" in top:
                self._fault(("rules",), "rules: expected a list of at least one")
            return [], trust
        rules = [rule for place, entry in enumerate(entries) if (rule := self._rule(entry, ("rules", place)))]
        first = {rule.id: rule for rule in reversed(rules)}
        self.faults += [
            (rule.line, f"id: already used on line {first[rule.id].line}")
            for rule in rules
            if first[rule.id] is not rule
        ]
        return rules, trust

    def _rule(self, entry: Any, at: Path) -> PolicyRule | None:
        before = len(self.faults)
        entry = self._mapping(entry, at, [*_RULE_KEYS, "except", *VERBS], ("id",))
        fields = self._fields(entry, at, _RULE_KEYS)
        if len(self.faults) > before:
            return None
        names = sorted(entry.keys() & VERBS.keys())
        subject = fields.get("subject", "any-agent-in-session")
        if len(names) != 1:
            self._fault(at, f"expected exactly one verb, but found {' and '.join(names) or 'none'}")
            return None
        verb = VERBS[names[0]]
        if entry[verb.name] is None:
            self._fault(at, f"{verb.name} has no value")
        if "delegates" in fields and not subject.startswith("role:"):
            self._fault(at, "delegates goes only with a subject of role:NAME")
        if "except" in entry and verb.exceptions is None:
            self._fault((*at, "except"), f"{verb.name} takes no except")
        fields |= self._fields(entry, at, {verb.name: verb.value, "except": verb.exceptions or values.PHRASES})
        if len(self.faults) > before:
            return None
        rule = PolicyRule(
            fields["id"],
            verb.name,
            subject,
            self._document.position(at).line,
            fields[verb.name],
            fields.get("except", ()),
            with_delegates=subject in _SUBJECTS[1:] or fields.get("delegates") == "include",
            severity=fields.get("severity", "error"),
            description=" ".join(fields.get("description", "").split()),
        )
        self._check_references(rule, at)
        return rule

    def _check_references(self, rule: PolicyRule, at: Path) -> None:
        verb = VERBS[rule.verb]
        for place, exception in enumerate(rule.exceptions):
            if rule.value == (exception,) or exception in ("*", "**", EXTERNAL):
                self._fault((*at, "except", place), "except: it leaves nothing for the rule to match")
            elif verb.faulty_exception and (problem := verb.faulty_exception(rule, exception)):
                self._fault((*at, "except", place), f"except: {problem}")
        if rule.verb == "no_findings" and self._rule_ids is not None:
            for key, named in (rule.verb, rule.value), ("except", rule.exceptions):
                if unknown := [each for each in named if each != "*" and each not in self._rule_ids]:
                    said = f"there is no rule {unknown[0]}; `awi-tui rules` lists ours, and --rules loads yours"
                    self._fault((*at, key), f"{key}: {said}")

    def _mapping(self, value: Any, at: Path, keys: Collection[str], required: Iterable[str] = ()) -> dict[str, Any]:
        if type(value) is not dict:
            self._fault(at, "expected keys with values")
            return {}
        for key in value.keys() - keys:
            from difflib import get_close_matches

            close = get_close_matches(key.lower(), keys, 1)
            self._fault((*at, key), f"unknown key {key}" + (f"; did you mean {close[0]}?" if close else ""))
        for key in required:
            if value.get(key) is None:
                self._fault((*at, key), f"{key}: is required")
        return value

    def _fields(self, mapping: dict[str, Any], at: Path, keys: dict[str, Value]) -> dict[str, Any]:
        fields = {}
        for key, value in keys.items():
            try:
                if mapping.get(key) is not None:
                    fields[key] = value.read(mapping[key])
            except BadValue as error:
                self._fault((*at, key, *error.path), f"{key}: {error}")
        return fields

    def _fault(self, at: Path, problem: str) -> None:
        self.faults.append((self._document.position(at, of_key=True).line, problem))


def _invalid(path: str, faults: list[tuple[int, str]]) -> AwiError:
    from awi_engine.privacy.names import safe_name

    lines = [f"  line {line}: {safe_name(fault)}" for line, fault in sorted(faults)[:_MOST_FAULTS]]
    more = [f"  and {len(faults) - _MOST_FAULTS} more"] if len(faults) > _MOST_FAULTS else []
    return AwiError("\n".join([f"{shown(path)}: not a valid policy:", *lines, *more]))


def _pooled(rules: list[PolicyRule]) -> tuple[PolicyRule, ...]:
    def key(rule: PolicyRule) -> tuple[object, ...]:
        return rule.verb, rule.role, rule.with_delegates, rule.severity

    pools: dict[tuple[object, ...], tuple[str, ...]] = {}
    for rule in rules:
        if VERBS[rule.verb].pools:
            pools[key(rule)] = pools.get(key(rule), ()) + rule.value
    return tuple(replace(rule, value=pools.get(key(rule), rule.value)) for rule in rules)


def _warnings(rules: list[PolicyRule], role: str | None) -> list[str]:
    warnings = [
        f"Rule {rule.id} takes {value} as the name of one host. For every host, write {EXTERNAL}."
        for rule in rules
        if rule.verb == "never_egress"
        for value in rule.value
        if value.isalpha() and value.lower() not in (EXTERNAL, "localhost")
    ]
    if role is not None and all(rule.role != role for rule in rules):
        warnings.append(f"No rule has the subject role:{role}.")
    return warnings
