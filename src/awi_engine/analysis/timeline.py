"""Time as the waterfall draws it: to scale while something runs, and squeezed while nothing does."""

from bisect import bisect_right
from itertools import pairwise

from msgspec import Struct

from awi_engine.analysis.shape import Shape
from awi_engine.core.times import SECOND

_IDLE = 30 * SECOND


class Timeline(Struct):
    """A rising line through the points `(times[n], drawn[n])`."""

    times: list[int]
    drawn: list[int]

    @property
    def start(self) -> int:
        return self.times[0]

    @property
    def length(self) -> int:
        return self.drawn[-1]

    @property
    def gaps(self) -> list[tuple[int, int]]:
        """Where each squeezed gap is drawn, and how long it really was."""
        return [
            ((self.drawn[at] + self.drawn[at + 1]) // 2, self.times[at + 1] - self.times[at])
            for at in range(1, len(self.times) - 1, 2)
        ]

    def drawn_at(self, time: int) -> int:
        return _along(self.times, self.drawn, time)

    def time_at(self, drawn: int) -> int:
        return _along(self.drawn, self.times, drawn)


def _along(given: list[int], wanted: list[int], value: int) -> int:
    at = min(max(bisect_right(given, value), 1), len(given) - 1)
    run = given[at] - given[at - 1]
    return wanted[at - 1] + ((value - given[at - 1]) * (wanted[at] - wanted[at - 1]) // run if run else 0)


def timeline_of(shape: Shape) -> Timeline | None:
    busy = []
    parents = shape.children
    for index, operation in enumerate(shape.operations):
        start, end = operation.start, operation.end
        if start is not None and end is not None and index not in parents:
            busy.append((start, end))
        else:  # a parent is open through the idle time beneath it
            busy += [(time, time) for time in (start, end) if time is not None]
    return timeline_over(busy)


def timeline_over(busy: list[tuple[int, int]]) -> Timeline | None:
    """`busy` has the start and end of each stretch in which something ran."""
    if not busy:
        return None
    busy.sort()
    first, last = busy[0][0], max(end for _, end in busy)
    gaps, reached = [], first
    for start, end in busy:
        if start - reached >= _IDLE:
            gaps.append((reached, start))
        if end > reached:
            reached = end
    active = last - first - sum(end - start for start, end in gaps)
    allowed = active // max(25, 5 * len(gaps))  # together, gaps take a sixth of the width at most
    squeezed = [gap for gap in gaps if gap[1] - gap[0] > allowed > 0]
    times = [first, *(time for gap in squeezed for time in gap), last]
    drawn = [0]
    for number, (start, end) in enumerate(pairwise(times)):
        drawn.append(drawn[-1] + (allowed if number % 2 else end - start))
    return Timeline(times, drawn)
