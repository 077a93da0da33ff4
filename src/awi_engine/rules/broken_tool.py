"""Tool keeps failing.

Finds: one tool failing with the same error over at least two model responses, with no success of it in between, while
its arguments vary or are not recorded. The same error means the exception type, or else the text less its numbers,
never an exit code alone, nor a linter's report. Edits are left to AWI107, and calls that AWI002 or AWI007 names to
them.

Why it matters: when different inputs get the same error, the fault is in the tool, its set-up or its description, and
the agent cannot get round it.

What to try: run the tool by hand. Check its credentials, its dependencies and the schema that the model is shown.
"""

import re
from collections.abc import Iterator

from awi_engine import effects
from awi_engine.analysis.calls import Call, is_blank
from awi_engine.analysis.lanes import Lane
from awi_engine.analysis.needs import Need
from awi_engine.analysis.noise import without_noise, without_wrappers
from awi_engine.analysis.outputs import points_into_code
from awi_engine.core.model import Failure, resolve
from awi_engine.core.patterns import lazy
from awi_engine.rules.rule import Context, EachLane, Hit, Rule, Setting, about_calls

_NUMBERS = lazy(r"[0-9](?:x[0-9a-f]+|[0-9]*)")
_EXIT_CODE_ALONE = lazy(
    r"\W*+(?:error\W*+)?(?:(?:process|command|script) )?"
    r"(?:failed|exit(?:ed)?)?(?: with)?(?: exit)?(?: code| status)?\W*+",
    re.I,
)


def find(lane: Lane, context: Context) -> Iterator[Hit]:
    threshold = context.settings["threshold"]
    if sum(not context.claimed(call) for call in lane.failures) < threshold:
        return
    for streak in _streaks(lane):
        if len(streak) >= threshold:
            by_error: dict[str | None, list[Call]] = {}
            for call in streak:
                by_error.setdefault(error_kind(call.operation.error), []).append(call)
            for kind, calls in by_error.items():
                if kind and len(calls) >= threshold and _counts(calls, lane, context):
                    yield _hit(calls)


def _streaks(lane: Lane) -> Iterator[list[Call]]:
    """Each tool's failures between two of its successes."""
    failing: dict[str, list[Call]] = {}
    for call in lane.calls:
        operation = call.operation
        if operation.status != "error":
            if failing and operation.identity in failing:
                yield failing.pop(operation.identity)
        elif not operation.declined and not lane.exempt(call):
            failing.setdefault(operation.identity, []).append(call)
    yield from failing.values()


def error_kind(error: Failure | None) -> str | None:
    if error is None:
        return None
    if error.kind is not None:
        return error.kind
    if not is_blank(error.code):
        return error.code
    message = resolve(error.message)
    text = _NUMBERS.sub("", without_noise(without_wrappers(message))) if type(message) is str else ""
    return None if _EXIT_CODE_ALONE.fullmatch(text) else text


def _counts(calls: list[Call], lane: Lane, context: Context) -> bool:
    if any(context.claimed(call) for call in calls):
        return False
    if calls[0].key is not None and len({call.key for call in calls}) == 1:
        return False
    if lane.responses(calls) < 2 or any(effects.is_edit(call.operation) for call in calls):
        return False
    return not all(map(_reports_lint, calls))


def _reports_lint(call: Call) -> bool:
    """A linter that finds something has worked, whatever its exit code."""
    return effects.runs_linter(call.operation) and points_into_code(call.operation)


def _hit(calls: list[Call]) -> Hit:
    keys = {call.key for call in calls}
    evidence = {"failedCalls": len(calls), "argumentsRecorded": None not in keys}
    changed = "Its arguments cannot be compared" if None in keys else f"It was given {len(keys)} different arguments"
    return about_calls(
        calls,
        f"Tool failed {len(calls)} times with the same error",
        f"One tool gave the same error {len(calls)} times, with no success in between. {changed}.",
        evidence,
        "same tool and same error",
    )


RULE = Rule(
    "AWI101",
    __doc__,
    EachLane(find),
    severity="medium",
    confidence="moderate",
    needs=(Need.OUTCOMES,),
    yields_to=("AWI002", "AWI007"),
    settings={"threshold": Setting(3, 2, 100, "Failures that count.")},
)
