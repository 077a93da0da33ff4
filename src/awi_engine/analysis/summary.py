"""A trace's line in the report."""

from msgspec import Struct

from awi_engine.analysis.shape import Shape
from awi_engine.core.errors import LimitError
from awi_engine.core.limits import MAX_SAFE_INTEGER
from awi_engine.core.model import Usage
from awi_engine.core.profiles import Profile


class Summary(Struct):
    operations: int
    tool_calls: int
    max_depth: int
    duration: int | None
    usage: dict[str, int]


def summarise(shape: Shape, profile: Profile) -> Summary:
    operations = shape.operations
    if profile.lanes:
        counted, span = shape.metered, shape.span
    else:  # AWI counts leaves, and gives a duration only if every operation has one
        counted = set(range(len(operations))) - set(shape.parents)
        span = None if any(operation.duration is None for operation in operations) else shape.span
    return Summary(
        len(operations),
        [operation.type for operation in operations].count("tool"),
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
