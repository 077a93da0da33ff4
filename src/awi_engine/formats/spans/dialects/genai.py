"""OpenTelemetry's GenAI conventions as they stand now, put on the operation."""

import re
from contextlib import suppress
from typing import Any

from awi_engine.core.jsontext import embedded
from awi_engine.core.model import Failure, Later, Operation, OperationType, Origin, Usage
from awi_engine.formats.fields import count, dig, dollars, text
from awi_engine.formats.finish import finish_reason
from awi_engine.formats.spans.dialects import conversation
from awi_engine.formats.spans.dialects.dialect import (
    AGENT,
    ANSWERING_MODEL,
    ARGUMENTS,
    AT_LEAST,
    CACHE_READ,
    CACHE_WRITE,
    CACHE_WRITE_1H,
    CALL_ID,
    COST,
    DURATION,
    ERROR_MESSAGE,
    ERROR_TYPE,
    FINISH,
    INPUT,
    KIND,
    MODEL,
    OUTPUT,
    PROMPT,
    PROVIDER,
    REASONING,
    REPLY,
    RESULT,
    SYSTEM,
    TIER,
    TOOL,
    TOOL_STATUS,
    TOOLS,
    TOTAL,
    Facts,
)
from awi_engine.formats.spans.dialects.payloads import recorded, structured
from awi_engine.formats.spans.dialects.usage import with_shares
from awi_engine.formats.spans.span import InMemory, Span
from awi_engine.formats.toolset import tool_definitions

_TYPES: dict[str, OperationType] = {
    "execute_tool": "tool",
    "invoke_agent": "agent",
    "invoke_workflow": "workflow",
    "workflow": "workflow",
    **dict.fromkeys(("chat", "generate_content", "text_completion", "embeddings"), "model"),
    # In no convention, but written by any-agent, Semantic Kernel and others.
    **dict.fromkeys(("call_llm", "chat.completions", "chat.streaming_completions", "completion", "responses"), "model"),
    "llm_call": "model",
    "tool_call": "tool",
}
# Exceptions by which a framework pauses or redirects a run.
_CONTROL_FLOW = frozenset({"GraphInterrupt", "NodeInterrupt", "ParentCommand", "CallDeferred", "ApprovalRequired"})
_SHARES = frozenset({AT_LEAST, CACHE_READ, CACHE_WRITE, CACHE_WRITE_1H, REASONING, TIER, TOTAL})
_TRACEBACK = "Traceback (most recent call last)"
_EXCEPTION = re.compile(r"([A-Za-z_][\w.]{0,200}(?:Error|Exception|Interrupt|Command))(?::|\(|$)")


def convert(span: Span, facts: Facts, origin: Origin, index: int) -> Operation:
    stated = facts.get(KIND)
    kind = _TYPES.get(stated, "generic") if type(stated) is str else _evident_type(facts)
    status = "ok" if span.status == "unknown" and span.end else span.status  # success leaves the status unset
    operation = Operation(
        span.id or "", kind, span.name or "unnamed", origin, index, span.parent_id, status, span.start, span.end
    )
    operation.extra = InMemory(span)
    if kind == "tool":
        name = _tool(span, facts, operation)
    elif kind == "model":
        name = _model(facts, operation)
    else:
        name = text(facts.get(AGENT if kind == "agent" else "gen_ai.workflow.name")) if kind != "generic" else None
    if name:
        operation.name = name
    elif span.name is None:
        operation.unnamed = True
    if kind == "model" or INPUT in facts or OUTPUT in facts:
        _usage(facts, operation)
    if status == "error" or facts.get(TOOL_STATUS) == "error" or (span.status != "ok" and facts.get(ERROR_TYPE)):
        _failure(span, facts, operation)
    return operation


def _evident_type(facts: Facts) -> OperationType:
    if text(facts.get(TOOL)):
        return "tool"
    return "model" if text(facts.get(MODEL)) or text(facts.get(ANSWERING_MODEL)) else "generic"


def _tool(span: Span, facts: Facts, operation: Operation) -> str | None:
    operation.tool = text(facts.get(TOOL)) or (span.name and span.name.removeprefix("execute_tool "))
    operation.call_id = text(facts.get(CALL_ID))
    if recorded(written := facts.get(ARGUMENTS)):
        arguments = operation.arguments = structured(written)
        operation.garbled = type(arguments) is str and arguments.startswith("{") and arguments is written
    if recorded(result := facts.get(RESULT)):
        operation.result = Later(embedded, (result,)) if type(result) is str and result[:1] in ("{", "[") else result
    return operation.tool


def _model(facts: Facts, operation: Operation) -> str | None:
    get = facts.get
    operation.model = text(get(ANSWERING_MODEL)) or text(get(MODEL))
    operation.provider = text(get(PROVIDER))
    if DURATION in facts and operation.end:
        operation.start = max(operation.end - (count(facts[DURATION]) or 0), 0)
    prompt = facts[PROMPT] if PROMPT in facts and recorded(facts[PROMPT]) else None
    if prompt is not None:
        operation.messages = Later(conversation.prompt, (prompt, get(SYSTEM)))
    if prompt is not None or SYSTEM in facts:
        operation.instructions = Later(conversation.instructions, (prompt, get(SYSTEM)))
    if prompt is not None or TOOLS in facts:
        operation.tool_definitions = Later(tool_definitions, (get(TOOLS), prompt))
    if REPLY in facts and recorded(facts[REPLY]):
        operation.result, operation.requests, operation.finish_reason = conversation.reply(facts[REPLY])
    if FINISH in facts:
        stated = embedded(facts[FINISH])
        operation.finish_reason = finish_reason(dig(stated, 0) or stated) or operation.finish_reason
    if operation.finish_reason == "stop" and operation.requests:  # Gemini has no word for it
        operation.finish_reason = "tool_calls"
    return operation.model


def _usage(facts: Facts, operation: Operation) -> None:
    get = facts.get
    usage = Usage(count(get(INPUT)), count(get(OUTPUT)), count(get(TOTAL)) if TOTAL in facts else None)
    if not _SHARES.isdisjoint(facts):
        with_shares(usage, facts, operation.model)
    # Platforms fill in zeros where they know nothing.
    if usage.input or usage.output or usage.total:
        operation.usage = usage
        if operation.type != "model":
            operation.model = text(get(ANSWERING_MODEL)) or text(get(MODEL))
    if cost := get(COST):
        with suppress(ValueError):
            operation.cost = dollars(float(cost) or None if type(cost) is str else cost)


def _failure(span: Span, facts: Facts, operation: Operation) -> None:
    # The last exception is the one that ended the span.
    thrown = next((event.attributes for event in reversed(span.events) if event.name == "exception"), {})
    said = _without_traceback(span.message or "")
    code = text(thrown.get("exception.type")) or text(facts.get(ERROR_TYPE))
    if code is None and (named := _EXCEPTION.match(said)):
        code = named[1]
    if code and code.rpartition(".")[2] in _CONTROL_FLOW:
        operation.status = "ok"
        return
    message = (
        text(thrown.get("exception.message")) or text(facts.get(ERROR_MESSAGE)) or (None if said == code else said)
    )
    if not message and operation.type == "tool":
        message = _plain(facts.get(RESULT))
    operation.status = "error"
    if code or message:
        operation.error = Failure(code, message or None)


def _plain(result: Any) -> str | None:
    return text(result) if recorded(result) else None


def _without_traceback(message: str) -> str:
    before, _, frames = message.partition(_TRACEBACK)
    return before.strip() or frames.strip().rpartition("\n")[2]
