"""What verbs need a record to hold. Each yields what is lacking, which leaves a clean rule unverifiable."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import UNSET, Operation
from awi_engine.core.wording import counted
from awi_engine.policy.gaps import Cause, Gap
from awi_engine.policy.model import PolicyRule

if TYPE_CHECKING:
    from awi_engine.policy.sight import Sight


def tool_calls(rule: PolicyRule, sight: "Sight") -> Iterator[Gap]:
    if sight.tools_gap:
        yield sight.tools_gap


def tool_names(rule: PolicyRule, sight: "Sight") -> Iterator[Gap]:
    if nameless := [each.index for each in sight.attempts(rule.with_delegates) if not each.named]:
        yield Gap(Cause.TOOL_NAMES, f"The tool of {counted(len(nameless), 'call')} is not recorded.", nameless)


def model_calls(rule: PolicyRule, sight: "Sight") -> Iterator[Gap]:
    if sight.shape.model_calls.isdisjoint(sight.members(rule.with_delegates)):
        yield Gap(Cause.MODEL, "No model call is recorded.")


def model_names(rule: PolicyRule, sight: "Sight") -> Iterator[Gap]:
    models = sight.models(rule.with_delegates)
    if not models:
        yield Gap(Cause.MODEL, "No model is recorded.")
    elif nameless := [index for index, model in models.items() if not model]:
        yield Gap(Cause.MODEL, f"The model of {counted(len(nameless), 'call')} is not recorded.", nameless)


def usage(rule: PolicyRule, sight: "Sight") -> Iterator[Gap]:
    members = sight.members(rule.with_delegates)
    recorded = any(index in sight.shape.metered and sight.operations[index].usage for index in members)
    return _usage_gaps(members, sight, recorded)


def prices(rule: PolicyRule, sight: "Sight") -> Iterator[Gap]:
    """A recorded cost does as well as usage and a price."""
    members, costs, operations = sight.members(rule.with_delegates), sight.analysis.meter.costs, sight.operations
    priceable = (index for index in members if not ((spent := operations[index].usage) and spent.uncounted))
    if unpriced := [index for index in priceable if costs.get(index, 0) is None]:
        yield Gap(Cause.PRICE, f"No price is known for {counted(len(unpriced), 'call')}.", unpriced)
    bills = {
        index for index in members if index in costs and (bill := operations[index].cost) and bill.currency == "USD"
    }
    billed = bills.union(*(sight.shape.beneath(index) for index in bills if operations[index].type != "model"))
    unbilled = [index for index in members if index not in billed]
    yield from _usage_gaps(unbilled, sight, recorded=any(index in costs for index in members))


def _usage_gaps(members: list[int], sight: "Sight", recorded: bool) -> Iterator[Gap]:
    shape, missing, placeholders = sight.shape, [], []
    for index in members:
        counts = sight.operations[index].usage
        if counts is not None and index in shape.metered:
            if counts.total is None and None in (counts.input, counts.output) and not counts.uncounted:
                missing.append(index)
            elif counts.at_least:
                placeholders.append(index)
        elif index in shape.model_calls and sight.analysis.unpriced_meter.totals([index]).unmetered:
            missing.append(index)
    kinds = {each.kind for each in sight.trace.damage}
    if not recorded:
        yield Gap(Cause.USAGE, "No token usage is recorded.", missing)
        return
    if sight.trace.totalled and len(members) == len(sight.operations):
        return  # the producer's own totals make up for what a call lacks
    if missing:
        # A producer that meters most calls has nothing to write for one that was interrupted.
        cause = Cause.PLACEHOLDER if 2 * len(missing) < len(shape.model_calls) else Cause.USAGE
        yield Gap(cause, f"The usage of {counted(len(missing), 'call')} is not recorded.", missing)
    if placeholders:
        said = f"The usage of {counted(len(placeholders), 'call')} is only a lower bound."
        yield Gap(Cause.PLACEHOLDER, said, placeholders)
    if DamageKind.UNKNOWN_USAGE in kinds:
        yield Gap(Cause.USAGE, "The run has usage in records that were not understood.")
    if DamageKind.STATED_UNSURE in kinds:
        yield Gap(Cause.PLACEHOLDER, "The run's own totals may hold more than its calls do.")


def times(rule: PolicyRule, sight: "Sight") -> Iterator[Gap]:
    operations, members = sight.operations, sight.members(rule.with_delegates)
    if all(operations[index].start is None and operations[index].end is None for index in members):
        yield Gap(Cause.TIMES, "No times are recorded.")
        return
    work = [index for index in members if operations[index].type in ("tool", "model")] or members
    open_ended = [index for index in {work[-1], members[0]} if operations[index].end is None]
    if open_ended and (sight.shape.ending is None or operations[work[-1]].start is None):
        yield Gap(Cause.TIMES, "When the run ended is not recorded.", sorted(open_ended))


def ending(rule: PolicyRule, sight: "Sight") -> Iterator[Gap]:
    if sight.shape.ending is None:
        yield Gap(Cause.ENDING, "The record does not say how the run ended.")


def replies(rule: PolicyRule, sight: "Sight") -> Iterator[Gap]:
    members, said = sight.members(rule.with_delegates), sight.replies
    answered = [index for index in members if index in sight.shape.model_calls and not sight.operations[index].failed]
    if missing := [index for index in answered if index not in said]:
        yield Gap(Cause.REPLIES, f"The reply of {counted(len(missing), 'model call')} is not recorded.", missing)
    elif said.keys().isdisjoint(members):
        yield Gap(Cause.REPLIES, "No reply is recorded.")


def results(rule: PolicyRule, sight: "Sight") -> Iterator[Gap]:
    def lacks_one(call: Operation) -> bool:
        """One that failed has its error instead, and the last of a run may never have been answered."""
        return call.status == "ok" and call.result is UNSET

    ran = (each for each in sight.attempts(rule.with_delegates) if sight.operations[each.index] is each.operation)
    calls = [each for each in ran if each.index not in sight.replies]  # to hand in an answer brings no result
    unanswered = all(each.operation.result is UNSET and not each.operation.error for each in calls)
    if missing := [each.index for each in calls if unanswered or lacks_one(each.operation)]:
        yield Gap(Cause.RESULTS, f"The result of {counted(len(missing), 'call')} is not recorded.", missing)
