"""The runs in the agents' home folders, or under some paths. Only what has changed since the last time is read."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any

from msgspec import Struct

from awi_engine.core.config import DEFAULTS, Config
from awi_engine.core.errors import AwiError, LimitError, NotATraceError
from awi_engine.core.model import Trace
from awi_engine.core.run_ids import run_id_in
from awi_engine.core.times import MILLISECOND, SECOND
from awi_engine.formats.sessions import every_log
from awi_engine.history.index import Entry, Index, Stamp
from awi_engine.history.summary import RunSummary
from awi_engine.loading.run import Options
from awi_engine.loading.survey import Group, Mapper, Outcome, inputs_of, survey_any
from awi_engine.sources.inputs import Input, RunFile, file_of, shown

Progress = Callable[[int, int, list[RunSummary]], None]
_CLOCK_TICK = 20 * MILLISECOND  # two writes within one can leave a file with the same time
_LINES_LOOKED_AT = 200
_SAVED_EVERY = 2 * SECOND  # so that a first indexing that is interrupted is not lost


class History(Struct):
    runs: list[RunSummary]  # newest first
    failed: dict[str, str] = {}  # the files that could not be read, and why
    warnings: list[str] = []

    @property
    def complete(self) -> bool:
        return not self.failed and all(run.complete for run in self.runs)


def indexed(config: Config = DEFAULTS) -> History:
    """The agents' sessions as the index last saw them. No log is opened, so this is quick and may be out of date."""
    known = filter(_is_diagnosed, Index(config).entries(at_home=True).values())
    entries = sorted(known, key=lambda entry: len(entry.sources))
    return History(newest_first({run.id: run for entry in entries for run in entry.runs}.values()))


def refreshed(
    paths: Sequence[str] = (),
    config: Config = DEFAULTS,
    *,
    mapper: Mapper = map,
    progress: Progress | None = None,
    options: Options = Options(),  # noqa: B008  # it is frozen
    findings: bool = True,
) -> History:
    """Up to date. With no `paths`, of every known agent's home folder.

    `progress` hears how many of the changed files are read, of how many, and of their runs. It may raise to stop.
    Without `findings`, a run that is read now is only counted, in half the time: see `RunSummary.diagnosed`.
    """
    refresh = _Refresh(Index(config, options.log_config), mapper, progress, at_home=not paths, findings=findings)
    given = inputs_of(paths, Options()) if paths else refresh.sessions()
    if piped := next((source for source in given if source.data is not None), None):
        raise AwiError(f"{piped.path}: a pipe cannot be opened again, so it has no place in history. Save it first.")
    try:
        inputs = [Input(each.path, each.named) for each in given]
        found = survey_any(inputs, _Job(config, findings), options, mapper=refresh)
    finally:
        refresh.save()
    refresh.forget_the_rest()
    failed = found.failed
    if not paths:  # an agent put it there, so it was meant as a session
        strange = {path: why for path, why in found.skipped.items() if path in refresh.refused and _holds_work(path)}
        failed = {
            path: why for path, why in failed.items() if path not in refresh.refused or _holds_work(path)
        } | strange
    wanted = {source.path: source.runs for source in given}
    runs = [run for run in found.results if any(run.id in (wanted.get(each) or [run.id]) for each in run.sources)]
    for run in runs:
        run.log_config = options.log_config
    return History(newest_first(runs), failed)


def paths_of(word: str, *, mapper: Mapper = map, progress: Progress | None = None) -> list[str]:
    """The files of the run whose id this is, or else the word itself, as a path."""
    if os.path.lexists(word) or (wanted := run_id_in(word)) is None:
        return [word]
    known = {path for sources in Index(DEFAULTS).sources_of(wanted) for path in sources}
    known = {path for path in known if os.path.exists(file_of(path))}
    if len(known) == 1:
        return [RunFile(known.pop(), wanted)]
    for run in refreshed(mapper=mapper, progress=progress, findings=False).runs:
        if run.id == wanted:
            return run.paths
    places = [each for each in Index(DEFAULTS).sources_of(wanted) if known.issuperset(each)]
    if whole := next((each for each in places if known == set(each)), None):
        return [RunFile(path, wanted) for path in whole]
    if known:
        listed = ", ".join(map(shown, sorted(known)[:5]))
        raise AwiError(f"{word}: several files hold a run of this id. Name the one that you mean: {listed}.")
    raise AwiError(f"{word}: no such file, folder or run. `awi-tui ls` lists the runs.")


def newest_first(runs: Iterable[RunSummary]) -> list[RunSummary]:
    return sorted(runs, key=lambda run: (-run.time, run.id))


def _is_diagnosed(entry: Entry) -> bool:
    return all(run.diagnosed for run in entry.runs)


class _Job(Struct, frozen=True):
    config: Config
    findings: bool

    def __call__(self, trace: Trace) -> RunSummary:
        from awi_engine.history.summarise import summarise  # an index that is current does without

        return summarise(trace, self.config, findings=self.findings)


def _timed(work: Callable[[Group], Outcome[RunSummary]], group: Group) -> tuple[Outcome[RunSummary], int]:
    began = time.time_ns()
    return work(group), began


class _Refresh:
    """A mapper that answers from the index where it can."""

    def __init__(
        self, index: Index, mapper: Mapper, progress: Progress | None, *, at_home: bool, findings: bool
    ) -> None:
        self._index, self._mapper, self._progress, self._at_home = index, mapper, progress, at_home
        self._findings = findings
        self._known = index.entries()
        self._unused = set(self._known)
        self._unsaved: list[Entry] = []
        self._saved_at = time.time_ns()
        self._in_databases: dict[str, int] = {}  # a session -> when it last changed
        self._subagents: set[Group] = set()
        self.refused: set[str] = set()

    def sessions(self) -> list[Input]:
        real_folder = cache(os.path.realpath)
        inputs = {}
        for session in every_log():
            folder, name = os.path.split(session.path)
            path = os.path.join(real_folder(folder), name)
            inputs[path] = Input(path, named=False)
            if session.subagent:
                self._subagents.add((inputs[path],))
            if "#" in name:
                self._in_databases[path] = session.modified
        return list(inputs.values())

    def __call__(self, work: Callable[[Group], Any], groups: Sequence[Group], /) -> Iterator[Outcome[RunSummary]]:
        """A subagent's file is read by itself only if no session brings it: its parent may be gone, or not name it."""
        brought: set[str] = set()
        for outcome in self._outcomes(work, [group for group in groups if group not in self._subagents]):
            brought.update(outcome.files)
            yield outcome
        if left := [group for group in groups if group in self._subagents and group[0].path not in brought]:
            yield from self._outcomes(work, left)

    def _outcomes(self, work: Callable[[Group], Any], groups: Sequence[Group]) -> Iterator[Outcome[RunSummary]]:
        changed = []
        for group in groups:
            self._unused.discard(sources := tuple(source.path for source in group))
            entry = self._known.get(sources)
            if entry is None or not self._is_current(entry) or (group[0].named and not entry.runs):
                changed.append(group)
                continue
            if self._at_home and not entry.at_home:
                entry.at_home = True
                self._unsaved.append(entry)
            yield Outcome(group, entry.files, {run.id: run for run in entry.runs})
        for done, (outcome, began) in enumerate(self._mapper(partial(_timed, work), changed), 1):
            self._keep(outcome, began)
            outcome.results = {run.id: run for run in outcome.results.values()}
            if self._progress:
                self._progress(done, len(changed), list(outcome.results.values()))
            yield outcome

    def _is_current(self, entry: Entry) -> bool:
        if self._findings and not _is_diagnosed(entry):
            return False
        return bool(entry.stamps) and all(self._stamp(path) == stamp for path, stamp in entry.stamps.items())

    def _stamp(self, path: str) -> Stamp:
        """It starts with the time of the last change."""
        if path in self._in_databases:
            return (self._in_databases[path],)
        try:
            status = os.stat(file_of(path))
        except OSError:
            return (0,)
        return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino

    def _keep(self, outcome: Outcome[RunSummary], began: int) -> None:
        sources, runs = tuple(source.path for source in outcome.group), list(outcome.results.values())
        stamps = {path: self._stamp(path) for path in outcome.files}
        modified = max(stamp[0] for stamp in stamps.values())
        for run in runs:
            run.sources, run.files, run.modified = sources, tuple(outcome.files), modified
        folders = set(map(os.path.dirname, outcome.files))
        if not any(run.lacks_subagents for run in runs):  # else every new session would outdate its neighbours
            folders -= set(map(os.path.dirname, sources))
        logs = [
            f"{file}-wal" for path in sources if path not in self._in_databases and ".db" in (file := file_of(path))
        ]
        stamps |= {path: self._stamp(path) for path in (*folders, *logs)}
        now = time.time_ns()
        # Not trusted: what was written to while it was read, and what failed, since that is to be said each time.
        if any(began - _CLOCK_TICK < max(stamp[:2]) <= now for stamp in stamps.values()):
            stamps = {}
        elif outcome.error is not None and (self._at_home or not isinstance(outcome.error, NotATraceError)):
            stamps = {}
        if outcome.error is not None and not isinstance(outcome.error, LimitError):
            self.refused.add(sources[0])
        was_at_home = sources in self._known and self._known[sources].at_home
        self._unsaved.append(Entry(sources, outcome.files, stamps, runs, self._at_home or was_at_home))
        if now - self._saved_at > _SAVED_EVERY:
            self.save()

    def save(self) -> None:
        self._index.update(self._unsaved)
        self._unsaved, self._saved_at = [], time.time_ns()

    def forget_the_rest(self) -> None:
        if self._at_home:
            gone = [each for each in self._unused if self._known[each].at_home or not os.path.exists(file_of(each[0]))]
            self._index.update((), gone)


def _holds_work(path: str) -> bool:
    """Agents leave files that are empty, or hold only titles and snapshots. Those are not damaged."""
    from awi_engine.formats.stated import unknown_record
    from awi_engine.sources.peek import peek

    try:
        size = os.path.getsize(file_of(path))
    except OSError:
        return os.path.lexists(path)
    lines = list(peek(path, _LINES_LOOKED_AT))
    if not lines:
        return size > 0
    return any(type(line) is not dict or "message" in line or unknown_record(line) for line in lines)
