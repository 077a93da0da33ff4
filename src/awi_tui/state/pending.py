"""A document that is built off the app's thread, and a reader's place in it."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from operator import is_

from awi_engine.core.errors import AwiError
from awi_tui.documents.lens import Lens
from awi_tui.state.jobs import Job, JobPool
from awi_tui.state.scrolling import Pager
from awi_tui.text.lines import Line, block, line, muted

Recipe = Callable[[], Sequence[Line]]

_WAITING = (line(muted("Reading…")),)


class PendingDocument:
    def __init__(self, pool: JobPool) -> None:
        self.pager = Pager()
        self._job = Job(pool)
        self._subject: object = None
        self._version: tuple[object, ...] = ()
        self._matching: list[int] = []
        self._rank = 0

    @property
    def ready(self) -> bool:
        return self.pager.lines is not _WAITING

    def show(
        self,
        subject: object,
        recipe: Recipe,
        lens: Lens,
        pattern: re.Pattern[str] | None = None,
        version: tuple[object, ...] = (),
    ) -> None:
        """Another subject, lens or pattern clears the pane at once. A newer `version` leaves the old text a while."""
        if (asked := (subject, lens, pattern)) != self._subject:
            self.pager.lines, self.pager.pattern, self.pager.at = _WAITING, pattern, (0, 0)
        elif all(map(is_, version, self._version)) or self._job.running:
            return
        self._subject, self._version = asked, version
        self._job.call(partial(_built, recipe, pattern, lens), self._take)

    def step_match(self, step: int) -> str:
        """Scrolls to the next line with a match, and says which that is. Empty if there is none."""
        if not self.ready or not self._matching:
            return ""
        self._rank = (self._rank + step) % len(self._matching)
        self.pager.reveal(self._matching[self._rank])
        return f"Matching line {self._rank + 1:,} of {len(self._matching):,}"

    def _take(self, built: tuple[Sequence[Line], list[int]]) -> None:
        fresh = not self.ready  # else the trace has grown, and its reader keeps their place
        self.pager.lines, self._matching = built
        if fresh and self._matching:
            self._rank = 0
            self.pager.reveal(self._matching[0])


def _built(recipe: Recipe, pattern: re.Pattern[str] | None, lens: Lens) -> tuple[Sequence[Line], list[int]]:
    """The document, and which of its lines have a match."""
    try:
        lines = recipe()
    except AwiError as error:
        return block(lens.problem(str(error)), "warning"), []
    return lines, [at for at, each in enumerate(lines) if pattern.search(each.text)] if pattern else []
