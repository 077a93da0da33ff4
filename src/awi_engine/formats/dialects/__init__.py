"""Span attributes to facts. A dialect is one file and one line here."""

from collections.abc import Callable

from awi_engine.formats.dialects import awi, genai
from awi_engine.formats.spans.span import Span, describe
from awi_engine.model import Later, Operation, Origin


def converter(names: tuple[str, ...] | None) -> Callable[[Span, Origin, int], Operation]:
    return awi.convert if names == ("awi",) else convert


def convert(span: Span, origin: Origin, index: int) -> Operation:
    status = "ok" if span.status == "unknown" and span.end else span.status
    operation = Operation(
        span.id or "", "generic", span.name or "unnamed", origin, index, span.parent_id, status, span.start, span.end
    )
    operation.extra = Later(describe, (span,))
    genai.read(span, operation)
    return operation
