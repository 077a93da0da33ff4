"""Plain text for a terminal or a log: colours, wrapping and columns."""

import textwrap
from collections.abc import Iterable, Sequence
from unicodedata import east_asian_width

WIDTH = 100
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

    def paint(self, text: str, style: str) -> str:
        return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if self.color and text else text

    def add(self, *lines: str) -> None:
        self.lines += lines

    def heading(self, text: str) -> None:
        self.add("", self.paint(text, "bold"))

    def wrapped(self, text: str, first: str = "  ", rest: str | None = None) -> None:
        if len(first) + len(text) <= WIDTH:
            self.add(first + text)
            return
        rest = " " * len(first) if rest is None else rest
        self.add(*textwrap.wrap(text, WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> None:
        """`align` has "<" or ">" for each column."""
        table = [header, *rows]
        widths = [max(_cells(row[column]) for row in table) for column in range(len(header))]
        for row in table:
            cells = [
                cell + pad if side == "<" else pad + cell
                for cell, width, side in zip(row, widths, align, strict=True)
                for pad in [" " * (width - _cells(cell))]
            ]
            line = "  ".join(cells).rstrip()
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
