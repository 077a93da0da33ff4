"""The keys of the screen beneath, and what its signs mean."""

from collections.abc import Sequence
from functools import cache

from textual.app import ComposeResult

from awi_tui.screens.base import PageScreen, screen_class
from awi_tui.state.scrolling import Scrollable
from awi_tui.text.keys import help_document
from awi_tui.text.lines import Line
from awi_tui.widgets.menu import MenuPane


class HelpScreen(PageScreen):
    def panes(self) -> ComposeResult:
        self.pane = MenuPane("Help", lambda width: _help_on(self.session.pages[-2:][0], width))
        yield self.pane

    def scroller(self) -> Scrollable:
        return self.pane.menu

    def on_screen_suspend(self) -> None:
        self.pane.menu.seek(0)


@cache
def _help_on(name: str, width: int) -> Sequence[Line]:
    screen = screen_class(name)
    return help_document(screen.sections(), screen.LEGEND, width)
