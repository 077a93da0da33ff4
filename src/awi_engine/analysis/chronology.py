"""A trace as the moments at which its operations start and finish, in the order in which they came."""

from typing import NamedTuple

from awi_engine.analysis.shape import TOP, Shape
from awi_engine.core.model import UNSET


class Moment(NamedTuple):
    operation: int
    starts: bool
    finishes: bool  # both, for something that takes no time


def chronology(shape: Shape, *, growing: bool = False) -> list[Moment]:
    """By time, but never a finish before its start nor a child before its parent. What has not finished only starts.

    While `growing`, a log's model call has not finished until its reply and token counts are all in.
    """
    operations, depths = shape.operations, shape.trace.depths
    recorded = shape.order if shape.trace.ordered else list(shape.beneath(TOP))
    starts, ends = _times(shape, recorded)
    unfinished = _unfinished(shape, growing)
    last_places = [0] * len(operations)  # where the last thing beneath each operation starts
    keyed = []
    for place, index in reversed(list(enumerate(recorded))):
        operation = operations[index]
        last_places[index] = max(last_places[index], place)
        if (parent := shape.parents[index]) != TOP:
            last_places[parent] = max(last_places[parent], last_places[index])
            if operations[parent].end is None or shape.trace.ordered:
                ends[parent] = max(ends[parent], ends[index])
        instant = operation.type == "generic" and operation.start == operation.end and index not in shape.children
        keyed.append(((starts[index], place, False, 0), Moment(index, True, instant)))
        if not instant and index not in unfinished:
            keyed.append(((ends[index], last_places[index], True, -depths[index]), Moment(index, False, True)))
    return [moment for _, moment in sorted(keyed)]


def _times(shape: Shape, recorded: list[int]) -> tuple[list[int], list[int]]:
    """Times to sort by. One that is missing, or that contradicts a log's order, is taken from its lane."""
    starts, ends = [0] * len(recorded), [0] * len(recorded)
    last_start: dict[tuple[int, bool], int] = {}
    latest: dict[int, int] = {}
    for index in recorded:
        operation, lane, parent = shape.operations[index], shape.owners[index], shape.parents[index]
        start = operation.start or operation.end or latest.get(lane, 0)
        series = lane, operation.type == "generic"  # a call can start after the notices that follow its request
        floor = last_start.get(series, 0) if shape.trace.ordered else 0
        last_start[series] = starts[index] = max(start, floor, 0 if parent == TOP else starts[parent])
        ends[index] = max(starts[index], operation.end or 0)
        latest[lane] = max(latest.get(lane, 0), starts[index] if index in shape.children else ends[index])
    return starts, ends


def _unfinished(shape: Shape, growing: bool) -> set[int]:
    operations, trace = shape.operations, shape.trace
    found = {
        index
        for index, each in enumerate(operations)
        if each.end is None and each.status == "unknown" and each.result is UNSET
    }
    if not trace.ordered or not operations:
        return found
    # A log's turn or agent has the time of its latest record as its end, even while it runs.
    last_turns = {shape.parents[index]: index for index, each in enumerate(operations) if each.mark == "turn"}
    for index, operation in enumerate(operations):
        if operation.type in ("agent", "workflow") and operation.status == "unknown":
            parent = shape.parents[index]
            superseded = operation.mark == "turn" and last_turns[parent] != index
            returned = parent != TOP and operations[parent].type == "tool" and parent not in found
            if superseded or returned or trace.ending:
                found.discard(index)
            else:
                found.add(index)
    if growing and trace.ending is None:
        found.update(
            [index for lane in shape.lanes if lane == TOP or lane in found for index in _replying(shape, lane)]
        )
    return found


def _replying(shape: Shape, lane: int) -> list[int]:
    """Logs record a reply piece by piece, and its token counts last: even after the results of its tools."""
    members = shape.lanes[lane]
    for index in reversed(members):
        operation = shape.operations[index]
        if operation.mark == "turn":
            break
        if operation.type == "model":
            return [index] if index == members[-1] or operation.usage is None or operation.usage.at_least else []
    return []
