"""What one event must hold, and what it must not."""

import re
from collections.abc import Iterator
from typing import Any

from awi_engine.core.times import parse_rfc3339
from awi_engine.formats.fields import dig, mapping, text

_ACTORS = ("agent", "human", "runtime", "system")
_ALWAYS = ("id", "type", "time", "executionId", "actor.type", "actor.id")
_ON_START = ("workflow.name", "workflow.version", "environment")
_ON_CALLS = ("data.action",)
_BY_TYPE = {
    "workflow.started": _ON_START,
    "tool.requested": _ON_CALLS,
    "tool.executed": _ON_CALLS,
    "tool.denied": _ON_CALLS,
}
_PAST_NANOSECONDS = re.compile(r"(?<=\.\d{9})\d+")

_CONTENT_KEY = re.compile(
    r"(?:tool_?)?(?:arguments|args|inputs?|outputs?|results?)"
    r"|(?:system_?)?prompts?|instructions|messages|completion|response|content|stdout|stderr",
    re.I,
)
_STAND_IN = re.compile(r"sha(?:256|384|512):[0-9a-f]+|\W*redacted\W*|\**", re.I)
_ABOUT_A_VALUE = {"name", "digest", "ref", "redacted", "type", "size"}


def time_of(event: dict[str, Any]) -> int | None:
    return parse_rfc3339(_PAST_NANOSECONDS.sub("", (text(event.get("time")) or "").upper()))


def envelope_faults(event: dict[str, Any]) -> Iterator[str]:
    required = (*_ALWAYS, *_BY_TYPE.get(text(event.get("type")) or "", ()))
    if lacking := [field for field in required if text(dig(event, *field.split("."))) is None]:
        yield f"missing, or not a string: {', '.join(lacking)}"
    if "time" not in lacking and time_of(event) is None:
        yield "time is not an RFC 3339 time with a zone"
    if "actor.type" not in lacking and event["actor"]["type"] not in _ACTORS:
        yield f"actor.type is not one of {', '.join(_ACTORS)}"
    if event.get("stepId") is not None and text(event["stepId"]) is None:
        yield "stepId is not a string"
    if event.get("data") is not None and type(event["data"]) is not dict:
        yield "data is not an object"


def content_fields(event: dict[str, Any]) -> list[str]:
    """The fields of `data` that hold values, where `payload: metadata` allows only digests and masks."""
    return [
        f"data.{key}"
        for key, value in mapping(event.get("data")).items()
        if _CONTENT_KEY.fullmatch(str(key)) and _holds_values(value)
    ]


def _holds_values(payload: Any) -> bool:
    waiting = [payload]
    while waiting:
        value = waiting.pop()
        if type(value) is list:
            waiting += value
        elif type(value) is dict:
            describes = value.keys() <= _ABOUT_A_VALUE and ("digest" in value or value.get("redacted") is True)
            waiting += [value.get("digest")] if describes else value.values()
        elif value is not None and not (type(value) is str and _STAND_IN.fullmatch(value)):
            return True
    return False
