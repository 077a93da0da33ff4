"""Run ended badly.

Finds: a run that ended on an error or a limit, or on a reply that was cut off, filtered or malformed (medium); or
whose last test run failed, with no change to the code after it (low). A user's interrupt is neither. A test run's
outcome comes from the runner's own summary line, so `| tail` does not hide it.

Why it matters: an agent can stop, and even report success, with its work unfinished.

What to try: read the operation named, and those just before it. If the run hit a limit, look for a loop before
raising it.
"""

from collections.abc import Iterator

from awi_engine import effects
from awi_engine.analysis.needs import Need
from awi_engine.analysis.shape import Shape
from awi_engine.analysis.test_runs import latest_test_runs
from awi_engine.core.model import Operation
from awi_engine.rules.rule import Context, Hit, Rule, WholeTrace

_LAST_REPLY: dict[str | None, str] = {
    "length": ": the model's last reply was cut off at its token limit",
    "content_filter": ": the model's last reply was filtered or refused",
    "error": ": the model's last reply was malformed, or broke off",
}


def find(shape: Shape, context: Context) -> Iterator[Hit]:
    if (ending := shape.ending) and ending.kind in ("error", "limit"):
        cause = "an error" if ending.kind == "error" else "a limit"
        at = shape.places.get(ending.operation_id or "", shape.order[-1] if shape.order else None)
        told = _how(shape.operations[at]) if at is not None and ending.operation_id else ""
        description = f"The run was stopped by {cause}{told}."
        yield Hit(f"Run ended on {cause}", description, [] if at is None else [at], {"ending": ending.kind})
        return
    index, run = next(latest_test_runs(shape), (0, None))
    if run and run.outcome == "fail" and not _edited_after(shape, index):
        description = "The last time that tests were run, the runner reported failures."
        yield Hit("Last test run failed", description, [index], {"ending": "tests-failed"}, severity="low")


def _how(raiser: Operation) -> str:
    if raiser.failed and raiser.type in ("model", "tool"):
        return f", raised by a {raiser.type} call"
    return _LAST_REPLY.get(raiser.finish_reason, "") if raiser.type == "model" else ""


def _edited_after(shape: Shape, index: int) -> bool:
    later = (shape.operations[each] for each in shape.order[shape.positions[index] + 1 :])
    return any(each.type == "tool" and each.status != "error" and effects.changes_code(each) for each in later)


RULE = Rule(
    "AWI106",
    __doc__,
    WholeTrace(find),
    severity="medium",
    confidence="high",
    needs=(Need.ENDING,),
)
