"""What the comparison's panes show, as lines."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from msgspec import Struct

from awi_engine.analysis.diff.rows import Row
from awi_engine.analysis.diff.setup import AspectChange
from awi_engine.core.model import operation_alias
from awi_engine.privacy.sanitize import sanitize
from awi_engine.results.diff.build import aspect_rows, counts_of, run_summary
from awi_engine.results.diff.comparison import Comparison
from awi_engine.results.diff.text import counts_phrase, measure_rows
from awi_engine.rules.findings import Finding, entries, headline
from awi_tui.documents.call_change import change_lines
from awi_tui.documents.content import call_lines, content_hint
from awi_tui.documents.facts import status_of, time_of
from awi_tui.documents.lens import NO_CONTENT, Lens
from awi_tui.text.differences import difference_lines
from awi_tui.text.document import Document
from awi_tui.text.lines import BLANK, STEP, Line, Span, heading, joined, line, muted

SIGNS = {"changed": Span("~", "warning"), "added": Span("+", "added"), "removed": Span("-", "removed")}
UNVERIFIED, SAME = muted("?"), Span("│", "frame")
LEGEND = {
    "Signs": [
        (SIGNS["changed"], "In both runs, but with another text, arguments, status or result"),
        (SIGNS["added"], "Only in B"),
        (SIGNS["removed"], "Only in A"),
        (UNVERIFIED, "No change seen, but not recorded in full"),
        (Span("●", "high"), "In a finding that is new in B, or gone from A"),
        (Span("✗ ⊘", "error"), "Failed, declined"),
    ]
}


class Flagged(Struct):
    """By operation: the findings that name it, worst first."""

    gone: dict[int, list[Finding]]  # of A
    new: dict[int, list[Finding]]  # of B


def row_title(row: Row | AspectChange, lens: Lens) -> list[Span]:
    if isinstance(row, AspectChange):
        return joined([Span("A → B", "bold"), row.aspect, Span("changed", "warning")])
    places = [f"{label} {operation_alias(step.index)}" for label, step in (("A", row.a), ("B", row.b)) if step]
    kind = Span(row.kind, SIGNS[row.kind].role) if row.kind in SIGNS else None
    return joined([Span(" → ".join(places), "bold"), lens.name(row.step.operation), kind])


def row_document(comparison: Comparison, flags: Flagged, row: Row | AspectChange, lens: Lens) -> Sequence[Line]:
    if isinstance(row, AspectChange):
        return list(_aspect_lines(row, lens)) or content_hint(lens) or [line(muted(NO_CONTENT))]
    return Document(_row_lines(comparison, flags, row, lens))


def _row_lines(comparison: Comparison, flags: Flagged, row: Row, lens: Lens) -> Iterator[Line]:
    for label, step, flagged in (("New in B", row.b, flags.new), ("Gone from A", row.a, flags.gone)):
        for entry in entries(flagged.get(step.index, []) if step else []):
            yield line(f"{label}: ", Span(" ".join(entry.rule_ids), entry.lead.severity), f" {entry.lead.title}")
    if row.a and row.b:
        yield from change_lines(row.a.operation, row.b.operation, lens, comparison.ignore_paths, comparison.folders)
    else:
        operation = row.step.operation
        yield line(*joined([status_of(operation), time_of(operation.duration)]))
        yield from call_lines(operation, lens)


def summary_document(comparison: Comparison, lens: Lens) -> list[Line]:
    aspects = [change.aspect for change in comparison.aspects]
    lines = [line(Span(counts_phrase(counts_of(comparison.rows), aspects) + ".", "bold"))]
    for title, findings in (
        ("New in B", comparison.new),
        ("Gone from A", comparison.gone),
        ("In both", comparison.kept),
    ):
        lines += [heading(title)] if findings else []
        for entry in entries(findings):
            lead = entry.lead
            rules = Span(f"{lead.severity.upper()} {' '.join(entry.rule_ids)} ", lead.severity)
            lines.append(line(rules, *joined([lead.title, muted(headline(lead))]), indent=STEP))
    lines.append(line(muted(f"{'':<12}{'A':>12}{'B':>12}  Change")))
    for label, before, after, change in measure_rows(run_summary(comparison.a), run_summary(comparison.b)):
        lines.append(line(muted(f"{label:<12}"), f"{before:>12}{after:>12}  ", Span(change, "bold")))
    if comparison.warnings:
        lines += [
            heading("Warnings"),
            *(line(Span("! ", "warning"), each, indent=STEP) for each in comparison.warnings),
        ]
    for changed in comparison.aspects:
        if shown := list(_aspect_lines(changed, lens)):
            lines += [BLANK, heading(changed.aspect.capitalize()), *shown]
    return lines


def aspect_texts(change: AspectChange, lens: Lens) -> tuple[list[str], list[str]]:
    """The rows of each side that may be shown. Models' names are no content."""
    if change.aspect == "model":
        before, after = (
            [lens.label("model", name) for name in text.split("\n")] for text in (change.before, change.after)
        )
    else:
        rows = list(aspect_rows(change, lens.redactor)) if lens.content else []
        before, after = ([row for sign, row in rows if sign != other] for other in "+-")
    return before, after


def aspect_gists(change: AspectChange, lens: Lens) -> tuple[str, str]:
    """The first row of each side in which they part."""
    pairs = zip_longest(*aspect_texts(change, lens), fillvalue="")
    before, after = next(((before, after) for before, after in pairs if before != after), ("", ""))
    return sanitize(before.strip()), sanitize(after.strip())


def _aspect_lines(change: AspectChange, lens: Lens) -> Iterator[Line]:
    before, after = aspect_texts(change, lens)
    if before != after:
        yield from difference_lines(before, after)
    elif before:
        remedy = ": r shows more" if lens.level == "strict" else ""
        yield line(muted(f"The difference lies in what is masked{remedy}."), indent=STEP)
