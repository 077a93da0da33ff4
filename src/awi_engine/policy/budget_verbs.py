"""Budgets. A limit is inclusive; a lower bound that is over it is a violation, and one under it proves nothing."""

from collections.abc import Callable, Iterable, Iterator

from awi_engine.core.model import Operation, Usage
from awi_engine.core.wording import counted, dollars, duration
from awi_engine.policy.evidence import Evidence
from awi_engine.policy.model import PolicyRule
from awi_engine.policy.sight import Gap, Sight

Amounts = Iterable[tuple[int, float]]  # by operation


def _crossing(amounts: Amounts, roll_ups: Amounts, limit: float) -> tuple[float, list[int]]:
    """The total, and the operation that took it over the limit. A roll-up may know of more than its parts."""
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


def _rolling_up(rule: PolicyRule, sight: Sight) -> Iterator[tuple[int, Operation]]:
    """The operations whose totals can only be the subject's own."""
    return enumerate(sight.operations if rule.with_delegates or not sight.delegated else ())


def _tokens(usage: Usage) -> int:
    return max((usage.input or 0) + (usage.output or 0), usage.total or 0)


def _weighed(spent: str, limit: str, hits: list[int], doubts: list[Gap]) -> Evidence:
    floor = "At least " if doubts else ""
    return Evidence(f"{floor}{spent}, {'over' if hits else 'within'} the limit of {limit}.", hits, doubts)


def _max_calls(rule: PolicyRule, sight: Sight) -> Evidence:
    doubts = []
    if rule.verb == "max_tool_calls":
        calls = [each.index for each in sight.attempts(rule.with_delegates) if each.operation.type == "tool"]
    else:
        calls = [index for index in sight.members(rule.with_delegates) if index in sight.shape.model_calls]
        doubts = [] if calls else [Gap("model-unrecorded", "No model call is recorded.")]
    noun = "tool call" if rule.verb == "max_tool_calls" else "model call"
    return _weighed(counted(len(calls), noun), f"{int(rule.limit):,}", calls[int(rule.limit) :][:1], doubts)


def _unmetered(members: list[int], sight: Sight) -> list[int]:
    """The operations whose usage is missing, partial or a placeholder."""
    shape = sight.shape
    lacking = []
    for index in members:
        usage = sight.operations[index].usage
        if usage is not None and index in shape.metered:
            if usage.at_least or (usage.total is None and None in (usage.input, usage.output)):
                lacking.append(index)
        elif index in shape.model_calls and sight.meter.totals([index]).unmetered:
            lacking.append(index)
    return lacking


def _usage_doubts(lacking: list[int], recorded: bool) -> list[Gap]:
    if not recorded:
        return [Gap("usage-unrecorded", "No token usage is recorded.", lacking)]
    said = f"The usage of {counted(len(lacking), 'call')} is unrecorded or only a lower bound."
    return [Gap("usage-unrecorded", said, lacking)] if lacking else []


def _max_tokens(rule: PolicyRule, sight: Sight) -> Evidence:
    members = sight.members(rule.with_delegates)
    amounts = [
        (index, _tokens(usage))
        for index in members
        if index in sight.shape.metered and (usage := sight.operations[index].usage)
    ]
    roll_ups = ((index, _tokens(each.usage)) for index, each in _rolling_up(rule, sight) if each.usage)
    total, hits = _crossing(amounts, roll_ups, rule.limit)
    doubts = _usage_doubts(_unmetered(members, sight), bool(amounts))
    return _weighed(counted(int(total), "token"), f"{int(rule.limit):,}", hits, doubts)


def _max_cost(rule: PolicyRule, sight: Sight) -> Evidence:
    shape, members, costs = sight.shape, sight.members(rule.with_delegates), sight.meter.costs
    priced = [(index, cost) for index in members if (cost := costs.get(index)) is not None]
    billed = {index for index, _ in priced if (bill := sight.operations[index].cost) and bill.currency == "USD"}
    billed = billed.union(*(shape.beneath(index) for index in billed if sight.operations[index].type != "model"))
    unpriced = [index for index in members if costs.get(index, 0) is None]
    doubts = _usage_doubts(
        [each for each in _unmetered(members, sight) if each not in billed], bool(priced or unpriced)
    )
    if unpriced:
        doubts.insert(0, Gap("cost-unpriced", f"No price is known for {counted(len(unpriced), 'call')}.", unpriced))
    bills = ((index, each.cost) for index, each in _rolling_up(rule, sight) if each.cost)
    roll_ups = ((index, cost.amount) for index, cost in bills if cost.currency == "USD")
    total, hits = _crossing(priced, roll_ups, rule.limit)
    limit = f"${rule.limit:,.2f}" if round(rule.limit, 2) == rule.limit else f"${rule.limit:f}".rstrip("0")
    return _weighed(dollars(total), limit, hits, doubts)


def _max_duration(rule: PolicyRule, sight: Sight) -> Evidence:
    operations, members = sight.operations, sight.members(rule.with_delegates)
    times = [(time, i) for i in members for time in (operations[i].start, operations[i].end) if time is not None]
    if not times:
        return Evidence("", doubts=[Gap("duration-unrecorded", "No times are recorded.")])
    start, end = min(times)[0], max(times)[0]
    late = [(time, -sight.trace.depths[index], index) for time, index in times if time - start > rule.limit]
    work = [index for index in members if operations[index].type in ("tool", "model")] or members
    doubts = []
    open_ended = [index for index in {work[-1], members[0]} if operations[index].end is None]
    if open_ended and (sight.shape.ending is None or operations[work[-1]].start is None):
        doubts.append(Gap("duration-unrecorded", "When the run ended is not recorded.", sorted(open_ended)))
    return _weighed(duration(end - start), duration(int(rule.limit)), [min(late)[2]] if late else [], doubts)


VERBS: dict[str, Callable[[PolicyRule, Sight], Evidence]] = {
    "max_tool_calls": _max_calls,
    "max_model_calls": _max_calls,
    "max_tokens": _max_tokens,
    "max_cost_usd": _max_cost,
    "max_duration": _max_duration,
}
