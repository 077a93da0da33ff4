"""Where times fall in the waterfall's cells."""

from awi_engine.model import Operation
from awi_engine.times import MILLISECOND, SECOND
from awi_engine.wording import duration
from awi_tui.feed.timeline import Timeline

_LABEL_ROOM = 9  # cells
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
        """Round times, each written from the cell in which it falls."""
        timeline = self.timeline
        wanted = self._length * _LABEL_ROOM // self.width
        step = next((size for size in _STEPS if size >= wanted), _STEPS[-1] * (wanted // _STEPS[-1] + 1))
        text = ""
        while True:
            free = len(text) + 2 * bool(text)
            offset = timeline.time_at(-(-free * self._length // self.width)) - self.origin
            offset = -(-offset // step) * step
            cell = max(timeline.drawn_at(self.origin + offset) * self.width // self._length, free)
            label = _label(offset, step)
            if cell + len(label) > self.width:
                break
            text = text.ljust(cell) + label
        return text.ljust(self.width)

    def _half(self, drawn: int) -> int:
        return min(max(2 * self.width * drawn // self._length, 0), 2 * self.width - 1)


def _label(offset: int, step: int) -> str:
    """As exact as the step, however late in the run."""
    if offset < SECOND:
        return duration(offset).replace(".0ms", "ms") if offset else "0s"
    minutes, rest = divmod(offset, 60 * SECOND)
    hours, minutes = divmod(minutes, 60)
    parts = [(hours, "h"), (minutes, "m"), (round(rest / SECOND, 3) if step < SECOND else rest // SECOND, "s")]
    return "".join(f"{number:g}{unit}" for number, unit in parts if number)
