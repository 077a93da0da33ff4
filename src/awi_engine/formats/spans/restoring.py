"""A span of our own OTLP export, back to the operation that it was."""

from msgspec.structs import astuple

from awi_engine.core.errors import AwiError
from awi_engine.core.jsontext import embedded
from awi_engine.core.model import UNSET, Cost, Failure, Operation, Origin
from awi_engine.core.times import parse_time
from awi_engine.formats.exported import OPERATION_KEY, SpanFacts, checked, restore_operation
from awi_engine.formats.spans.dialects.dialect import ARGUMENTS, RESULT
from awi_engine.formats.spans.span import Span


def restore_span(span: Span, origin: Origin, index: int) -> Operation | None:
    """None if its facts are gone or cut short, as by a collector's limit on attributes."""
    try:
        facts = checked(embedded(span.attributes.get(OPERATION_KEY)), SpanFacts, OPERATION_KEY, origin)
    except AwiError:
        return None
    operation = Operation(span.id or "", facts.type, span.name or "unnamed", origin, index, span.parent_id)
    operation.status, operation.tool = facts.status, facts.tool
    operation.start = None if facts.no_start else parse_time(facts.start_time) if facts.start_time else span.start
    operation.end = None if facts.no_end else parse_time(facts.end_time) if facts.end_time else span.end
    operation.arguments = embedded(span.attributes.get(ARGUMENTS, UNSET))
    operation.result = embedded(span.attributes.get(RESULT, UNSET))
    operation.error = Failure(*astuple(facts.error)) if facts.error else None
    operation.cost = Cost(*astuple(facts.cost)) if facts.cost else None
    restore_operation(operation, facts, facts.metadata)
    return operation
