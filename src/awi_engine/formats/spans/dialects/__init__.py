"""Span attributes to facts. A dialect is one file and one line here.

Each restates what it knows in the current GenAI conventions, and `genai` alone puts that on the operation.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Operation, Origin
from awi_engine.formats.spans.dialects import (
    adk,
    anthropic_sdk,
    any_agent,
    awi,
    genai,
    langchain,
    langfuse,
    langsmith,
    litellm,
    logfire,
    mlflow,
    older,
    openinference,
    openllmetry,
    pydantic_ai,
    strands,
    vercel,
)
from awi_engine.formats.spans.dialects.dialect import RESULT, Dialect
from awi_engine.formats.spans.span import Span

# Several can apply to one span. They run in this order, so a framework sees what the general ones found.
DIALECTS = (
    older.DIALECT,
    anthropic_sdk.DIALECT,
    logfire.DIALECT,
    litellm.DIALECT,
    pydantic_ai.DIALECT,
    any_agent.DIALECT,
    openinference.DIALECT,
    openllmetry.DIALECT,
    vercel.DIALECT,
    langfuse.DIALECT,
    langsmith.DIALECT,
    mlflow.DIALECT,
    adk.DIALECT,
    strands.DIALECT,
)
_MARKS = frozenset(mark for dialect in DIALECTS for mark in dialect.marks)
_HINTS_BY_SCOPE = {
    "agent_framework": "In Agent Framework, set enable_sensitive_data=True or ENABLE_SENSITIVE_DATA=true.",
    f"{anthropic_sdk.SCOPE}.python": "For Anthropic's SDK, set ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE=content.",
}
_GENERAL_HINT = (
    "Switch on content capture in the instrumentation; "
    "OpenTelemetry's own take OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY."
)
_TOOL_NAME = re.compile(r"(?:^|\.)(?:tool|function)(?:[._]?call)?[._]?name$|^tool$", re.I)
_CALL_PART = re.compile(r"(?:^|[._])(?:arguments|args|parameters|tool[._]?input|(?:call|use)[._]?id)$", re.I)
_TOKENS = re.compile(r"(?:^|\.)(?:input|prompt)[._]?token(?:s|[._]?count)$", re.I)


def converter(names: tuple[str, ...] | None) -> Callable[[Span, Origin, int], Operation]:
    return awi.convert if names == ("awi",) else convert


def convert(span: Span, origin: Origin, index: int) -> Operation:
    facts = span.attributes
    if span.events or not _MARKS.isdisjoint(facts):
        facts = dict(facts)
        for dialect in _spoken(span):
            dialect.restate(span, facts)
    if RESULT in facts and type(result := facts[RESULT]) is str and '"tool_call_id"' in result:
        facts = dict(facts)
        langchain.unwrap_result(facts)  # any recorder may pass LangChain's envelope on
    return genai.convert(span, facts, origin, index)


def not_understood(span: Span, operation: Operation) -> DamageKind | None:
    """What to warn of, if a span that was read as no call has the attributes of one."""
    kind = _looks(tuple(span.attributes))
    if kind is None or (kind is DamageKind.UNKNOWN_USAGE and operation.usage):
        return None
    return None if adk.is_summary(span) else kind


@lru_cache(maxsize=1024)
def _looks(keys: tuple[str, ...]) -> DamageKind | None:
    keys = tuple(key[-100:] for key in keys if not key.startswith("code.") and ".count_tokens." not in key)
    if any(map(_TOOL_NAME.search, keys)) and any(map(_CALL_PART.search, keys)):
        return DamageKind.UNKNOWN_SPAN
    return DamageKind.UNKNOWN_USAGE if any(map(_TOKENS.search, keys)) else None


def capture_hint(span: Span) -> str:
    """What to switch on so that a tool span like this one records its arguments."""
    hints = [dialect.hint for dialect in _spoken(span) if dialect.hint]
    return hints[-1] if hints else _HINTS_BY_SCOPE.get(str(span.scope.get("name")), _GENERAL_HINT)


def _spoken(span: Span) -> list[Dialect]:
    marks = _MARKS.intersection(span.attributes) | _MARKS.intersection([event.name for event in span.events])
    return [dialect for dialect in DIALECTS if not marks.isdisjoint(dialect.marks)] if marks else []
