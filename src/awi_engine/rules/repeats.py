"""Repeated call.

Finds: one tool called again and again with equal arguments and no progress. A different result, a user turn, a
compaction or a successful change of state by another call counts as progress. Polls are left to AWI102, and calls
that fail alike to AWI002. A check that follows a wait has a higher threshold, and an `export` or a `cd` counts only
where nothing else runs in between.

Why it matters: the agent already had this answer, and paid for a model call each time it asked again.

What to try: check that the result reaches the model and says plainly that the work is done. Cache the call, or stop
the run after a few equal calls.
"""

from bisect import bisect_left
from collections.abc import Iterator
from operator import attrgetter

from awi_engine import effects
from awi_engine.analysis.calls import Call
from awi_engine.analysis.lanes import Lane
from awi_engine.analysis.needs import Need
from awi_engine.rules.rule import Context, EachRepeat, Hit, Rule, Setting, about_calls

_PLACE = attrgetter("place")


def find(repeat: list[Call], context: Context) -> Iterator[Hit]:
    calls = [call for call in repeat if not context.claimed(call)]
    if len(calls) < context.settings["threshold"]:
        return
    lane = context.lanes.get(context.shape.owners[calls[0].index])
    if lane and len(calls) < context.settings["waitingThreshold"] and _waits(calls, lane, context):
        return
    if lane and effects.only_sets_up(calls[0].operation) and _interleaved(calls, lane):
        return
    ran = context.shape.operations[calls[0].index].type == "tool"
    same_result = sum(call.has_result for call in calls) > 1
    relation = "same arguments and same result" if same_result else "same arguments"
    description = f"One tool was {'called' if ran else 'asked for'} {len(calls)} times with the {relation}."
    if not ran:
        description += " No call of it is recorded, so these are the model calls that asked."
    elif context.tracks_progress:
        description += " Nothing changed state in between." if same_result else " Its results are not recorded."
    title = f"Same call {'made' if ran else 'requested'} {len(calls)} times"
    yield about_calls(calls, title, description, {"occurrences": len(calls), "identicalArguments": True}, relation)


def _waits(calls: list[Call], lane: Lane, context: Context) -> bool:
    """Whether too few are left without those that come after a wait, in which the answer could have changed."""
    if effects.checks_on_work(calls[0].operation):
        return True
    waits = [bisect_left(lane.polls, call.place, key=_PLACE) for call in calls]
    unprompted = sum(waits[at + 1] - waits[at] <= len(call.polls) for at, call in enumerate(calls[:-1]))
    return 1 + unprompted < context.settings["threshold"]


def _interleaved(calls: list[Call], lane: Lane) -> bool:
    first, last = (bisect_left(lane.calls, call.place, key=_PLACE) for call in (calls[0], calls[-1]))
    return last - first >= len(calls)


RULE = Rule(
    "AWI001",
    __doc__,
    EachRepeat(find),
    severity="medium",
    confidence="high",
    needs=(Need.ARGUMENTS,),
    yields_to=("AWI002",),
    settings={
        "threshold": Setting(4, 2, 100, "Equal calls that count."),
        "waitingThreshold": Setting(10, 2, 1000, "Equal calls that count where the agent waits between them."),
    },
)
