"""A page about the open trace that is built off the app's thread, and again when the trace grows."""

from collections.abc import Callable, Sequence
from functools import partial

from awi_engine.core.errors import AwiError
from awi_tui.documents.lens import Lens
from awi_tui.feed.loaded import LoadedTrace
from awi_tui.state.jobs import Job, JobPool
from awi_tui.state.view import View
from awi_tui.text.lines import Line, block, line, muted

Builder = Callable[..., Sequence[Line]]  # takes the trace, the lens and the options

_WAITING = (line(muted("Adding up…")),)


class PendingReport:
    def __init__(self, pool: JobPool, build: Builder) -> None:
        self.loaded: LoadedTrace | None = None  # the version that the lines' targets count in
        self._job, self._build = Job(pool), build
        self._lines: Sequence[Line] = _WAITING
        self._subject: object = None

    def lines(self, view: View | None, *options: object) -> Sequence[Line]:
        """The same object until it changes. Another trace, lens or option clears it at once."""
        if view is None:
            return ()
        if (subject := (view, view.lens, options)) != self._subject:
            self._subject, self._lines = subject, _WAITING
        elif view.loaded is self.loaded or self._job.running:
            return self._lines
        self._job.call(partial(self._built, view.loaded, view.lens, options), partial(self._take, view.loaded))
        return self._lines

    def _built(self, loaded: LoadedTrace, lens: Lens, options: tuple[object, ...]) -> Sequence[Line]:
        try:
            return self._build(loaded, lens, *options)
        except AwiError as error:
            return block(lens.problem(str(error)), "warning")

    def _take(self, loaded: LoadedTrace, lines: Sequence[Line]) -> None:
        self.loaded, self._lines = loaded, lines
