"""Argument drift.

Finds: one tool failing with one error code call after call, while its arguments keep changing. It is off unless the
config enables it; AWI101 covers much the same ground by default.

Why it matters: the agent is guessing at arguments, and the error says that they are not the trouble.

What to try: make the error say what is wrong and whether another try can help. Check the tool's schema and description.
"""

from collections.abc import Iterator
from itertools import groupby

from awi_engine.analysis.calls import Call, Sequence, is_blank
from awi_engine.analysis.needs import Need
from awi_engine.rules.rule import Context, EachSequence, Hit, Rule, Setting, about_calls


def _streak(call: Call) -> tuple[str, str | None] | None:
    operation = call.operation
    if call.key is None or not operation.failed or operation.error is None or is_blank(operation.error.code):
        return None
    return operation.identity, operation.error.code


def find(sequence: Sequence, context: Context) -> Iterator[Hit]:
    settings = context.settings
    for streak, members in groupby(sequence.calls, key=_streak):
        calls = list(members)
        distinct = len({call.key for call in calls})
        if streak and len(calls) >= settings["threshold"] and distinct >= settings["minDistinctArguments"]:
            yield about_calls(
                calls,
                f"Tool failed {len(calls)} times with changing arguments",
                f"One tool gave the same error code {len(calls)} times running, for {distinct} different arguments.",
                {"failedCalls": len(calls), "distinctArgumentFingerprints": distinct},
                "same tool and same error code",
            )


RULE = Rule(
    "AWI007",
    __doc__,
    EachSequence(find),
    severity="medium",
    confidence="moderate",
    needs=(Need.ARGUMENTS, Need.OUTCOMES),
    settings={
        "threshold": Setting(4, 4, 100, "Failures running that count."),
        "minDistinctArguments": Setting(3, 3, 100, "Different arguments among them."),
    },
    enabled=False,
)
