"""The calls of a trace that ran tests, and how those came out."""

from collections.abc import Iterator

from awi_engine import effects
from awi_engine.analysis.shape import Shape
from awi_engine.core.model import Operation, TestRun


def latest_test_runs(shape: Shape) -> Iterator[tuple[int, TestRun]]:
    """Latest first, so that a caller who wants the last one parses no other."""
    polls: dict[str, list[Operation]] = {}
    operations = shape.operations
    for index in reversed(shape.in_order(shape.commands.may_run(effects.MAY_TEST).union(shape.linked_calls))):
        if (call := operations[index]).declined:
            continue
        if call.continues is not None:
            polls.setdefault(call.continues, []).append(call)
            continue
        if index not in shape.test_runs:
            shape.test_runs[index] = _test_run(call, polls.get(call.id, []))
        if run := shape.test_runs[index]:
            yield index, run


def _test_run(call: Operation, polls: list[Operation]) -> TestRun | None:
    if not effects.runs_tests(call):
        return None
    return effects.read_test_run(call, "\n".join(map(effects.output_text, [call, *reversed(polls)])))
