"""Several traces, worst first."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from awi_tui.screens.base import PageScreen
from awi_tui.state.keys import keys_on
from awi_tui.state.prompt import Prompt
from awi_tui.state.scrolling import Scrollable
from awi_tui.widgets.keyboard import bindings
from awi_tui.widgets.traces import PreviewPane, TracesPane


class TracesScreen(PageScreen):
    BINDINGS: ClassVar[list[BindingType]] = bindings(keys_on("list"))

    def panes(self) -> ComposeResult:
        self.preview = PreviewPane(self.session)
        yield TracesPane(self.session)
        yield self.preview

    def scroller(self) -> Scrollable:
        return self.session.library.window

    def action_scroll_detail(self, step: int) -> None:
        self.preview.scroller().turn_half(step)

    def action_open(self) -> None:
        if listing := self.session.library.current:
            self.session.open(listing.appraisal.trace_id)

    def action_finding(self, step: int) -> None:
        if listing := self.session.library.current:
            self.session.open(listing.appraisal.trace_id, lambda view: view.step_finding(step))

    def action_sort(self) -> None:
        self.session.library.sort_by_next()

    def action_reverse(self) -> None:
        library = self.session.library
        library.sort_by(library.order, reverse=not library.reverse)

    def action_filter(self) -> None:
        library = self.session.library
        example = "part of a file or name, AWI002, high, flagged"
        self.session.prompt = Prompt(
            "filter", example, library.wanted, library.filter, partial(library.filter, library.wanted)
        )
