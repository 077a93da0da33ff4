"""Does one job on every trace under some paths, keeping only the runs in hand and the job's results."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from awi_engine.core.errors import AwiError, NotATraceError, RuleError
from awi_engine.core.gc_control import free_last_run, gc_paused
from awi_engine.core.model import Trace, text_order
from awi_engine.formats import reader_class, recognise
from awi_engine.loading.run import Options, Run
from awi_engine.sources.inputs import SQLITE, Input, find_inputs, first_bytes, shown

T = TypeVar("T")
U = TypeVar("U")
Group = tuple[Input, ...]


class Outcome(Struct, Generic[T]):
    """What a group of files came to."""

    group: Group
    files: list[str]  # those of the group, and their companions
    results: dict[str, T] = {}  # by trace id
    error: AwiError | None = None
    lost: bool = False  # a record in them could not be read

    @staticmethod
    def of(group: Group, run: Run, job: Callable[[Trace], U]) -> "Outcome[U]":
        traces = run.traces()
        lost = not all(trace.complete for trace in traces)
        return Outcome(group, list(run.cursors), {trace.id: job(trace) for trace in traces}, lost=lost)


class Mapper(Protocol):
    """Runs `work` on each group, anywhere and in any order. `work` and its results pickle."""

    def __call__(self, work: Callable[[Group], Any], groups: Sequence[Group], /) -> Iterator[Any]: ...


class Survey(Struct, Generic[T]):
    results: list[T]  # one for each trace, in the order of the `trace-N` aliases
    files: list[str]  # every file looked at, in the order of the `file-N` aliases
    skipped: dict[str, str] = {}  # a folder's files that are no traces, and what each is
    failed: dict[str, str] = {}  # a folder's files that could not be read, and why
    lost: bool = False  # a record is known to be lost: see `Trace.complete`

    @property
    def complete(self) -> bool:
        """Whether there was a record, and all of it was read. No gate passes without this."""
        return bool(self.results) and not self.failed and not self.lost

    def with_results(self, results: list[U]) -> "Survey[U]":
        """As if another job had been done on the same traces."""
        return Survey(results, self.files, self.skipped, self.failed, self.lost)


def survey(
    paths: Iterable[str | os.PathLike[str] | Input],
    job: Callable[[Trace], T],
    options: Options,
    *,
    mapper: Mapper = map,
    progress: Callable[[int, int, Outcome[T]], None] | None = None,
) -> Survey[T]:
    """As `survey_any`, for a job that needs a trace."""
    result = survey_any(paths, job, options, mapper=mapper, progress=progress)
    if not result.results:
        raise AwiError(_nothing_found(result))
    return result


def survey_any(
    paths: Iterable[str | os.PathLike[str] | Input],
    job: Callable[[Trace], T],
    options: Options,
    *,
    mapper: Mapper = map,
    progress: Callable[[int, int, Outcome[T]], None] | None = None,
) -> Survey[T]:
    """Each file is first taken as a run by itself. Files that turn out to share a trace are then read together.

    `progress` hears of each group as it is done; results for a trace id that it has heard of replace the earlier ones.
    """
    options.formats()
    inputs = inputs_of(paths, options)
    work = partial(_work, job, options)

    def run_all(groups: list[Group]) -> list[Outcome[T]]:
        outcomes: list[Outcome[T]] = []
        for outcome in mapper(work, groups):
            outcomes.append(outcome)
            if progress:
                progress(len(outcomes), len(groups), outcome)
        return outcomes

    with gc_paused():
        alone, together = regroup(run_all([(source,) for source in inputs]))
        return gather(alone + run_all(together), options)


def inputs_of(paths: Iterable[str | os.PathLike[str] | Input], options: Options) -> list[Input]:
    paths = list(paths)
    suffix = ".json" if options.profile.documents_only else ""
    found = find_inputs([path for path in paths if not isinstance(path, Input)], suffix=suffix)
    found = [each for source in found for each in _sessions_in(source, options)]
    return found + [path for path in paths if isinstance(path, Input)]


def _sessions_in(source: Input, options: Options) -> list[Input]:
    """A database may hold gigabytes, so each of its sessions is a run by itself."""
    if not source.path.endswith(".db") or first_bytes(source.path) != SQLITE:
        return [source]
    from awi_engine.sources.database import Database

    with suppress(AwiError, OSError):  # reading it will say what is wrong
        if name := recognise(Database(source.path), options.formats()):
            paths = sorted(path for path, _, _ in reader_class(name).sessions_in(source.path))
            return [replace(source, path=path) for path in paths] or [source]
    return [source]


def _work(job: Callable[[Trace], T], options: Options, group: Group) -> Outcome[T]:
    free_last_run()
    run = Run(group, options)
    with gc_paused():
        try:
            run.read()
            return Outcome.of(group, run, job)
        except RuleError:
            raise
        except AwiError as error:
            return Outcome(group, [source.path for source in group], error=error.with_traceback(None))


def regroup(outcomes: Iterable[Outcome[T]]) -> tuple[list[Outcome[T]], list[Group]]:
    """The outcomes that stand, and the groups of files that share a trace and so must be read again as one."""
    kept: list[Outcome[T]] = []
    covered: set[str] = set()
    for outcome in sorted(outcomes, key=lambda outcome: (-len(outcome.files), outcome.files)):
        if not covered.issuperset(outcome.files):  # else another brought it along as a companion
            covered.update(outcome.files)
            kept.append(outcome)

    leaders = list(range(len(kept)))

    def leader(member: int) -> int:
        while leaders[member] != member:
            leaders[member] = member = leaders[leaders[member]]
        return member

    first_with: dict[str, int] = {}
    for place, outcome in enumerate(kept):
        for trace_id in outcome.results:
            leaders[leader(place)] = leader(first_with.setdefault(trace_id, place))
    teams: dict[int, list[Outcome[T]]] = {}
    for place, outcome in enumerate(kept):
        teams.setdefault(leader(place), []).append(outcome)
    groups = [
        tuple(sorted((source for outcome in team for source in outcome.group), key=lambda source: source.path))
        for team in teams.values()
        if len(team) > 1
    ]
    return [team[0] for team in teams.values() if len(team) == 1], groups


def gather(outcomes: list[Outcome[T]], options: Options) -> Survey[T]:
    """Raises the error of a file that was named outright; a folder's bad files are listed, and the rest go on."""
    results = {trace_id: result for outcome in outcomes for trace_id, result in outcome.results.items()}
    files = sorted({file for outcome in outcomes for file in outcome.files})
    found = Survey([results[trace_id] for trace_id in sorted(results, key=text_order)], files)
    found.lost = any(outcome.lost for outcome in outcomes)
    for outcome in sorted((outcome for outcome in outcomes if not outcome.results), key=lambda outcome: outcome.files):
        path = outcome.files[0]
        if outcome.error is None:
            found.skipped[path] = f"{shown(path)}: holds no trace."
        elif options.profile.documents_only or any(source.named for source in outcome.group):
            raise outcome.error
        else:
            (found.skipped if isinstance(outcome.error, NotATraceError) else found.failed)[path] = str(outcome.error)
    return found


def _nothing_found(found: Survey[Any]) -> str:
    reasons = [*found.failed.values(), *found.skipped.values()]
    more = [f"...and {len(reasons) - 3:,} more files."] if len(reasons) > 3 else []
    return "\n".join(
        ["No trace was found." if reasons else "No trace was found: there is no file to read.", *reasons[:3], *more]
    )
