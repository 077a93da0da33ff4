"""A trace's line in the report."""

from msgspec import Struct

from awi_engine.analysis.shape import Shape
from awi_engine.core.errors import LimitError
from awi_engine.core.limits import MAX_SAFE_INTEGER
from awi_engine.core.model import Usage


class Summary(Struct):
    operations: int
    tool_calls: int
    max_depth: int
    duration: int | None
    usage: dict[str, int]


def summarise(shape: Shape, counted: set[int], span: tuple[int, int] | None) -> Summary:
    """`counted` are the operations whose usage is added up."""
    operations = shape.operations
    return Summary(
        len(operations),
        len(shape.tool_calls),
        max(shape.trace.depths, default=0),
        span[1] - span[0] if span else None,
        usage_sums([usage for index in counted if (usage := operations[index].usage)]),
    )


def usage_sums(usages: list[Usage]) -> dict[str, int]:
    """Under AWI's keys, each only where something records it."""
    counts = {
        "inputTokens": [usage.input for usage in usages if usage.input is not None],
        "outputTokens": [usage.output for usage in usages if usage.output is not None],
        "totalTokens": [usage.total for usage in usages if usage.total is not None],
    }
    sums = {key: sum(values) for key, values in counts.items() if values}
    if max(sums.values(), default=0) > MAX_SAFE_INTEGER:
        raise LimitError("Recorded token counts add up to more than the limit of 2^53-1.")
    return sums
