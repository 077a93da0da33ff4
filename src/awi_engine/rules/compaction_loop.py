"""Compaction loop.

Finds: compactions that follow one another with no user turn and no successful change of state in between.

Why it matters: the agent fills its context, forgets it, and reads the same things again without getting anywhere.

What to try: split the task, cut large tool results down, or have the agent keep its plan and findings in a file.
"""

from collections.abc import Iterator

from awi_engine.analysis.calls import Call
from awi_engine.analysis.lanes import Lane, cut_at
from awi_engine.rules.rule import Context, EachLane, Hit, Rule, Setting, about_calls


def find(lane: Lane, context: Context) -> Iterator[Hit]:
    threshold = context.settings["threshold"]
    compactions = [mark for mark in lane.marked if mark.operation.mark == "compaction"]
    if len(compactions) < threshold:
        return
    for in_turn in cut_at(compactions, [mark.place for mark in lane.marked if mark.operation.mark == "turn"]):
        streaks: list[list[Call]] = []
        for mark in in_turn if len(in_turn) >= threshold else ():
            if not streaks or lane.changed_between(streaks[-1][-1].place, mark.place):
                streaks.append([])
            streaks[-1].append(mark)
        for streak in streaks:
            if len(streak) >= threshold:
                yield about_calls(
                    streak,
                    f"{len(streak)} compactions without progress",
                    f"The context was compacted {len(streak)} times with no user turn or change of state in between.",
                    {"compactions": len(streak)},
                    "a compaction with the work in the same state",
                )


RULE = Rule(
    "AWI105",
    __doc__,
    EachLane(find),
    severity="medium",
    confidence="moderate",
    settings={"threshold": Setting(3, 2, 100, "Compactions that count.")},
)
