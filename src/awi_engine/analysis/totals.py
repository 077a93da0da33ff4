"""Counts, tokens and cost of a trace or of some of its operations. Unrecorded is None, never zero."""

from collections.abc import Iterable
from functools import cached_property
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from awi_engine.analysis.pricing import list_price
from awi_engine.analysis.shape import Shape
from awi_engine.core.model import Usage

N = TypeVar("N", int, float)


def known_sum(values: Iterable[N | None]) -> N | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None


class Totals(Struct):
    operations: int = 0
    tool_calls: int = 0
    failed_tool_calls: int = 0
    declined_tool_calls: int = 0
    model_calls: int = 0
    input_tokens: int | None = None  # cache included
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cost: float | None = None  # US dollars: as recorded, else estimated
    duration: int | None = None  # the operations' own durations added up
    unmetered: int = 0  # model calls whose usage is unrecorded, partial or a placeholder: tokens are a lower bound
    unpriced: int = 0  # operations with usage and no price

    @property
    def tokens(self) -> int | None:
        return known_sum((self.input_tokens, self.output_tokens))

    @property
    def tokens_are_floor(self) -> bool:
        return bool(self.unmetered) and self.tokens is not None

    @property
    def cost_is_floor(self) -> bool:
        return bool(self.unmetered or self.unpriced)


def combined(parts: Iterable[Totals]) -> Totals:
    parts = list(parts)
    sums = {field: known_sum(getattr(part, field) for part in parts) for field in Totals.__struct_fields__}
    return Totals(**{field: value for field, value in sums.items() if value is not None})


def _is_partial(usage: Usage) -> bool:
    """Input alone is whole only where a total says that there was no output, as for an embedding."""
    if usage.input is None:
        return usage.at_least or usage.output is not None
    return usage.at_least or (usage.output is None and usage.total != usage.input)


class Meter:
    """Adds up operations of one trace. Prices take a third of a second to import, so they are there if `priced`."""

    def __init__(self, shape: Shape, *, priced: bool) -> None:
        self.shape, self.priced = shape, priced
        self._beneath: dict[int, Totals] = {}

    @cached_property
    def costs(self) -> dict[int, float | None]:
        """Dollars on each operation where they count: as recorded, else estimated, else None."""
        shape, operations = self.shape, self.shape.operations
        costs: dict[int, float | None] = {}
        for index in shape.billed:
            if (cost := operations[index].cost) is not None and cost.currency == "USD":
                costs[index] = cost.amount
        covered = set(costs).union(*(shape.beneath(index) for index in costs if operations[index].type != "model"))
        for index in shape.metered - covered:
            costs[index] = list_price(operations[index])
        return costs

    def totals(self, indices: Iterable[int] | None = None) -> Totals:
        """Of the given operations alone, without their descendants; by default of the whole trace."""
        shape = self.shape
        chosen = range(len(shape.operations)) if indices is None else sorted(set(indices))
        operations = [shape.operations[index] for index in chosen]
        tools = [operation for operation in operations if operation.type == "tool"]
        models = [index for index in chosen if index in shape.model_calls]
        usages = [usage for index in chosen if index in shape.metered and (usage := shape.operations[index].usage)]
        costs = [self.costs[index] for index in chosen if index in self.costs] if self.priced else []
        return Totals(
            operations=len(operations),
            tool_calls=len(tools),
            failed_tool_calls=sum(tool.failed for tool in tools),
            declined_tool_calls=sum(tool.declined for tool in tools),
            model_calls=len(models),
            input_tokens=known_sum([usage.input for usage in usages]),
            output_tokens=known_sum([usage.output for usage in usages]),
            cache_read_tokens=known_sum([usage.cache_read for usage in usages]),
            cache_write_tokens=known_sum([usage.cache_write for usage in usages]),
            cost=known_sum(costs),
            duration=known_sum([operation.duration for operation in operations]),
            unmetered=sum(map(_is_partial, usages)) + sum(map(self._lacks_usage, models)),
            unpriced=costs.count(None),
        )

    def impact(self, wasted: Iterable[int]) -> Totals:
        """Of some calls and all that ran inside them, with nothing counted twice."""
        shape = self.shape
        calls = sorted(shape.outermost(set(wasted)))
        own = self.totals(calls)
        inside = [shape.fold(index, self._beneath, self._of_lane) for index in calls if index in shape.lanes]
        return replace(combined([own, *inside]), duration=own.duration) if inside else own

    def _of_lane(self, lane: list[int], inner: list[Totals]) -> Totals:
        return combined([self.totals(lane), *inner])

    def _lacks_usage(self, index: int) -> bool:
        shape = self.shape
        if index in shape.metered or shape.operations[index].failed:
            return False
        return index not in self._under_a_total

    @cached_property
    def _under_a_total(self) -> set[int]:
        shape = self.shape
        return set().union(
            *(shape.beneath(index) for index in shape.metered if shape.operations[index].type != "model")
        )
