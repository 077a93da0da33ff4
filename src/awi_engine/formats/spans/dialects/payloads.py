"""Recorded values, out of the text and envelopes that instrumentation puts around them."""

import json
import warnings
from typing import Any

from awi_engine.core.errors import LimitError
from awi_engine.core.jsontext import embedded, parse
from awi_engine.formats.fields import text

_PLACEHOLDERS = frozenset(
    {"__REDACTED__", "[REDACTED]", "<redacted>", "<REDACTED>", "<not specified>", "<not serializable>", "<omitted>"}
)
_LONGEST_LITERAL = 100_000  # Python's parser takes a hundred times its input in memory


def recorded(value: Any) -> bool:
    """False for nothing, and for what is written in place of a value when capture is off."""
    if type(value) is not str:
        return value is not None
    return len(value) > 80 or not (value in _PLACEHOLDERS or value.startswith("[Scrubbed due to"))


def structured(value: Any) -> Any:
    """What a string holds as JSON, or as a Python dict's repr. Anything else is returned as it is."""
    parsed = embedded(value)
    if parsed is not value or type(value) is not str or not value.startswith("{'") or len(value) > _LONGEST_LITERAL:
        return parsed
    import ast

    try:
        with warnings.catch_warnings(action="ignore"):
            return parse(json.dumps(ast.literal_eval(value), allow_nan=False))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError, OverflowError, LimitError):
        return value


def bound(arguments: Any) -> Any:
    """The arguments in a record of a Python call, `{"args": [...], "kwargs": {...}}`."""
    if type(arguments) is not dict or arguments.keys() - {"sanitize_inputs_outputs"} != {"args", "kwargs"}:
        return arguments
    positional, named = arguments["args"], arguments["kwargs"]
    if type(positional) is not list or type(named) is not dict:
        return arguments
    if positional and named:
        return {"args": positional, "kwargs": named}
    return named if not positional else positional[0] if len(positional) == 1 else positional


def joined(blocks: Any) -> Any:
    """A list of text blocks as one text. Anything else is returned as it is."""
    if type(blocks) is list and blocks:
        texts = [text(block.get("text")) if type(block) is dict else None for block in blocks]
        if None not in texts:
            return "\n".join(filter(None, texts))
    return blocks


def nested(attributes: dict[str, Any], prefix: str) -> list[Any]:
    """The list that was flattened into keys such as `prefix.0.role` and `prefix.0.tool_calls.1.id`."""
    root: dict[str, Any] = {}
    for key, value in attributes.items():
        if key.startswith(prefix):
            *path, last = key[len(prefix) :].split(".", 8)
            holder = root
            for step in path:
                if type(holder.get(step)) is not _Branch:
                    holder[step] = _Branch()
                holder = holder[step]
            holder[last] = value
    listed = _with_lists(_Branch({key: member for key, member in root.items() if key.isdigit()}))
    return listed if type(listed) is list else []


class _Branch(dict[str, Any]):
    """A level that the keys spell out, as against a recorded object, which must not be written to."""


def _with_lists(value: Any) -> Any:
    if type(value) is not _Branch:
        return value
    if all(map(str.isdigit, value)):
        return [_with_lists(value[key]) for key in sorted(value, key=lambda key: (len(key), key))]
    return {key: _with_lists(member) for key, member in value.items()}
