"""`stats` for people, drawn from its JSON result."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from awi_engine.core.times import MILLISECOND
from awi_engine.core.wording import compact, counted, dollars, duration
from awi_engine.privacy.names import safe_name
from awi_engine.results.layout import Page
from awi_engine.results.stats.shapes import GitValue, RuleWaste, Spend, StatsValue, ToolWaste, TotalsValue, TraceValue
from awi_engine.rules.ruleset import RuleSet

Row = TypeVar("Row")
Cells = dict[str, str | int | None]  # by the column's title; a title that starts with ">" is aligned right
UNKNOWN = "unknown"
_MOST_ROWS = 20


def stats_text(stats: StatsValue, rules: RuleSet, *, color: bool = False) -> str:
    page = Page(color=color)
    totals, fleet = stats.totals, stats.fleet
    only = stats.traces[0] if len(stats.traces) == 1 else None
    _totals(page, totals, only)
    _tools_and_models(page, totals)
    _table(
        page,
        "Waste by rule",
        fleet.waste_by_rule,
        lambda row: {"Rule": f"{row.rule_id} {rules[row.rule_id].title}", **_waste(row)},
    )
    _table(page, "Waste by tool", fleet.waste_by_tool, lambda row: {"Tool": row.name, **_waste(row)})
    if only:
        _subagents(page, only)
        _git(page, only)
        _test_runs(page, only)
    else:
        _across_runs(page, stats)
        _runs(page, stats)
    page.warnings(stats.warnings)
    return page.text()


def _table(page: Page, title: str, rows: Sequence[Row], cells: Callable[[Row], Cells], *, whole: bool = False) -> None:
    def text(cell: str | int | None) -> str:
        return f"{cell:,}" if isinstance(cell, int) else cell or ""

    if not rows:
        return
    shown = list(map(cells, rows if whole else rows[:_MOST_ROWS]))
    page.heading(title)
    page.table(
        [name.lstrip(">") for name in shown[0]],
        (list(map(text, row.values())) for row in shown),
        "".join(">" if name.startswith(">") else "<" for name in shown[0]),
    )
    if len(rows) > len(shown):
        page.add(page.paint(f"  and {len(rows) - len(shown):,} more in --json", "dim"))


def _count(spend: Spend, *counts: int | None) -> str:
    known = [count for count in counts if count is not None]
    return f"{'≥' if spend.tokens_are_lower_bound else ''}{compact(sum(known))}" if known else UNKNOWN


def _tokens(spend: Spend) -> str:
    return _count(spend, spend.input_tokens, spend.output_tokens)


def _cost(spend: Spend) -> str:
    if spend.estimated_cost_usd is None:
        return UNKNOWN if spend.input_tokens is None and spend.output_tokens is None else "unpriced"
    return dollars(spend.estimated_cost_usd, at_least=spend.cost_is_lower_bound)


def _time(milliseconds: float | None) -> str:
    return UNKNOWN if milliseconds is None else duration(round(milliseconds * MILLISECOND))


def _waste(row: RuleWaste | ToolWaste) -> Cells:
    return {
        ">Findings": row.findings,
        ">Runs": row.traces,
        ">Tokens": _tokens(row),
        ">Cost": _cost(row),
        ">Time": _time(row.duration_ms),
    }


def _totals(page: Page, totals: TotalsValue, only: TraceValue | None) -> None:
    if only:
        page.add(page.paint(f"{only.trace_id} · {safe_name(only.file)} · {only.format}", "bold"))
    else:
        page.add(page.paint(counted(totals.traces, "trace"), "bold"))
    tokens = UNKNOWN
    if _tokens(totals) != UNKNOWN:
        tokens = f"{_count(totals, totals.input_tokens)} in, {_count(totals, totals.output_tokens)} out"
    if totals.cache_share is not None:
        tokens += f"; {totals.cache_share:.0%} of the input came from the cache"
    peak, waste = totals.peak_context_tokens, totals.waste
    floor = " (a lower bound: some usage is unrecorded, a placeholder or unpriced)" * totals.cost_is_lower_bound
    wasted = [f"{_tokens(waste)} tokens", _cost(waste)] if _tokens(waste) != UNKNOWN else []
    facts = {
        "Time": only and _time(only.duration_ms) + (f", {only.ending}" if only.ending else ""),
        "Operations": f"{totals.operations:,}, of which {counted(totals.model_calls, 'model call')}",
        "Tool calls": f"{totals.tool_calls:,}: {totals.failed_tool_calls:,} failed, "
        f"{totals.declined_tool_calls:,} declined",
        "Tokens": tokens,
        "Peak context": UNKNOWN if peak is None else f"{compact(peak)} tokens",
        "Cost": _cost(totals) + floor,
        "Findings": f"{totals.findings:,}" + (f", wasting {', '.join(wasted)}" if wasted else ""),
    }
    page.add(*(f"  {page.paint(label.ljust(13), 'dim')}{text}" for label, text in facts.items() if text))


def _tools_and_models(page: Page, totals: TotalsValue) -> None:
    _table(
        page,
        "Tools",
        totals.tools,
        lambda tool: {
            "Tool": tool.name,
            ">Calls": tool.tool_calls,
            ">Failed": tool.failed_tool_calls,
            ">Declined": tool.declined_tool_calls,
            ">Time": _time(tool.duration_ms),
        },
    )
    _table(
        page,
        "Models",
        totals.models,
        lambda model: {
            "Model": model.name,
            ">Calls": model.model_calls,
            ">Input": _count(model, model.input_tokens),
            ">Cache read": _count(model, model.cache_read_tokens),
            ">Cache write": _count(model, model.cache_write_tokens),
            ">Output": _count(model, model.output_tokens),
            ">Cost": _cost(model),
        },
    )


def _subagents(page: Page, trace: TraceValue) -> None:
    _table(
        page,
        "Subagents",
        trace.subagents,
        lambda agent: {
            "At": agent.operation_id,
            "Agent": agent.name,
            ">Calls": agent.tool_calls,
            ">Failed": agent.failed_tool_calls,
            ">Tokens": _tokens(agent),
            ">Cost": _cost(agent),
        },
    )


def _git(page: Page, trace: TraceValue) -> None:
    def cells(git: GitValue) -> Cells:
        command = f"git {git.subcommand}{' FORCE' * git.force}{' (call failed)' * git.call_failed}"
        return {"At": git.operation_id, "Agent": git.agent or "main", "Operation": command}

    changes = [git for git in trace.git if git.mutating]
    _table(page, "Git", changes, cells, whole=True)
    if reading := len(trace.git) - len(changes):
        if not changes:
            page.heading("Git")
        page.add(page.paint(f"  {counted(reading, 'git command')} that only read: see --json", "dim"))


def _test_runs(page: Page, trace: TraceValue) -> None:
    _table(
        page,
        "Test runs",
        trace.tests,
        lambda run: {
            "At": run.operation_id,
            "Agent": run.agent or "main",
            "Runner": run.runner,
            "Outcome": run.outcome,
            ">Passed": run.passed,
            ">Failed": run.failed,
            ">Skipped": run.skipped,
        },
        whole=True,
    )


def _across_runs(page: Page, stats: StatsValue) -> None:
    fleet = stats.fleet
    page.heading("Across runs")
    if fleet.error_rate is not None:
        known = counted(fleet.runs_with_known_ending, "run")
        page.add(f"  {fleet.error_rate:.1%} ended on an error or a limit, of the {known} whose ending is recorded")
    page.add(f"  {fleet.runs_with_findings / len(stats.traces):.1%} have findings")
    if fleet.tool_error_rate is not None:
        page.add(f"  {fleet.tool_error_rate:.1%} of tool calls failed")
    if time := fleet.duration_ms:
        page.add(f"  Time: p50 {_time(time.p50)}, p95 {_time(time.p95)} ({counted(time.runs, 'run')})")
    if cost := fleet.estimated_cost_usd:
        page.add(f"  Cost: p50 {dollars(cost.p50)}, p95 {dollars(cost.p95)} ({counted(cost.runs, 'run')})")


def _runs(page: Page, stats: StatsValue) -> None:
    by_alias = {trace.trace_id: trace for trace in stats.traces}
    _table(
        page,
        "Worst runs",
        [by_alias[alias] for alias in stats.fleet.worst_traces],
        lambda trace: {
            "Trace": trace.trace_id,
            "Worst": trace.worst_severity,
            ">Findings": trace.findings,
            ">Tokens wasted": _tokens(trace.waste).replace(UNKNOWN, ""),
            ">Money wasted": _cost(trace.waste).replace(UNKNOWN, ""),
            ">Run's cost": _cost(trace),
            "File": safe_name(trace.file),
        },
    )
    _table(
        page,
        "Traces",
        stats.traces,
        lambda trace: {
            "Trace": trace.trace_id,
            ">Calls": trace.tool_calls,
            ">Time": _time(trace.duration_ms),
            ">Tokens": _tokens(trace),
            ">Cost": _cost(trace),
            ">Findings": trace.findings,
            "File": safe_name(trace.file),
        },
        whole=True,
    )
