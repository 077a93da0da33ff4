"""Plain text for a terminal or a log: colours, wrapping and columns."""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from unicodedata import east_asian_width

WIDTH = 100
# Set only for a terminal, so that what goes to a pipe or a file is the same everywhere.
TERMINAL_WIDTH: ContextVar[int | None] = ContextVar("terminal_width", default=None)
_SHORTEST_CUT, _SHORTEST_BAR, _LONGEST_BAR = 20, 4, 20
_CODES = {
    "high": "1;31",
    "medium": "1;33",
    "low": "1;36",
    "good": "32",
    "bad": "31",
    "warn": "33",
    "bold": "1",
    "dim": "2",
}


class Page:
    """Collects lines. Recorded text must have been sanitized before it gets here."""

    def __init__(self, *, color: bool = False) -> None:
        self.color = color
        self.lines: list[str] = []
        self._columns = TERMINAL_WIDTH.get()

    def paint(self, text: str, style: str) -> str:
        return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if self.color and text else text

    def add(self, *lines: str) -> None:
        self.lines += lines

    def heading(self, text: str) -> None:
        self.add("", self.paint(text, "bold"))

    def wrapped(self, text: str, first: str = "  ", rest: str | None = None) -> None:
        width = min(WIDTH, max(self._columns or WIDTH, len(first) + _SHORTEST_CUT))
        if len(first) + len(text) <= width:
            self.add(first + text)
            return
        rest = " " * len(first) if rest is None else rest
        self.add(*textwrap.wrap(text, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False))

    def table(
        self,
        header: Sequence[str],
        rows: Iterable[Sequence[str]],
        align: str,
        *,
        spare: Sequence[str] = (),
        cut: str | None = None,
        bars: Callable[[int], Sequence[str]] | None = None,
    ) -> None:
        """`align` has "<" or ">" for each column. `bars` draws one for each row, in so many cells at most.

        On a narrow terminal the bars shrink first, then the column named `cut`, and then the `spare` ones go in turn.
        """
        table = [header, *rows]
        widths = {column: max(_cells(row[column]) for row in table) for column in range(len(header))}
        room = _LONGEST_BAR
        if self._columns:
            _fit(widths, self._columns, [header.index(name) for name in spare], header.index(cut) if cut else None)
            room = min(room, self._columns - _across(widths) - 2)
        drawn = bars(room) if bars and room >= _SHORTEST_BAR else [""] * (len(table) - 1)
        for row, bar in zip(table, ["", *drawn], strict=True):
            cells = [_aligned(row[column], width, align[column]) for column, width in widths.items()]
            line = "  ".join([*cells, bar]).rstrip()
            self.add("  " + (self.paint(line, "dim") if row is header else line))

    def warnings(self, warnings: Sequence[str]) -> None:
        if warnings:
            self.add("", self.paint("Warnings", "warn"))
            for warning in warnings:
                self.wrapped(warning, "  - ")

    def text(self) -> str:
        return "\n".join(self.lines).strip("\n") + "\n"


def _cells(text: str) -> int:
    return len(text) if text.isascii() else sum(2 if east_asian_width(each) in "WF" else 1 for each in text)


def _across(widths: dict[int, int]) -> int:
    return sum(width + 2 for width in widths.values() if width)


def _fit(widths: dict[int, int], columns: int, spare: list[int], cut: int | None) -> None:
    slack = 0 if cut is None else max(widths[cut] - _SHORTEST_CUT, 0)
    for column in spare:
        if _across(widths) - slack > columns:
            del widths[column]
    if cut is not None:
        widths[cut] -= min(max(_across(widths) - columns, 0), slack)


def _aligned(cell: str, width: int, side: str) -> str:
    if _cells(cell) > width:
        while _cells(cell) >= width:
            cell = cell[:-1]
        cell += "…"
    pad = " " * (width - _cells(cell))
    return cell + pad if side == "<" else pad + cell
