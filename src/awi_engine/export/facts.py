"""The writing side of `formats/exported.py`, shared by the two trace formats."""

from typing import Any

from msgspec import to_builtins
from msgspec.structs import astuple

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Operation, Trace
from awi_engine.formats import exported


def in_recorded_order(trace: Trace) -> list[Operation]:
    """Their order in the file decides between operations whose times tie or are missing."""
    return sorted(trace.operations, key=lambda each: (each.origin.file, each.origin.line, each.index or 0))


def trace_facts(trace: Trace, **more: Any) -> Any:
    kinds = {damage.kind for damage in trace.damage}
    facts = exported.TraceFacts(
        exported.VERSION,
        **{field: getattr(trace, field) for field in exported.TRACE_FIELDS},
        ending=exported.EndingFacts(*astuple(trace.ending)) if trace.ending else None,
        # Orphans stay orphans.
        incomplete=any(damage.lossy and damage.kind is not DamageKind.ORPHAN for damage in trace.damage),
        lost=not trace.complete,
        uncounted=tuple(name for name, kind in exported.UNCOUNTED.items() if kind in kinds),
        **more,
    )
    return to_builtins(facts)


def operation_facts(operation: Operation, shape: type[exported.OperationFacts], **more: Any) -> Any:
    facts = shape(
        **{field: getattr(operation, field) for field in exported.OPERATION_FIELDS},
        usage=exported.UsageFacts(*astuple(operation.usage)) if operation.usage else None,
        cost_parts=operation.cost.parts if operation.cost else None,
        error_kind=operation.error.kind if operation.error else None,
        tests=exported.TestFacts(*astuple(operation.tests)) if operation.tests else None,
        reading=exported.ReadingFacts(*astuple(operation.reading)) if operation.reading else None,
        requests=tuple(exported.RequestFacts(*astuple(request)) for request in operation.requests),
        **more,
    )
    return to_builtins(facts)
