"""The main screen: a trace's operations, its findings, and the detail of one."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import Container

from awi_tui.screens import keys
from awi_tui.screens.cursor import FIND_KEYS, CursorScreen
from awi_tui.state.scrolling import Scrollable
from awi_tui.state.session import Session
from awi_tui.state.view import Focus, View
from awi_tui.text.keys import Key, Keys, Legend
from awi_tui.text.lines import Span
from awi_tui.widgets.detail import DetailPane
from awi_tui.widgets.findings import ROWS_EACH, FindingsPane
from awi_tui.widgets.tree import TreePane

_WIDE = 110  # columns from which the detail pane stands beside the others
_TALL = 18  # rows from which three panes can stand on each other


class TraceScreen(CursorScreen):
    KEYS: ClassVar[Keys] = {
        "Find": FIND_KEYS,
        "Tree: read": [
            Key("d", "call_change", "What changed since this tool's last call", "diff", 8),
            Key("i", "explain", "Explain the finding", "explain", 9),
            Key("w", "warning", "Next warning about the trace"),
            *keys.SCROLL_DETAIL,
            keys.COPY,
            Key("enter", "open", "Read the operation in the detail pane"),
            Key("tab", "pane(1)", "Next pane", "pane", 10),
            Key("shift+tab", "pane(-1)", "Previous pane"),
            keys.ZOOM,
        ],
        "Tree: shape": [
            Key("h left", "fold", "Fold, or go to the parent"),
            Key("l right", "unfold", "Unfold, or go to the first child"),
            Key("space", "toggle_fold", "Fold or unfold"),
            Key("-", "fold_all", "Fold all"),
            Key("+ =", "unfold_all", "Unfold all"),
            Key("p", "plumbing", "Hide or show plumbing and wrappers"),
            Key("x", "scale", "Time scale: whole run or rows in view"),
        ],
    }
    LEGEND: ClassVar[Legend] = {
        "Signs": [
            (Span("● ○", "high"), "In a finding; in one not selected"),
            (Span("✗ ⊘ ?", "error"), "Failed, declined, no outcome recorded"),
            (Span("∅", "muted"), "A search that matched nothing"),
            (Span("≤22m", "muted"), "May include a wait for approval"),
            (Span("+12 3✗", "muted"), "Folded away: 12 operations, 3 failed"),
            (Span("◆ ✎", "warning"), "Marked; has a note"),
            (Span("┊", "muted"), "Idle time, squeezed"),
            (Span("~$ ≥$", "muted"), "An estimate; a lower bound"),
        ],
        "Filter terms": [
            (Span("text", "key"), "In the name, or in shown content"),
            (Span("type:", "key"), "tool, model, agent, workflow, generic"),
            (Span("tool: model:", "key"), "Part of its name"),
            (Span("status:", "key"), "ok, error, declined, unknown"),
            (Span("slow:2s", "key"), "Took at least this long"),
            (Span("cost:>0.05", "key"), "Or <; likewise tokens:>20k"),
            (Span("user=42", "key"), "Any attribute; id= is a recorded id"),
            (Span("flagged", "key"), "In a finding"),
        ],
    }
    DEFAULT_CSS = """
    TraceScreen {
        #panes, #lists { width: 1fr; height: 1fr; }

        &.wide #panes { layout: horizontal; }
        &.wide #lists { width: 3fr; }
        &.wide DetailPane { width: 2fr; }

        &.narrow #lists { height: 14fr; }
        &.narrow DetailPane { height: 7fr; }
        &.narrow.roomy DetailPane { height: 11fr; }
        &.narrow.reading DetailPane { height: 18fr; }

        &.only-tree FindingsPane, &.only-tree DetailPane,
        &.only-findings TreePane, &.only-findings DetailPane,
        &.only-detail #lists { display: none; }
    }
    """

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.operations, self.findings, self.detail = TreePane(session), FindingsPane(session), DetailPane(session)
        self._arranged: object = None

    @property
    def waiting(self) -> bool:
        return not self.session.library.settled

    def offers(self, action: str) -> bool:
        view = self.session.view
        return (action == "back" and bool(view and view.came_from)) or super().offers(action)

    def panes(self) -> ComposeResult:
        self.arrange_panes()
        yield Container(Container(self.operations, self.findings, id="lists"), self.detail, id="panes")

    def arrange_panes(self) -> None:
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

    def action_back(self) -> None:
        session, view = self.session, self.session.view
        if view and view.came_from and view.topic == "operation" and not view.zoomed:
            self.action_show(view.came_from)
            return
        if view and view.back():
            return
        if len(session.library.listings) > 1:
            session.show_list()
        else:
            session.back()

    def action_warning(self) -> None:
        self.view.step_concern(1, lambda concern: concern.kind == "warning", "No warnings.")

    def action_match(self, step: int) -> None:
        if (
            self.view.search.text
            and self.view.focus == "detail"
            and (progress := self.detail.current().step_match(step))
        ):
            self.session.say(progress)
        else:
            super().action_match(step)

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

    def action_call_change(self) -> None:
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
        self.copy(self.detail.current())


def _alone(view: View | None, *, cramped: bool) -> Focus | None:
    """The pane that has the screen to itself, if one has."""
    if view is None:
        return "tree"
    if view.zoomed:
        return view.focus
    if cramped:
        return "detail" if view.focus == "tree" and view.topic != "operation" else view.focus
    return None
