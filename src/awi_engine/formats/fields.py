"""Typed views of untrusted JSON: a value of the wrong type reads as not recorded."""

import math
from typing import Any

from awi_engine.core.jsontext import dump
from awi_engine.core.limits import MAX_SAFE_INTEGER
from awi_engine.core.model import Cost


def mapping(value: Any) -> dict[str, Any]:
    return value if type(value) is dict else {}


def items(value: Any) -> list[Any]:
    return value if type(value) is list else []


def objects(value: Any) -> list[dict[str, Any]]:
    """The members of an array that are objects."""
    return [member for member in items(value) if type(member) is dict]


def text(value: Any) -> str | None:
    """A string that is not empty."""
    return value if type(value) is str and value else None


def dig(value: Any, *path: str | int) -> Any:
    """The value at a path of keys and positions, or None."""
    try:
        for step in path:
            if type(value) is str:
                return None
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def count(value: Any) -> int | None:
    """A whole number from zero up, written as a number or in digits."""
    if type(value) is int:
        return value if 0 <= value <= MAX_SAFE_INTEGER else None
    if type(value) is str:
        return count(int(value)) if value.isdigit() and value.isascii() and len(value) < 17 else None
    return count(int(value)) if type(value) is float and value.is_integer() else None


def exit_code(value: Any) -> int | None:
    """Written like a count, but it can be negative."""
    return value if type(value) is int and -(2**32) < value < 0 else count(value)


def dollars(value: Any) -> Cost | None:
    usable = type(value) in (int, float) and 0 <= value <= MAX_SAFE_INTEGER and math.isfinite(value)
    return Cost(float(value)) if usable else None


def minted_id(number: int) -> str:
    """For logs, whose operations have no ids that sort in recorded order."""
    return str(number).zfill(8)


def content_id(value: Any) -> str:
    """A trace id for a format that records none. It does not depend on where the file lies."""
    import hashlib  # loading OpenSSL takes 4 ms

    return hashlib.sha256(dump(value).encode()).hexdigest()[:32]
