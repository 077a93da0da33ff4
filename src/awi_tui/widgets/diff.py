"""The diff screen's panes."""

import time
from bisect import bisect_right
from collections.abc import Sequence
from functools import partial

from awi_engine.analysis.diff.rows import Row
from awi_engine.analysis.diff.setup import AspectChange
from awi_engine.analysis.diff.steps import Step
from awi_engine.core.model import operation_alias
from awi_engine.core.wording import duration
from awi_engine.rules.findings import Finding
from awi_tui.documents.diff import SAME, SIGNS, UNVERIFIED, aspect_gists, row_document, row_title, summary_document
from awi_tui.documents.facts import alias_width, sign_of
from awi_tui.documents.lens import Lens
from awi_tui.state.diff import NO_DIFFERENCE, DiffView
from awi_tui.state.gists import Gists
from awi_tui.state.jobs import Job
from awi_tui.state.pending import PendingDocument
from awi_tui.state.scrolling import Pager, Window
from awi_tui.state.session import Session
from awi_tui.state.tree import holds
from awi_tui.text.lines import (
    Line,
    Span,
    call_row,
    cut_to_difference,
    fitted,
    highlighted,
    joined,
    line,
    muted,
    width_of,
)
from awi_tui.widgets.pane import PagerPane, Pane, centred

_DEEPEST = 6  # levels of indentation


class CallsPane(Pane):
    """A on the left, B on the right."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._gists = Gists(session.pool), Gists(session.pool)  # the two runs may use the same ids
        self._aspects: dict[str, tuple[str, str]] = {}  # the gists of the changed aspects
        self._asked: object = None
        self._job = Job(session.pool)

    def active(self) -> bool:
        return not (self.session.diff and self.session.diff.reading)

    def scroller(self) -> Window | None:
        return self.session.diff.window if self.session.diff else None

    def title(self) -> list[Span]:
        if (view := self.session.diff) is None:
            return []
        title = "Set-up, calls and answer" if view.comparison.aspects else "Calls"
        hidden = len(view.rows) - len(view.shown)
        return joined([Span(title, "bold"), Span(f"only differences, {hidden:,} hidden" * view.filtered, "warning")])

    def note(self) -> list[Span]:
        view = self.session.diff
        if view is None or view.place is None or view.row is None:
            return []
        number = f"difference {bisect_right(view.differences, view.place):,} of {len(view.differences):,}"
        row = f"{view.window.cursor + 1:,}/{len(view.shown):,}"
        return joined([muted(number) if holds(view.differences, view.place) else None, muted(row)])

    def body(self, width: int, height: int) -> list[Line]:
        view, lens = self.session.diff, self.session.lens
        if view is None:
            seconds = int(time.monotonic() - self.session.began)
            return centred([line(muted(f"Comparing… {seconds}s" if seconds > 1 else "Comparing…"))], width, height)
        view.window.resize(height - 1)
        places = [view.shown[at] for at in view.window.shown]
        rows = [row for place in places if isinstance(row := view.rows[place], Row)]
        gists: dict[int, str] = {}
        sides = (view.comparison.a, [row.a for row in rows]), (view.comparison.b, [row.b for row in rows])
        for source, (run, steps) in zip(self._gists, sides, strict=True):
            operations = [step.operation for step in steps if step]
            gists.update(zip(map(id, operations), source.of(operations, lens, run.trace.cwd), strict=True))
        cursor = "cursor" if self.active() else "resting"
        layout = _Rows(view, lens, gists, self._aspect_gists(view, lens), width)
        lines = [line(*layout.spans(place), role=cursor if place == view.place else "") for place in places]
        empty = NO_DIFFERENCE if view.filtered else "Neither run has a call."
        return [layout.files(), *(lines or [line(muted(empty))])]

    def _aspect_gists(self, view: DiffView, lens: Lens) -> dict[str, tuple[str, str]]:
        if (view, lens) != self._asked:
            self._asked, self._aspects = (view, lens), {}
            changes, known = view.comparison.aspects, self._aspects
            self._job.start(
                ((each.aspect, aspect_gists(each, lens)) for each in changes), lambda made: known.update([made])
            )
        return self._aspects

    def clicked(self, row: int, target: int | None, *, column: int, twice: bool) -> None:
        if view := self.session.diff:
            view.reading = False
            if view.window.top + row - 1 in view.window.shown:
                view.window.cursor = view.window.top + row - 1  # not a move, which would scroll


class _Rows:
    def __init__(
        self, view: DiffView, lens: Lens, gists: dict[int, str], aspects: dict[str, tuple[str, str]], width: int
    ) -> None:
        """`gists` are by the identity of their operations."""
        self.view, self.lens, self.gists, self.aspects, self.width = view, lens, gists, aspects, width
        self.half = (width - 3) // 2
        self.sides = view.comparison.a.shape, view.comparison.b.shape
        self.alias_width = alias_width(max(len(shape.operations) for shape in self.sides))

    def files(self) -> Line:
        a, b = (self.lens.file(shape.trace.files) for shape in self.sides)
        left, right = (
            [Span(f"{label} ", "heading"), muted(cut_to_difference(path, other, self.half - 2))]
            for label, path, other in (("A", a, b), ("B", b, a))
        )
        return line(*self._halves(left, SAME, right))

    def spans(self, place: int) -> list[Span]:
        view = self.view
        row, found = view.rows[place], holds(view.search.matches, place)
        if isinstance(row, AspectChange):
            return self._aspect(row.aspect, found=found)
        left, right = (
            self._cell(row, step, flagged.get(step.index), found=found) if step else []
            for step, flagged in ((row.a, view.flagged.gone), (row.b, view.flagged.new))
        )
        return self._halves(left, SIGNS.get(row.kind, UNVERIFIED if row.unknown else SAME), right)

    def _aspect(self, name: str, *, found: bool) -> list[Span]:
        before, after = self.aspects.get(name, ("", ""))
        head = [Span("  "), Span(name, "match" if found else "warning"), Span(" ")]
        room = self.half - width_of(head)
        left, right = ([*head, muted(cut_to_difference(*pair, room))] for pair in ((before, after), (after, before)))
        return self._halves(left, SIGNS["changed"], right)

    def _halves(self, left: Sequence[Span], sign: Span, right: Sequence[Span]) -> list[Span]:
        return [*fitted(left, self.half), Span(" "), sign, Span(" "), *fitted(right, self.width - 3 - self.half)]

    def _cell(self, row: Row, step: Step, findings: list[Finding] | None, *, found: bool) -> list[Span]:
        operation, pattern = step.operation, self.view.search.pattern if found else None
        head = [
            Span("● ", findings[0].severity) if findings else Span("  "),
            Span(operation_alias(step.index).ljust(self.alias_width), "match" if found else "muted"),
            Span(" " + "  " * min(row.depth, _DEEPEST)),
            Span("agent " if operation.type == "agent" else "", "agent"),
            *highlighted([Span(self.lens.name(operation), SIGNS[row.kind].role if row.kind in SIGNS else "")], pattern),
        ]
        right = [Span(", ".join(row.changed), "warning")] if step is row.b and row.changed and self.half >= 60 else []
        if operation.duration is not None:
            right.append(Span(duration(operation.duration).rjust(7), "faint"))
        gist, signs, other = self.gists.get(id(operation), ""), [sign_of(operation)], row.a if step is row.b else row.b
        if other and gist != (compared := self.gists.get(id(other.operation), "")):
            gist = cut_to_difference(gist, compared, self.half - width_of([*head, *signs, *right]) - 2)
        return call_row(head, signs, gist, right, self.half, pattern)


class SummaryPane(PagerPane):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._document = PendingDocument(session.pool)

    def title(self) -> list[Span]:
        return [Span("Summary", "bold")]

    def note(self) -> list[Span]:
        start, end = self.scroller().extent
        return super().note() if self.active() or end - start >= 1 else [muted("o shows all")]

    def active(self) -> bool:
        return bool(self.session.diff and self.session.diff.summarising)

    def current(self) -> PendingDocument:
        if view := self.session.diff:
            self._document.show(view, partial(summary_document, view.comparison, self.session.lens), self.session.lens)
        return self._document

    def scroller(self) -> Pager:
        return self.current().pager


class ChangePane(PagerPane):
    """What changed in the cursor's call."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._document = PendingDocument(session.pool)

    def active(self) -> bool:
        return bool(self.session.diff and self.session.diff.reading)

    def title(self) -> list[Span]:
        view = self.session.diff
        return row_title(view.row, self.session.lens) if view and view.row else []

    def current(self) -> PendingDocument:
        if view := self.session.diff:
            lens = self.session.lens
            recipe = partial(row_document, view.comparison, view.flagged, view.row, lens) if view.row else tuple
            self._document.show((view, view.place), recipe, lens, view.search.pattern)
        return self._document

    def scroller(self) -> Pager:
        return self.current().pager

    def clicked(self, row: int, target: int | None, *, column: int, twice: bool) -> None:
        if self.session.diff:
            self.session.diff.reading = True
