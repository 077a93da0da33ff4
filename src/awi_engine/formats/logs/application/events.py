"""What one log line says."""

import re
from typing import Any, Literal

from msgspec import Struct

from awi_engine.core.model import UNSET, Failure, Operation, OperationType, Origin, Usage
from awi_engine.core.times import MILLISECOND, SECOND, from_epoch, parse_time
from awi_engine.formats.fields import count, dig, dollars, mapping, text
from awi_engine.formats.logs.application.config import Kind, LogConfig, Mapping, id_text
from awi_engine.formats.spans.dialects.payloads import structured

Phase = Literal["start", "end", "point"]

_TYPES: dict[str, OperationType] = {"TOOL": "tool", "LLM": "model", "AGENT": "agent", "RUN": "agent"}
_SEGMENTS: dict[str, Kind] = {"llm": "LLM", "tool": "TOOL", "agent": "AGENT"}
_STARTS, _FAILURES = ("started", "start", "begin"), ("failed", "failure", "error", "errored", "timeout")
_ENDS = ("completed", "complete", "finished", "ended", "end", "done", "succeeded", "success", *_FAILURES)
_SUFFIX = re.compile(rf"[._:-]({'|'.join(_STARTS + _ENDS)})\Z", re.I)
_CALL_IDS = ("callId", "toolCallId", "stepId", "spanId", "call_id", "tool_call_id", "id")
_SIDES = (("input", "prompt"), ("output", "completion"))


class Meaning(Struct, frozen=True):
    """What follows from an event's name alone."""

    type: OperationType
    name: str
    stem: str  # the name less its last word, where that only tells of a start or an end
    phase: Phase
    failed: bool
    mapped: Mapping


def meaning_of(event: str, config: LogConfig) -> Meaning:
    mapped, suffix = config.mapping_of(event), _SUFFIX.search(event)
    word, stem = (suffix[1].lower(), event[: suffix.start()]) if suffix else ("", event)
    kind = mapped.kind
    if kind in (None, "ERROR"):  # a call that failed is still a call
        segments = event.lower().split(".")[:-1]
        kind = next((_SEGMENTS[each] for each in _SEGMENTS if each in segments), None)
    failed = mapped.status == "error" or (mapped.status is None and (mapped.kind == "ERROR" or word in _FAILURES))
    phase: Phase = "point"
    if mapped.starts_run or mapped.starts_step:
        phase = "point" if mapped.ends_step else "start"
    elif mapped.ends_run or mapped.ends_step or failed or word in _ENDS:
        phase = "end"
    elif word in _STARTS or mapped.status == "running":
        phase = "start"
    type_ = "agent" if mapped.starts_run else _TYPES.get(kind or "", "generic")
    name = mapped.name if mapped.kind != "ERROR" or type_ == "generic" else None
    if type_ in ("tool", "model"):
        name = re.sub(r"^(?:tool|llm):", "", name or "") or stem.rpartition(".")[2]
    elif type_ == "agent":
        name = _SUFFIX.sub("", name or event)
    return Meaning(type_, name or event, stem, phase, failed, mapped)


class Event(Struct):
    meaning: Meaning
    fields: dict[str, Any]
    origin: Origin
    time: int | None
    duration: int | None
    phase: Phase
    failed: bool
    settled: bool  # it says how things came out
    id: str | None
    tool: str | None


def event_of(line: dict[str, Any], meaning: Meaning, origin: Origin, config: LogConfig) -> Event:
    stated = str(line.get(config.status_key or "status")).lower()
    duration = 0 if line.get(config.duration_key) == 0 else from_epoch(line.get(config.duration_key), MILLISECOND)
    phase = "start" if meaning.phase == "point" and stated == "running" else meaning.phase
    level = line.get(config.level_key)
    severe = (count(level) or 0) >= 50 or str(level).lower() in ("error", "fatal", "critical")
    failed = stated != "ok" and (meaning.failed or stated in _FAILURES or (severe and phase != "start"))
    settled = failed or phase == "end" or duration is not None or "ok" in (stated, meaning.mapped.status)
    call_id = id_text(_member(line, config.id_key, *_CALL_IDS))
    tool = text(_member(line, config.tool_key, "toolName", "tool", "tool_name"))
    return Event(
        meaning, line, origin, _time(line.get(config.timestamp_key)), duration, phase, failed, settled, call_id, tool
    )


def _time(written: Any) -> int | None:
    if type(written) is str and not written.isdigit():
        return parse_time(written)
    # As milliseconds, a time in seconds would be in January 1970, and one in microseconds too late to hold.
    time = from_epoch(written, MILLISECOND)
    return from_epoch(written, SECOND) if time and 10**15 < time < 10**16 else time


def describe(operation: Operation, fields: dict[str, Any], config: LogConfig) -> None:
    """From the fields of its start and its end."""
    if operation.type == "tool":
        operation.name = text(_member(fields, config.tool_key, "toolName", "tool", "tool_name")) or operation.name
        operation.tool = operation.name
        if (given := _member(fields, config.arguments_key, "arguments", "args", "input", "params")) is not None:
            operation.arguments = structured(given)
    elif operation.type == "model":
        operation.model, operation.provider = text(fields.get("model")), text(fields.get("provider"))
        operation.name = operation.model or operation.name
    if operation.type in ("tool", "model"):
        result = _member(fields, config.result_key, "result", "output")
        operation.result = UNSET if result is None else result
    given, output = (_tokens(fields, names) for names in _SIDES)
    if given or output:
        operation.usage = Usage(given, output, cache_read=_tokens(fields, ("cached",)))
        operation.model = text(fields.get("model"))
    operation.cost = dollars(fields.get("costUsd"))
    if operation.status == "error":
        error = _member(fields, None, "error", "err")
        code = id_text(fields.get("errorCode")) or id_text(_member(mapping(error), None, "code", "type", "name"))
        said = (
            text(error)
            or text(dig(error, "message"))
            or text(_member(fields, None, "errorMessage", config.message_key))
        )
        operation.error = Failure(code, said)


def _tokens(fields: dict[str, Any], sides: tuple[str, ...]) -> int | None:
    found = [
        count(value)
        for side in sides
        for holder in (fields, mapping(fields.get("usage")), mapping(fields.get("tokens")))
        for value in map(
            holder.get, (f"{side}Tokens", f"{side}_tokens", f"tokens{side.title()}" if holder is fields else side)
        )
    ]
    return next((number for number in found if number is not None), None)


def _member(fields: dict[str, Any], configured: str | None, *usual: str) -> Any:
    return next((fields[key] for key in ([configured] if configured else usual) if fields.get(key) is not None), None)
