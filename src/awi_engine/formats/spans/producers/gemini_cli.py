"""Gemini CLI. Each step is a trace of its own, and cached and thinking tokens are only in log events."""

import re
from collections import deque
from typing import Any

from awi_engine.core.jsontext import embedded
from awi_engine.core.model import UNSET, Failure, Operation, Trace, Usage
from awi_engine.formats.fields import count, dig, exit_code, mapping, text
from awi_engine.formats.finish import finish_reason
from awi_engine.formats.spans.dialects import dialect as ours
from awi_engine.formats.spans.producers.producer import Producer, is_false, span_of
from awi_engine.formats.spans.span import Event, Span

_RESPONSE, _CALL = "gemini_cli.api_response", "gemini_cli.tool_call"
_KINDS = {"llm_call": ours.MODEL_CALL, "tool_call": ours.TOOL_CALL, "agent_call": ours.AGENT_RUN}
_CUT = "...[TRUNCATED: original length "
_STATUS = re.compile(r'\{"status":"(\w+)"')
_PROCESS_GROUP = re.compile(r"\nProcess Group PGID: \d+")
_EXIT = re.compile(r"\nExit Code: (-?\d{1,10})(?:\nSignal: .*)?(?:\n</untrusted_context>)?\Z")


class GeminiCli(Producer):
    name = "Gemini CLI"
    hint = "For Gemini CLI, set GEMINI_TELEMETRY_TRACES_ENABLED=true and leave GEMINI_TELEMETRY_LOG_PROMPTS on."
    events = (_RESPONSE, _CALL)
    chatters = True

    def run_of(self, attributes: dict[str, Any]) -> str | None:
        return text(attributes.get("gen_ai.conversation.id")) or text(attributes.get("session.id"))

    def restated(self, span: Span) -> dict[str, Any]:
        get = span.attributes.get
        facts: dict[str, Any] = {ours.KIND: _KINDS.get(text(get(ours.KIND)) or "", ours.STEP)}
        for key in (ours.PROMPT, ours.REPLY, ours.SYSTEM):
            if _CUT in (text(get(key)) or "")[-60:]:
                facts[key] = "<omitted>"
        if facts[ours.KIND] == ours.TOOL_CALL:
            facts[ours.ARGUMENTS] = dig(embedded(get(ours.PROMPT)), "args")
            facts[ours.CALL_ID] = get("gen_ai.tool.call_id")
        return facts

    def relate(self, operations: list[Operation], logged: list[Event], trace: Trace) -> list[Operation]:
        in_order = sorted(operations, key=lambda each: each.end or 0)
        logged = sorted(logged, key=lambda event: event.time or 0)
        _count([each for each in in_order if each.type == "model"], [each for each in logged if each.name == _RESPONSE])
        calls = [each for each in in_order if each.type == "tool"]
        for call in calls:
            _answer(call)
        _fill_in(calls, [each.attributes for each in logged if each.name == _CALL])
        return operations


def _count(calls: list[Operation], responses: list[Event]) -> None:
    """An event names no span. It is that of the next call with its counts."""
    waiting: dict[tuple[int | None, int | None], deque[dict[str, Any]]] = {}
    for event in responses:
        key = count(event.attributes.get("input_token_count")), count(event.attributes.get("output_token_count"))
        waiting.setdefault(key, deque()).append(event.attributes)
    for call in calls:
        if usage := call.usage:
            if alike := waiting.get((usage.input, usage.output)):
                get = alike.popleft().get
                given = (usage.input or 0) + (count(get("tool_token_count")) or 0)
                output = (usage.output or 0) + (count(get("thoughts_token_count")) or 0)
                call.usage = Usage(given, output, cache_read=count(get("cached_content_token_count")))
                reason = finish_reason(dig(embedded(get("finish_reasons")), 0))
                call.finish_reason = "tool_calls" if reason == "stop" and call.requests else reason
            else:
                call.usage = Usage(usage.input, usage.output, at_least=True)


def _answer(call: Operation) -> None:
    written = text(span_of(call).attributes.get(ours.REPLY)) or ""
    completed = mapping(embedded(written))
    status = found[1] if (found := _STATUS.match(written)) else completed.get("status")  # also where it is cut short
    response = mapping(completed.get("response"))
    said = mapping(dig(response, "responseParts", 0, "functionResponse", "response"))
    if (result := said.get("output", said.get("error"))) is not None:
        call.result = _PROCESS_GROUP.sub("", result) if type(result) is str else result
    if call.tool == "run_shell_command":
        exited = _EXIT.search((text(call.result) or "")[-200:])
        call.exit_code = int(exited[1]) if exited else exit_code(dig(response, "data", "exitCode"))
    if status in ("error", "cancelled") or call.exit_code:
        call.status, call.declined = "error", status == "cancelled"
        call.error = Failure(text(response.get("errorType")), text(call.result))
    elif status is None and not call.failed:
        call.status = "unknown"


def _fill_in(calls: list[Operation], events: list[dict[str, Any]]) -> None:
    """Events have no call id, so they stand in for a span's content only where each call of a tool has one."""
    by_tool: dict[str | None, tuple[list[Operation], list[dict[str, Any]]]] = {call.tool: ([], []) for call in calls}
    for call in calls:
        by_tool[call.tool][0].append(call)
    for event in events:
        if event.get("decision") != "reject" and (tool := text(event.get("function_name"))) in by_tool:
            by_tool[tool][1].append(event)
    for call, event in (
        pair for both in by_tool.values() if len(both[0]) == len(both[1]) for pair in zip(*both, strict=True)
    ):
        if call.arguments is UNSET:
            call.arguments = embedded(event.get("function_args", UNSET))
        if call.status == "unknown":
            call.status, call.exit_code = "ok", exit_code(dig(embedded(event.get("metadata")), "exitCode"))
            if is_false(event.get("success")) or call.exit_code:
                call.status, call.error = "error", Failure(text(event.get("error_type")), text(event.get("error")))


PRODUCER = GeminiCli()
