"""Budgets. A limit is inclusive; a lower bound that is over it is a violation, and one under it proves nothing."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from awi_engine.core.model import Operation, Usage
from awi_engine.core.times import SECOND
from awi_engine.core.wording import counted, dollars, duration
from awi_engine.policy import needs, values
from awi_engine.policy.model import PolicyRule
from awi_engine.policy.verb import Evidence, Need, Verb

if TYPE_CHECKING:
    from awi_engine.policy.sight import Sight

Amounts = Iterable[tuple[int, float]]  # by operation
Spending = tuple[float, list[int]]  # the total, and the operation that took it over the limit, if any did
Measure = Callable[[PolicyRule, "Sight"], Spending]


def _crossing(amounts: Amounts, roll_ups: Amounts, limit: float) -> Spending:
    """A roll-up may know of more than its parts."""
    total = 0.0
    hits: list[int] = []
    for index, amount in amounts:
        total += amount
        if round(total, 9) > limit and not hits:
            hits.append(index)
    for index, amount in roll_ups:
        if amount > total:
            total, hits = amount, hits or ([index] if round(amount, 9) > limit else [])
    return total, hits


def _rolling_up(rule: PolicyRule, sight: "Sight") -> Iterator[tuple[int, Operation]]:
    """The operations whose totals can only be the subject's own."""
    return enumerate(sight.operations if rule.with_delegates or not sight.delegated else ())


def _tool_calls(rule: PolicyRule, sight: "Sight") -> Spending:
    calls = ((each.index, 1) for each in sight.attempts(rule.with_delegates) if each.operation.type == "tool")
    return _crossing(calls, (), rule.value)


def _model_calls(rule: PolicyRule, sight: "Sight") -> Spending:
    calls = filter(sight.shape.model_calls.__contains__, sight.members(rule.with_delegates))
    counts = ((index, usage.calls if (usage := sight.operations[index].usage) else 1) for index in calls)
    return _crossing(counts, (), rule.value)


def _tokens(rule: PolicyRule, sight: "Sight") -> Spending:
    def total(usage: Usage) -> int:
        return max((usage.input or 0) + (usage.output or 0), usage.total or 0)

    metered = filter(sight.shape.metered.__contains__, sight.members(rule.with_delegates))
    amounts = ((index, total(usage)) for index in metered if (usage := sight.operations[index].usage))
    roll_ups = ((index, total(each.usage)) for index, each in _rolling_up(rule, sight) if each.usage)
    return _crossing(amounts, roll_ups, rule.value)


def _cost(rule: PolicyRule, sight: "Sight") -> Spending:
    costs = sight.analysis.meter.costs
    priced = ((index, cost) for index in sight.members(rule.with_delegates) if (cost := costs.get(index)) is not None)
    bills = ((index, each.cost) for index, each in _rolling_up(rule, sight) if each.cost)
    return _crossing(priced, ((index, cost.amount) for index, cost in bills if cost.currency == "USD"), rule.value)


def _time(rule: PolicyRule, sight: "Sight") -> Spending:
    operations, members = sight.operations, sight.members(rule.with_delegates)
    times = [(time, i) for i in members for time in (operations[i].start, operations[i].end) if time is not None]
    if not times:
        return 0, []
    start, end = min(times)[0], max(times)[0]
    late = [(time, -sight.trace.depths[index], index) for time, index in times if time - start > rule.value]
    return end - start, [min(late)[2]] if late else []


def _exact_dollars(limit: float) -> str:
    return f"${limit:,.2f}" if round(limit, 2) == limit else f"${limit:f}".rstrip("0")


MEASURES: dict[str, Measure] = {}


def _budget(
    name: str,
    summary: str,
    value: values.Value,
    need: Need,
    measure: Measure,
    spent: Callable[[float], str],
    limit: Callable[[float], str] = "{:,}".format,
) -> Verb:
    def examine(rule: PolicyRule, sight: "Sight") -> Evidence:
        total, hits = measure(rule, sight)
        floor = "At least " if any(need(rule, sight)) else ""
        said = f"{floor}{spent(total)}, {'over' if hits else 'within'} the limit of {limit(rule.value)}."
        return Evidence(said, hits, faults=["over"], spent=total / SECOND if value is values.DURATION else total)

    MEASURES[name] = measure
    spend = need in (needs.usage, needs.prices)
    return Verb(name=name, summary=summary, value=value, examine=examine, needs=(need,), stops="later", in_totals=spend)


def _of(noun: str) -> Callable[[float], str]:
    return lambda total: counted(int(total), noun)


def _duration(nanoseconds: float) -> str:
    return duration(int(nanoseconds))


VERBS = (
    _budget("max_tool_calls", "There were more.", values.COUNT, needs.tool_calls, _tool_calls, _of("tool call")),
    _budget("max_model_calls", "There were more.", values.COUNT, needs.model_calls, _model_calls, _of("model call")),
    _budget("max_tokens", "Input and output add up to more.", values.COUNT, needs.usage, _tokens, _of("token")),
    _budget("max_cost_usd", "It cost more.", values.DOLLARS, needs.prices, _cost, dollars, _exact_dollars),
    _budget("max_duration", "It took longer.", values.DURATION, needs.times, _time, _duration, _duration),
)
