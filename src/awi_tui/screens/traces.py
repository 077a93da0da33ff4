"""Several traces, worst first."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult

from awi_tui.screens import keys
from awi_tui.screens.base import PageScreen
from awi_tui.state.prompt import Prompt
from awi_tui.state.scrolling import Scrollable
from awi_tui.text.keys import Key, Keys
from awi_tui.text.lines import Span, muted
from awi_tui.widgets.bars import list_headline
from awi_tui.widgets.traces import PreviewPane, TracesPane


class TracesScreen(PageScreen):
    KEYS: ClassVar[Keys] = {
        "List of traces": [
            Key("]", "finding(1)", "Next finding", "next finding", 1),
            keys.OPEN,
            Key("s", "sort", "Sort by the next column", "sort", 2),
            Key("S", "reverse", "Reverse the order", "reverse", 6),
            Key("f /", "filter", "Filter the traces", "filter", 3),
            Key("b", "group", "Group by an attribute", "group by", 4),
            Key("d", "compare", "Choose for a diff; on a second trace, compare", "diff", 5),
            *keys.SCROLL_DETAIL,
            Key("t", "trace", "Back to the open trace"),
            keys.FOLLOW,
        ]
    }
    DEFAULT_CSS = "TracesScreen PreviewPane { height: 25%; min-height: 5; }"

    def headline(self, width: int) -> list[Span]:
        return list_headline(self.session, width) or super().headline(width)

    def offers(self, action: str) -> bool:
        return (action == "back" and self.session.view is not None) or super().offers(action)

    def progress(self) -> list[Span]:
        attributes = self.session.library.attributes
        return [muted(f"read {len(attributes.answers):,}… ")] if attributes.running else []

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
            self.session.open(listing.summary.trace_id)

    def action_finding(self, step: int) -> None:
        if listing := self.session.library.current:
            self.session.open(listing.summary.trace_id, lambda view: view.step_finding(step))

    def action_back(self) -> None:
        session = self.session
        if session.library.wanted:
            session.library.filter("")
        elif session.library.group_by:
            session.library.group("")
        elif session.view and len(session.pages) == 1:
            session.show_trace()
        else:
            session.back()

    def action_trace(self) -> None:
        if self.session.view:
            self.session.show_trace()

    def action_compare(self) -> None:
        session, library = self.session, self.session.library
        if (listing := library.current) is None:
            return
        first, second = library.chosen, listing.summary.trace_id
        if first is None or first not in library.listings:
            library.chosen = second
            session.say(f"{library.alias(second)} is A. Press d on the trace to compare it with.")
        else:
            library.chosen = None
            if first != second:
                session.compare_listed(first, second)

    def action_sort(self) -> None:
        self.session.library.sort_by_next()

    def action_reverse(self) -> None:
        library = self.session.library
        library.sort_by(library.order, reverse=not library.reverse)

    def action_group(self) -> None:
        library, example = self.session.library, "service, user, session, environment or any attribute"
        self.session.prompt = Prompt(
            "group by", example, library.group_by, library.group, partial(library.group, library.group_by)
        )

    def action_filter(self) -> None:
        library = self.session.library
        example = "a file or name, AWI002, high, flagged, user=42, a recorded id"
        self.session.prompt = Prompt(
            "filter", example, library.wanted, library.filter, partial(library.filter, library.wanted)
        )
