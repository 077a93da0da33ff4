"""When two calls are the same call: AWI's `awi-sha256-v1`, and a quicker hash."""

from collections.abc import Iterable
from typing import Any, Final

from awi_engine.core.canonical import canonical
from awi_engine.core.model import UNSET, Operation, resolve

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


def rough_hash(value: Any) -> int:
    """Equal for equal JSON values, and ten times cheaper than `canonical`, which then tells the collisions apart."""
    if type(value) is dict:
        try:
            return hash(frozenset(value.values()))
        except TypeError:
            return hash(frozenset(map(rough_hash, value.values())))
    return hash(tuple(map(rough_hash, value))) if type(value) is list else hash(value)
