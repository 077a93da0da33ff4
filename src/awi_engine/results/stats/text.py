"""`stats` for people, drawn from its JSON result."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from awi_engine.core.wording import compact, counted, dollars
from awi_engine.privacy.names import safe_name
from awi_engine.results.layout import Page
from awi_engine.results.stats.cells import UNKNOWN, cost_text, count_text, time_text, tokens_text
from awi_engine.results.stats.shapes import GitValue, RuleWaste, StatsValue, ToolWaste, TotalsValue, TraceValue
from awi_engine.rules.ruleset import RuleSet

Row = TypeVar("Row")
Cells = dict[str, str | int | None]  # by the column's title; a title that starts with ">" is aligned right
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
        _recurring_errors(page, stats)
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


def _waste(row: RuleWaste | ToolWaste) -> Cells:
    return {
        ">Findings": row.findings,
        ">Runs": row.traces,
        ">Tokens": tokens_text(row),
        ">Cost": cost_text(row),
        ">Time": time_text(row.duration_ms),
    }


def _totals(page: Page, totals: TotalsValue, only: TraceValue | None) -> None:
    if only:
        page.add(page.paint(f"{only.trace_id} · {safe_name(only.file)} · {only.format}", "bold"))
    else:
        page.add(page.paint(counted(totals.traces, "trace"), "bold"))
    tokens = UNKNOWN
    if tokens_text(totals) != UNKNOWN:
        tokens = f"{count_text(totals, totals.input_tokens)} in, {count_text(totals, totals.output_tokens)} out"
    if totals.cache_share is not None:
        tokens += f"; {totals.cache_share:.0%} of the input came from the cache"
    peak, waste = totals.peak_context_tokens, totals.waste
    floor = " (a lower bound: some usage is unrecorded, a placeholder or unpriced)" * totals.cost_is_lower_bound
    wasted = [f"{tokens_text(waste)} tokens", cost_text(waste)] if tokens_text(waste) != UNKNOWN else []
    facts = {
        "Time": only and time_text(only.duration_ms) + (f", {only.ending}" if only.ending else ""),
        "Operations": f"{totals.operations:,}, of which {counted(totals.model_calls, 'model call')}",
        "Tool calls": f"{totals.tool_calls:,}: {totals.failed_tool_calls:,} failed, "
        f"{totals.declined_tool_calls:,} declined",
        "Tokens": tokens,
        "Peak context": UNKNOWN if peak is None else f"{compact(peak)} tokens",
        "Cost": cost_text(totals) + floor,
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
            ">Time": time_text(tool.duration_ms),
        },
    )
    _table(
        page,
        "Models",
        totals.models,
        lambda model: {
            "Model": model.name,
            ">Calls": model.model_calls,
            ">Input": count_text(model, model.input_tokens),
            ">Cache read": count_text(model, model.cache_read_tokens),
            ">Cache write": count_text(model, model.cache_write_tokens),
            ">Output": count_text(model, model.output_tokens),
            ">Cost": cost_text(model),
        },
    )


def _recurring_errors(page: Page, stats: StatsValue) -> None:
    _table(
        page,
        "The same error in several runs",
        stats.recurring_errors,
        lambda error: {
            "Project": error.project,
            "Tool": error.tool,
            ">Runs": error.sessions,
            ">Calls": error.calls,
            "Such as": f"{error.places[0].trace_id}:{error.places[0].operation_id}",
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
            ">Tokens": tokens_text(agent),
            ">Cost": cost_text(agent),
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
        page.add(f"  Time: p50 {time_text(time.p50)}, p95 {time_text(time.p95)} ({counted(time.runs, 'run')})")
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
            ">Tokens wasted": tokens_text(trace.waste).replace(UNKNOWN, ""),
            ">Money wasted": cost_text(trace.waste).replace(UNKNOWN, ""),
            ">Run's cost": cost_text(trace),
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
            ">Time": time_text(trace.duration_ms),
            ">Tokens": tokens_text(trace),
            ">Cost": cost_text(trace),
            ">Findings": trace.findings,
            "File": safe_name(trace.file),
        },
        whole=True,
    )
