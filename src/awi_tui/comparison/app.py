"""The Textual app: it carries keys to the board, and arranges the panes."""

from functools import partial
from typing import ClassVar

from msgspec.structs import replace
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.message import Message

from awi_engine.reports.comparison import Comparison
from awi_engine.wording import counted
from awi_tui.comparison.board import Board, Page
from awi_tui.comparison.documents import help_document, summary_document
from awi_tui.comparison.keys import KEYS
from awi_tui.comparison.panes import CallsPane, ChangePane, Footer, Header, TextPane
from awi_tui.state.jobs import Job, Workshop
from awi_tui.state.lens import Lens
from awi_tui.state.scrolling import FAR, Scrollable
from awi_tui.state.text import plain
from awi_tui.widgets.canvas import Canvas
from awi_tui.widgets.themed import ThemedApp

_PATIENCE = 0.015  # seconds that a key waits for its document before the screen goes on without it
_WIDE = 130  # columns from which the summary stands beside the detail pane


class Comparer(ThemedApp, inherit_bindings=False):
    TITLE = "awi-tui diff"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(",".join(key.keys.split()), key.action, key.meaning, priority=True) for key in KEYS
    ]

    class Wake(Message):
        """A job has something to show."""

    def __init__(self, comparison: Comparison, lens: Lens, *, color: bool = True) -> None:
        super().__init__(color=color)
        self.board = board = Board(comparison, lens)
        self.workshop = Workshop(lambda: self.post_message(self.Wake()), _PATIENCE)
        self.calls, self.change = CallsPane(board, self.workshop), ChangePane(board, self.workshop)
        self.pages = {
            "summary": TextPane("Summary", summary_document(board), id="summary"),
            "help": TextPane("Help", help_document(), id="help"),
        }
        self._copying = Job(self.workshop)
        self._stale = True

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
            self.on_comparer_wake()

    def on_pane_touched(self) -> None:
        self._stale = True

    def on_comparer_wake(self) -> None:
        self.workshop.collect()
        self._stale = True
        self.check_idle()

    def on_idle(self) -> None:
        """Draws once for any number of keys that came together."""
        if self._stale and self.screen_stack:
            self._stale = False
            self._arrange_panes()
            for canvas in self.screen.walk_children(Canvas):
                canvas.redraw()

    def _arrange_panes(self) -> None:
        board = self.board
        alone = board.page if board.page != "calls" else board.zoomed and ("change" if board.reading else "calls")
        classes = {f"only-{alone}" if alone else "both", "wide" if self.size.width >= _WIDE else "narrow"}
        classes |= {"reading"} if board.reading else set()
        if classes != self.screen.classes:
            self.screen.set_classes(classes)

    def _scroller(self) -> Scrollable:
        if self.board.page != "calls":
            return self.pages[self.board.page].scroller()
        return self.change.scroller() if self.board.reading else self.calls.scroller()

    def action_move(self, rows: int) -> None:
        self._scroller().move(rows)

    def action_page(self, pages: float) -> None:
        self.action_move(round(pages * self._scroller().height) or (1 if pages > 0 else -1))

    def action_end(self, direction: int) -> None:
        self.action_move(direction * FAR)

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
        lens = self.board.lens
        self.board.lens = replace(lens, show_content=not lens.show_content)

    def action_redaction(self) -> None:
        lens = self.board.lens
        self.board.lens = replace(lens, level="strict" if lens.level == "secrets" else "secrets")
        self.board.notice = f"Redaction is {self.board.lens.level}."

    def action_scroll_detail(self, step: int) -> None:
        pager = self.change.scroller()
        pager.move(step * max(pager.height // 2, 1))

    def action_copy(self) -> None:
        if self.change.ready:
            self._copying.call(partial(plain, self.change.scroller().lines), self._copy)
        else:
            self.board.notice = "Still reading: try again in a moment."

    def _copy(self, text: str) -> None:
        self.copy_to_clipboard(text)
        self.board.notice = f"Sent {counted(len(text), 'character')} to the terminal's clipboard."
