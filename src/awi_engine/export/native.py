"""Masked traces as AWI's native JSON."""

from typing import Any

from awi_engine.core.model import UNSET, Operation, Trace
from awi_engine.core.times import format_time
from awi_engine.core.values import present
from awi_engine.export.facts import in_recorded_order, operation_facts, trace_facts
from awi_engine.formats.exported import OPERATION_KEY, OperationFacts
from awi_engine.formats.reader import EXPORT_KEY


def native_value(traces: list[Trace]) -> dict[str, Any]:
    """One trace, or a collection of several."""
    values = list(map(_trace, traces))
    return values[0] if len(values) == 1 else {"version": 1, "traces": values}


def _trace(trace: Trace) -> dict[str, Any]:
    return {
        "version": 1,
        "traceId": trace.id,
        "metadata": (trace.metadata or {}) | {EXPORT_KEY: trace_facts(trace)},
        "operations": list(map(_operation, in_recorded_order(trace))),
    }


def _operation(operation: Operation) -> dict[str, Any]:
    error, usage, cost = operation.error, operation.usage, operation.cost
    fits = type(operation.result) is dict  # the format has a place only for a result that is an object
    facts = operation_facts(operation, OperationFacts, result=UNSET if fits else operation.result)
    metadata = (operation.extra or {}).get("metadata", {}) | ({OPERATION_KEY: facts} if facts else {})
    value = present(
        id=operation.id,
        parentId=operation.parent_id,
        type=operation.type,
        name=operation.name or "unnamed",
        toolName=operation.tool,
        status=operation.status,
        startTime=None if operation.start is None else format_time(operation.start),
        endTime=None if operation.end is None else format_time(operation.end),
        error=error and present(code=error.code, message=error.message),
        resultMetadata=operation.result if fits else None,
        usage=usage and present(inputTokens=usage.input, outputTokens=usage.output, totalTokens=usage.total),
        cost=cost and {"amount": cost.amount, "currency": cost.currency},
        metadata=metadata or None,
    )
    return value if operation.arguments is UNSET else value | {"arguments": operation.arguments}
