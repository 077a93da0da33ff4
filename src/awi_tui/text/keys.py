"""A table of keys, from which bindings, the footer's hints, the help, the palette and the manual are all made."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

from msgspec import Struct

from awi_tui.text.lines import BLANK, Line, Span, cells, fitted, heading, line, muted, width_of

_GAP = 2
_MOST_COLUMNS = 3
_NAMES = {
    "down": "↓",
    "up": "↑",
    "left": "←",
    "right": "→",
    "pagedown": "PgDn",
    "pageup": "PgUp",
    "escape": "Esc",
    "shift+tab": "Shift+Tab",
}


class Key(Struct, frozen=True):
    keys: str  # Textual's names, parted by blanks; with none, it is in the palette alone
    action: str
    meaning: str
    hint: str = ""  # its word in the footer
    rank: int = 0  # in a narrow footer, the highest go first

    @property
    def labels(self) -> list[str]:
        return [_NAMES.get(key, key.title() if key.isalpha() and len(key) > 1 else key) for key in self.keys.split()]


Keys = Mapping[str, Sequence[Key]]  # by heading
Legend = Mapping[str, Sequence[tuple[Span, str]]]  # by heading: signs, and what they mean


def hints(keys: Iterable[Key], width: int) -> list[Span]:
    """As many as fit, in their own order."""
    hinted, fitting = [key for key in keys if key.hint], set()
    for key in sorted(hinted, key=lambda key: key.rank):
        if (size := cells(key.labels[0]) + len(key.hint) + 3) <= width + 1:
            fitting.add(key)
            width -= size
    kept = [key for key in hinted if key in fitting]
    return [span for key in kept for span in (Span(f" {key.labels[0]}", "accent bold"), muted(f" {key.hint} "))]


def help_document(sections: Keys, legend: Legend, width: int) -> list[Line]:
    """In as many columns as fit."""
    keys = {
        title: [(Span(" ".join(key.labels), "key"), key.meaning) for key in each if key.keys]
        for title, each in sections.items()
    }
    blocks = [_block(title, rows) for title, rows in {**keys, **legend}.items()]
    widest = max(width_of(each.spans) for block in blocks for each in block)
    columns: list[list[Line]] = [[] for _ in range(min(max((width + _GAP) // (widest + _GAP), 1), _MOST_COLUMNS))]
    for block in blocks:
        min(columns, key=len).extend(block)
    size = (width + _GAP) // len(columns)
    return [
        line(*(span for each in row[:-1] for span in fitted(each.spans, size)), *row[-1].spans)
        for row in zip_longest(*columns, fillvalue=BLANK)
    ]


def _block(title: str, rows: Sequence[tuple[Span, str]]) -> list[Line]:
    size = max(cells(sign.text) for sign, _ in rows) + _GAP
    lines = [line(*fitted([Span(sign.text, f"{sign.role} bold")], size), meaning) for sign, meaning in rows]
    return [heading(title), *lines, BLANK]
