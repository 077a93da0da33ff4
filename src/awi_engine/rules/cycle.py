"""Cycle of calls.

Finds: a short series of different calls that goes round several times with equal arguments. A different result, a
user turn or a compaction ends it. Agents that hand the work back and forth are a cycle too.

Why it matters: each step undoes or ignores the one before, and a guard that only compares a call with the last one
never notices.

What to try: find the step whose result should have ended the round. Give the agent a record of what it has tried, and
a limit on hand-offs or steps.
"""

from collections import Counter
from collections.abc import Iterator

from awi_engine.analysis.calls import Call, Segment
from awi_engine.analysis.needs import Need
from awi_engine.rules.rule import Context, EachSegment, Hit, Rule, Setting, about_calls


def find(segment: Segment, context: Context) -> Iterator[Hit]:
    if not segment.may_cycle:
        return
    settings = context.settings
    calls, least = segment.calls, settings["minRepetitions"]
    keys = [call.key for call in calls]
    times, resume = Counter(keys), 0
    for start in [place for place, key in enumerate(keys) if times[key] >= least]:
        if start >= resume and keys[start] in keys[start + 2 : start + settings["maxCycleLength"] + 1]:
            for length in range(2, settings["maxCycleLength"] + 1):
                lap = keys[start : start + length]
                goes_round = lap == keys[start + length : start + 2 * length] and None not in lap and len(set(lap)) > 1
                if goes_round and (laps := _laps(calls, start, length)) >= least:
                    resume = start + laps * length
                    if calls[start].index not in context.named.get(context.rule.id, ()):  # as a round of hand-offs
                        yield _hit(calls[start:resume], length, laps)
                    break


def _laps(calls: list[Call], start: int, length: int) -> int:
    answered = calls[start : start + length]  # at each place of the round, the first call that has a result
    end = start + length
    while end < len(calls) and calls[end].key == calls[end - length].key:
        place = (end - start) % length
        if calls[end].differs_from(answered[place]):
            break
        if not answered[place].has_result:
            answered[place] = calls[end]
        end += 1
    return (end - start) // length


def _hit(calls: list[Call], length: int, laps: int) -> Hit:
    relation = "same arguments" + (" and same result" if all(call.has_result for call in calls) else "")
    return about_calls(
        calls,
        f"Cycle of {length} calls went round {laps} times",
        f"A series of {length} calls was made {laps} times running, each with the {relation} as in the round before.",
        {"cycleLength": length, "repetitions": laps},
        relation,
        length,
    )


RULE = Rule(
    "AWI003",
    __doc__,
    EachSegment(find),
    severity="medium",
    confidence="moderate",
    needs=(Need.ARGUMENTS,),
    settings={
        "minRepetitions": Setting(3, 2, 100, "Rounds that count."),
        "maxCycleLength": Setting(16, 2, 16, "Calls in the longest round looked for; 6 under `--profile awi`."),
    },
)
