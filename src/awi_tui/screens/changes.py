"""The files that a run changed, each with its diffs in order."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import Container

from awi_tui.screens import keys
from awi_tui.screens.base import RunScreen
from awi_tui.state.changes import ChangesView
from awi_tui.state.scrolling import Scrollable
from awi_tui.text.keys import Key, Keys
from awi_tui.widgets.changes import DiffsPane, FilesPane

_WIDE = 140  # columns from which the diffs stand beside the files


class ChangesScreen(RunScreen):
    KEYS: ClassVar[Keys] = {
        "Changes": [
            Key("enter", "open", "List a file's changes, or go to the call that made one", "open", 1),
            Key("]", "change(1)", "Next change", "next change", 3),
            Key("[", "change(-1)", "Previous change"),
            Key("space", "fold", "Fold or unfold the file"),
            Key("h left", "fold(False)", "Fold the file"),
            Key("l right", "fold(True)", "Unfold the file"),
            *keys.SCROLL_DETAIL,
            keys.COPY,
            Key("tab shift+tab", "pane", "The other pane", "pane", 7),
        ]
    }
    DEFAULT_CSS = """
    ChangesScreen {
        &.wide Container { layout: horizontal; }
        &.wide DiffsPane { width: 8fr; }
        &.wide FilesPane { width: 7fr; }
        &.empty DiffsPane { display: none; }
    }
    """
    _state: ChangesView | None = None

    def state(self) -> ChangesView:
        if self._state is None or (self.session.view and self._state.view is not self.view):
            self._state = ChangesView(self.session, self.view)
            self._state.update()
        return self._state

    def panes(self) -> ComposeResult:
        self.files, self.diffs = FilesPane(self.state), DiffsPane(self.state)
        self.arrange_panes()
        yield Container(self.files, self.diffs)

    def arrange_panes(self) -> None:
        state, (width, height) = self.state(), self.app.size
        state.update()
        stacked = width < _WIDE and bool(state.rows)
        self.set_class(width >= _WIDE, "wide")
        self.set_class(not state.rows, "empty")
        self.files.joins_below = self.diffs.joins_above = stacked
        self.files.styles.height = (
            1 + min(len(state.rows), max(height // (8 if state.reading else 3), 1)) if stacked else "1fr"
        )

    def scroller(self) -> Scrollable:
        return self.diffs.scroller() if self.state().reading else self.state().window

    def action_open(self) -> None:
        self.state().open()

    def action_change(self, step: int) -> None:
        self.state().step_change(step)

    def action_fold(self, unfold: bool | None = None) -> None:
        self.state().fold(unfold=unfold)

    def action_scroll_detail(self, step: int) -> None:
        self.diffs.scroller().turn_half(step)

    def action_copy(self) -> None:
        self.copy(self.state().document())

    def action_pane(self) -> None:
        self.state().reading = not self.state().reading

    def action_back(self) -> None:
        if self.state().reading:
            self.state().reading = False
        else:
            self.session.back()
