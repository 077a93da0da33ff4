"""The keys, and what the signs in the tree mean."""

from functools import cache, partial
from typing import ClassVar

from textual.binding import BindingType

from awi_tui.documents.keys import help_document
from awi_tui.screens.base import MenuScreen
from awi_tui.state.keys import SECTIONS, keys_on
from awi_tui.state.session import Session
from awi_tui.state.text import Span
from awi_tui.widgets.keyboard import bindings
from awi_tui.widgets.menu import MenuPane

_LEGEND = {
    "Signs": [
        (Span("● ○", "high"), "In a finding; in one not selected"),
        (Span("✗ ⊘ ?", "error"), "Failed, declined, no outcome recorded"),
        (Span("+12 3✗", "muted"), "Folded away: 12 operations, 3 failed"),
        (Span("◆", "warning"), "Marked"),
        (Span("┊", "muted"), "Idle time, squeezed"),
        (Span("~$ ≥$", "muted"), "An estimate; a lower bound"),
    ],
    "Filter terms": [
        (Span("text", "key"), "In the name, or in shown content"),
        (Span("type:", "key"), "tool, model, agent, workflow, generic"),
        (Span("status:", "key"), "ok, error, declined, unknown"),
        (Span("slow:2s", "key"), "Took at least this long"),
        (Span("flagged", "key"), "In a finding"),
    ],
}


class HelpScreen(MenuScreen):
    BINDINGS: ClassVar[list[BindingType]] = bindings(keys_on("help"))

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.pane = MenuPane("Help", cache(partial(help_document, SECTIONS, _LEGEND)))
