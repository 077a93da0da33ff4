"""`stats`: totals for each trace, and the answers that a folder of runs can give."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from awi_engine.analysis.charges import unseen
from awi_engine.analysis.recurring import recurring_errors
from awi_engine.analysis.tally import Tally
from awi_engine.analysis.totals import Totals, combined
from awi_engine.core.model import operation_alias, trace_alias
from awi_engine.loading.survey import Survey
from awi_engine.privacy.names import safe_name
from awi_engine.results.stats.shapes import (
    FileValue,
    FleetValue,
    Percentiles,
    PlaceValue,
    RecurringErrorValue,
    RuleWaste,
    StatsValue,
    SubagentValue,
    ToolWaste,
    TotalsValue,
    TraceValue,
)
from awi_engine.results.stats.totals import (
    dearest,
    merged,
    milliseconds_of,
    share,
    totals_fields,
    waste_fields,
    work_fields,
)
from awi_engine.results.stats.trace import TraceStats, Waste
from awi_engine.results.warnings import blind_warnings, cache_warnings, damage_warnings, file_aliases, folder_warnings
from awi_engine.rules.rule import SEVERITY_RANK
from awi_engine.sources.inputs import shown

_WORST = 10


def stats_value(found: Survey[TraceStats]) -> StatsValue:
    """The JSON result. The text is drawn from this too."""
    traces = found.results
    diagnoses = [trace.diagnosis for trace in traces]
    tallies = list(_counted_once(traces))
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
        totals=TotalsValue(**totals_fields(tallies)),
        fleet=_fleet(traces, combined(tally.totals for tally in tallies)),
        recurring_errors=_recurring(traces),
        traces=[_trace(number, trace) for number, trace in enumerate(traces)],
        files=list(map(file_value, found.files)),
        warnings=[
            *folder_warnings(found, name),
            *damage_warnings((diagnosis.damage for diagnosis in diagnoses), name),
            *blind_warnings(diagnoses),
            *cache_warnings([trace.without_cache_counts for trace in traces]),
        ],
    )


def _counted_once(traces: list[TraceStats]) -> Iterator[Tally]:
    """A resumed or forked session repeats calls that were paid for once."""
    seen: set[str | None] = set()
    for trace in sorted(traces, key=lambda trace: trace.seniority):
        tally, own = trace.tally, unseen(trace.charges, seen)
        if copies := len(trace.charges) - len(own):
            tally = Tally.of(own, tally.totals.operations - copies, tally.peak_context, tally.findings, tally.waste)
        seen.update(charge.receipt for charge in own if charge.receipt)
        yield tally


def _trace(number: int, trace: TraceStats) -> TraceValue:
    return TraceValue(
        trace_id=trace_alias(number),
        file=shown(trace.files[0]),
        files=list(map(shown, trace.files)),
        format=trace.format,
        name=trace.name,
        ending=trace.ending.kind if trace.ending else None,
        worst_severity=next(iter(trace.severities), None),
        duration_ms=milliseconds_of(trace.diagnosis.summary.duration),
        subagents=[
            SubagentValue(operation_id=operation_alias(index), name=name, **work_fields(totals))
            for index, name, totals in trace.subagents
        ],
        git=trace.git,
        tests=trace.tests,
        **totals_fields([trace.tally]),
    )


def _recurring(traces: list[TraceStats]) -> list[RecurringErrorValue]:
    return [
        RecurringErrorValue(
            project=safe_name(error.project),
            tool=error.tool,
            sessions=len(error.places),
            calls=error.calls,
            places=[PlaceValue(trace_alias(number), operation_alias(index)) for number, index in error.places],
        )
        for error in recurring_errors((number, trace.project, trace.failures) for number, trace in enumerate(traces))
    ]


def _fleet(traces: list[TraceStats], totals: Totals) -> FleetValue:
    def badness(number: int) -> tuple[int, object]:
        trace = traces[number]
        return -SEVERITY_RANK[trace.severities[0]], dearest("", trace.diagnosis.waste or Totals())

    endings = [trace.ending.kind in ("error", "limit") for trace in traces if trace.ending]
    flagged = sorted((number for number, trace in enumerate(traces) if trace.severities), key=badness)
    return FleetValue(
        runs_with_known_ending=len(endings),
        error_rate=share(sum(endings), len(endings)),
        tool_error_rate=share(totals.failed_tool_calls, totals.tool_calls),
        duration_ms=_percentiles(milliseconds_of(trace.diagnosis.summary.duration) for trace in traces),
        estimated_cost_usd=_percentiles((cost := trace.tally.totals.cost) and round(cost, 6) for trace in traces),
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
    for name, totals in merged((name, waste.totals) for each in by_trace for name, waste in each.items()):
        yield name, waste_fields(totals) | {"findings": sum(counts[name]), "traces": len(counts[name])}
