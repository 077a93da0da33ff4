"""Plots in block characters. Each column stands for some operations, and a click on it selects one."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from msgspec import Struct

from awi_tui.state.text import Line, Span, line

_BLOCKS = " ▁▂▃▄▅▆▇█"
_HEIGHT = 5
_AXIS = 10  # cells of the scale on the left
_WIDEST_BAR = 4


class Point(Struct, frozen=True, gc=False):
    index: int
    value: float


def plot(
    points: Sequence[Point], marks: Mapping[int, Span], width: int, scale: Callable[[float], str]
) -> Iterator[Line]:
    """Where points share a column the highest is drawn. `marks` go beneath the points at their places."""
    columns = max(min(width - _AXIS, len(points)), 1)
    bar = min(max((width - _AXIS) // columns, 1), _WIDEST_BAR)
    shown: dict[int, Point] = {}
    for place, point in enumerate(points):
        column = place * columns // len(points)
        if column not in shown or point.value > shown[column].value:
            shown[column] = point
    top = max(point.value for point in shown.values())
    eighths = [max(round(point.value / top * _HEIGHT * 8), 1) if point.value > 0 else 0 for point in shown.values()]
    for row in reversed(range(_HEIGHT)):
        label = f"{scale(top)} ┤" if row == _HEIGHT - 1 else "│"
        bars = [
            Span(_BLOCKS[min(max(height - 8 * row, 0), 8)] * bar, "plot", point.index)
            for height, point in zip(eighths, shown.values(), strict=True)
        ]
        yield line(Span(label.rjust(_AXIS), "muted"), *bars)
    axis = [Span("─", "faint")] * (columns * bar)
    for place, mark in marks.items():
        axis[place * columns // len(points) * bar] = mark
    yield line(Span("0 └".rjust(_AXIS), "muted"), *axis)
