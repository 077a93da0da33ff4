"""What the comparison's panes show, as lines."""

from collections.abc import Iterator, Sequence

from awi_engine.analysis.diff.rows import Row
from awi_engine.analysis.diff.steps import Step
from awi_engine.core.model import operation_alias
from awi_engine.core.wording import duration
from awi_engine.results.diff.build import run_summary
from awi_engine.results.diff.text import counts_phrase, measure_rows
from awi_engine.rules.findings import Finding, entries, headline
from awi_tui.comparison.board import Board
from awi_tui.documents.changes import change_lines
from awi_tui.documents.content import call_lines
from awi_tui.documents.document import Document
from awi_tui.documents.facts import alias_width, sign_of, status_of, time_of
from awi_tui.documents.values import STEP
from awi_tui.state.lens import Lens
from awi_tui.state.text import Line, Span, call_row, fitted, heading, joined, line, muted

SIGNS = {"changed": Span("~", "warning"), "added": Span("+", "added"), "removed": Span("-", "removed")}
_UNVERIFIED, _SAME = muted("?"), Span("│", "frame")
LEGEND = {
    "Signs": [
        (SIGNS["changed"], "In both runs, with other arguments, status, error or result"),
        (SIGNS["added"], "Only in B"),
        (SIGNS["removed"], "Only in A"),
        (_UNVERIFIED, "No change seen, but not recorded in full"),
        (Span("●", "high"), "In a finding that is new in B, or gone from A"),
        (Span("✗ ⊘", "error"), "Failed, declined"),
    ]
}
_DEEPEST = 6  # levels of indentation


def halves(left: Sequence[Span], sign: Span, right: Sequence[Span], width: int) -> list[Span]:
    half = (width - 3) // 2
    return [*fitted(left, half), Span(" "), sign, Span(" "), *fitted(right, width - 3 - half)]


def row_spans(board: Board, row: Row, gists: dict[int, str], width: int) -> list[Span]:
    """`gists` are by the identity of their operations."""
    half = (width - 3) // 2
    sides = [
        _cell(board, row, step, flagged, gists.get(id(step.operation), ""), half) if step else []
        for step, flagged in ((row.a, board.gone), (row.b, board.new))
    ]
    return halves(sides[0], SIGNS.get(row.kind, _UNVERIFIED if row.unknown else _SAME), sides[1], width)


def _cell(board: Board, row: Row, step: Step, flagged: dict[int, list[Finding]], gist: str, width: int) -> list[Span]:
    operation, findings = step.operation, flagged.get(step.index)
    role = SIGNS[row.kind].role if row.kind in SIGNS else ""
    widest = alias_width(max(len(side.shape.operations) for side in (board.comparison.a, board.comparison.b)))
    head = [
        Span("● ", findings[0].severity) if findings else Span("  "),
        muted(operation_alias(step.index).ljust(widest + 1) + "  " * min(row.depth, _DEEPEST)),
        Span("agent " if operation.type == "agent" else "", "agent"),
        Span(board.lens.name(operation), role),
    ]
    right = [Span(", ".join(row.changed), "warning")] if step is row.b and row.changed and width >= 60 else []
    if operation.duration is not None:
        right.append(Span(duration(operation.duration).rjust(7), "faint"))
    return call_row(head, [sign_of(operation)], gist, right, width)


def row_title(row: Row, lens: Lens) -> list[Span]:
    places = [f"{label} {operation_alias(step.index)}" for label, step in (("A", row.a), ("B", row.b)) if step]
    kind = Span(row.kind, SIGNS[row.kind].role) if row.kind in SIGNS else None
    return joined([Span(" → ".join(places), "bold"), lens.name(row.step.operation), kind])


def row_document(board: Board, row: Row, lens: Lens) -> Sequence[Line]:
    return Document(_row_lines(board, row, lens))


def _row_lines(board: Board, row: Row, lens: Lens) -> Iterator[Line]:
    for label, step, flagged in (("New in B", row.b, board.new), ("Gone from A", row.a, board.gone)):
        for entry in entries(flagged.get(step.index, []) if step else []):
            yield line(f"{label}: ", Span(" ".join(entry.rule_ids), entry.lead.severity), f" {entry.lead.title}")
    if row.a and row.b:
        yield from change_lines(row.a.operation, row.b.operation, lens, board.comparison.ignore_paths)
    else:
        operation = row.step.operation
        yield line(*joined([status_of(operation), time_of(operation.duration)]))
        yield from call_lines(operation, lens)


def summary_document(board: Board) -> list[Line]:
    comparison = board.comparison
    lines = [line(Span(counts_phrase(board.counts) + ".", "bold"))]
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
    return lines
