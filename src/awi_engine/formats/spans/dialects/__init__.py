"""Span attributes to facts. A dialect is one file and one line here.

Each restates what it knows in the current GenAI conventions, and `genai` alone puts that on the operation.
"""

from collections.abc import Callable

from awi_engine.core.model import Operation, Origin
from awi_engine.formats.spans.dialects import (
    adk,
    any_agent,
    awi,
    genai,
    langfuse,
    langsmith,
    mlflow,
    older,
    openinference,
    openllmetry,
    pydantic_ai,
    strands,
    vercel,
)
from awi_engine.formats.spans.dialects.dialect import Dialect
from awi_engine.formats.spans.span import Span

# Several can apply to one span. They run in this order, so a framework sees what the general ones found.
DIALECTS = (
    older.DIALECT,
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
    "agent_framework": "In Agent Framework, set enable_sensitive_data=True or ENABLE_SENSITIVE_DATA=true."
}
_GENERAL_HINT = (
    "Switch on content capture in the instrumentation; "
    "OpenTelemetry's own take OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY."
)


def converter(names: tuple[str, ...] | None) -> Callable[[Span, Origin, int], Operation]:
    return awi.convert if names == ("awi",) else convert


def convert(span: Span, origin: Origin, index: int) -> Operation:
    facts = span.attributes
    if span.events or not _MARKS.isdisjoint(facts):
        facts = dict(facts)
        for dialect in _spoken(span):
            dialect.restate(span, facts)
    return genai.convert(span, facts, origin, index)


def capture_hint(span: Span) -> str:
    """What to switch on so that a tool span like this one records its arguments."""
    hints = [dialect.hint for dialect in _spoken(span) if dialect.hint]
    return hints[-1] if hints else _HINTS_BY_SCOPE.get(str(span.scope.get("name")), _GENERAL_HINT)


def _spoken(span: Span) -> list[Dialect]:
    marks = _MARKS.intersection(span.attributes) | _MARKS.intersection([event.name for event in span.events])
    return [dialect for dialect in DIALECTS if not marks.isdisjoint(dialect.marks)] if marks else []
