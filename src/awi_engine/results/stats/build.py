"""`stats`: totals for each trace, and the answers that a folder of runs can give."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from awi_engine.analysis.totals import Totals, combined
from awi_engine.core.model import operation_alias, trace_alias
from awi_engine.core.result import milliseconds
from awi_engine.loading.survey import Survey
from awi_engine.privacy.names import safe_name
from awi_engine.results.stats.shapes import (
    FileValue,
    FleetValue,
    ModelValue,
    Percentiles,
    RuleWaste,
    StatsValue,
    SubagentValue,
    ToolValue,
    ToolWaste,
    TotalsValue,
    TraceValue,
    WasteValue,
)
from awi_engine.results.stats.trace import TraceStats, Waste
from awi_engine.results.warnings import blind_warnings, damage_warnings, file_aliases, folder_warnings
from awi_engine.rules.rule import SEVERITY_RANK
from awi_engine.sources.inputs import shown

_WORST = 10


def stats_value(found: Survey[TraceStats]) -> StatsValue:
    """The JSON result. The text is drawn from this too."""
    traces = found.results
    diagnoses = [trace.diagnosis for trace in traces]
    alias = file_aliases(found.files)

    def name(file: str) -> str:
        return f"{alias(file)} ({safe_name(shown(file))})"

    def file_value(file: str) -> FileValue:
        return FileValue(
            alias(file),
            shown(file),
            "failed" if file in found.failed else "skipped" if file in found.skipped else "read",
        )

    return StatsValue(
        version=1,
        complete=found.complete,
        totals=TotalsValue(**_totals_fields(traces)),
        fleet=_fleet(traces),
        traces=[_trace(number, trace) for number, trace in enumerate(traces)],
        files=list(map(file_value, found.files)),
        warnings=[
            *folder_warnings(found, name),
            *damage_warnings((diagnosis.damage for diagnosis in diagnoses), name),
            *blind_warnings(diagnoses),
        ],
    )


def spend_fields(totals: Totals) -> dict[str, Any]:
    """Those of `Spend`, for a result that extends it."""
    return {
        "input_tokens": totals.input_tokens,
        "output_tokens": totals.output_tokens,
        "cache_read_tokens": totals.cache_read_tokens,
        "cache_write_tokens": totals.cache_write_tokens,
        "estimated_cost_usd": None if totals.cost is None else round(totals.cost, 6),
        "tokens_are_lower_bound": totals.tokens_are_floor,
        "cost_is_lower_bound": totals.cost_is_floor and totals.cost is not None,
    }


def work_fields(totals: Totals) -> dict[str, Any]:
    """Those of `Work`, for a result that extends it."""
    return spend_fields(totals) | {
        "tool_calls": totals.tool_calls,
        "failed_tool_calls": totals.failed_tool_calls,
        "declined_tool_calls": totals.declined_tool_calls,
        "model_calls": totals.model_calls,
    }


def _waste_fields(totals: Totals) -> dict[str, Any]:
    return spend_fields(totals) | {"duration_ms": _time(totals.duration)}


def _time(nanoseconds: int | None) -> float | None:
    return None if nanoseconds is None else milliseconds(nanoseconds)


def _share(part: int | None, whole: int | None) -> float | None:
    return None if part is None or not whole else round(part / whole, 4)


def _merged(named: Iterable[tuple[str, Totals]]) -> list[tuple[str, Totals]]:
    groups: dict[str, list[Totals]] = {}
    for name, totals in named:
        groups.setdefault(name, []).append(totals)
    return sorted(((name, combined(group)) for name, group in groups.items()), key=lambda pair: _dearest(*pair))


def _dearest(name: str, totals: Totals) -> tuple[float, int, int, int, str]:
    return -(totals.cost or 0), -(totals.tokens or 0), -(totals.duration or 0), -totals.operations, name


def _totals_fields(traces: list[TraceStats]) -> dict[str, Any]:
    totals = combined(trace.totals for trace in traces)
    waste = combined(trace.diagnosis.waste for trace in traces if trace.diagnosis.waste)
    peaks = [trace.peak_context for trace in traces if trace.peak_context is not None]
    return work_fields(totals) | {
        "traces": len(traces),
        "operations": totals.operations,
        "cache_share": _share(totals.cache_read_tokens, totals.input_tokens),
        "peak_context_tokens": max(peaks, default=None),
        "findings": sum(len(trace.severities) for trace in traces),
        "waste": WasteValue(**_waste_fields(waste)),
        "tools": [
            ToolValue(name, each.tool_calls, each.failed_tool_calls, each.declined_tool_calls, _time(each.duration))
            for name, each in _merged(pair for trace in traces for pair in trace.tools)
        ],
        "models": [
            ModelValue(name=name, model_calls=each.model_calls, **_waste_fields(each))
            for name, each in _merged(pair for trace in traces for pair in trace.models)
        ],
    }


def _trace(number: int, trace: TraceStats) -> TraceValue:
    return TraceValue(
        trace_id=trace_alias(number),
        file=shown(trace.files[0]),
        files=list(map(shown, trace.files)),
        format=trace.format,
        name=trace.name,
        ending=trace.ending.kind if trace.ending else None,
        worst_severity=next(iter(trace.severities), None),
        duration_ms=_time(trace.diagnosis.summary.duration),
        subagents=[
            SubagentValue(operation_id=operation_alias(index), name=name, **work_fields(totals))
            for index, name, totals in trace.subagents
        ],
        git=trace.git,
        tests=trace.tests,
        **_totals_fields([trace]),
    )


def _fleet(traces: list[TraceStats]) -> FleetValue:
    def badness(number: int) -> tuple[int, object]:
        trace = traces[number]
        return -SEVERITY_RANK[trace.severities[0]], _dearest("", trace.diagnosis.waste or Totals())

    endings = [trace.ending.kind in ("error", "limit") for trace in traces if trace.ending]
    totals = combined(trace.totals for trace in traces)
    flagged = sorted((number for number, trace in enumerate(traces) if trace.severities), key=badness)
    return FleetValue(
        runs_with_known_ending=len(endings),
        error_rate=_share(sum(endings), len(endings)),
        tool_error_rate=_share(totals.failed_tool_calls, totals.tool_calls),
        duration_ms=_percentiles(_time(trace.diagnosis.summary.duration) for trace in traces),
        estimated_cost_usd=_percentiles(trace.totals.cost and round(trace.totals.cost, 6) for trace in traces),
        waste_by_rule=[
            RuleWaste(rule_id=name, **fields) for name, fields in _ranked([trace.waste_by_rule for trace in traces])
        ],
        waste_by_tool=[
            ToolWaste(name=name, **fields) for name, fields in _ranked([trace.waste_by_tool for trace in traces])
        ],
        runs_with_findings=len(flagged),
        worst_traces=list(map(trace_alias, flagged[:_WORST])),
    )


def _percentiles(measures: Iterable[float | None]) -> Percentiles | None:
    """By nearest rank, so each is a value that some run had."""
    values = sorted(value for value in measures if value is not None)
    if not values:
        return None
    p50, p95 = (values[math.ceil(rank * len(values) / 100) - 1] for rank in (50, 95))
    return Percentiles(len(values), p50, p95)


def _ranked(by_trace: list[dict[str, Waste]]) -> Iterator[tuple[str, dict[str, Any]]]:
    counts: dict[str, list[int]] = {}
    for name, waste in (pair for each in by_trace for pair in each.items()):
        counts.setdefault(name, []).append(waste.findings)
    for name, totals in _merged((name, waste.totals) for each in by_trace for name, waste in each.items()):
        yield name, _waste_fields(totals) | {"findings": sum(counts[name]), "traces": len(counts[name])}
