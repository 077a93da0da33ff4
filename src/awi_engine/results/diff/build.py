"""`diff`: a comparison as its JSON result, in aliases and counts unless content is asked for."""

from collections import Counter
from typing import Any, cast

from awi_engine.analysis.diff.rows import Row
from awi_engine.analysis.diff.steps import Step
from awi_engine.core.config import DEFAULTS, Config
from awi_engine.core.model import UNSET, Trace, operation_alias, resolve
from awi_engine.core.result import milliseconds, to_dict
from awi_engine.privacy.redact import Level, Redactor
from awi_engine.results.diff.comparison import Comparison, Side, compare
from awi_engine.results.diff.shapes import CallReference, Counts, Difference, DiffResult, Measures, RunSummary
from awi_engine.results.report.build import finding_value


def diff_traces(a: Trace, b: Trace, config: Config = DEFAULTS, content: Level | None = None) -> DiffResult:
    """Where run `b` parts from run `a`. With `content`, each difference holds its calls, redacted at that level."""
    return diff_value(compare(a, b, config), content)


def diff_value(comparison: Comparison, content: Level | None = None) -> DiffResult:
    redactor = content and Redactor(content)
    differences: list[Difference] = []
    for row in comparison.rows:
        if row.is_difference:
            differences.append(_difference(row, redactor))
        elif row.kind != "same" and row.step.operation.type != "agent":
            differences[-1]["callsBeneath"] += 1
    a, b = run_summary(comparison.a), run_summary(comparison.b)
    return {
        "version": 1,
        "a": a,
        "b": b,
        "delta": delta(a, b),
        "counts": counts_of(comparison.rows),
        "firstDifference": differences[0] if differences else None,
        "differences": differences,
        "findings": {
            "new": [to_dict(finding_value(1, finding)) for finding in comparison.new],
            "gone": [to_dict(finding_value(0, finding)) for finding in comparison.gone],
            "kept": [to_dict(finding_value(1, finding)) for finding in comparison.kept],
        },
        "warnings": comparison.warnings,
    }


def counts_of(rows: list[Row]) -> Counts:
    kinds = Counter(row.kind for row in rows if row.is_difference)
    unchanged = [bool(row.unknown) for row in rows if row.kind == "same" and row.step.operation.type != "agent"]
    return {
        "same": unchanged.count(False),
        "changed": kinds["changed"],
        "added": kinds["added"],
        "removed": kinds["removed"],
        "unverified": unchanged.count(True),
    }


def run_summary(side: Side) -> RunSummary:
    totals, took, ending = side.totals, side.diagnosis.summary.duration, side.shape.ending
    return {
        "operations": totals.operations,
        "toolCalls": totals.tool_calls,
        "failedToolCalls": totals.failed_tool_calls,
        "modelCalls": totals.model_calls,
        "durationMs": None if took is None else milliseconds(took),
        "inputTokens": totals.input_tokens,
        "outputTokens": totals.output_tokens,
        "estimatedCostUsd": None if totals.cost is None else round(totals.cost, 6),
        "ending": ending.kind if ending else None,
        "tokensAreLowerBound": totals.tokens_are_floor,
        "costIsLowerBound": totals.cost_is_floor and totals.cost is not None,
    }


def delta(a: RunSummary, b: RunSummary) -> Measures:
    before, after = cast(dict[str, Any], a), cast(dict[str, Any], b)
    changes = {
        key: None if None in (before[key], after[key]) else round(after[key] - before[key], 6)
        for key in Measures.__annotations__
    }
    return cast(Measures, changes)


def _difference(row: Row, redactor: Redactor | None) -> Difference:
    kind, operation_type = row.kind, row.step.operation.type
    assert kind != "same"
    assert operation_type in ("tool", "agent", "model")
    return {
        "kind": kind,
        "type": operation_type,
        "a": _reference(row.a, row.parent.a if row.parent else None, redactor) if row.a else None,
        "b": _reference(row.b, row.parent.b if row.parent else None, redactor) if row.b else None,
        "changed": list(row.changed),
        "callsBeneath": 0,
    }


def _reference(step: Step, owner: Step | None, redactor: Redactor | None) -> CallReference:
    operation, error = step.operation, step.operation.error
    reference: CallReference = {
        "operationId": operation_alias(step.index),
        "laneId": operation_alias(owner.index) if owner else None,
        "status": "declined" if operation.declined else operation.status,
    }
    if redactor:
        failure = {"code": error.code, "message": resolve(error.message)} if error else {}
        content = {
            "name": operation.identity,
            "arguments": resolve(operation.arguments),
            "messages": resolve(operation.messages) or UNSET,
            "error": {key: part for key, part in failure.items() if part} or UNSET,
            "result": resolve(operation.result),
        }
        reference["content"] = redactor.value({key: value for key, value in content.items() if value is not UNSET})
    return reference
