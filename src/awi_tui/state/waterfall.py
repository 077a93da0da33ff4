"""Where times fall in the waterfall's cells."""

import re

from awi_engine.analysis.timeline import Timeline
from awi_engine.core.model import Operation
from awi_engine.core.times import MILLISECOND, SECOND
from awi_engine.core.wording import duration

_NOUGHTS = re.compile(r"\.0(?=m?s)|(?<=[dhm])00[hms]")
_LABEL_ROOM = 7  # cells
_STEPS = [
    *(size * MILLISECOND for size in (1, 2, 5, 10, 20, 50, 100, 200, 500)),
    *(size * SECOND for size in (1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 21600, 43200, 86400)),
]


class Waterfall:
    def __init__(self, timeline: Timeline, width: int, origin: int) -> None:
        """`origin` is the time that the ruler calls zero."""
        self.timeline, self.width, self.origin = timeline, width, origin
        self._length = max(timeline.length, 1)
        # With more gaps than this, their marks would be all that one saw.
        longest = sorted(timeline.gaps, key=lambda gap: -gap[1])[: width // 8]
        gaps = {self._half(drawn) // 2 for drawn, _ in longest}
        self.backdrop = "".join("┊" if cell in gaps else " " for cell in range(width))

    def bar(self, operation: Operation) -> tuple[int, str]:
        """Its first cell and its glyphs, to half a cell. Nothing is too short to be seen."""
        times = [time for time in (operation.start, operation.end) if time is not None]
        if not times:
            return 0, ""
        first, last = (self._half(self.timeline.drawn_at(time)) for time in (times[0], times[-1]))
        if not operation.duration:
            return first // 2, "·"
        last = max(last - 1, first) if last < 2 * self.width - 1 else last
        if first == last:
            return first // 2, "╺" if first % 2 else "╸"
        head, tail = "╺" * (first % 2), "╸" * (1 - last % 2)
        return first // 2, head + "━" * (last // 2 - first // 2 + 1 - len(head) - len(tail)) + tail

    def ruler(self) -> str:
        """When it starts, and then round times from there, each written from the cell in which it falls."""
        timeline = self.timeline
        wanted = self._length * _LABEL_ROOM // self.width
        step = next((size for size in _STEPS if size >= wanted), _STEPS[-1] * (wanted // _STEPS[-1] + 1))
        late = timeline.start - self.origin
        text, sign = (duration(late), "+") if late else ("0s", "")
        while True:
            free = len(text) + 2
            offset = _round_up(
                timeline.time_at(_round_up(free * self._length, self.width) // self.width) - timeline.start, step
            )
            cell = max(timeline.drawn_at(timeline.start + offset) * self.width // self._length, free)
            label = sign + _label(offset)
            if not offset or cell + len(label) > self.width:
                return text[: self.width].ljust(self.width)
            text = text.ljust(cell) + label

    def _half(self, drawn: int) -> int:
        return min(max(2 * self.width * drawn // self._length, 0), 2 * self.width - 1)


def _round_up(number: int, step: int) -> int:
    return -(-number // step) * step


def _label(offset: int) -> str:
    """2m for 2m00s."""
    return _NOUGHTS.sub("", duration(offset))
