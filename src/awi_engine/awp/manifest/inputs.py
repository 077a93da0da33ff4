"""The values of `--input`, checked against their declarations."""

import json
import subprocess
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from msgspec import UNSET

from awi_engine.awp.diagnostics import Exit, Path, Problem, Refusal
from awi_engine.awp.manifest.expressions import as_text
from awi_engine.awp.manifest.model import Input
from awi_engine.awp.manifest.resolve import Workflow
from awi_engine.formats.logs.awp_chain import canonical

_INVALID = "x-awi-tui.input-invalid"
PATTERN_SECONDS = 5  # for all of a workflow's inputs
_MATCHER = """import json, regress
for pattern, text in json.loads(input()):
    print(int(regress.Regex(pattern, "u").find(text) is not None), flush=True)"""
_TYPES: dict[str, tuple[Any, str]] = {
    "integer": (int, "a whole number"),
    "number": (int | float, "a number"),
    "boolean": (bool, "true or false"),
    "object": (dict, "a JSON object"),
    "array": (list, "a JSON array"),
}


def input_values(workflow: Workflow, given: Mapping[str, str], *, complete: bool) -> dict[str, Any]:
    """By name, with defaults. Unless `complete`, a required input may be left out. Raises `Refusal`."""
    values: dict[str, Any] = {}
    if faults := workflow.document.diagnostics(_read(workflow.spec.inputs, given, complete, values)):
        raise Refusal(Exit.CHECK_FAILED, faults)
    return values


def _read(inputs: list[Input], given: Mapping[str, str], complete: bool, values: dict[str, Any]) -> Iterator[Problem]:
    """No message quotes a given value."""
    for name in sorted(given.keys() - {each.name for each in inputs}):
        yield Problem(
            _INVALID, ("spec", "inputs"), f'--input gives "{name}", which is not declared', "5.3", at_key=True
        )
    for place, declared in enumerate(inputs):
        name = declared.name
        path: Path = ("spec", "inputs", place)
        try:
            value = _parsed(declared, given[name]) if name in given else declared.default
            if value is not UNSET:
                values[name] = _checked(declared, value)
            elif declared.required and complete:
                yield Problem(_INVALID, path, f'input "{name}" is required', "5.3", hint=f"add --input {name}=VALUE")
        except ValueError as expected:
            yield Problem(_INVALID, path, f'input "{name}" is not {expected}', "5.3")
    yield from _mismatches(inputs, values)


def _mismatches(inputs: list[Input], values: dict[str, Any]) -> Iterator[Problem]:
    shaped = [(place, each) for place, each in enumerate(inputs) if each.pattern and type(values.get(each.name)) is str]
    matched = _matched([(each.pattern, values[each.name]) for _, each in shaped]) if shaped else []
    for number, (place, each) in enumerate(shaped[: len(matched) + 1]):
        path: Path = ("spec", "inputs", place)
        if number == len(matched):
            message = f'the pattern of input "{each.name}" gave no result within {PATTERN_SECONDS} seconds'
            yield Problem(_INVALID, (*path, "pattern"), message, "5.3", hint="avoid a repeat within a repeat")
        elif not matched[number]:
            yield Problem(_INVALID, path, f'input "{each.name}" is not a match for {each.pattern}', "5.3")


def _matched(pairs: list[tuple[str | None, str]]) -> list[bool]:
    """As many as end in time. A match can backtrack for years, and only the end of its process stops it."""
    words, given = [sys.executable, "-P", "-c", _MATCHER], json.dumps(pairs).encode()
    try:
        printed = subprocess.run(words, input=given, capture_output=True, timeout=PATTERN_SECONDS).stdout
    except subprocess.TimeoutExpired as late:
        printed = late.stdout or b""
    return [word == b"1" for word in printed.split()]


def _parsed(declared: Input, text: str) -> Any:
    shape, expected = _TYPES.get(declared.type, (None, "text in UTF-8"))
    try:
        data = text.encode()
        value = text if shape is None else msgspec.json.decode(data.lower() if shape is bool else data, type=shape)
        canonical(value)  # the log needs its digest
    except (ValueError, RecursionError):
        raise ValueError(expected) from None
    return value


def _checked(declared: Input, value: Any) -> Any:
    if declared.enum is not None and canonical(value) not in map(canonical, declared.enum):
        raise ValueError(f"one of {', '.join(map(as_text, declared.enum))}")
    return value
