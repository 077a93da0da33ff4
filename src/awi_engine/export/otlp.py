"""Masked traces as OTLP JSON, in OpenTelemetry's GenAI conventions."""

from typing import Any, TypeGuard

from awi_engine.core.jsontext import dump, embedded
from awi_engine.core.model import UNSET, Operation, Trace, resolve
from awi_engine.core.times import format_time
from awi_engine.core.values import present
from awi_engine.export.facts import in_recorded_order, operation_facts, trace_facts
from awi_engine.export.ids import with_portable_ids
from awi_engine.formats.exported import OPERATION_KEY, CostFacts, ErrorFacts, SpanFacts
from awi_engine.formats.fields import mapping, objects
from awi_engine.formats.reader import EXPORT_KEY
from awi_engine.formats.spans.dialects import dialect as genai

_KINDS = {"tool": genai.TOOL_CALL, "model": genai.MODEL_CALL, "agent": genai.AGENT_RUN, "workflow": genai.WORKFLOW}
_STATUS_CODES = {"unknown": 0, "ok": 1, "error": 2}
_INTERNAL, _CLIENT = 1, 3
_UNTIMED = 946_684_800 * 10**9  # 2000-01-01: fixed, so that an export is the same each time


def otlp_value(traces: list[Trace], *, conversations: bool) -> dict[str, Any]:
    """With `conversations`, prompts and replies are also put where other tools look for them."""
    return {"resourceSpans": [_resource(trace, conversations) for trace in with_portable_ids(traces)]}


def _resource(trace: Trace, conversations: bool) -> dict[str, Any]:
    facts = dump(trace_facts(trace, metadata=trace.metadata))
    operations = in_recorded_order(trace)
    clock = min(filter(_fits, (each.start for each in operations)), default=None) or _UNTIMED
    spans = []
    for operation in operations:
        # OTLP requires both times. One that is not recorded is that of the last thing that happened.
        start = next(filter(_fits, (operation.start, operation.end)), None) or clock
        clock = max(start, next(filter(_fits, (operation.end,)), None) or start)
        spans.append(_span(operation, trace.id, conversations, start, clock))
    return {
        "resource": {"attributes": _encoded({"service.name": trace.harness or "agent", EXPORT_KEY: facts})},
        "scopeSpans": [{"scope": {"name": "awi-tui"}, "spans": spans}],
    }


def _span(operation: Operation, trace_id: str, conversations: bool, start: int, end: int) -> dict[str, Any]:
    error, failed = operation.error, operation.status == "error"
    attributes = _conventional(operation) | (_conversation(operation) if conversations else {})
    events = None
    if error:
        details = _encoded({"exception.type": error.code, "exception.message": error.message})
        events = [present(name="exception", timeUnixNano=str(end), attributes=details)]
    return present(
        traceId=trace_id,
        spanId=operation.id,
        parentSpanId=operation.parent_id,
        name=operation.name,
        kind=_CLIENT if operation.type == "model" else _INTERNAL,
        startTimeUnixNano=str(start),
        endTimeUnixNano=str(end),
        attributes=_encoded(attributes | {OPERATION_KEY: dump(_facts(operation))}),
        events=events,
        status=present(code=_STATUS_CODES[operation.status], message=error.message if error and failed else None),
    )


def _conventional(operation: Operation) -> dict[str, Any]:
    attributes: dict[str, Any] = {
        genai.KIND: _KINDS.get(operation.type),
        genai.MODEL: operation.model,
        genai.PROVIDER: operation.provider,
        genai.ARGUMENTS: _payload(operation.arguments),
        genai.ERROR_TYPE: operation.error and operation.error.code,
    }
    if operation.type == "tool":
        attributes |= {genai.TOOL: operation.identity, genai.CALL_ID: operation.call_id}
        attributes[genai.RESULT] = _payload(operation.result)
    elif operation.type == "agent":
        attributes[genai.AGENT] = operation.name
    if usage := operation.usage:
        attributes |= {genai.INPUT: usage.input, genai.OUTPUT: usage.output, genai.TOTAL: usage.total}
        attributes |= {genai.CACHE_READ: usage.cache_read, genai.CACHE_WRITE: usage.cache_write}
    return attributes


def _facts(operation: Operation) -> Any:
    error, cost = operation.error, operation.cost
    start, end = (
        None if each is None or _fits(each) else format_time(each) for each in (operation.start, operation.end)
    )
    return operation_facts(
        operation,
        SpanFacts,
        type=operation.type,
        status=operation.status,
        tool=operation.tool,
        error=error and ErrorFacts(error.code, resolve(error.message)),
        cost=cost and CostFacts(cost.amount, cost.currency),
        start_time=start,
        end_time=end,
        no_start=operation.start is None,
        no_end=operation.end is None,
        result=UNSET if operation.type == "tool" else operation.result,
        metadata=(operation.extra or {}).get("metadata"),
    )


def _conversation(operation: Operation) -> dict[str, Any]:
    attributes = {}
    if operation.messages:
        attributes[genai.PROMPT] = dump(list(map(_message, operation.messages)))
    if operation.type == "model" and operation.result is not UNSET:
        reply = mapping(operation.result) or {"content": operation.result}
        reason = operation.finish_reason or ("tool_calls" if reply.get("tool_calls") else "stop")
        attributes[genai.REPLY] = dump(
            [_message(reply | {"role": "assistant"}) | {"finish_reason": reason.removesuffix("s")}]
        )
    return attributes


def _message(message: dict[str, Any]) -> dict[str, Any]:
    content = message.get("content")
    if "tool_call_id" in message:
        parts = [{"type": "tool_call_response", "id": message["tool_call_id"], "response": content}]
    else:
        parts = [{"type": "text", "content": content if type(content) is str else dump(content)}] if content else []
    calls = [call | {"type": "tool_call"} for call in objects(message.get("tool_calls"))]
    return {"role": message["role"], "parts": parts + calls}


def _payload(value: Any) -> str | None:
    """JSON, or the bare text where that cannot be mistaken for JSON."""
    if value is UNSET:
        return None
    return value if type(value) is str and embedded(value) is value else dump(value)


def _fits(instant: int | None) -> TypeGuard[int]:
    return instant is not None and 0 < instant < 2**64


def _encoded(attributes: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"key": key, "value": {"stringValue": value} if type(value) is str else {"intValue": str(value)}}
        for key, value in attributes.items()
        if value is not None
    ]
