"""The base of every result. Its JSON and its published schema both come from its type."""

from typing import Any, TypeVar

import msgspec
from msgspec import UNSET, Struct, UnsetType

T = TypeVar("T")


class Result(Struct, rename="camel"):
    """`tool_calls` is `toolCalls` in JSON. A field that is None is null, and one that is `UNSET` is left out.

    A subclass's docstring is its description in the schema.
    """


def or_unset(value: T | None) -> T | UnsetType:
    """For a field that is left out where nothing is recorded."""
    return UNSET if value is None else value


def to_dict(result: Result) -> dict[str, Any]:
    value: dict[str, Any] = msgspec.to_builtins(result)
    return value


def milliseconds(nanoseconds: int) -> float | int:
    value = float(nanoseconds) / 1e6
    return int(value) if value.is_integer() else value
