"""The document in the detail pane. It is built when it is looked at, and off the app's thread."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from awi_engine.errors import AwiError
from awi_engine.model import operation_alias
from awi_tui.documents.changes import changes_document
from awi_tui.documents.operation import finding_document, operation_document
from awi_tui.feed.study import Study
from awi_tui.state.concerns import Concern
from awi_tui.state.jobs import Job, Workshop
from awi_tui.state.lens import Lens
from awi_tui.state.scrolling import Pager
from awi_tui.state.text import BLANK, Line, Span, block, heading, joined, line, muted
from awi_tui.state.tree import holds
from awi_tui.state.view import View

_WAITING = (line(muted("Reading…")),)
_LINKED = 200


class Detail:
    def __init__(self, workshop: Workshop) -> None:
        self._pager = Pager()
        self._job = Job(workshop)
        self._subject: object = None  # what the document is about: when that changes, so must the screen, at once
        self._study: Study | None = None
        self._matching: list[int] = []
        self._rank = 0

    @property
    def ready(self) -> bool:
        return self._pager.lines is not _WAITING

    def pager(self, view: View) -> Pager:
        index, pattern = view.tree.index, view.search.pattern
        about = None if view.selected is None else view.concerns.identity(view.selected)
        cursor = None if index is None or view.topic == "concern" else view.study.shape.operations[index].id
        subject = (view.study.appraisal.trace_id, view.topic, cursor, about, view.lens, pattern)
        if subject != self._subject:
            size = self._pager.width, self._pager.height
            self._pager = Pager(_WAITING, pattern)
            self._pager.width, self._pager.height = size
        elif view.study is self._study or self._job.running:
            return self._pager
        self._subject, self._study = subject, view.study
        self._job.call(partial(_built, _recipe(view), pattern, view.lens), self._take)
        return self._pager

    def step_match(self, view: View, step: int) -> str:
        """Scrolls to the next line with a match, and says which that is. Empty if there is none."""
        pager = self.pager(view)
        if not self.ready or not self._matching:
            return ""
        self._rank = (self._rank + step) % len(self._matching)
        pager.reveal(self._matching[self._rank])
        return f"Matching line {self._rank + 1:,} of {len(self._matching):,}"

    def _take(self, built: tuple[Sequence[Line], list[int]]) -> None:
        fresh = not self.ready  # else the trace has grown, and its reader keeps their place
        self._pager.lines, self._matching = built
        if fresh and self._matching:
            self._rank = 0
            self._pager.reveal(self._matching[0])


def _recipe(view: View) -> Callable[[], Sequence[Line]]:
    study, lens, concern, place = view.study, view.lens, view.concern, view.tree.place
    if view.topic == "concern" and concern:
        if concern.entry:
            return partial(finding_document, study, concern.entry, lens)
        return partial(_concern_document, concern)
    if place is None:
        return tuple
    index = study.outline.indices[place]
    if view.topic == "changes":
        return partial(changes_document, study, index, lens)
    finding = concern.entry.lead if concern and concern.entry and holds(view.named, place) else None
    return partial(operation_document, study, index, lens, finding)


def _built(
    recipe: Callable[[], Sequence[Line]], pattern: re.Pattern[str] | None, lens: Lens
) -> tuple[Sequence[Line], list[int]]:
    """The document, and which of its lines have a match."""
    try:
        lines = recipe()
    except AwiError as error:
        return block(lens.problem(str(error)), "warning"), []
    return lines, [at for at, each in enumerate(lines) if pattern.search(each.text)] if pattern else []


def _concern_document(concern: Concern) -> list[Line]:
    """Of a verdict or a warning."""
    lines = [line(Span(concern.label, concern.role)), BLANK, line(concern.title)]
    if concern.ruling:
        lines += [BLANK, line(muted(f"Reason: {concern.ruling.reason}"))]
    if concern.operations:
        links = [Span(operation_alias(index), "link", index) for index in concern.operations[:_LINKED]]
        more = len(concern.operations) - _LINKED
        rest = muted(f"and {more:,} more" if more > 0 else "")
        title = "Broken by" if concern.is_fault else "Blocked by"
        lines += [BLANK, heading(title), line(*joined([*links, rest], " "), indent=2)]
    return lines
