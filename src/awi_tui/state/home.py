"""The home screen's list: the sessions, the matches of a search, or the errors that recur."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal

from msgspec import Struct

from awi_engine.core.errors import AwiError
from awi_engine.history.search import Match, Query
from awi_engine.history.summary import RunSummary
from awi_engine.history.titles import title_of
from awi_engine.privacy.redact import MASK
from awi_tui.documents.sessions import words_of
from awi_tui.feed.child import Child
from awi_tui.feed.history import Found, Searching
from awi_tui.state.jobs import Job
from awi_tui.state.past import Past
from awi_tui.state.scrolling import Window
from awi_tui.state.session import Session
from awi_tui.text.lines import smart_case

Listed = Literal["sessions", "matches", "errors"]
_SEVERITIES = [None, "low", "medium", "high"]

ORDERS: dict[str, Callable[[RunSummary], Any]] = {  # each puts first what one looks for
    "started": lambda run: -run.time,
    "cost": lambda run: -(run.totals.cost or 0),
    "findings": lambda run: (-_SEVERITIES.index(run.severity), -run.findings),
}


class Entry(Struct):
    run: RunSummary
    operation: int | None = None
    match: Match | None = None
    error: int | None = None  # its place among the errors that recur

    @property
    def key(self) -> tuple[str, int | None]:
        return self.run.id, self.operation


class Home:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.past = Past(session.pool, session.loader.analyzer.config, session.jobs, self._surveyed)
        self.listed: Listed = "sessions"
        self.entries: list[Entry] = []
        self.window = Window()
        self.order, self.wanted, self.sought = "started", "", ""
        self.chosen: RunSummary | None = None  # the first of two to compare
        self.found: dict[str, Found] = {}
        self._search, self._titling = Job(session.pool), Job(session.pool)
        self._query: Query | None = None  # the one that `found` answers
        self._titles: dict[str, str] = {}
        self._left: Entry | None = None  # where the cursor was among the sessions

    @property
    def current(self) -> Entry | None:
        return self.entries[self.window.cursor] if self.entries else None

    @property
    def searching(self) -> bool:
        return self.listed == "matches" and (self._search.running or self._query is None)

    def show(self, listed: Listed) -> None:
        if self.listed == "sessions":
            self._left = self.current
        if listed != "matches":
            self._search.cancel()
        self.listed = listed
        self._arrange(self._left if listed == "sessions" else None)

    def filter(self, text: str) -> None:
        self.wanted = text.strip()
        self._arrange(None)

    def sort_by(self, order: str) -> None:
        self.order = order
        self._arrange(None)

    def search(self, text: str) -> None:
        self._search.cancel()
        self.sought, self.found, self._query = text, {}, None
        self.show("matches")
        self.seek()

    def seek(self) -> None:
        """Starts the search once every session is known, and again if the redaction has changed."""
        query, survey = Query(self.sought, show=self.session.lens.level), self.past.survey
        if self.listed == "matches" and survey.current and query != self._query:
            self._query, self.found = query, {}
            self._arrange(None)
            self._search.start(_answers(Searching(survey.runs, query, self.session.jobs)), self._take)

    def title(self, run: RunSummary) -> str:
        lens = self.session.lens
        title = self._titles.get(run.id, "") if lens.content else ""
        return title and (MASK if lens.level == "strict" else title)

    def fetch_titles(self) -> None:
        """Of the rows in view, and not before content is asked for."""
        if self.session.lens.content and not self._titling.running:
            runs = [self.entries[row].run for row in self.window.shown]
            if missing := {run.id: run for run in runs if run.id not in self._titles}:
                self._titling.start(({each: title_of(run) or ""} for each, run in missing.items()), self._titles.update)

    def _take(self, found: Found) -> None:
        if found.matches or found.error:
            self.found[found.run_id] = found
            self._keep_place()

    def _surveyed(self) -> None:
        self._titles = {run_id: title for run_id, title in self._titles.items() if title}  # a prompt may have come
        self._keep_place()
        self.seek()

    def _keep_place(self) -> None:
        """The cursor stays on its entry, unless it is at the top, where the newest arrives."""
        self._arrange(self.current if self.window.cursor else None)

    def _arrange(self, held: Entry | None) -> None:
        survey, lens = self.past.survey, self.session.lens
        runs = survey.runs
        for pattern in map(smart_case, self.wanted.split()):
            runs = [run for run in runs if pattern.search(words_of(run, lens))]
        runs = sorted(runs, key=ORDERS[self.order])
        if self.order == "started":
            runs.sort(key=lambda run: (run.project not in survey.here, not run.running))
        self.entries = list(self._entries(runs))
        row = next((row for row, each in enumerate(self.entries) if each.key == held.key), 0) if held else 0
        self.window.refill(len(self.entries), row)
        self.window.move_to(row)

    def _entries(self, runs: list[RunSummary]) -> Iterable[Entry]:
        if self.listed == "sessions":
            return map(Entry, runs)
        if self.listed == "matches":
            found = [(run, self.found[run.id].matches) for run in runs if run.id in self.found]
            return (Entry(run, match.operation, match) for run, matches in found for match in matches)
        wanted = {run.id for run in runs}
        return (
            Entry(run, operation, error=place)
            for place, error in enumerate(self.past.survey.recurring)
            for run, operation in error.places
            if run.id in wanted
        )


def _answers(searching: Searching) -> Iterator[Found]:
    try:
        yield from Child(searching).updates()
    except AwiError as error:
        yield Found("", [], str(error))
