"""What one log line says."""

import re
from typing import Any, Literal

from msgspec import Struct

from awi_engine.core.model import UNSET, Failure, Operation, OperationType, Origin
from awi_engine.core.times import MILLISECOND, from_any_epoch, from_epoch, parse_time
from awi_engine.formats.fields import count, dig, dollars, mapping, text
from awi_engine.formats.logs.application.config import Kind, LogConfig, Mapping, id_text, member
from awi_engine.formats.logs.application.counts import usage_of
from awi_engine.formats.spans.dialects.payloads import structured

Phase = Literal["start", "end", "point"]

_TYPES: dict[str, OperationType] = {"TOOL": "tool", "LLM": "model", "AGENT": "agent", "RUN": "agent"}
_SEGMENTS: dict[str, Kind] = {"llm": "LLM", "tool": "TOOL", "agent": "AGENT"}
_STARTS, _FAILURES = ("started", "start", "begin"), ("failed", "failure", "error", "errored", "timeout")
_ENDS = ("completed", "complete", "finished", "ended", "end", "done", "succeeded", "success", *_FAILURES)
_SUFFIX = re.compile(rf"[._:-]({'|'.join(_STARTS + _ENDS)})\Z", re.I)
_CALL_IDS = ("callId", "toolCallId", "stepId", "spanId", "call_id", "tool_call_id", "id")
_CALL = re.compile(r"(?:^|[._:-])(tool|llm)(?:[._-]?(?:call|use|request|invocation|execution))?\Z", re.I)
_ASKS = re.compile(r"[._:-](?:call|request)\Z", re.I)
_ANSWER = re.compile(r"[._:-](?:result|response)\Z", re.I)
_DECIMAL = re.compile(r"[0-9]+\.[0-9]+")
_STATUSES = {
    **dict.fromkeys(("running", "started", "pending", "in_progress"), "running"),
    **dict.fromkeys(("ok", "success", "succeeded"), "ok"),
    **dict.fromkeys((*_FAILURES, "fail", "timed_out", "cancelled", "canceled", "aborted"), "error"),
}


class Meaning(Struct, frozen=True):
    """What follows from an event's name alone."""

    type: OperationType
    name: str
    stem: str  # the name less its last word, where that only tells of a start or an end, or a call or its answer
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
        if kind is None and (call := _CALL.search(_ANSWER.sub("", stem))):
            kind = _SEGMENTS[call[1].lower()]
    if kind in ("TOOL", "LLM"):
        word = word or ("end" if _ANSWER.search(stem) else "")
        stem = _ASKS.sub("", _ANSWER.sub("", stem))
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
    stated = _outcome(line, config)
    duration = _duration(member(line, config.duration_key, "durationMs", "duration_ms"))
    phase = "start" if meaning.phase == "point" and stated == "running" else meaning.phase
    level = member(line, config.level_key) or line.get("levelname") or line.get("severity")
    severe = (count(level) or 0) >= 50 or str(level).lower() in ("error", "fatal", "critical")
    failed = stated != "ok" and (meaning.failed or stated == "error" or (severe and phase != "start"))
    settled = failed or phase == "end" or duration is not None or "ok" in (stated, meaning.mapped.status)
    call_id = id_text(member(line, config.id_key, *_CALL_IDS))
    time = instant(config.time_of(line))
    return Event(meaning, line, origin, time, duration, phase, failed, settled, call_id, _tool(line, config))


def _tool(line: dict[str, Any], config: LogConfig) -> str | None:
    return text(member(line, config.tool_key, "toolName", "tool", "tool_name"))


def _outcome(line: dict[str, Any], config: LogConfig) -> str | None:
    """`running`, `ok` or `error`, if its fields say."""
    status = member(line, config.status_key, "status")
    if type(status) is bool:
        return "ok" if status else "error"
    if (stated := _STATUSES.get(str(status).lower())) or 400 <= (count(status) or 0) < 600:
        return stated or "error"
    if type(succeeded := member(line, None, "success", "ok")) is bool:
        return "ok" if succeeded else "error"
    return "error" if any(map(line.get, ("error", "err", "isError", "is_error"))) else None


def _number(written: Any) -> Any:
    return float(written) if type(written) is str and _DECIMAL.fullmatch(written) else written


def _duration(written: Any) -> int | None:
    return 0 if written in (0, "0") else from_epoch(_number(written), MILLISECOND)


def instant(written: Any) -> int | None:
    number = _number(written)
    if type(number) is str and not number.isdigit():
        return parse_time(number)
    return from_any_epoch(number) or from_epoch(number, MILLISECOND)


def describe(operation: Operation, fields: dict[str, Any], config: LogConfig) -> None:
    """From the fields of its start and its end."""
    if operation.type == "tool":
        operation.name = _tool(fields, config) or operation.name
        operation.tool = operation.name
        if (given := member(fields, config.arguments_key, "arguments", "args", "input", "params")) is not None:
            operation.arguments = structured(given)
    elif operation.type == "model":
        operation.model, operation.provider = text(fields.get("model")), text(fields.get("provider"))
        operation.name = operation.model or operation.name
    if operation.type in ("tool", "model"):
        result = member(fields, config.result_key, "result", "output")
        operation.result = UNSET if result is None else result
    if usage := usage_of(fields):
        operation.usage = usage
        operation.model = text(fields.get("model"))
    operation.cost = dollars(_number(member(fields, None, "costUsd", "cost_usd")))
    if operation.status == "error":
        error = member(fields, None, "error", "err")
        code = id_text(fields.get("errorCode")) or id_text(member(mapping(error), None, "code", "type", "name"))
        said = (
            text(error)
            or text(dig(error, "message"))
            or text(fields.get("errorMessage") or member(fields, config.message_key) or fields.get("msg"))
        )
        operation.error = Failure(code, said)
