"""Claude Code. A call's permission and its outcome are spans beneath it, and its arguments are in a log event."""

from typing import Any

from awi_engine.core.jsontext import embedded
from awi_engine.core.model import UNSET, Failure, Operation, Trace
from awi_engine.formats.content import Said
from awi_engine.formats.fields import count, mapping, text
from awi_engine.formats.spans.dialects import dialect as ours
from awi_engine.formats.spans.dialects.payloads import recorded
from awi_engine.formats.spans.producers.producer import Producer, is_false, span_of
from awi_engine.formats.spans.span import Event, Span

_PERMISSION, _EXECUTION = "claude_code.tool.blocked_on_user", "claude_code.tool.execution"


class ClaudeCode(Producer):
    name = "Claude Code"
    hint = "For Claude Code, set OTEL_LOG_TOOL_DETAILS=1, OTEL_LOG_TOOL_CONTENT=1 and OTEL_LOGS_EXPORTER=otlp."
    events = ("tool_result", "assistant_response")

    def restated(self, span: Span) -> dict[str, Any]:
        get = span.attributes.get
        facts = {ours.ERROR_MESSAGE: get("error"), ours.TOOL_STATUS: "error" if is_false(get("success")) else None}
        if span.name == "claude_code.llm_request":
            return facts | _request(span.attributes)
        if span.name == "claude_code.tool":
            output = span.event("tool.output") or {}
            return facts | {
                ours.KIND: ours.TOOL_CALL,
                ours.TOOL: get("tool_name"),
                ours.CALL_ID: get("tool_use_id"),
                ours.RESULT: next((output[key] for key in ("output", "content", "diff") if key in output), None),
            }
        if span.name == "claude_code.interaction":
            return facts | {ours.KIND: ours.AGENT_RUN, ours.AGENT: self.name}
        return facts | {ours.KIND: ours.STEP}

    def relate(self, operations: list[Operation], logged: list[Event], trace: Trace) -> list[Operation]:
        calls = {each.id: each for each in operations if each.type == "tool"}
        parents = {each.parent_id for each in operations}
        kept = []
        for operation in operations:
            span, call = span_of(operation), calls.get(operation.parent_id or "")
            if call and span.name in (_PERMISSION, _EXECUTION):
                _take_in(call, operation)
                if operation.id not in parents:
                    continue
                if call.tool in ("Agent", "Task"):
                    operation.type, call.delegates = "agent", True
                    operation.name = text(span_of(call).attributes.get("subagent_type")) or "subagent"
            elif text(prompt := span.attributes.get("user_prompt")) and recorded(prompt):
                operation.messages = Said("user", prompt)
            kept.append(operation)
        results = {text(event.attributes.get("tool_use_id")): event.attributes for event in logged}
        for call in (each for each in kept if each.type == "tool"):
            call.arguments = _arguments(call, results.get(call.call_id or "", {}))
        _add_replies([each for each in kept if each.type == "model"], logged)
        return kept


def _request(attributes: dict[str, Any]) -> dict[str, Any]:
    get = attributes.get
    fresh, read, written = (count(get(f"{kind}_tokens")) for kind in ("input", "cache_read", "cache_creation"))
    return {
        ours.KIND: ours.MODEL_CALL,
        ours.MODEL: get("model"),
        ours.INPUT: None if fresh is None else fresh + (read or 0) + (written or 0),
        ours.OUTPUT: get("output_tokens"),
        ours.CACHE_READ: read,
        ours.CACHE_WRITE: written,
        ours.CACHE_WRITE_1H: written if get("cache_ttl") == "1h" else None,
        ours.TIER: get("speed"),
        ours.COST: get("cost_usd"),
        ours.FINISH: get("stop_reason"),
    }


def _take_in(call: Operation, part: Operation) -> None:
    span = span_of(part)
    if span.name == _EXECUTION:
        call.worked = part.duration
        if part.failed:
            call.status, call.error = "error", part.error
    elif span.attributes.get("decision") == "reject":
        call.status, call.declined, call.error = "error", True, Failure("rejected")


def _arguments(call: Operation, result: dict[str, Any]) -> Any:
    get = span_of(call).attributes.get
    logged = embedded(result.get("tool_input"))
    if command := text(get("full_command")):  # the event's copy is cut short
        return mapping(logged) | {"command": command}
    if type(logged) is dict:
        return logged
    if not (path := text(get("file_path"))):
        return UNSET
    # A policy needs the path. But edits or ranges of one file are not the same call, which the id keeps apart.
    return {"file_path": path} | (
        {} if call.tool == "Read" and call.failed else {"tool_use_id": call.call_id or call.id}
    )


def _add_replies(requests: list[Operation], logged: list[Event]) -> None:
    by_id = {text(span_of(each).attributes.get("request_id")): each for each in requests}
    for event in logged:
        request = by_id.get(text(event.attributes.get("request_id")) or "")
        if request and text(said := event.attributes.get("response")) and recorded(said):
            request.result = said


PRODUCER = ClaudeCode()
