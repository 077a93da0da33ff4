"""The values of `--input`, checked against their declarations."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from msgspec import UNSET

from awi_engine.awp.diagnostics import Exit, Path, Problem, Refusal
from awi_engine.awp.manifest.expressions import as_text
from awi_engine.awp.manifest.model import Input
from awi_engine.awp.manifest.resolve import Workflow
from awi_engine.awp.structure import regex
from awi_engine.formats.logs.awp_chain import canonical

_INVALID = "x-awi-tui.input-invalid"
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
    if declared.pattern is not None and type(value) is str and regex(declared.pattern).find(value) is None:
        raise ValueError(f"a match for {declared.pattern}")
    return value
