"""Where a run's time and money went."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual.binding import BindingType

from awi_tui.documents.overview import overview_document
from awi_tui.feed.study import Study
from awi_tui.screens.base import MenuScreen
from awi_tui.state.jobs import Job
from awi_tui.state.keys import keys_on
from awi_tui.state.session import Session
from awi_tui.state.text import Line, line, muted
from awi_tui.widgets.keyboard import bindings
from awi_tui.widgets.menu import MenuPane

_WAITING = (line(muted("Adding up…")),)


class OverviewScreen(MenuScreen):
    BINDINGS: ClassVar[list[BindingType]] = bindings(keys_on("overview"))

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.pane = MenuPane("Overview", self._document, self._open)
        self._job = Job(session.workshop)
        self._lines: Sequence[Line] = _WAITING
        self._subject: object = None
        self._study: Study | None = None  # the version that the lines' targets count in

    def _open(self, index: int) -> None:
        if self.session.view and self._study:
            self.session.pages = ["trace"]
            self.session.view.visit(index, self._study)

    def _document(self, width: int) -> Sequence[Line]:
        if (view := self.session.view) is None:
            return ()
        study, lens = view.study, view.lens
        if (subject := (view, lens, width)) != self._subject:
            self._subject, self._lines = subject, _WAITING
        elif study is self._study or self._job.running:
            return self._lines
        self._job.call(partial(overview_document, study, lens, width), partial(self._take, study))
        return self._lines

    def _take(self, study: Study, lines: Sequence[Line]) -> None:
        self._study, self._lines = study, lines
