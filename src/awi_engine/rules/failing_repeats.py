"""Repeated failure.

Finds: one tool called with equal arguments and failing with the same error each time, with no progress in between
(see AWI001). A call that a user or a permission declined is no failure.

Why it matters: nothing changed between the attempts, so nothing could have made the next one succeed.

What to try: read the error and fix its cause. Tell the model which errors are permanent, and limit its retries.
"""

from collections.abc import Iterator

from awi_engine.analysis.calls import Call
from awi_engine.analysis.needs import Need
from awi_engine.rules.rule import Context, EachRepeat, Hit, Rule, Setting, about_calls


def find(repeat: list[Call], context: Context) -> Iterator[Hit]:
    threshold = context.settings["threshold"]
    if len(repeat) < threshold:
        return
    by_error: dict[int, list[Call]] = {}
    for call in repeat:
        if call.operation.failed and (error := call.error()) is not None:
            by_error.setdefault(error, []).append(call)
    for calls in by_error.values():
        if len(calls) >= threshold:
            yield about_calls(
                calls,
                f"Same call failed {len(calls)} times",
                f"One tool was called {len(calls)} times with the same arguments, and gave the same error each time.",
                {"occurrences": len(calls), "identicalArguments": True, "equivalentFailureOutcomes": True},
                "same arguments and same error",
            )


RULE = Rule(
    "AWI002",
    __doc__,
    EachRepeat(find),
    severity="high",
    confidence="high",
    needs=(Need.ARGUMENTS, Need.OUTCOMES),
    settings={"threshold": Setting(3, 2, 100, "Equal failures that count.")},
)
