"""In what two calls differ."""

import re
from typing import Any, Literal

from awi_engine.analysis import effects
from awi_engine.analysis.fingerprint import canonical, without
from awi_engine.analysis.lanes import REDACTED
from awi_engine.jsontext import embedded
from awi_engine.model import UNSET, Operation, resolve

Aspect = Literal["arguments", "status", "error", "result"]
ASPECTS: tuple[Aspect, ...] = ("arguments", "status", "error", "result")
Likeness = Literal["same", "noise", "changed", "unknown"]  # "noise": they differ only in ids and times

_CALL_IDS = ("id", "tool_call_id")
_NOISE = re.compile(
    r"""\b(?: [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}
            | (?:call|toolu|msg|req|resp|chatcmpl)[_-](?=[A-Za-z_]{0,40}\d)\w{8,}+
            | 0x[0-9a-f]{9,16}
            | \d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d++)?Z?
            | \d++\.\d++\ ?(?:s|secs?|seconds) | \d++(?:\.\d++)?\ ?ms
        )\b
      | "(?:duration|elapsed|latency|took|timestamp)\w{0,12}":[\d.]++""",
    re.X | re.A,
)
_LONGEST_NOISY = 500_000  # characters; longer values are compared as they stand


def value_of(operation: Operation, aspect: Aspect, ignore_paths: tuple[str, ...] = ()) -> Any:
    """As it is compared, or UNSET where it is not recorded. A model call's arguments are its messages."""
    if aspect == "status":
        return "declined" if operation.declined else UNSET if operation.status == "unknown" else operation.status
    if aspect == "error":
        if (error := operation.error) is None:
            return UNSET if operation.status == "error" else None
        return {key: part for key, part in (("code", error.code), ("message", resolve(error.message))) if part} or UNSET
    if operation.type != "model":
        if aspect == "arguments":
            return without(effects.comparable_arguments(operation), ignore_paths)
        return embedded(resolve(operation.result))  # one format keeps as text what another keeps as a value
    if aspect == "arguments":
        return [_without_ids(message) for message in resolve(operation.messages) or ()] or UNSET
    return _without_ids(resolve(operation.result))


def _without_ids(message: Any) -> Any:
    if type(message) is not dict:
        return message
    message = without(message, _CALL_IDS)
    calls = message.get("tool_calls")
    return message | {"tool_calls": [without(call, _CALL_IDS) for call in calls]} if type(calls) is list else message


def text_of(value: Any) -> str | None:
    """Equal for equal values."""
    return None if value is UNSET else "'" + value if type(value) is str else canonical(value)


def likeness(aspect: Aspect, first: str | None, second: str | None) -> Likeness:
    """Of two values as `text_of` gives them. An id or a time in the arguments is the agent's choice, and no noise."""
    if first is None or second is None:
        return "unknown"
    if first == second:
        return "unknown" if aspect == "arguments" and REDACTED.search(first) else "same"
    return "noise" if aspect != "arguments" and _equal_but_for_noise(first, second) else "changed"


def _equal_but_for_noise(first: str, second: str) -> bool:
    return max(len(first), len(second)) <= _LONGEST_NOISY and _NOISE.sub("", first) == _NOISE.sub("", second)
