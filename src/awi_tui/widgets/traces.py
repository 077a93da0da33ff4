"""The list of traces, and what is wrong with the one under its cursor."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from awi_engine.analysis.totals import combined
from awi_engine.core.wording import counted
from awi_tui.documents.concerns import DIAGNOSING, concerns_of
from awi_tui.documents.facts import cost_of, time_of, tokens_of
from awi_tui.state.library import ORDERS, Library, Listing
from awi_tui.state.scrolling import Pager, Window
from awi_tui.state.session import Session
from awi_tui.text.lines import (
    BLANK,
    Line,
    Span,
    block,
    cells,
    cut,
    cut_start,
    fitted,
    heading,
    joined,
    line,
    muted,
    wrapped,
)
from awi_tui.widgets.pane import PagerPane, TablePane

_NO_VALUE = "(none)"
_EPOCH = datetime.fromtimestamp(0, UTC)


def _started(listing: Listing) -> str:
    try:
        start = listing.summary.start
        return "" if start is None else f"{_EPOCH + timedelta(microseconds=start // 1000):%Y-%m-%d %H:%M}Z"
    except OverflowError:
        return ""


_FIGURES: dict[str, tuple[int, int, Callable[[Listing], str]]] = {  # name: its cells, the pane's least width, its text
    "cost": (10, 0, lambda listing: cost_of(listing.summary.totals)),
    "tokens": (9, 90, lambda listing: tokens_of(listing.summary.totals)),
    "time": (8, 0, lambda listing: time_of(listing.summary.duration)),
    "ops": (8, 0, lambda listing: f"{listing.summary.totals.operations:,}"),
    "started": (19, 130, _started),
}


class TracesPane(TablePane):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    @property
    def library(self) -> Library:
        return self.session.library

    def scroller(self) -> Window:
        return self.library.window

    def title(self) -> list[Span]:
        library = self.library
        hidden = f"{len(library.listings) - len(library.rows):,} hidden" if library.wanted else ""
        notes = counted(len(library.notes), "note") if library.notes else ""
        parts = [Span(cut(library.wanted, 40), "warning"), muted(hidden), Span(notes, "warning")]
        parts.append(Span(library.problem if library.rows else "", "error"))
        return joined([Span("Traces", "bold"), muted(cut_start(library.folder, 40)), *parts])

    def body(self, width: int, height: int) -> list[Line]:
        library = self.library
        if not library.rows:
            why = (
                "Reading the traces…"
                if library.attributes.running
                else library.problem or "No trace passes the filter."
            )
            return wrapped(line(muted(f"{why} Esc clears it." if library.wanted else "No traces yet.")), width)
        library.window.resize(height - 1)
        figures = {
            name: size
            for name, (size, least, text) in _FIGURES.items()
            if name == library.order or (width >= least and any(map(text, library.rows)))
        }
        alias, findings = len(f"trace-{len(library.listings)}") + 4, 13 if width < 100 else 27
        group = min(max(map(cells, [library.group_by, _NO_VALUE, *library.groups])) + 2, width // 4) * bool(
            library.group_by
        )
        file = max(width - alias - group - findings - sum(figures.values()), 0)
        self.columns = {"": alias, "group": group, "findings": findings, "file": file, **figures}
        return [self._heads(), *(self._row(row) for row in library.window.shown)]

    def heading_clicked(self, name: str) -> None:
        library = self.library
        if name in ORDERS:
            library.sort_by(name, reverse=name == library.order and not library.reverse)

    def open_current(self) -> None:
        if listing := self.library.current:
            self.session.open(listing.summary.trace_id)

    def _heads(self) -> Line:
        library, spans = self.library, []
        for name, size in self.columns.items():
            text = (library.group_by if name == "group" else name) + ("▴" if library.reverse else "▾") * (
                name == library.order
            )
            text = text.rjust(size) if name in _FIGURES else text
            spans += fitted([Span(text, "accent" if name == library.order else "faint")], size)
        return line(*spans)

    def _row(self, row: int) -> Line:
        library, columns = self.library, self.columns
        listing, here = library.rows[row], row == library.window.cursor
        alias = Span(library.alias(listing.summary.trace_id), "bold" if here else "muted")
        chosen = Span("◆" * (listing.summary.trace_id == library.chosen), "warning")
        file = cut_start(listing.file.removeprefix(library.folder), columns["file"])
        name = muted(f"  {listing.name}" if cells(file) + 8 < columns["file"] else "")
        return line(
            *fitted([Span("▶ " if here else "  ", "accent"), alias, chosen], columns[""]),
            *fitted([self._group(listing)], columns["group"]),
            *fitted(_findings(listing, brief=columns["findings"] < 20), columns["findings"] - 1),
            " ",
            *fitted([Span(file), name], columns["file"]),
            *(muted(_FIGURES[name][2](listing).rjust(size)) for name, size in columns.items() if name in _FIGURES),
            role="cursor" if here else "",
        )

    def _group(self, listing: Listing) -> Span:
        """It stands out where a group begins."""
        value = self.library.group_of(listing)
        role = "heading" if self.library.groups.get(value, [None])[0] is listing else "faint"
        return Span(cut(value or _NO_VALUE, self.columns["group"] - 1), role)


def _findings(listing: Listing, *, brief: bool) -> list[Span]:
    if not listing.summary.diagnosed:
        return [muted("…")]
    if not listing.tally:
        diagnosis = listing.summary.diagnosis
        return [Span("✓", "ok"), Span(" warnings" * bool(diagnosis.warnings or diagnosis.damage), "faint")]
    kind, count = next(iter(listing.tally.items()))
    worst, others = Span(f"{count:,} {kind}", "high" if kind == "violated" else kind), sum(listing.counts) - count
    return joined(
        [worst, muted(f"+{others:,}" if others else ""), muted("" if brief else " ".join(listing.rule_ids))], " "
    )


class PreviewPane(PagerPane):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._pager = Pager()
        self._shown: tuple[Listing | None, list[str] | None] = None, None

    def active(self) -> bool:
        return False

    def title(self) -> list[Span]:
        if (listing := self.session.library.current) is None:
            return []
        return joined([Span(self.session.library.alias(listing.summary.trace_id), "bold"), listing.name])

    def note(self) -> list[Span]:
        """The totals of the cursor's group."""
        library = self.session.library
        if not library.group_by or library.current is None:
            return super().note()
        value = library.group_of(library.current)
        members = library.groups.get(value, [])
        totals = combined(each.summary.totals for each in members)
        flagged = sum(bool(each.tally) for each in members)
        facts = [counted(len(members), "trace"), f"{flagged:,} flagged", cost_of(totals)]
        return joined([Span(cut(value or _NO_VALUE, 24), "bold"), *facts])

    def scroller(self) -> Pager:
        library = self.session.library
        if library.current is not self._shown[0] or library.notes is not self._shown[1]:
            self._shown = library.current, library.notes
            self._pager = Pager(self._document())
        return self._pager

    def _document(self) -> list[Line]:
        library, lens = self.session.library, self.session.lens
        lines = []
        if library.current:
            for concern in concerns_of(library.current.summary, lens):
                cost = map(muted, concern.waste)
                lines.append(line(Span(f"{concern.label} ", concern.role), *joined([concern.title, *cost])))
            none = line(Span("✓ ", "ok"), muted("No findings."))
            lines = lines or [none if library.current.summary.diagnosed else line(muted(DIAGNOSING))]
        if library.notes:
            notes = dict.fromkeys(lens.problem(note.removeprefix(library.folder)) for note in library.notes)
            lines += [BLANK, heading("Notes on the input"), *(row for note in notes for row in block(note, "muted", 2))]
        return lines
