"""AWI 2.0's sequences: siblings that are timed and do not overlap, cut into windows of 100 calls."""

from collections.abc import Iterator
from itertools import groupby

from awi_engine.analysis.blind_spots import BlindSpot
from awi_engine.analysis.calls import Call, Segment, Sequence, equal_calls
from awi_engine.analysis.fingerprint import fingerprint
from awi_engine.core.config import Config
from awi_engine.core.model import UNSET, Operation, Trace

_WINDOW = 100


def sibling_runs(trace: Trace, config: Config, blind: set[BlindSpot]) -> Iterator[Sequence]:
    """Adds what it could not look at to `blind`."""
    groups: dict[str | None, list[Call]] = {}
    for index, operation in enumerate(trace.operations):
        groups.setdefault(operation.parent_id, []).append(Call(index, operation))
        if operation.parent_id is not None and trace.parents[index] < 0:
            blind.add(BlindSpot.MISSING_PARENT)
        if operation.type == "tool":
            if operation.arguments is UNSET:
                blind.add(BlindSpot.NO_ARGUMENTS)
            if not has_identity(operation):
                blind.add(BlindSpot.NO_IDENTITY)
    for group in groups.values():
        if not all(member.operation.duration for member in group):
            blind.add(BlindSpot.UNTIMED_SIBLINGS)
            continue
        group.sort(key=lambda member: member.operation.start or 0)
        for overlaps, run in groupby(zip(_overlapping(group), group, strict=True), key=lambda pair: pair[0]):
            if overlaps:
                blind.add(BlindSpot.OVERLAPPING_SIBLINGS)
            else:
                yield _sequence([member for _, member in run if member.operation.type == "tool"], config)


def has_identity(operation: Operation) -> bool:
    return operation.tool is not None or not operation.unnamed


def _overlapping(group: list[Call]) -> Iterator[bool]:
    times = [(member.operation.start or 0, member.operation.end or 0) for member in group]
    latest_end = times[0][0]
    for place, (start, end) in enumerate(times, 1):
        yield start < latest_end or (place < len(times) and times[place][0] < end)
        latest_end = max(latest_end, end)


def _sequence(calls: list[Call], config: Config) -> Sequence:
    for call in calls:
        call.literal = True
        if call.operation.arguments is not UNSET and has_identity(call.operation):
            call.key = fingerprint(call.operation, config.ignore_paths)
    segments = []
    for comparable, members in groupby(calls, key=lambda call: call.key is not None):
        if comparable:
            segment = list(members)
            windows = (segment[start : start + _WINDOW] for start in range(0, len(segment), _WINDOW))
            segments.append(Segment(segment, [group for window in windows for group in equal_calls(window)]))
    return Sequence(calls, segments)
