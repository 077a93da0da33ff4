"""Reads files once, in the app's process or in a child of it."""

import time
from collections.abc import Iterator
from queue import SimpleQueue
from threading import Thread
from typing import Any

from msgspec import Struct

from awi_engine.loading.run import Options
from awi_engine.loading.survey import Outcome, Survey, survey
from awi_engine.sources.inputs import Input
from awi_tui.feed.source import Update
from awi_tui.feed.study import Appraisal, Examiner

_NEWS_EVERY = 0.2  # seconds


class Reading(Struct):
    inputs: list[Input]
    options: Options
    examiner: Examiner
    list_only: bool = False  # keep no operations, so that a folder of any size fits in memory
    jobs: int | None = 1

    def updates(self) -> Iterator[Update]:
        return self._listed() if self.list_only else self._whole()

    def _whole(self) -> Iterator[Update]:
        found = survey(self.inputs, self.examiner.study, self.options)
        yield Update(studies=found.results, notes=notes_on(found), status="", settled=True)
        yield Update(appraisals=[self.examiner.appraise(study) for study in found.results])

    def _listed(self) -> Iterator[Update]:
        news: SimpleQueue[Update | Exception] = SimpleQueue()
        Thread(target=self._list, args=(news,), daemon=True).start()
        while True:
            if isinstance(update := news.get(), Exception):
                raise update
            yield update
            if update.settled:
                return

    def _list(self, news: "SimpleQueue[Update | Exception]") -> None:
        fresh: list[Appraisal] = []
        due = 0.0

        def progress(done: int, total: int, outcome: Outcome[Appraisal]) -> None:
            nonlocal fresh, due
            fresh += outcome.results.values()
            if time.monotonic() >= due:
                news.put(Update(appraisals=fresh, status=f"read {done:,} of {total:,} files"))
                fresh, due = [], time.monotonic() + _NEWS_EVERY

        try:
            found = survey(self.inputs, self.examiner.listing, self.options, progress=progress)
        except Exception as error:
            news.put(error)
        else:
            # A subagent's file may have been listed by itself, before the run that it belongs to.
            present = [each.trace_id for each in found.results]
            news.put(Update(appraisals=found.results, present=present, notes=notes_on(found), status="", settled=True))


def notes_on(found: Survey[Any]) -> list[str]:
    return [*found.failed.values(), *found.skipped.values()]
