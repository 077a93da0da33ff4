"""What went wrong in a run, as its owner would see it. A status says too much, and too little."""

import re

from msgspec import Struct

from awi_engine import effects
from awi_engine.analysis.shape import Shape
from awi_engine.core.model import Operation, TestRun
from awi_engine.effects.calls import commands_of

_SEARCH_HINT = re.compile(r"grep|\brg\b|\bag\b|\back\b")
_SEARCHERS = frozenset({"grep", "egrep", "fgrep", "rg", "ag", "ack", "pgrep"})
_NO_MATCH = 1  # the exit code that all of them keep for it
_STATUS_LINE = re.compile(r"(?:Error: )?Exit code:? 1", re.IGNORECASE)


class Failures(Struct):
    """Operations by their index."""

    stops: list[int]  # worth a look: failed or declined, or its tests failed whatever its exit code
    empty_searches: set[int]  # recorded as failed, but they only matched nothing


def failures_of(shape: Shape, test_runs: list[tuple[int, TestRun]]) -> Failures:
    errors = [index for index, each in enumerate(shape.operations) if each.status == "error"]
    empty = {index for index in errors if _matched_nothing(shape.operations[index])}
    own = {index for index in errors if index not in empty and not _passes_on(shape, index)}
    return Failures(sorted(own.union(index for index, run in test_runs if run.outcome == "fail")), empty)


def _matched_nothing(call: Operation) -> bool:
    """With any output, it is not known to be the search that failed."""
    if call.exit_code != _NO_MATCH or call.declined:
        return False
    commands = (command for command in commands_of(call, _SEARCH_HINT) if not command.wraps)
    if not any(each.program in _SEARCHERS or each.words[:2] == ("git", "grep") for each in commands):
        return False
    return not _STATUS_LINE.sub("", effects.output_text(call), count=1).strip()


def _passes_on(shape: Shape, index: int) -> bool:
    """A wrapper fails along with the last thing that ran in it."""
    children = shape.children.get(index)
    return bool(children and shape.operations[index].type != "tool" and shape.operations[children[-1]].failed)
