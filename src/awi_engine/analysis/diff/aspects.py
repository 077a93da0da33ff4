"""In what two calls differ."""

from typing import Any, Literal

from awi_engine import effects
from awi_engine.analysis.diff.folders import SAME_FOLDER, Folders, without_folder
from awi_engine.analysis.fingerprint import without
from awi_engine.analysis.noise import without_noise
from awi_engine.core.canonical import canonical
from awi_engine.core.jsontext import embedded
from awi_engine.core.model import UNSET, Operation, resolve
from awi_engine.privacy.masks import REDACTED

Aspect = Literal["arguments", "status", "error", "result"]
ASPECTS: tuple[Aspect, ...] = ("arguments", "status", "error", "result")
# "folder": they differ only in their runs' folders. "noise": in ids and times.
Likeness = Literal["same", "folder", "noise", "changed", "unknown"]

_CALL_IDS = ("id", "tool_call_id")
_LONGEST_SEARCHED = 500_000  # characters; longer values are compared as they stand


def value_of(operation: Operation, aspect: Aspect, ignore_paths: tuple[str, ...] = ()) -> Any:
    """As it is compared, or UNSET where it is not recorded. A model call's arguments are its messages."""
    if aspect == "status":
        return "declined" if operation.declined else UNSET if operation.status == "unknown" else operation.status
    if aspect == "error":
        if (error := operation.error) is None:
            return UNSET if operation.status == "error" else None
        return {key: part for key, part in (("code", error.code), ("message", resolve(error.message))) if part} or UNSET
    if operation.type == "model":
        if aspect == "arguments":
            return [_without_ids(message) for message in resolve(operation.messages) or ()] or UNSET
        return _without_ids(resolve(operation.result))
    if aspect == "arguments":
        return without(effects.comparable_arguments(operation), ignore_paths)
    result = resolve(operation.result)
    if operation.error and result == resolve(operation.error.message):
        return UNSET
    return embedded(result)  # one format keeps as text what another keeps as a value


def _without_ids(message: Any) -> Any:
    if type(message) is not dict:
        return message
    message = without(message, _CALL_IDS)
    calls = message.get("tool_calls")
    return message | {"tool_calls": [without(call, _CALL_IDS) for call in calls]} if type(calls) is list else message


def bare(value: Any) -> Any:
    """An object's only member: some frameworks record a sole argument without its name, or name every result."""
    return next(iter(value.values())) if type(value) is dict and len(value) == 1 else value


def _text_of(value: Any) -> str:
    """Equal for equal values."""
    return "'" + value if type(value) is str else canonical(value)


def likeness(aspect: Aspect, first: Any, second: Any, folders: Folders = SAME_FOLDER) -> Likeness:
    """Of two values as `value_of` gives them. An id or a time in the arguments is the agent's choice, and no noise."""
    if first is UNSET or second is UNSET:
        return "unknown"
    if aspect == "error" and first and second:  # formats record its code, its message or both
        if not (shared := first.keys() & second.keys()):
            return "unknown"
        first, second = ({key: error[key] for key in shared} for error in (first, second))
    elif (type(first) is dict) != (type(second) is dict):
        first, second = bare(first), bare(second)
    before, after = _text_of(first), _text_of(second)
    quick = max(len(before), len(after)) <= _LONGEST_SEARCHED
    texts: dict[Likeness, tuple[str, str]] = {"same": (before, after)}
    if before != after and folders != SAME_FOLDER:
        texts["folder"] = without_folder(before, folders[0]), without_folder(after, folders[1])
    for alike, (one, other) in texts.items():
        if one == other:
            return "unknown" if aspect == "arguments" and quick and REDACTED.search(one) else alike
    if aspect == "arguments":
        return "changed"
    return "noise" if any(without_noise(one) == without_noise(other) for one, other in texts.values()) else "changed"


def aspects_of(before: Operation, after: Operation) -> tuple[Aspect, ...]:
    """Those worth comparing: a call that failed has an error, and need have no result."""
    if before.status != "error" and after.status != "error":
        return "arguments", "status", "result"
    return ASPECTS if all(value_of(each, "result") is not UNSET for each in (before, after)) else ASPECTS[:3]
