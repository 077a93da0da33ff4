"""`diff`: a comparison as its JSON result, in aliases and counts unless content is asked for."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from awi_engine.analysis.changes import Sign, diff_rows
from awi_engine.analysis.diff.rows import Row
from awi_engine.analysis.diff.setup import AspectChange
from awi_engine.analysis.diff.steps import Step
from awi_engine.core.model import UNSET, operation_alias, resolve
from awi_engine.core.result import milliseconds
from awi_engine.effects.edits import Hunk
from awi_engine.privacy.redact import Level, Redactor
from awi_engine.results.diff.comparison import Comparison
from awi_engine.results.diff.shapes import (
    CallReference,
    Counts,
    Difference,
    DiffValue,
    FindingChanges,
    Measures,
    RunSummary,
)
from awi_engine.results.report.build import finding_value
from awi_engine.trace_analysis import TraceAnalysis


def diff_value(comparison: Comparison, content: Level | None = None) -> DiffValue:
    """With `content`, each difference holds its calls, redacted at that level."""
    redactor = content and Redactor(content)
    differences: list[Difference] = []
    for row in comparison.rows:
        if row.is_difference:
            differences.append(_difference(row, redactor))
        elif row.kind != "same" and row.step.operation.type != "agent":
            differences[-1].calls_beneath += 1
    a, b = run_summary(comparison.a), run_summary(comparison.b)
    value = DiffValue(
        version=1,
        complete=comparison.a.trace.complete and comparison.b.trace.complete,
        a=a,
        b=b,
        delta=_delta(a, b),
        counts=counts_of(comparison.rows),
        changed_aspects=[change.aspect for change in comparison.aspects],
        first_difference=differences[0] if differences else None,
        differences=differences,
        findings=FindingChanges(
            new=[finding_value(1, finding) for finding in comparison.new],
            gone=[finding_value(0, finding) for finding in comparison.gone],
            kept=[finding_value(1, finding) for finding in comparison.kept],
        ),
        warnings=comparison.warnings,
    )
    if redactor:
        value.aspect_diffs = {
            change.aspect: "".join(f"{sign}{row}\n" for sign, row in aspect_rows(change, redactor))
            for change in comparison.aspects
        }
    return value


def aspect_rows(change: AspectChange, redactor: Redactor) -> Iterator[tuple[Sign, str]]:
    """Every line of both texts. At `strict`, what was said is masked whole, as a message is."""
    key = "name" if change.aspect in ("model", "tools") else "message"
    before, after = (str(redactor.value({key: text})[key]) for text in (change.before, change.after))
    return diff_rows(Hunk(before, after))


def counts_of(rows: list[Row]) -> Counts:
    kinds = Counter(row.kind for row in rows if row.is_difference)
    unchanged = [bool(row.unknown) for row in rows if row.kind == "same" and row.step.operation.type != "agent"]
    return Counts(unchanged.count(False), kinds["changed"], kinds["added"], kinds["removed"], unchanged.count(True))


def run_summary(run: TraceAnalysis) -> RunSummary:
    totals, took, ending = run.totals, run.priced_diagnosis.summary.duration, run.shape.ending
    return RunSummary(
        operations=totals.operations,
        tool_calls=totals.tool_calls,
        failed_tool_calls=totals.failed_tool_calls,
        model_calls=totals.model_calls,
        duration_ms=None if took is None else milliseconds(took),
        input_tokens=totals.input_tokens,
        output_tokens=totals.output_tokens,
        estimated_cost_usd=None if totals.cost is None else round(totals.cost, 6),
        ending=ending.kind if ending else None,
        tokens_are_lower_bound=totals.tokens_are_floor,
        cost_is_lower_bound=totals.cost_is_floor and totals.cost is not None,
    )


def _delta(a: RunSummary, b: RunSummary) -> Measures:
    pairs = ((getattr(a, name), getattr(b, name)) for name in Measures.__struct_fields__)
    changes: list[Any] = [None if None in (before, after) else round(after - before, 6) for before, after in pairs]
    return Measures(*changes)


def _difference(row: Row, redactor: Redactor | None) -> Difference:
    kind, operation_type = row.kind, row.step.operation.type
    assert kind != "same"
    assert operation_type in ("tool", "agent", "model")
    a = _reference(row.a, row.parent.a if row.parent else None, redactor) if row.a else None
    b = _reference(row.b, row.parent.b if row.parent else None, redactor) if row.b else None
    return Difference(kind, operation_type, a, b, list(row.changed), calls_beneath=0)


def _reference(step: Step, owner: Step | None, redactor: Redactor | None) -> CallReference:
    operation, error = step.operation, step.operation.error
    lane = operation_alias(owner.index) if owner else None
    reference = CallReference(operation_alias(step.index), lane, "declined" if operation.declined else operation.status)
    if redactor:
        failure = {"code": error.code, "message": resolve(error.message)} if error else {}
        content = {
            "name": operation.identity,
            "arguments": resolve(operation.arguments),
            "messages": resolve(operation.messages) or UNSET,
            "error": {key: part for key, part in failure.items() if part} or UNSET,
            "result": resolve(operation.result),
        }
        reference.content = redactor.value({key: value for key, value in content.items() if value is not UNSET})
    return reference
