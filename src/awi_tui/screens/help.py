"""The keys, and what the signs in the tree mean."""

from functools import lru_cache
from itertools import zip_longest
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from awi_tui.screens.base import PageScreen, bindings
from awi_tui.state.keys import SECTIONS
from awi_tui.state.menu import Menu
from awi_tui.state.text import BLANK, Line, Span, fitted, heading, line
from awi_tui.widgets.menu import MenuPane

_COLUMN = 52  # cells
_KEYS = 10
_LEGEND = {
    "Signs": [
        ("● ○", "high", "In a finding; in one not selected"),
        ("✗ ⊘ ?", "error", "Failed, declined, no outcome recorded"),
        ("+12 3✗", "muted", "Folded away: 12 operations, 3 failed"),
        ("◆", "warning", "Marked"),
        ("┊", "muted", "Idle time, squeezed"),
        ("~$ ≥$", "muted", "An estimate; a lower bound"),
    ],
    "Filter terms": [
        ("text", "key", "In the name, or in shown content"),
        ("type:", "key", "tool, model, agent, workflow, generic"),
        ("status:", "key", "ok, error, declined, unknown"),
        ("slow:2s", "key", "Took at least this long"),
        ("flagged", "key", "In a finding"),
    ],
}


class HelpScreen(PageScreen):
    BINDINGS: ClassVar[list[BindingType]] = bindings("help")

    def panes(self) -> ComposeResult:
        self.pane = MenuPane("Help", help_document)
        yield self.pane

    def scroller(self) -> Menu:
        return self.pane.menu


@lru_cache(maxsize=1)
def help_document(width: int) -> list[Line]:
    """In as many columns as fit."""
    keys = {title: [(" ".join(key.labels), "key", key.meaning) for key in each] for title, each in SECTIONS.items()}
    columns: list[list[Line]] = [[] for _ in range(min(max((width + 4) // _COLUMN, 1), 3))]
    for title, rows in (keys | _LEGEND).items():
        lines = [line(Span(sign.ljust(_KEYS), f"{role} bold"), meaning) for sign, role, meaning in rows]
        min(columns, key=len).extend([heading(title), *lines, BLANK])
    size = width // len(columns)
    if len(columns) == 1:
        return columns[0]
    return [
        line(*(span for each in row for span in fitted(each.spans, size)))
        for row in zip_longest(*columns, fillvalue=BLANK)
    ]
