"""OpenTelemetry's GenAI conventions as they stand now, put on the operation."""

import re
from contextlib import suppress
from typing import Any

from awi_engine.core.jsontext import embedded
from awi_engine.core.model import Failure, Later, Operation, OperationType, Origin, Usage
from awi_engine.formats.fields import count, dollars, text
from awi_engine.formats.spans.dialects import conversation
from awi_engine.formats.spans.dialects.dialect import (
    AGENT,
    ANSWERING_MODEL,
    ARGUMENTS,
    CACHE_READ,
    CACHE_WRITE,
    CALL_ID,
    COST,
    ERROR_MESSAGE,
    ERROR_TYPE,
    INPUT,
    KIND,
    MODEL,
    OUTPUT,
    PROMPT,
    PROVIDER,
    REPLY,
    RESULT,
    SYSTEM,
    TOOL,
    TOOL_STATUS,
    TOTAL,
    Facts,
)
from awi_engine.formats.spans.dialects.payloads import recorded, structured
from awi_engine.formats.spans.span import Span, describe

_TYPES: dict[str, OperationType] = {
    "execute_tool": "tool",
    "invoke_agent": "agent",
    "invoke_workflow": "workflow",
    "workflow": "workflow",
    **dict.fromkeys(("chat", "generate_content", "text_completion", "embeddings"), "model"),
    # In no convention, but written by any-agent, Semantic Kernel and others.
    **dict.fromkeys(("call_llm", "chat.completions", "chat.streaming_completions", "completion", "responses"), "model"),
}
# Exceptions by which a framework pauses or redirects a run.
_CONTROL_FLOW = frozenset({"GraphInterrupt", "NodeInterrupt", "ParentCommand", "CallDeferred", "ApprovalRequired"})
_TRACEBACK = "Traceback (most recent call last)"
_EXCEPTION = re.compile(r"([A-Za-z_][\w.]{0,200}(?:Error|Exception|Interrupt|Command))(?::|\(|$)")


def convert(span: Span, facts: Facts, origin: Origin, index: int) -> Operation:
    stated = facts.get(KIND)
    kind = _TYPES.get(stated, "generic") if type(stated) is str else _evident_type(facts)
    status = "ok" if span.status == "unknown" and span.end else span.status  # success leaves the status unset
    operation = Operation(
        span.id or "", kind, span.name or "unnamed", origin, index, span.parent_id, status, span.start, span.end
    )
    operation.extra = Later(describe, (span,))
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
    if PROMPT in facts and recorded(facts[PROMPT]):
        operation.messages = Later(conversation.prompt, (facts[PROMPT], get(SYSTEM)))
    if REPLY in facts and recorded(facts[REPLY]):
        operation.result, operation.requests = conversation.reply(facts[REPLY])
    return operation.model


def _usage(facts: Facts, operation: Operation) -> None:
    get = facts.get
    usage = Usage(count(get(INPUT)), count(get(OUTPUT)), count(get(TOTAL)) if TOTAL in facts else None)
    if CACHE_READ in facts or CACHE_WRITE in facts:
        usage.cache_read, usage.cache_write = count(get(CACHE_READ)), count(get(CACHE_WRITE))
        cached = (usage.cache_read or 0) + (usage.cache_write or 0)
        if usage.input is not None and cached > usage.input:  # so the input was counted without the cache
            usage.input, usage.total = count(usage.input + cached), None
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
