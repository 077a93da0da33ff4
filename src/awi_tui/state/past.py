"""Every agent's sessions on this machine, kept up to date while the home screen is up."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import date, timedelta

from msgspec import Struct

from awi_engine.analysis.recurring import RecurringError
from awi_engine.analysis.totals import Totals
from awi_engine.core.config import Config
from awi_engine.core.errors import AwiError
from awi_engine.formats.sessions import Session, every_log
from awi_engine.history.catalog import History, indexed, newest_first
from awi_engine.history.errors import recurring_errors_of
from awi_engine.history.selection import is_in
from awi_engine.history.spend import UNKNOWN, spend
from awi_engine.history.summary import RunSummary
from awi_tui.feed.child import Child
from awi_tui.feed.history import Indexing
from awi_tui.state.jobs import Job, JobPool

DAYS = 30
_REST = 3  # seconds between two looks at the files
_REST_FOR_EACH_SECOND_READ = 5  # a long session that keeps growing is read whole each time


class Day(Struct):
    date: date
    agents: dict[str, Totals]


class Survey(Struct):
    runs: list[RunSummary] = []  # newest first
    here: set[str | None] = set()  # the projects that count as this folder's
    days: list[Day] = []
    recurring: list[RecurringError[RunSummary]] = []
    failed: list[str] = []  # why some files could not be read
    progress: tuple[int, int] | None = None  # of the files that changed: how many are read, and of how many
    current: bool = False  # whether the files have been looked at, and not just the index


class Past:
    def __init__(self, pool: JobPool, config: Config, jobs: int | None, changed: Callable[[], None]) -> None:
        self.survey = Survey()
        self._config, self._jobs, self._changed = config, jobs, changed
        self._job = Job(pool)
        self._files: set[Session] | None = None  # as they were when last read
        self._due = 0.0

    def refresh(self) -> None:
        if not self._job.running and time.monotonic() >= self._due:
            self._job.start(self._surveys(), self._take)

    def _take(self, survey: Survey) -> None:
        self.survey = survey
        self._changed()

    def _surveys(self) -> Iterator[Survey]:
        first, began = self._files is None, time.monotonic()
        runs = {run.id: run for run in (indexed(self._config).runs if first else self.survey.runs)}
        if first and runs:
            yield survey_of(runs.values())
        if (files := set(every_log())) != self._files:
            self._files = files
            try:
                for news in Child(Indexing(self._config, self._jobs)).updates() if files else [History([])]:
                    if isinstance(news, History):
                        yield survey_of(news.runs, list(news.failed.values()), current=True)
                    elif first:
                        runs |= {run.id: run for run in news.runs}
                        yield survey_of(runs.values(), progress=(news.done, news.total))
            except AwiError as error:
                yield survey_of(runs.values(), [str(error)], current=True)
        now = time.monotonic()
        self._due = now + _REST + _REST_FOR_EACH_SECOND_READ * (0 if first else now - began)


def survey_of(
    runs: Iterable[RunSummary],
    failed: list[str] | None = None,
    progress: tuple[int, int] | None = None,
    *,
    current: bool = False,
) -> Survey:
    listed = newest_first(runs)
    recurring = recurring_errors_of(listed) if progress is None else []
    return Survey(listed, _projects_here(listed), _days(listed), recurring, failed or [], progress, current)


def _projects_here(runs: list[RunSummary]) -> set[str | None]:
    """Those in this folder or, with none, the nearest one above it."""
    projects, folder = {run.project for run in runs if run.project}, os.getcwd()
    above = sorted((each for each in projects if os.path.isabs(each) and is_in(folder, each)), key=len)
    return {each for each in projects if is_in(each, ".")} or set(above[-1:])


def _days(runs: list[RunSummary]) -> list[Day]:
    """The last month or, if nothing was spent in it, the last in which something was."""
    spent: dict[date, dict[str, Totals]] = {}
    agents: dict[str, list[RunSummary]] = {}
    for run in runs:
        agents.setdefault(run.agent or run.format, []).append(run)
    for agent, own in agents.items():
        for row in spend(own).rows:
            if row.key != UNKNOWN and (row.totals.cost or row.totals.unpriced):
                spent.setdefault(date.fromisoformat(row.key), {})[agent] = row.totals
    today = date.today()
    if not (dates := [day for day in spent if day <= today]):
        return []
    last = today if (today - max(dates)).days < DAYS else max(dates)
    return [Day(day, spent.get(day, {})) for day in (last - timedelta(back) for back in reversed(range(DAYS)))]
