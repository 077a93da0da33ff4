"""JSON in and out: the one parser and the one writer."""

import gc
import json
import math
from typing import TYPE_CHECKING, Any

import msgspec

from awi_engine.core.errors import LimitError
from awi_engine.core.limits import MAX_NESTING

parse_plain = msgspec.json.Decoder().decode  # at full speed. What it refuses needs the closer look of `parse`
_write = msgspec.json.Encoder().encode
TOO_DEEP = f"JSON is nested deeper than the limit of {MAX_NESTING} levels"

# For a struct's field that takes any JSON: one that decodes as this needs no `nests_too_deep`.
if TYPE_CHECKING:
    Shallow = Any
else:
    _SCALAR = str | int | float | bool | None
    Shallow = _SCALAR
    for _ in range(4):
        Shallow = _SCALAR | list[Shallow] | dict[str, Shallow]


def parse(text: bytes | str, *, strict: bool = False) -> Any:
    """One JSON value. Raises `ValueError` if there is none, `LimitError` if it is nested too deep."""
    value = parse_unmeasured(text, strict)
    if len(text) > 2 * MAX_NESTING and type(value) is not str and nests_too_deep([value]):
        raise LimitError(TOO_DEEP)
    return value


def parse_unmeasured(text: bytes | str, strict: bool = False) -> Any:
    """For a caller that asks `nests_too_deep` of many small values at once, which is five times cheaper."""
    try:
        try:
            return parse_plain(text)
        except (msgspec.DecodeError, ValueError):
            # The standard parser also takes NaN and lone surrogates, and its errors give a line and column.
            return json.loads(text, parse_constant=_refuse_constant if strict else None)
    except RecursionError:
        raise LimitError(TOO_DEEP) from None


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


def nests_too_deep(level: list[Any], room: int = MAX_NESTING + 1) -> bool:
    """Whether any of some JSON values does."""
    # The collector lists the members of a whole level in one C call, 20 times faster than a loop.
    while room and (level := gc.get_referents(*level)):
        room -= 1
        if len(level) > 4096:  # in pieces that fit the processor's cache
            return any(nests_too_deep(level[at : at + 128], room) for at in range(0, len(level), 128))
    return not room


def embedded(value: Any) -> Any:
    """What a string of JSON holds. Any other string, and any other value, is returned as it is."""
    if type(value) is not str:
        return value
    try:
        return parse(value, strict=True)
    except (ValueError, LimitError):
        return value


def dump(value: Any, *, indent: bool = False) -> str:
    """JSON text, with NaN as null. The value may be, or hold, a `Result`."""
    try:
        written = _write(value)
        return (msgspec.json.format(written) if indent else written).decode()
    except (UnicodeEncodeError, TypeError):  # a lone surrogate, or a subclass of a plain type
        separators = None if indent else (",", ":")
        text = json.dumps(_finite(value), ensure_ascii=False, indent=2 if indent else None, separators=separators)
        return escape_surrogates(text)


def escape_surrogates(text: str) -> str:
    """JSON text that can be encoded as UTF-8."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _finite(value: Any) -> Any:
    if isinstance(value, msgspec.Struct):
        value = msgspec.to_builtins(value)
    if isinstance(value, dict):
        return {key: _finite(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(member) for member in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
