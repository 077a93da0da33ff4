"""The gist of each row in view. Redacting one may be slow, so a row goes without until it is there."""

from collections.abc import Sequence

from awi_engine.core.model import Operation
from awi_tui.documents.gist import gist, without_folder
from awi_tui.documents.lens import Lens
from awi_tui.state.jobs import Job, JobPool

_KEPT = 5000

_Known = tuple[Operation, str]


class Gists:
    def __init__(self, pool: JobPool) -> None:
        self._job = Job(pool)
        self._lens: Lens | None = None
        self._known: dict[str, _Known] = {}  # by recorded id
        self._asked: set[int] = set()

    def of(self, operations: Sequence[Operation], lens: Lens, cwd: str | None) -> list[str]:
        """`cwd` is the folder of their trace."""
        if lens != self._lens or len(self._known) > _KEPT:
            self._job.cancel()
            self._lens, self._known = lens, {}
        if not lens.content:
            return [""] * len(operations)
        missing = [each for each in operations if self._lookup(each) is None]
        if missing and not (self._job.running and self._asked.issuperset(map(id, missing))):
            self._asked = set(map(id, missing))
            self._job.start(((each, gist(each, lens)) for each in missing), self._take)
        return [without_folder(self._lookup(each) or "", each.cwd or cwd) for each in operations]

    def _lookup(self, operation: Operation) -> str | None:
        """An id may stand for a newer version of the operation, or for one of another trace."""
        known = self._known.get(operation.id)
        return known[1] if known and known[0] is operation else None

    def _take(self, known: _Known) -> None:
        self._known[known[0].id] = known
