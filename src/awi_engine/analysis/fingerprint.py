"""When two calls are the same call: AWI's `awi-sha256-v1`, and the canonical JSON beneath it."""

import math
from collections.abc import Iterable
from json.encoder import encode_basestring
from typing import Any, Final

from awi_engine.core.jsontext import escape_surrogates
from awi_engine.core.limits import MAX_SAFE_INTEGER
from awi_engine.core.model import UNSET, Operation, in_text_order, resolve

FINGERPRINT_VERSION: Final = "awi-sha256-v1"


def fingerprint(operation: Operation, ignore_paths: Iterable[str] = ()) -> str:
    """The SHA-256 of an operation's type, tool and arguments, exactly as AWI 2.0 computes it."""
    import hashlib

    arguments: dict[str, Any] = {"present": operation.arguments is not UNSET}
    if arguments["present"]:
        arguments["value"] = canonical(without(resolve(operation.arguments), ignore_paths), doubles=True)
    call = {"arguments": arguments, "tool": operation.identity, "type": operation.type, "version": FINGERPRINT_VERSION}
    return hashlib.sha256(canonical(call).encode()).hexdigest()


def without(value: Any, paths: Iterable[str]) -> Any:
    """A copy less the members that the dotted paths name. Paths pass through objects only."""
    for path in paths:
        value = _drop(value, path.split("."))
    return value


def _drop(value: Any, keys: list[str]) -> Any:
    if type(value) is not dict or keys[0] not in value:
        return value
    if len(keys) > 1:
        return value | {keys[0]: _drop(value[keys[0]], keys[1:])}
    return {key: member for key, member in value.items() if key != keys[0]}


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
    if not math.isfinite(number):
        return repr(number)
    mantissa, _, exponent = repr(abs(number)).partition("e")
    whole, _, fraction = mantissa.partition(".")
    digits = (whole + fraction).lstrip("0")
    point = len(digits) - len(fraction) + int(exponent or 0)
    digits = digits.rstrip("0")
    if not digits:
        return "0"
    if 0 < point <= 21:
        text = f"{digits[:point]}.{digits[point:]}" if point < len(digits) else digits.ljust(point, "0")
    elif -6 < point <= 0:
        text = "0." + "0" * -point + digits
    else:
        text = f"{digits[0]}.{digits[1:]}".rstrip(".") + f"e{point - 1:+d}"
    return "-" + text if number < 0 else text


def rough_hash(value: Any) -> int:
    """Equal for equal JSON values, and ten times cheaper than `canonical`, which then tells the collisions apart."""
    if type(value) is dict:
        try:
            return sum(map(hash, value.values()))
        except TypeError:
            return sum(map(rough_hash, value.values()))
    return hash(tuple(map(rough_hash, value))) if type(value) is list else hash(value)
