"""The story of a run, and where its time went."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult

from awi_tui.documents.overview import overview_document
from awi_tui.screens import keys
from awi_tui.screens.base import RunScreen
from awi_tui.state.derived import Derived
from awi_tui.state.scrolling import Scrollable
from awi_tui.text.keys import Keys
from awi_tui.text.lines import Line, block
from awi_tui.widgets.menu import MenuPane


class OverviewScreen(RunScreen):
    KEYS: ClassVar[Keys] = {"Overview": [keys.OPEN]}

    def panes(self) -> ComposeResult:
        self.document = Derived(self.session.pool, overview_document)
        self.pane = MenuPane("Overview", self._lines, self._visit)
        yield self.pane

    def scroller(self) -> Scrollable:
        return self.pane.menu

    def action_open(self) -> None:
        self.pane.open(self.pane.menu.target)

    def _lines(self, width: int) -> Sequence[Line]:
        view = self.session.view
        return (view and self.document.of(view, view.lens, width, view.notes.texts)) or block(
            self.document.status, "muted"
        )

    def _visit(self, index: int) -> None:
        self.session.visit(index, self.document.loaded)
