"""Plots in block characters. Each column stands for some operations, and a click on it selects one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

from msgspec import Struct

from awi_tui.text.lines import Line, Span, line

_BLOCKS = " ▁▂▃▄▅▆▇█"
_SHADES = "█▚▓░▒▞"
_HEIGHT = 5
_WIDEST_BAR = 12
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


class Stacks:
    """Columns of amounts piled on each other. Where several share a column, the highest is drawn."""

    def __init__(self, piles: Sequence[Sequence[int]], targets: Sequence[int], width: int) -> None:
        self._count, self._columns = len(piles), max(width - _AXIS, 1)
        self._columns = min(self._columns, _WIDEST_BAR * self._count)
        totals = list(map(sum, piles))
        highest: dict[int, int] = {}
        for place, total in enumerate(totals):
            column = self._column(place)
            if column not in highest or total > totals[highest[column]]:
                highest[column] = place
        self.top = max(totals)
        self._bars = [
            (piles[highest[column]], targets[highest[column]], end - column)
            for column, end in pairwise([*highest, self._columns])
        ]

    def rows(self, kinds: Sequence[str], height: int, label: str, *, shaded: bool) -> Iterator[Line]:
        """A kind has the roles `fill-KIND` and `under-KIND`. `shaded` tells them apart without colour."""
        edges = [
            [round(8 * height * reached / (self.top or 1)) for reached in accumulate(pile)] for pile, _, _ in self._bars
        ]
        for row in reversed(range(height)):
            spans = [Span((f"{label} ┤" if row == height - 1 else "│").rjust(_AXIS), "muted")]
            for tops, (_, target, size) in zip(edges, self._bars, strict=True):
                glyph, role = _cell(tops, 8 * row, kinds, shaded=shaded)
                spans.append(Span(glyph * size, role, target))
            yield line(*spans)

    def axis(self, stretch: range, marks: Mapping[int, Span]) -> Line:
        """The places of `stretch` are underlined."""
        axis = [Span("─", "faint")] * self._columns
        if stretch:
            first = self._column(stretch.start)
            end = min(max(self._column(stretch.stop), first + 1), self._columns)
            axis[first:end] = [Span("━", "accent")] * (end - first)
        for place, mark in marks.items():
            axis[self._column(place)] = mark
        return line(Span("0 └".rjust(_AXIS), "muted"), *axis)

    def _column(self, place: int) -> int:
        return place * self._columns // self._count


def swatch(kinds: Sequence[str], kind: str, *, shaded: bool) -> Span:
    return Span(_SHADES[kinds.index(kind)] if shaded else "■", f"fill-{kind}")


def _cell(tops: list[int], floor: int, kinds: Sequence[str], *, shaded: bool) -> tuple[str, str]:
    """A cell has two colours, so it shows the two kinds that fill most of it. `tops` are in eighths of a cell."""
    bounds = [0, *(min(max(top - floor, 0), 8) for top in tops)]
    shares = [after - before for before, after in pairwise(bounds)]
    most, second = sorted(range(len(shares)), key=lambda kind: -shares[kind])[:2]
    if bounds[-1] < 8:
        return _BLOCKS[bounds[-1]], f"fill-{kinds[most]}"
    if shaded or not shares[second]:
        return _SHADES[most] if shaded else "█", f"fill-{kinds[most]}"
    lower, upper = sorted((most, second))
    return _BLOCKS[bounds[lower + 1]], f"fill-{kinds[lower]} under-{kinds[upper]}"


def share_bar(share: float, width: int) -> str:
    """To half a cell."""
    halves = max(round(2 * width * share), 1) if share > 0 else 0
    return ("━" * (halves // 2) + "╸" * (halves % 2)).ljust(width)
