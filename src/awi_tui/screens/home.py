"""With no path: every agent's sessions, what they cost by day, and a search through them all."""

from datetime import date
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult

from awi_engine.core.wording import counted
from awi_tui.documents.facts import cost_of
from awi_tui.documents.sessions import welcome_document
from awi_tui.feed.source import RunRef
from awi_tui.screens import keys
from awi_tui.screens.base import PageScreen
from awi_tui.state.address import Address
from awi_tui.state.home import ORDERS, Home
from awi_tui.state.prompt import Prompt
from awi_tui.state.scrolling import Scrollable
from awi_tui.state.session import Session
from awi_tui.text.keys import Key, Keys, Legend
from awi_tui.text.lines import Line, Span, joined, muted
from awi_tui.widgets.menu import MenuPane
from awi_tui.widgets.sessions import SessionPane, SessionsPane
from awi_tui.widgets.spend import SpendPane, spent_on

_DEMO = Path(__file__).parent.parent / "demo.jsonl"
_ROWS_FOR_CHART, _ROWS_FOR_DETAIL = 22, 14  # the least height at which each is shown
_OF_THE_LIST = ("search", "filter", "sort", "compare", "errors", "content")


class HomeScreen(PageScreen):
    KEYS: ClassVar[Keys] = {
        "Home": [
            keys.OPEN,
            Key("c", "content", "Titles and matching lines on or off", "titles", 2),
            Key("/", "search", "Search every session", "search", 3),
            Key("f", "filter", "Filter the sessions", "filter", 4),
            Key("s", "sort", "Sort by time, cost or findings", "sort", 6),
            Key("d", "compare", "Choose for a diff; on a second session, compare", "diff", 5),
            Key("e", "errors", "The errors that recur in a project", "errors", 2),
            keys.REDACTION,
            *keys.SCROLL_DETAIL,
            Key("", "demo", "Open the demo"),
        ]
    }
    LEGEND: ClassVar[Legend] = {
        "Sessions": [
            (Span("name", "heading"), "This folder's project; it comes first"),
            (Span("●", "ok"), "Written to just now; it opens followed"),
            (Span("◆", "warning"), "Chosen for a diff"),
        ]
    }

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.home = Home(session)
        self.chart, self.detail = SpendPane(self.home), SessionPane(self.home)
        self.list = SessionsPane(self.home, self.action_open)
        self.welcome = MenuPane("Welcome", self._welcome, lambda _: self.action_demo())
        self.home.past.refresh()

    @property
    def empty(self) -> bool:
        return self.home.past.survey.current and not self.home.past.survey.runs

    def on_mount(self) -> None:
        self.set_interval(1, self._look)

    def on_screen_resume(self) -> None:
        self._look()

    def _look(self) -> None:
        if self.session.page == "home":
            self.home.past.refresh()

    def panes(self) -> ComposeResult:
        yield from (self.chart, self.list, self.detail, self.welcome)

    def arrange_panes(self) -> None:
        height, home = self.size.height, self.home
        self.welcome.display, self.list.display = self.empty, not self.empty
        self.chart.display = bool(home.past.survey.days) and home.listed == "sessions" and height >= _ROWS_FOR_CHART
        self.detail.display = not self.empty and height >= _ROWS_FOR_DETAIL
        self.chart.styles.height = min(height // 4, 10)
        self.detail.styles.height = min(max(height // 6, 4), 8)

    def headline(self, width: int) -> list[Span]:
        survey = self.home.past.survey
        today = cost_of(spent_on(day for day in survey.days if day.date == date.today()))
        running = sum(run.running for run in survey.runs)
        return joined(
            [
                *super().headline(width),
                counted(len(survey.runs), "session") if survey.runs else None,
                today and f"{today} today",
                Span(f"● {running:,} running" if running else "", "ok"),
            ]
        )

    def progress(self) -> list[Span]:
        if progress := self.home.past.survey.progress:
            return [muted("read {:,} of {:,} ".format(*progress))]
        return [muted("searching… ")] if self.home.searching else []

    def offers(self, action: str) -> bool:
        home = self.home
        if action == "back":
            return bool(home.wanted or home.chosen) or home.listed != "sessions"
        if self.empty and action in _OF_THE_LIST:
            return False
        if action == "errors":
            return bool(home.past.survey.recurring) and home.listed != "errors"
        return not (action == "search" and self.session.lens.private) and super().offers(action)

    def scroller(self) -> Scrollable:
        return self.welcome.menu if self.empty else self.home.window

    def action_scroll_detail(self, step: int) -> None:
        self.detail.scroller().turn_half(step)

    def action_open(self) -> None:
        if self.empty:
            self.action_demo()
        elif entry := self.home.current:
            at = None if entry.operation is None else Address(operation=entry.operation)
            self.session.open_paths(entry.run.paths, at, follow=entry.run.running)

    def action_demo(self) -> None:
        self.session.open_paths([str(_DEMO)])

    def action_back(self) -> None:
        home = self.home
        if home.wanted:
            home.filter("")
        elif home.listed != "sessions":
            home.show("sessions")
        else:
            home.chosen = None

    def action_search(self) -> None:
        if self.session.lens.private:
            self.session.say("Private mode searches no content.")
        else:
            example = "text in any prompt, reply, call or result"
            self.session.prompt = Prompt("search all", example, "", accepted=self.home.search)

    def action_filter(self) -> None:
        home, example = self.home, "a project, an agent, a date, AWI002, high, flagged, running"
        self.session.prompt = Prompt("filter", example, home.wanted, home.filter, partial(home.filter, home.wanted))

    def action_sort(self) -> None:
        names = list(ORDERS)
        self.home.sort_by(names[(names.index(self.home.order) + 1) % len(names)])

    def action_errors(self) -> None:
        self.home.show("sessions" if self.home.listed == "errors" else "errors")

    def action_redaction(self) -> None:
        super().action_redaction()
        self.home.seek()

    def action_compare(self) -> None:
        home, first = self.home, self.home.chosen
        if (entry := home.current) is None:
            return
        home.chosen = None if first else entry.run
        if first is None:
            self.session.say(f"{entry.run.id} is A. Press d on the session to compare it with.")
        elif first.id != entry.run.id:
            self.session.compare_runs(RunRef(first.paths), RunRef(entry.run.paths))

    def _welcome(self, width: int) -> list[Line]:
        return welcome_document(self.home.past.survey.failed, self.session.lens)
