"""Files and folders that are still being written."""

import os
from collections.abc import Callable, Iterable, Iterator
from threading import Event
from typing import Generic

from awi_engine.core.errors import AwiError
from awi_engine.core.gc_control import gc_paused
from awi_engine.core.model import Trace
from awi_engine.loading.run import Options, Run
from awi_engine.loading.survey import Group, Outcome, Survey, T, gather, inputs_of, regroup
from awi_engine.sources.inputs import STDIN, Input, RunFile, file_of


class Live(Generic[T]):
    """`survey`, kept up to date: only new bytes are read, and `job` runs again only on the runs that changed.

    A bad file is never fatal here, as it may be half written. It is listed, and tried again when it changes.
    """

    def __init__(
        self,
        paths: Iterable[str | os.PathLike[str]],
        job: Callable[[Trace], T],
        options: Options,
        take_over: Callable[[Run], bool] = lambda run: False,
    ) -> None:
        """`take_over` is offered each run whose files have only grown. If it accepts, `job` is not run on it."""
        self.paths = [_followable(os.fspath(path)) for path in paths]
        self._job, self._options, self._take_over = job, options, take_over
        self._runs: dict[Group, tuple[Run, Outcome[T]]] = {}

    def refresh(self) -> Survey[T] | None:
        """The state of things, or None if nothing has changed since the last call."""
        with gc_paused():
            updates = [self._update(group, run, run.refresh) for group, (run, _) in self._runs.items()]
            known = {file for _, outcome in self._runs.values() for file in outcome.files}
            present = inputs_of([path for path in self.paths if os.path.exists(file_of(path))], self._options)
            updates += [
                self._open((Input(source.path, named=False, runs=source.runs),))
                for source in present
                if source.path not in known
            ]
            if not any(updates):
                return None
            alone, together = regroup(outcome for _, outcome in self._runs.values())
            self._runs = {outcome.group: self._runs[outcome.group] for outcome in alone}
            for group in together:
                self._open(group)
        return gather([outcome for _, outcome in self._runs.values()], Options())

    def readings(self) -> dict[str, object]:
        """By trace id, a token that stays the same for as long as the trace's files only grow."""
        return {trace_id: run.reading for run, outcome in self._runs.values() for trace_id in outcome.results}

    def watch(self, stop: Event) -> Iterator[Survey[T]]:
        """Yields at once, and then after each change, until `stop` is set."""
        return (found for found in self.poll(stop) if found is not None)

    def poll(self, stop: Event) -> Iterator[Survey[T] | None]:
        """Likewise, with None whenever it has looked and the results are the same: at least twice a second."""
        import watchfiles

        yield self.refresh() or Survey([], [])
        # Watching a file's folder sees it replaced. The time-out catches the rest: a companion elsewhere, a mount
        # that sends no events, a write just before the watch began.
        folders = {path if os.path.isdir(path) else os.path.dirname(path) for path in self.paths}
        changes = watchfiles.watch(
            *folders,
            watch_filter=None,
            debounce=150,
            step=25,
            stop_event=stop,
            rust_timeout=500,
            yield_on_timeout=True,
            recursive=any(map(os.path.isdir, self.paths)),
            ignore_permission_denied=True,
        )
        try:
            for _ in changes:
                yield self.refresh()
        except OSError as error:  # such as the system's limit on watches
            raise AwiError(f"The input cannot be watched: {error}. Try with WATCHFILES_FORCE_POLLING=1.") from None

    def _open(self, group: Group) -> bool:
        run = Run(group, self._options, growing=True)
        return self._update(group, run, run.read)

    def _update(self, group: Group, run: Run, read: Callable[[], bool | None]) -> bool:
        try:
            before = run.reading, len(run.cursors)
            if (grown := read()) is False or (
                grown and before == (run.reading, len(run.cursors)) and self._take_over(run)
            ):
                return False
            outcome = Outcome.of(group, run, self._job)
        except AwiError as error:
            outcome = Outcome(group, list(run.cursors), error=error.with_traceback(None))
        self._runs[group] = run, outcome
        return True


def _followable(path: str) -> str:
    if isinstance(path, RunFile):
        return path
    if (file := file_of(path)) != path:
        return os.path.realpath(file) + path[len(file) :]
    if path != STDIN and not os.path.exists(path):
        raise AwiError(f"{path}: cannot be followed: there is no such file or folder.")
    if path == STDIN or not (os.path.isfile(path) or os.path.isdir(path)):
        raise AwiError("Only files and folders can be followed, not a pipe.")
    return os.path.realpath(path)
