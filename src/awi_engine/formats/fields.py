"""All that a reader needs to take a record apart. A value of the wrong type reads as not recorded."""

import math
from typing import Any

from awi_engine.core.jsontext import dump
from awi_engine.core.limits import MAX_SAFE_INTEGER
from awi_engine.core.model import Cost
from awi_engine.core.values import dig as dig
from awi_engine.core.values import items as items
from awi_engine.core.values import mapping as mapping
from awi_engine.core.values import objects as objects
from awi_engine.core.values import text as text

ID_DIGITS = 8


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
    return f"{number}".zfill(ID_DIGITS)


def content_id(value: Any) -> str:
    """A trace id for a format that records none. It does not depend on where the file lies."""
    import hashlib  # loading OpenSSL takes 4 ms

    return hashlib.sha256(dump(value).encode()).hexdigest()[:32]
