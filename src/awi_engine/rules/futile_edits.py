"""Edits change nothing.

Finds: within one user turn, equal calls that keep failing with the same output, though the agent changed something
between each two. Line numbers and addresses may move. A failure is an error, a failed test run or a traceback. A rerun
with nothing changed, or around `git stash`, does not count; a success or another output starts the count again.

Why it matters: the fixes do not touch the cause, or do not reach the code that runs.

What to try: check that the edited file is the one that is loaded: look for a stale build, an installed copy or another
folder. Have the agent reproduce the fault in a small case before it edits again.
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from awi_engine import effects
from awi_engine.analysis.calls import Call
from awi_engine.analysis.lanes import Lane, cut_at
from awi_engine.analysis.needs import Need
from awi_engine.analysis.outputs import failure_digest
from awi_engine.rules.rule import Context, EachLane, Hit, Rule, Setting, about_calls


def find(lane: Lane, context: Context) -> Iterator[Hit]:
    threshold = context.settings["threshold"]
    for group in lane.equal_calls:
        if len(group) < threshold or effects.is_edit(group[0].operation):
            continue
        for in_turn in cut_at(group, lane.turns):
            if len(in_turn) >= threshold and lane.changed_between(in_turn[0].place, in_turn[-1].place):
                for calls in _same_failures(in_turn, threshold):
                    reruns = _after_changes(calls, lane)
                    if len(reruns) >= threshold and not all(map(context.claimed, reruns[:-1])):
                        yield _hit(reruns)


def _same_failures(calls: list[Call], least: int) -> Iterator[list[Call]]:
    streak: list[Call] = []
    digest: int | None = None
    before: Call | None = None
    for call in calls:
        if call.operation.declined or not (call.operation.failed or call.has_result):
            continue
        earlier = digest
        if not (before and call.echoes(before)):
            digest = failure_digest(call)
        before = call
        if digest is None or digest != earlier:
            if len(streak) >= least:
                yield streak
            streak = []
        streak.append(call)
    if len(streak) >= least:
        yield streak


def _after_changes(calls: list[Call], lane: Lane) -> list[Call]:
    reruns, stashes = calls[:1], lane.stashes
    for before, call in pairwise(calls):
        against_baseline = bisect_left(stashes, before.place) != bisect_left(stashes, call.place)
        if not against_baseline and lane.changed_between(before.place, call.place):
            reruns.append(call)
    return reruns


def _hit(calls: list[Call]) -> Hit:
    return about_calls(
        calls,
        f"Same failure {len(calls)} times despite changes",
        f"One call failed {len(calls)} times with the same output, though something was changed between each two.",
        {"failedCalls": len(calls)},
        "after a change, the same failure",
    )


RULE = Rule(
    "AWI109",
    __doc__,
    EachLane(find),
    severity="medium",
    confidence="moderate",
    needs=(Need.ARGUMENTS, Need.RESULTS, Need.OUTCOMES),
    yields_to=("AWI003",),
    settings={"threshold": Setting(3, 2, 100, "Equal failures that count.")},
)
