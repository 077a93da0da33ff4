"""The main screen: a trace's operations, its findings, and the detail of one."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container

from awi_tui.screens.base import PageScreen
from awi_tui.state.keys import keys_on
from awi_tui.state.prompt import Prompt
from awi_tui.state.scrolling import Scrollable
from awi_tui.state.session import Session
from awi_tui.state.sieve import EXAMPLE, parse_sieve
from awi_tui.state.view import Focus, View
from awi_tui.widgets.detail import DetailPane
from awi_tui.widgets.findings import ROWS_EACH, FindingsPane
from awi_tui.widgets.keyboard import bindings
from awi_tui.widgets.tree import TreePane

_WIDE = 110  # columns from which the detail pane stands beside the others
_TALL = 18  # rows from which three panes can stand on each other
_WITHOUT_A_TRACE = {"back", "help", "follow"}


class TraceScreen(PageScreen):
    BINDINGS: ClassVar[list[BindingType]] = bindings(keys_on("trace"))

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.operations, self.findings, self.detail = TreePane(session), FindingsPane(session), DetailPane(session)
        self._arranged: object = None

    @property
    def view(self) -> View:
        assert self.session.view is not None  # `check_action` sees to it
        return self.session.view

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.session.view is not None or action in _WITHOUT_A_TRACE

    def panes(self) -> ComposeResult:
        self._arrange_panes()
        yield Container(Container(self.operations, self.findings, id="lists"), self.detail, id="panes")

    def on_resize(self) -> None:
        self._arrange_panes()

    def redraw(self) -> None:
        self._arrange_panes()
        super().redraw()

    def _arrange_panes(self) -> None:
        view, (width, height) = self.session.view, self.app.size
        wide = width >= _WIDE
        alone = _alone(view, cramped=not wide and height < _TALL)
        most = max(height // (8 if wide else 16), 1)
        if view and view.focus == "findings":
            most = max(height // 6, most)
        stacked = not wide and not alone  # rows are scarce, so the panes share their edges
        rows = 2 - stacked + max(ROWS_EACH * min(view.listed.count if view else 0, most), 1)
        classes = ["wide" if wide else "narrow", *([f"only-{alone}"] if alone else [])]
        if view and view.focus == "detail":
            classes.append("reading")
        elif view and view.focus == "tree" and (view.lens.content or view.topic != "operation"):
            classes.append("roomy")
        if (classes, rows) != self._arranged:
            self._arranged = classes, rows
            self.set_classes(classes)
            self.operations.joins_below = self.findings.joins_below = stacked
            self.findings.joins_above = self.detail.joins_above = stacked
            self.findings.styles.height = "1fr" if alone else rows

    def scroller(self) -> Scrollable | None:
        return {"tree": self.operations, "detail": self.detail, "findings": self.findings}[self.view.focus].scroller()

    def action_move(self, rows: int) -> None:
        super().action_move(rows)
        if self.view.focus == "tree":
            self.view.leave_concern()
        elif self.view.focus == "findings" and self.view.listed.count:
            self.view.select(self.view.listed.cursor)

    def action_finding(self, step: int) -> None:
        self.view.step_finding(step)

    def action_warning(self) -> None:
        self.view.step_concern(1, lambda concern: concern.kind == "warning", "No warnings.")

    def action_call(self, step: int) -> None:
        self.view.step_call(step)

    def action_error(self, step: int) -> None:
        self.view.step_error(step)

    def action_match(self, step: int) -> None:
        search = self.view.search
        if not search.text:
            self.session.say("Nothing has been searched for: press /.")
        elif self.view.focus == "detail" and (progress := self.detail.current().step_match(step)):
            self.session.say(progress)
        elif search.matches or not search.running:
            self.view.step_among(search.matches, step, "match")

    def action_mark(self) -> None:
        self.view.toggle_mark()

    def action_next_mark(self) -> None:
        self.view.step_among(self.view.marks, 1, "mark")

    def action_search(self) -> None:
        view = self.view
        origin = view.tree.place or 0

        def cancelled() -> None:
            view.find("")
            if view.tree.place not in (origin, None) and view.tree.keeps(origin):
                view.reveal(origin)

        example = "a name, op-14, or any shown text" if view.lens.content else "a name or op-14; with c on, content too"
        self.session.prompt = Prompt("/", example, "", partial(view.find, origin=origin), cancelled)

    def action_filter(self) -> None:
        view = self.view
        before, anchor = view.sieve, view.tree.place

        def changed(text: str) -> None:
            view.filter(parse_sieve(text, lean=before.lean), anchor)

        self.session.prompt = Prompt("filter", EXAMPLE, before.text, changed, partial(view.filter, before, anchor))

    def action_fold(self) -> None:
        if self.view.focus == "findings":
            self.view.step_call(-1)
        else:
            self.view.tree.fold()

    def action_unfold(self) -> None:
        if self.view.focus == "findings":
            self.view.step_call(1)
        else:
            self.view.tree.unfold()

    def action_toggle_fold(self) -> None:
        if self.view.focus == "detail":
            self.action_page(1)
        else:
            self.view.tree.toggle()

    def action_fold_all(self) -> None:
        self.view.tree.fold_all()

    def action_unfold_all(self) -> None:
        self.view.tree.unfold_all()

    def action_plumbing(self) -> None:
        self.view.toggle_plumbing()

    def action_scale(self) -> None:
        self.view.whole_scale = whole = not self.view.shows_whole_run
        self.session.say(f"The time scale covers {'the whole run' if whole else 'the rows in view'}.")

    def action_changes(self) -> None:
        self.view.show("changes")

    def action_explain(self) -> None:
        self.view.explain()

    def action_open(self) -> None:
        self.view.enter()

    def action_pane(self, step: int) -> None:
        self.view.step_pane(step)

    def action_zoom(self) -> None:
        self.view.zoomed = not self.view.zoomed

    def action_scroll_detail(self, step: int) -> None:
        self.detail.scroller().turn_half(step)

    def action_copy(self) -> None:
        self.debugger.copy(self.detail.current())


def _alone(view: View | None, *, cramped: bool) -> Focus | None:
    """The pane that has the screen to itself, if one has."""
    if view is None:
        return "tree"
    if view.zoomed:
        return view.focus
    if cramped:
        return "detail" if view.focus == "tree" and view.topic != "operation" else view.focus
    return None
