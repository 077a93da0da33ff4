"""The Textual app: it carries keys to the board, and arranges the panes."""

from functools import cache, partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container

from awi_engine.results.diff.comparison import Comparison
from awi_tui.comparison.board import Board, Page
from awi_tui.comparison.documents import LEGEND
from awi_tui.comparison.keys import KEYS, SECTIONS
from awi_tui.comparison.panes import CallsPane, ChangePane, Footer, Header, SummaryPane
from awi_tui.documents.keys import help_document
from awi_tui.state.lens import Lens
from awi_tui.state.scrolling import Scrollable
from awi_tui.widgets.canvas import Canvas
from awi_tui.widgets.canvas_app import CanvasApp
from awi_tui.widgets.keyboard import Moving, bindings
from awi_tui.widgets.menu import MenuPane
from awi_tui.widgets.pane import Pane

_WIDE = 130  # columns from which the summary stands beside the detail pane


class Comparer(Moving, CanvasApp, inherit_bindings=False):
    TITLE = "awi-tui diff"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = bindings(KEYS)

    def __init__(self, comparison: Comparison, lens: Lens, *, color: bool = True) -> None:
        super().__init__(color=color)
        self.board = board = Board(comparison, lens)
        self.calls, self.change = CallsPane(board, self.workshop), ChangePane(board, self.workshop)
        self.pages: dict[Page, Pane] = {
            "summary": SummaryPane(board, id="summary"),
            "help": MenuPane("Help", cache(partial(help_document, SECTIONS, LEGEND)), id="help"),
        }

    def compose(self) -> ComposeResult:
        yield Header(self.board)
        yield self.calls
        yield Container(self.change, *self.pages.values(), id="below")
        yield Footer(self.board)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            self.board.notice = ""
        await super().on_event(event)
        if isinstance(event, events.Key | events.Resize):
            self.touch()

    async def draw(self) -> None:
        self._arrange_panes()
        for canvas in self.screen.walk_children(Canvas):
            canvas.redraw()

    def say(self, notice: str) -> None:
        self.board.notice = notice

    def _arrange_panes(self) -> None:
        board = self.board
        alone = board.page if board.page != "calls" else board.zoomed and ("change" if board.reading else "calls")
        classes = {f"only-{alone}" if alone else "both", "wide" if self.size.width >= _WIDE else "narrow"}
        classes |= {"reading"} if board.reading else set()
        if classes != self.screen.classes:
            self.screen.set_classes(classes)

    def scroller(self) -> Scrollable | None:
        if self.board.page != "calls":
            return self.pages[self.board.page].scroller()
        return self.change.scroller() if self.board.reading else self.calls.scroller()

    def action_difference(self, step: int) -> None:
        self.board.step_difference(step)

    def action_finding(self, step: int) -> None:
        self.board.step_finding(step)

    def action_filter(self) -> None:
        self.board.toggle_filter()

    def action_turn_to(self, page: Page) -> None:
        self.board.turn_to(page)

    async def action_back(self) -> None:
        self.board.back()

    def action_pane(self) -> None:
        self.board.reading = not self.board.reading

    def action_zoom(self) -> None:
        self.board.zoomed = not self.board.zoomed

    def action_content(self) -> None:
        self.board.lens, self.board.notice = self.board.lens.switch_content()

    def action_redaction(self) -> None:
        self.board.lens, self.board.notice = self.board.lens.switch_level()

    def action_scroll_detail(self, step: int) -> None:
        self.change.scroller().turn_half(step)

    def action_copy(self) -> None:
        self.copy(self.change.current())
