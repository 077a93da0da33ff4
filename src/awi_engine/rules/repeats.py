"""Repeated call.

Finds: one tool called again and again with equal arguments and no progress. A different result, a user turn, a
compaction or a successful change of state by another call counts as progress. Polls are left to AWI102, and calls
that fail alike to AWI002.

Why it matters: the agent already had this answer, and paid for a model call each time it asked again.

What to try: check that the result reaches the model and says plainly that the work is done. Cache the call, or stop
the run after a few equal calls.
"""

from collections.abc import Iterator

from awi_engine.analysis.calls import Call
from awi_engine.analysis.needs import Need
from awi_engine.rules.rule import Context, EachRepeat, Hit, Rule, Setting, about_calls


def find(repeat: list[Call], context: Context) -> Iterator[Hit]:
    calls = [call for call in repeat if not context.claimed(call)]
    if len(calls) < context.settings["threshold"]:
        return
    ran = context.shape.operations[calls[0].index].type == "tool"
    same_result = sum(call.result() is not None for call in calls) > 1
    relation = "same arguments and same result" if same_result else "same arguments"
    description = f"One tool was {'called' if ran else 'asked for'} {len(calls)} times with the {relation}."
    if not ran:
        description += " No call of it is recorded, so these are the model calls that asked."
    elif context.tracks_progress:
        description += " Nothing changed state in between." if same_result else " Its results are not recorded."
    title = f"Same call {'made' if ran else 'requested'} {len(calls)} times"
    yield about_calls(calls, title, description, {"occurrences": len(calls), "identicalArguments": True}, relation)


RULE = Rule(
    "AWI001",
    __doc__,
    EachRepeat(find),
    severity="medium",
    confidence="high",
    needs=(Need.ARGUMENTS,),
    yields_to=("AWI002",),
    settings={"threshold": Setting(4, 2, 100, "Equal calls that count.")},
)
