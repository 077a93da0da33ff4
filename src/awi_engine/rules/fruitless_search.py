"""Fruitless search.

Finds: one tool that only looks, called many times running with alike but unequal arguments, and giving the same result
each time, but for quoting the question. Calls sent together in one or two responses do not count, nor do the
acknowledgements of other tools. Fetching one thing after another by its id or path counts only if none is there.

Why it matters: the agent rewords its question where the answer is not to be had, and a guard that compares arguments
never notices.

What to try: check that the tool can reach what is sought. Have an empty result say what was searched, and tell the
agent what to do when nothing is found.
"""

from collections.abc import Iterator

from awi_engine import effects
from awi_engine.analysis.calls import Call, streaks
from awi_engine.analysis.lanes import Lane, cut_at
from awi_engine.analysis.likeness import shared, what_varies, words_of
from awi_engine.analysis.needs import Need
from awi_engine.analysis.outputs import found_nothing
from awi_engine.rules.rule import Context, EachLane, Hit, Rule, Setting, about_calls

_ALIKE = 0.3  # of their words, two rewordings share at least this
_NEIGHBOURS = 4  # a rewording goes back to one of the last few
_FEWEST = 3  # responses, and different arguments


def find(lane: Lane, context: Context) -> Iterator[Hit]:
    threshold = context.settings["threshold"]
    for in_turn in cut_at(lane.calls, lane.turns) if len(lane.calls) >= threshold else ():
        for running in streaks(in_turn, lambda first, second: first.tool == second.tool, threshold):
            if effects.may_only_look(running[0].tool):
                for answered_alike in streaks(running, _same_result, threshold):
                    for calls in streaks(answered_alike, _both_seek, threshold):
                        if _counts(calls, lane, context):
                            yield _hit(calls)


def _same_result(first: Call, second: Call) -> bool:
    if first.key is None or second.key is None or first.operation.declined:
        return False
    return _is_reworded(first) and _is_reworded(second) if first.operation.reading else first.answers_like(second)


def _is_reworded(call: Call) -> bool:
    return bool(call.operation.reading and call.operation.reading.reworded)


def _both_seek(first: Call, second: Call) -> bool:
    return _seeks(first) and _seeks(second)


def _seeks(call: Call) -> bool:
    if _is_reworded(call):
        return True
    if effects.only_looks(call.operation):
        return effects.searches(call.operation) or found_nothing(call)
    return effects.is_unknown_tool(call.operation) and not call.operation.failed and found_nothing(call)


def _counts(calls: list[Call], lane: Lane, context: Context) -> bool:
    if len({call.key for call in calls}) < _FEWEST or 2 * sum(map(context.claimed, calls)) > len(calls):
        return False
    if lane.responses(calls) < _FEWEST:
        return False
    if _is_reworded(calls[0]):
        return True
    words = list(map(words_of, what_varies([lane.arguments(call) for call in calls])))
    alike = sum(
        any(shared(each, earlier) >= _ALIKE for earlier in words[max(place - _NEIGHBOURS, 0) : place])
        for place, each in enumerate(words)
    )
    return 3 * alike >= 2 * (len(calls) - 1)


def _hit(calls: list[Call]) -> Hit:
    distinct = len({call.key for call in calls})
    return about_calls(
        calls,
        f"{len(calls)} rewordings got the same result",
        f"One tool was called {len(calls)} times running with {distinct} alike arguments, and gave one result to all.",
        {"calls": len(calls), "distinctArguments": distinct},
        "alike arguments and same result",
    )


RULE = Rule(
    "AWI111",
    __doc__,
    EachLane(find),
    severity="medium",
    confidence="moderate",
    needs=(Need.ARGUMENTS, Need.RESULTS),
    yields_to=("AWI001", "AWI002", "AWI003", "AWI101"),
    settings={"threshold": Setting(8, 3, 100, "Calls running that count.")},
)
