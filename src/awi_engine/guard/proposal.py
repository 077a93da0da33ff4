"""A call that has not run yet, in its place at the end of a trace."""

import time
from collections.abc import Callable
from functools import cached_property

from msgspec.structs import replace

from awi_engine import effects
from awi_engine.analysis.shape import TOP, Shape
from awi_engine.core.model import UNSET, Operation, Trace, resolve
from awi_engine.formats.assemble import assemble


def is_unanswered(call: Operation) -> bool:
    return call.type == "tool" and call.status == "unknown" and call.result is UNSET


class Proposal:
    """`call` is one of the trace's operations, or is given the id that it would have there."""

    def __init__(self, trace: Trace, call: Operation) -> None:
        self.trace, self.call = trace, call

    @classmethod
    def of(cls, trace: Trace, call: Operation) -> "Proposal":
        """An agent may write its request to the transcript before it asks the hook, or after."""
        waiting = [each for each in trace.operations if is_unanswered(each)]
        if call.call_id is not None:
            recorded = next((each for each in reversed(waiting) if each.call_id == call.call_id), None)
        else:
            equal = [each for each in waiting if _are_equal(each, call)]
            if not equal and call.arguments:  # a hook may be given another agent's name for the tool
                equal = [each for each in waiting if resolve(each.arguments) == call.arguments]
            recorded = next((each for each in equal if each.issued_by == equal[-1].issued_by), None)
        return cls(trace, recorded or _appended(trace, call))

    @cached_property
    def earlier(self) -> list[Operation]:
        return [each for each in self.trace.operations if each.id < self.call.id]

    def placed(self, keep: Callable[[Operation], bool] = lambda _: True) -> tuple[Trace, int]:
        """The trace with the call in it, and the call's index."""
        operations = [*(each for each in self.trace.operations if each is not self.call and keep(each)), self.call]
        files = self.trace.files | {self.call.origin.file: self.trace.files.get(self.call.origin.file, "")}
        (trace,) = assemble([replace(self.trace, operations=operations, ending=None)], files)
        return trace, next(index for index, each in enumerate(trace.operations) if each.id == self.call.id)


def _are_equal(one: Operation, other: Operation) -> bool:
    return one.identity == other.identity and effects.comparable_arguments(one) == effects.comparable_arguments(other)


def _appended(trace: Trace, call: Operation) -> Operation:
    """After the latest work of the agent whose transcript it is."""
    shape, operations = Shape(trace), trace.operations
    lane = shape.lanes.get(TOP, [])
    if len(lane) == 1 and operations[lane[0]].type == "agent":  # a subagent's own file
        lane = shape.lanes.get(lane[0], lane)
    last = operations[lane[-1]] if lane else None
    parent = last and (last.id if last.mark == "turn" or (last.type == "agent" and len(lane) == 1) else last.parent_id)
    return replace(
        call,
        id=f"{operations[-1].id if operations else ''}+",
        parent_id=parent,
        origin=last.origin if last else call.origin,
        start=time.time_ns(),
        arguments=resolve(call.arguments),
    )
