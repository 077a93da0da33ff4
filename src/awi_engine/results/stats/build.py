"""`stats`: totals for each trace, and the answers that a folder of runs can give."""

import math
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from awi_engine.analysis import stats
from awi_engine.analysis.shape import TOP, Shape
from awi_engine.analysis.test_runs import latest_test_runs
from awi_engine.analysis.totals import Meter, Totals, combined
from awi_engine.core.config import DEFAULTS, Config
from awi_engine.core.damage import Damage
from awi_engine.core.model import Trace, operation_alias, trace_alias
from awi_engine.loading.survey import Survey
from awi_engine.privacy.names import safe_name
from awi_engine.results.report.build import milliseconds
from awi_engine.results.warnings import blind_warnings, damage_warnings, file_aliases, folder_warnings
from awi_engine.rules.diagnose import diagnose
from awi_engine.rules.findings import Entry, entries
from awi_engine.rules.rule import SEVERITY_RANK
from awi_engine.sources.inputs import shown

_WORST = 10


class Waste(Struct):
    findings: int
    totals: Totals


class TraceStats(Struct):
    """Names in it are safe to show."""

    files: list[str]  # the main one first
    format: str
    name: str | None
    ending: str | None
    elapsed: int | None
    totals: Totals
    peak_context: int | None
    tools: list[tuple[str, Totals]]
    models: list[tuple[str, Totals]]
    subagents: list[tuple[int, str, Totals]]
    git: list[dict[str, Any]]
    tests: list[dict[str, Any]]
    severities: list[str]  # of its entries, worst first
    waste: Totals | None
    waste_by_rule: dict[str, Waste]
    waste_by_tool: dict[str, Waste]
    warnings: list[str]
    damage: list[Damage]


def trace_stats(trace: Trace, config: Config = DEFAULTS) -> TraceStats:
    shape = Shape(trace)
    meter, operations = Meter(shape, priced=True), trace.operations
    diagnosis = diagnose(shape, config, priced=True)
    found = entries(diagnosis.findings)
    files = list(dict.fromkeys([*(operation.origin.file for operation in operations[:1]), *trace.files]))

    def place(index: int) -> dict[str, Any]:
        agent = stats.agent_of(shape, index)
        return {
            "operationId": operation_alias(index),
            "agent": None if agent == TOP else safe_name(operations[agent].name),
        }

    def tool_of(entry: Entry) -> str:
        calls = (operations[index] for index in entry.lead.operations)
        return " + ".join(dict.fromkeys(safe_name(call.identity) for call in calls if call.type == "tool"))

    return TraceStats(
        files,
        trace.files[files[0]],
        trace.name and safe_name(trace.name),
        shape.ending.kind if shape.ending else None,
        diagnosis.summary.duration,
        meter.totals(),
        stats.peak_context(shape),
        [(safe_name(name), totals) for name, totals in stats.by_tool(meter).items()],
        [(safe_name(name), totals) for name, totals in stats.by_model(meter).items()],
        [(index, safe_name(operations[index].name), totals) for index, totals in stats.subagents(meter).items()],
        [
            place(index)
            | {"subcommand": safe_name(git.subcommand), "force": git.force, "mutating": git.mutating}
            | {"callFailed": operations[index].failed}
            for index, git in stats.git_timeline(shape)
        ],
        [
            place(index)
            | {"runner": run.runner, "outcome": run.outcome}
            | {"passed": run.passed, "failed": run.failed, "skipped": run.skipped}
            for index, run in reversed(list(latest_test_runs(shape)))
        ],
        [entry.lead.severity for entry in found],
        diagnosis.waste,
        _waste_by(meter, ((entry.lead.rule_id, entry) for entry in found if entry.lead.wasted)),
        _waste_by(meter, ((tool, entry) for entry in found if entry.lead.wasted and (tool := tool_of(entry)))),
        diagnosis.warnings,
        diagnosis.damage,
    )


def _waste_by(meter: Meter, named: Iterable[tuple[str, Entry]]) -> dict[str, Waste]:
    groups: dict[str, list[Entry]] = {}
    for name, entry in named:
        groups.setdefault(name, []).append(entry)
    return {
        name: Waste(len(group), meter.impact(index for entry in group for index in entry.lead.wasted))
        for name, group in groups.items()
    }


def stats_value(found: Survey[TraceStats]) -> dict[str, Any]:
    """The JSON result. The text is drawn from this too."""
    traces = found.results
    alias = file_aliases(found.files)

    def name(file: str) -> str:
        return f"{alias(file)} ({safe_name(shown(file))})"

    warnings = folder_warnings(found, name) + damage_warnings((trace.damage for trace in traces), name)
    return {
        "version": 1,
        "totals": _with_breakdowns(traces),
        "fleet": _fleet(traces),
        "traces": [_trace(number, trace) for number, trace in enumerate(traces)],
        "files": [
            {"fileId": alias(file), "file": shown(file)}
            | {"status": "failed" if file in found.failed else "skipped" if file in found.skipped else "read"}
            for file in found.files
        ],
        "warnings": warnings + blind_warnings([trace.warnings for trace in traces], name_traces=True),
    }


def _spend(totals: Totals) -> dict[str, Any]:
    return {
        "inputTokens": totals.input_tokens,
        "outputTokens": totals.output_tokens,
        "cacheReadTokens": totals.cache_read_tokens,
        "cacheWriteTokens": totals.cache_write_tokens,
        "estimatedCostUsd": None if totals.cost is None else round(totals.cost, 6),
        "tokensAreLowerBound": totals.tokens_are_floor,
        "costIsLowerBound": totals.cost_is_floor and totals.cost is not None,
    }


def _calls(totals: Totals) -> dict[str, Any]:
    return {
        "toolCalls": totals.tool_calls,
        "failedToolCalls": totals.failed_tool_calls,
        "declinedToolCalls": totals.declined_tool_calls,
    }


def _time(nanoseconds: int | None) -> dict[str, Any]:
    return {"durationMs": None if nanoseconds is None else milliseconds(nanoseconds)}


def _merged(named: Iterable[tuple[str, Totals]]) -> list[tuple[str, Totals]]:
    groups: dict[str, list[Totals]] = {}
    for name, totals in named:
        groups.setdefault(name, []).append(totals)
    return sorted(((name, combined(group)) for name, group in groups.items()), key=lambda pair: _dearest(*pair))


def _dearest(name: str, totals: Totals) -> tuple[float, int, int, int, str]:
    return -(totals.cost or 0), -(totals.tokens or 0), -(totals.duration or 0), -totals.operations, name


def _with_breakdowns(traces: list[TraceStats]) -> dict[str, Any]:
    totals = combined(trace.totals for trace in traces)
    share = (
        None
        if totals.cache_read_tokens is None or not totals.input_tokens
        else totals.cache_read_tokens / totals.input_tokens
    )
    return {
        "traces": len(traces),
        "operations": totals.operations,
        **_calls(totals),
        "modelCalls": totals.model_calls,
        **_spend(totals),
        "cacheShare": None if share is None else round(share, 4),
        "peakContextTokens": max(
            (trace.peak_context for trace in traces if trace.peak_context is not None), default=None
        ),
        "findings": sum(len(trace.severities) for trace in traces),
        "waste": _waste(combined(trace.waste for trace in traces if trace.waste)),
        "tools": [
            {"name": name} | _calls(each) | _time(each.duration)
            for name, each in _merged(pair for trace in traces for pair in trace.tools)
        ],
        "models": [
            {"name": name, "modelCalls": each.model_calls} | _spend(each) | _time(each.duration)
            for name, each in _merged(pair for trace in traces for pair in trace.models)
        ],
    }


def _waste(totals: Totals) -> dict[str, Any]:
    return _spend(totals) | _time(totals.duration)


def _trace(number: int, trace: TraceStats) -> dict[str, Any]:
    return {
        "traceId": trace_alias(number),
        "file": shown(trace.files[0]),
        "files": list(map(shown, trace.files)),
        "format": trace.format,
        "name": trace.name,
        "ending": trace.ending,
        "worstSeverity": next(iter(trace.severities), None),
        **_time(trace.elapsed),
        **_with_breakdowns([trace]),
        "subagents": [
            {"operationId": operation_alias(index), "name": name, "modelCalls": each.model_calls}
            | _calls(each)
            | _spend(each)
            for index, name, each in trace.subagents
        ],
        "git": trace.git,
        "tests": trace.tests,
    }


def _fleet(traces: list[TraceStats]) -> dict[str, Any]:
    endings = [trace.ending in ("error", "limit") for trace in traces if trace.ending]
    totals = combined(trace.totals for trace in traces)
    flagged = [(number, trace) for number, trace in enumerate(traces) if trace.severities]
    flagged.sort(key=lambda pair: (-SEVERITY_RANK[pair[1].severities[0]], _dearest("", pair[1].waste or Totals())))
    return {
        "runsWithKnownEnding": len(endings),
        "errorRate": round(sum(endings) / len(endings), 4) if endings else None,
        "toolErrorRate": round(totals.failed_tool_calls / totals.tool_calls, 4) if totals.tool_calls else None,
        "durationMs": _percentiles([milliseconds(trace.elapsed) for trace in traces if trace.elapsed is not None]),
        "estimatedCostUsd": _percentiles(
            [round(trace.totals.cost, 6) for trace in traces if trace.totals.cost is not None]
        ),
        "wasteByRule": _ranked_waste("ruleId", [trace.waste_by_rule for trace in traces]),
        "wasteByTool": _ranked_waste("name", [trace.waste_by_tool for trace in traces]),
        "runsWithFindings": len(flagged),
        "worstTraces": [trace_alias(number) for number, _ in flagged[:_WORST]],
    }


def _percentiles(values: list[float]) -> dict[str, Any] | None:
    """By nearest rank, so each is a value that some run had."""
    if not values:
        return None
    values.sort()
    return {"runs": len(values)} | {f"p{rank}": values[math.ceil(rank * len(values) / 100) - 1] for rank in (50, 95)}


def _ranked_waste(key: str, by_trace: list[dict[str, Waste]]) -> list[dict[str, Any]]:
    counts: dict[str, list[int]] = {}
    for name, waste in (pair for each in by_trace for pair in each.items()):
        counts.setdefault(name, []).append(waste.findings)
    return [
        {key: name, "findings": sum(counts[name]), "traces": len(counts[name])} | _waste(totals)
        for name, totals in _merged((name, waste.totals) for each in by_trace for name, waste in each.items())
    ]
