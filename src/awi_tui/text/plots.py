"""Plots in block characters. Each column stands for some operations, and a click on it selects one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise

from msgspec import Struct

from awi_tui.text.lines import Line, Span, line

_BLOCKS = " ▁▂▃▄▅▆▇█"
_HEIGHT = 5
_AXIS = 10  # cells of the scale on the left


class Point(Struct, frozen=True, gc=False):
    index: int
    value: float


def plot(
    points: Sequence[Point], marks: Mapping[int, Span], width: int, scale: Callable[[float], str]
) -> Iterator[Line]:
    """It fills the width. Where points share a column the highest is drawn. `marks` go beneath their places."""
    columns = max(width - _AXIS, 1)
    shown: dict[int, Point] = {}  # by the first column of its bar
    for place, point in enumerate(points):
        column = place * columns // len(points)
        if column not in shown or point.value > shown[column].value:
            shown[column] = point
    top = max(point.value for point in shown.values())
    bars = [(shown[column], end - column) for column, end in pairwise([*shown, columns])]
    for row in reversed(range(_HEIGHT)):
        label = f"{scale(top)} ┤" if row == _HEIGHT - 1 else "│"
        spans = [Span(_block(point.value / top, row) * size, "plot", point.index) for point, size in bars]
        yield line(Span(label.rjust(_AXIS), "muted"), *spans)
    axis = [Span("─", "faint")] * columns
    for place, mark in marks.items():
        axis[place * columns // len(points)] = mark
    yield line(Span("0 └".rjust(_AXIS), "muted"), *axis)


def _block(share: float, row: int) -> str:
    """Nothing above zero is too small to be seen."""
    eighths = max(round(share * _HEIGHT * 8), 1) if share > 0 else 0
    return _BLOCKS[min(max(eighths - 8 * row, 0), 8)]
