"""Two runs side by side."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import Container

from awi_engine.core.wording import counted
from awi_engine.rules.findings import entries
from awi_tui.documents.diff import LEGEND
from awi_tui.screens import keys
from awi_tui.screens.base import PageScreen
from awi_tui.state.diff import DiffView
from awi_tui.state.prompt import Prompt
from awi_tui.state.scrolling import Scrollable
from awi_tui.text.keys import Key, Keys, Legend
from awi_tui.text.lines import Span, joined, muted
from awi_tui.widgets.bars import search_progress
from awi_tui.widgets.diff import CallsPane, ChangePane, SummaryPane

_WIDE = 130  # columns from which the summary stands beside the detail pane


class DiffScreen(PageScreen):
    KEYS: ClassVar[Keys] = {
        "Two runs": [
            Key("]", "difference(1)", "Next difference", "next", 1),
            Key("[", "difference(-1)", "Previous difference", "previous", 5),
            Key("}", "finding(1)", "Next finding that is new or gone", "finding", 6),
            Key("{", "finding(-1)", "Previous finding that is new or gone"),
            Key("f", "filter", "Only the differences, or every call", "filter", 4),
            Key("/", "search", "Search both runs' names and shown content", "search", 8),
            Key("n", "match(1)", "Next match or, with no search, difference"),
            Key("N", "match(-1)", "Previous match or difference"),
            Key("o", "summary", "Findings, totals and set-up on one page", "summary", 3),
            keys.CONTENT,
            keys.REDACTION,
            *keys.SCROLL_DETAIL,
            keys.COPY,
            Key("tab shift+tab enter", "pane", "The other pane", "pane", 7),
            keys.ZOOM,
        ],
    }
    LEGEND: ClassVar[Legend] = LEGEND
    DEFAULT_CSS = """
    DiffScreen {
        CallsPane { height: 3fr; }
        #below { height: 2fr; layout: horizontal; }
        SummaryPane { display: none; }

        &.wide.both SummaryPane { display: block; width: 60; }
        &.both.reading #below { height: 4fr; }

        &.only-calls #below, &.only-change CallsPane,
        &.only-summary CallsPane, &.only-summary ChangePane { display: none; }
        &.only-summary SummaryPane { display: block; }
    }
    """

    @property
    def view(self) -> DiffView:
        assert self.session.diff is not None  # `check_action` sees to it
        return self.session.diff

    @property
    def waiting(self) -> bool:
        return self.session.diff is None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not self.waiting or action in ("back", "help", "content", "redaction")

    def headline(self, width: int) -> list[Span]:
        if self.waiting:
            return [Span("diff", "heading")]
        comparison = self.view.comparison
        aspects = [change.aspect for change in comparison.aspects]
        new, gone = entries(comparison.new), entries(comparison.gone)
        return joined(
            [
                Span("diff", "heading"),
                Span(counted(len(self.view.differences), "difference"), "bold"),
                Span(counted(len(new), "new finding"), new[0].lead.severity) if new else muted("no new finding"),
                Span(f"{len(gone):,} gone", "ok") if gone else None,
                Span(counted(len(comparison.warnings), "warning"), "warning") if comparison.warnings else None,
                Span(", ".join(aspects) + " changed", "warning") if aspects else None,
            ]
        )

    def progress(self) -> list[Span]:
        return [] if self.waiting else search_progress(self.session, self.view.search, self.view.place)

    def offers(self, action: str) -> bool:
        return (action == "back" and not self.waiting and self.view.summarising) or super().offers(action)

    def panes(self) -> ComposeResult:
        session = self.session
        self.calls, self.change, self.summary = CallsPane(session), ChangePane(session), SummaryPane(session)
        self.arrange_panes()
        yield self.calls
        yield Container(self.change, self.summary, id="below")

    def arrange_panes(self) -> None:
        view = self.session.diff
        classes = {_arrangement(view), "wide" if self.app.size.width >= _WIDE else "narrow"}
        classes |= {"reading"} if view and view.reading else set()
        if classes != self.classes:
            self.set_classes(classes)
        # A short list leaves its room to the detail.
        self.calls.styles.max_height = max(len(view.rows), 1) + 3 if view and "both" in classes else None

    def scroller(self) -> Scrollable | None:
        return (self.summary if self.view.summarising else self.change if self.view.reading else self.calls).scroller()

    def action_difference(self, step: int) -> None:
        self.view.step_difference(step)

    def action_finding(self, step: int) -> None:
        self.view.step_finding(step)

    def action_match(self, step: int) -> None:
        (self.view.step_match if self.view.search.text else self.view.step_difference)(step)

    def action_search(self) -> None:
        view, lens, origin = self.view, self.session.lens, self.view.place or 0

        def cancelled() -> None:
            view.find("", lens)
            view.go_to(origin)

        example = "a name, op-14, or any shown text"
        self.session.prompt = Prompt("/", example, "", partial(view.find, lens=lens, origin=origin), cancelled)

    def action_filter(self) -> None:
        self.view.toggle_filter()
        self._search_again()

    def action_content(self) -> None:
        super().action_content()
        self._search_again()

    def action_redaction(self) -> None:
        super().action_redaction()
        self._search_again()

    def _search_again(self) -> None:
        if view := self.session.diff:
            view.find(view.search.text, self.session.lens)

    def action_summary(self) -> None:
        self.view.summarising = not self.view.summarising

    def action_back(self) -> None:
        if self.waiting or not self.view.back(self.session.lens):
            self.session.back()

    def action_pane(self) -> None:
        self.view.reading = not self.view.reading

    def action_zoom(self) -> None:
        self.view.zoomed = not self.view.zoomed

    def action_scroll_detail(self, step: int) -> None:
        self.change.scroller().turn_half(step)

    def action_copy(self) -> None:
        self.copy((self.summary if self.view.summarising else self.change).current())


def _arrangement(view: DiffView | None) -> str:
    if view is None:
        return "only-calls"
    if view.summarising:
        return "only-summary"
    if view.zoomed:
        return "only-change" if view.reading else "only-calls"
    return "both"
