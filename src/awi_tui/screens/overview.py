"""The story of a run, and where its time went."""

from typing import ClassVar

from textual.app import ComposeResult

from awi_tui.documents.overview import overview_document
from awi_tui.screens import keys
from awi_tui.screens.base import RunScreen
from awi_tui.state.report import PendingReport
from awi_tui.state.scrolling import Scrollable
from awi_tui.text.keys import Keys
from awi_tui.widgets.menu import MenuPane


class OverviewScreen(RunScreen):
    KEYS: ClassVar[Keys] = {"Overview": [keys.OPEN]}

    def panes(self) -> ComposeResult:
        self.report = PendingReport(self.session.pool, overview_document)
        self.pane = MenuPane("Overview", lambda width: self.report.lines(self.session.view, width), self._visit)
        yield self.pane

    def scroller(self) -> Scrollable:
        return self.pane.menu

    def action_open(self) -> None:
        self.pane.open(self.pane.menu.target)

    def _visit(self, index: int) -> None:
        if self.report.loaded:
            self.session.show_trace()
            self.view.visit(index, self.report.loaded)
