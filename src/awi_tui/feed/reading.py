"""Reads files once, in the app's process or in a child of it."""

from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct

from awi_engine.core.model import Trace
from awi_engine.loading.run import Options
from awi_engine.loading.survey import Outcome, Survey, survey
from awi_engine.loading.workers import mapper_for
from awi_engine.sources.inputs import Input
from awi_tui.feed.loaded import LoadedTrace, TraceLoader, TraceSummary
from awi_tui.feed.relay import Gathered, relayed
from awi_tui.feed.source import Update

_LONG = 20_000  # operations, from which the tree is drawn before the findings


class Reading(Struct):
    inputs: list[Input]
    options: Options
    loader: TraceLoader
    list_only: bool = False  # keep no operations, so that a folder of any size fits in memory
    jobs: int | None = 1

    def updates(self) -> Iterator[Update]:
        for update in relayed(self._list if self.list_only else self._read):
            yield update
        if late := [loaded for loaded in update.traces if not loaded.summary.diagnosed]:
            yield Update(summaries=list(map(self.loader.diagnosed, late)))
        if update.traces:
            yield Update(summaries=[self.loader.priced(loaded) for loaded in update.traces])

    def _read(self, tell: Callable[[Update], None]) -> Update:
        def load(trace: Trace) -> LoadedTrace:
            if long := len(trace.operations) >= _LONG:
                tell(Update(status=f"analysing {len(trace.operations):,} operations"))
            return self.loader.load(trace, diagnose=not long)

        found = survey(self.inputs, load, self.options)
        return Update(traces=found.results, notes=notes_on(found), status="", settled=True)

    def _list(self, tell: Callable[[Update], None]) -> Update:
        gathered = Gathered[TraceSummary]()

        def progress(done: int, total: int, outcome: Outcome[TraceSummary]) -> None:
            if (fresh := gathered.add(outcome.results.values())) is not None:
                tell(Update(summaries=fresh, status=f"read {done:,} of {total:,} files"))

        found = survey(self.inputs, self.loader.listing, self.options, mapper=mapper_for(self.jobs), progress=progress)
        # A subagent's file may have been listed by itself, before the run that it belongs to.
        present = [each.trace_id for each in found.results]
        return Update(summaries=found.results, present=present, notes=notes_on(found), status="", settled=True)


def notes_on(found: Survey[Any]) -> list[str]:
    return [*found.failed.values(), *found.skipped.values()]
