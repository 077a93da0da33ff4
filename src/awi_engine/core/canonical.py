"""One spelling for each JSON value, so that equal values have equal text."""

import math
from json.encoder import encode_basestring
from typing import Any

from awi_engine.core.jsontext import escape_surrogates
from awi_engine.core.limits import MAX_SAFE_INTEGER
from awi_engine.core.model import in_text_order


def canonical(value: Any, *, doubles: bool = False) -> str:
    """JSON with sorted keys and one spelling of each number.

    With `doubles`, large integers are rounded as AWI rounds them. Without, two 64-bit ids stay different.
    """
    return escape_surrogates(_canonical(value, doubles))


def _canonical(value: Any, doubles: bool) -> str:
    if type(value) is str:
        return encode_basestring(value)
    if type(value) is dict:
        members = [f"{encode_basestring(key)}:{_canonical(value[key], doubles)}" for key in in_text_order(value)]
        return "{" + ",".join(members) + "}"
    if type(value) is list:
        return "[" + ",".join([_canonical(member, doubles) for member in value]) + "]"
    if value is None or type(value) is bool:
        return {None: "null", True: "true", False: "false"}[value]
    if type(value) is int and (not doubles or abs(value) <= MAX_SAFE_INTEGER or abs(value) >= 10**308):
        return str(value)
    return _as_ecmascript(float(value))


def _as_ecmascript(number: float) -> str:
    import rfc8785  # few arguments hold a fraction

    return rfc8785.dumps(number).decode() if math.isfinite(number) else repr(number)
