"""Counts, tokens and cost of a trace or of some of its operations. Unrecorded is None, never zero."""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import astuple, replace

from awi_engine.analysis.pricing import Price, is_priced_by, may_hide_cache_use, price_of
from awi_engine.analysis.shape import Shape
from awi_engine.core.config import Prices
from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Operation, Usage

N = TypeVar("N", int, float)
_ROUNDING = 0.005  # a share of a stated cost, and
_SMALLEST = 0.00005  # an amount in dollars, by which it may differ from ours and still agree
_UNCOUNTED = (DamageKind.MISSING_SUBAGENT, DamageKind.UNKNOWN_USAGE, DamageKind.STATED_UNSURE, DamageKind.FEWER_CALLS)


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
    unpriced: int = 0  # operations with usage and no price, or only part of one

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
    return Totals(*column_sums(map(astuple, parts)))


def column_sums(rows: Iterable[tuple[Any, ...]]) -> list[Any]:
    """None for a column in which nothing is known."""
    if len(rows := list(rows)) == 1:  # as for most tools of most runs
        return [each if each is None else each or 0 for each in rows[0]]
    columns = zip(*rows, strict=True)
    return [sum(filter(None, column)) or (None if column.count(None) == len(column) else 0) for column in columns]


def is_partial(usage: Usage) -> bool:
    """Input alone is whole only where a total says that there was no output, as for an embedding."""
    if usage.input is None:
        return usage.at_least or usage.output is not None
    return usage.at_least or (usage.output is None and usage.total != usage.input)


def _time_covered(operations: list[Operation]) -> int | None:
    spans = sorted((each.start, each.end) for each in operations if each.start is not None and each.end is not None)
    if not spans:
        return None
    covered, reached = 0, spans[0][0]
    for start, end in spans:
        if end > reached:
            covered, reached = covered + end - max(start, reached), end
    return covered


class Meter:
    """Adds up operations of one trace. Prices can be slow to load, so they are there only if `priced`."""

    def __init__(self, shape: Shape, *, priced: bool, prices: Prices = ()) -> None:
        self.shape, self.priced, self.prices = shape, priced, prices
        self._beneath: dict[int, Totals] = {}

    @cached_property
    def costs(self) -> dict[int, float | None]:
        """Dollars on each operation where they count: as recorded, else estimated, else None."""
        return self._recorded | {index: each.total if each else None for index, each in self._estimates.items()}

    def price(self, index: int) -> Price | None:
        """An operation's entry in `costs`, split by kind of token. A bare recorded cost is split as the list would."""
        if (recorded := self._recorded.get(index)) is None:
            return self._estimates.get(index)
        operation = self.shape.operations[index]
        parts = operation.cost and operation.cost.parts
        return (Price(*parts) if parts else price_of(operation, self.prices) or Price()).scaled_to(recorded)

    @cached_property
    def _recorded(self) -> dict[int, float]:
        bills = ((index, self.shape.operations[index].cost) for index in self.shape.billed)
        return {index: cost.amount for index, cost in bills if cost is not None and cost.currency == "USD"}

    @cached_property
    def _listed(self) -> dict[int, Price | None]:
        shape, operations, recorded = self.shape, self.shape.operations, self._recorded
        covered = set(recorded).union(*(shape.beneath(each) for each in recorded if operations[each].type != "model"))
        return {index: price_of(operations[index], self.prices) for index in sorted(shape.metered - covered)}

    @cached_property
    def shortfall(self) -> float:
        """By how much the run's own cost is above ours, or below if negative. The user's own prices are not doubted."""
        stated = self.shape.trace.stated_cost
        if not stated or not self._listed:
            return 0.0
        if any(is_priced_by(self.prices, self.shape.operations[index].model) for index in self._listed):
            return 0.0
        gap = stated - sum(self._recorded.values()) - sum(price.total for price in self._listed.values() if price)
        return gap if abs(gap) > max(stated * _ROUNDING, _SMALLEST) else 0.0

    @cached_property
    def _estimates(self) -> dict[int, Price | None]:
        """A higher cost that the run states is shared out: by tokens among the unpriced, else by price among all."""
        listed, gap = self._listed, self.shortfall
        if gap <= 0:
            return listed
        total = sum(price.total for price in listed.values() if price)
        unpriced = [index for index, price in listed.items() if price is None or not total]
        if not unpriced:
            return {
                index: price and price.scaled_to(price.total * (1 + gap / total)) for index, price in listed.items()
            }
        usages = {index: self.shape.operations[index].usage or Usage() for index in unpriced}
        weights = {index: max((usage.input or 0) + (usage.output or 0), 1) for index, usage in usages.items()}
        share = gap / sum(weights.values())
        return listed | {index: Price(fees=share * weight) for index, weight in weights.items()}

    def totals(self, indices: Iterable[int] | None = None) -> Totals:
        """Of the given operations alone, without their descendants; by default of the whole trace."""
        shape = self.shape
        chosen = range(len(shape.operations)) if indices is None else set(indices)

        def among(members: Collection[int]) -> list[int]:
            return sorted(members if indices is None else [index for index in chosen if index in members])

        operations = shape.operations if indices is None else [shape.operations[index] for index in chosen]
        tools = [operation for operation in operations if operation.type == "tool"]
        errors = [tool for tool in tools if tool.status == "error"]
        models, priced = among(shape.model_calls), among(self.costs) if self.priced else []
        usages = [usage for index in among(shape.metered) if (usage := shape.operations[index].usage)]
        costs = [self.costs[index] for index in priced]
        unmetered = sum(map(is_partial, usages)) + sum(map(self.lacks_usage, set(models) - shape.metered))
        if len(chosen) == len(shape.operations):
            unmetered = 0 if shape.trace.totalled else unmetered + self.may_be_short
        return Totals(
            operations=len(operations),
            tool_calls=len(tools),
            failed_tool_calls=sum(tool.failed for tool in errors),
            declined_tool_calls=sum([tool.declined for tool in tools]),
            model_calls=sum(usage.calls if (usage := shape.operations[index].usage) else 1 for index in models),
            input_tokens=known_sum([usage.input for usage in usages]),
            output_tokens=known_sum([usage.output for usage in usages]),
            cache_read_tokens=known_sum([usage.cache_read for usage in usages]),
            cache_write_tokens=known_sum([usage.cache_write for usage in usages]),
            cost=known_sum(costs),
            duration=known_sum([op.end - op.start for op in operations if op.start is not None and op.end is not None]),
            unmetered=unmetered,
            unpriced=len(self.unpriced.intersection(priced)) if priced else 0,
        )

    @cached_property
    def may_be_short(self) -> bool:
        """Whether the run has records, and so perhaps tokens, that were not read."""
        trace = self.shape.trace
        return not trace.totalled and any(damage.lost or damage.kind in _UNCOUNTED for damage in trace.damage)

    def impact(self, wasted: Iterable[int]) -> Totals:
        """Of some calls and all that ran inside them, with nothing counted twice: not even time, where they overlap."""
        shape = self.shape
        calls = sorted(shape.outermost(set(wasted)))
        own = self.totals(calls)
        inside = [shape.fold(index, self._beneath, self._of_lane) for index in calls if index in shape.lanes]
        duration = _time_covered([shape.operations[index] for index in calls])
        return replace(combined([own, *inside]) if inside else own, duration=duration)

    def _of_lane(self, lane: list[int], inner: list[Totals]) -> Totals:
        return combined([self.totals(lane), *inner])

    @cached_property
    def unpriced(self) -> set[int]:
        """The operations in `costs` whose price, or part of it, is unknown."""
        return {index for index, price in self._estimates.items() if price is None or price.at_least}

    @cached_property
    def without_cache_counts(self) -> int:
        """How many estimates assume that no cache was used. A producer that records one call's may leave zeros out."""
        operations = self.shape.operations
        usages = (usage for index in self._listed if (usage := operations[index].usage))
        if self.shape.trace.stated_cost or any(usage.cache_read or usage.cache_write for usage in usages):
            return 0
        return sum(may_hide_cache_use(operations[index], self.prices) for index in self._listed)

    def lacks_usage(self, index: int) -> bool:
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
