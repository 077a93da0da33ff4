"""`stats` for people, drawn from its JSON result."""

from collections.abc import Callable, Sequence
from typing import Any

from awi_engine.core.times import MILLISECOND
from awi_engine.core.wording import compact, counted, dollars, duration
from awi_engine.privacy.names import safe_name
from awi_engine.results.layout import Page
from awi_engine.rules import RULES

Row = dict[str, Any]
Column = tuple[str, Callable[[Row], str]]  # a title that starts with ">" is aligned right
UNKNOWN = "unknown"
_MOST_ROWS = 20


def _tokens(row: Row, *keys: str) -> str:
    known = [row[key] for key in keys or ("inputTokens", "outputTokens") if row[key] is not None]
    return f"{'≥' if row['tokensAreLowerBound'] else ''}{compact(sum(known))}" if known else UNKNOWN


def _cost(row: Row) -> str:
    if row["estimatedCostUsd"] is None:
        return UNKNOWN if row["inputTokens"] is None and row["outputTokens"] is None else "unpriced"
    return dollars(row["estimatedCostUsd"], at_least=row["costIsLowerBound"])


def _time(milliseconds: float | None) -> str:
    return UNKNOWN if milliseconds is None else duration(round(milliseconds * MILLISECOND))


def _plain(title: str, key: str) -> Column:
    return title, lambda row: "" if row[key] is None else f"{row[key]:,}" if type(row[key]) is int else str(row[key])


_TOKENS: Column = (">Tokens", _tokens)
_COST: Column = (">Cost", _cost)
_TIME: Column = (">Time", lambda row: _time(row["durationMs"]))
_FILE: Column = ("File", lambda row: safe_name(row["file"]))
_AGENT: Column = ("Agent", lambda row: row["agent"] or "main")
_AT = _plain("At", "operationId")


def _table(page: Page, title: str, rows: Sequence[Row], *columns: Column, most: int | None = _MOST_ROWS) -> None:
    if not rows:
        return
    page.heading(title)
    page.table(
        [name.lstrip(">") for name, _ in columns],
        ([cell(row) for _, cell in columns] for row in rows[:most]),
        "".join(">" if name.startswith(">") else "<" for name, _ in columns),
    )
    if most and len(rows) > most:
        page.add(page.paint(f"  and {len(rows) - most:,} more in --json", "dim"))


def stats_text(stats: Row, *, color: bool = False) -> str:
    page = Page(color=color)
    totals, traces = stats["totals"], stats["traces"]
    _totals(page, totals, traces[0] if len(traces) == 1 else None)
    calls = (_plain(">Calls", "toolCalls"), _plain(">Failed", "failedToolCalls"))
    _table(
        page, "Tools", totals["tools"], _plain("Tool", "name"), *calls, _plain(">Declined", "declinedToolCalls"), _TIME
    )
    _table(
        page,
        "Models",
        totals["models"],
        _plain("Model", "name"),
        _plain(">Calls", "modelCalls"),
        (">Input", lambda row: _tokens(row, "inputTokens")),
        (">Cache read", lambda row: _tokens(row, "cacheReadTokens")),
        (">Cache write", lambda row: _tokens(row, "cacheWriteTokens")),
        (">Output", lambda row: _tokens(row, "outputTokens")),
        _COST,
    )
    waste = (_plain(">Findings", "findings"), _plain(">Runs", "traces"), _TOKENS, _COST, _TIME)
    rule: Column = ("Rule", lambda row: f"{row['ruleId']} {RULES[row['ruleId']].title}")
    _table(page, "Waste by rule", stats["fleet"]["wasteByRule"], rule, *waste)
    _table(page, "Waste by tool", stats["fleet"]["wasteByTool"], _plain("Tool", "name"), *waste)
    if len(traces) == 1:
        _table(page, "Subagents", traces[0]["subagents"], _AT, _plain("Agent", "name"), *calls, _TOKENS, _COST)
        _git_and_tests(page, traces[0])
    else:
        _fleet(page, stats)
    page.warnings(stats["warnings"])
    return page.text()


def _totals(page: Page, totals: Row, only: Row | None) -> None:
    if only:
        page.add(page.paint(f"{only['traceId']} · {safe_name(only['file'])} · {only['format']}", "bold"))
    else:
        page.add(page.paint(counted(totals["traces"], "trace"), "bold"))
    tokens = UNKNOWN
    if _tokens(totals) != UNKNOWN:
        tokens = f"{_tokens(totals, 'inputTokens')} in, {_tokens(totals, 'outputTokens')} out"
    if totals["cacheShare"] is not None:
        tokens += f"; {totals['cacheShare']:.0%} of the input came from the cache"
    peak, waste = totals["peakContextTokens"], totals["waste"]
    floor = (
        " (a lower bound: some usage is unrecorded, a placeholder or unpriced)" if totals["costIsLowerBound"] else ""
    )
    wasted = [f"{_tokens(waste)} tokens", _cost(waste)] if _tokens(waste) != UNKNOWN else []
    facts = {
        "Time": only and _time(only["durationMs"]) + (f", {only['ending']}" if only["ending"] else ""),
        "Operations": f"{totals['operations']:,}, of which {counted(totals['modelCalls'], 'model call')}",
        "Tool calls": "{toolCalls:,}: {failedToolCalls:,} failed, {declinedToolCalls:,} declined".format(**totals),
        "Tokens": tokens,
        "Peak context": UNKNOWN if peak is None else f"{compact(peak)} tokens",
        "Cost": _cost(totals) + floor,
        "Findings": f"{totals['findings']:,}" + (f", wasting {', '.join(wasted)}" if wasted else ""),
    }
    page.add(*(f"  {page.paint(label.ljust(13), 'dim')}{text}" for label, text in facts.items() if text))


def _git_and_tests(page: Page, trace: Row) -> None:
    def command(row: Row) -> str:
        return (
            f"git {row['subcommand']}"
            + (" FORCE" if row["force"] else "")
            + (" (call failed)" if row["callFailed"] else "")
        )

    changes = [row for row in trace["git"] if row["mutating"]]
    reading = len(trace["git"]) - len(changes)
    _table(page, "Git", changes, _AT, _AGENT, ("Operation", command), most=None)
    if reading:
        if not changes:
            page.heading("Git")
        page.add(page.paint(f"  {counted(reading, 'git command')} that only read: see --json", "dim"))
    counts = (_plain(">Passed", "passed"), _plain(">Failed", "failed"), _plain(">Skipped", "skipped"))
    _table(
        page,
        "Test runs",
        trace["tests"],
        _AT,
        _AGENT,
        _plain("Runner", "runner"),
        _plain("Outcome", "outcome"),
        *counts,
        most=None,
    )


def _fleet(page: Page, stats: Row) -> None:
    fleet, traces = stats["fleet"], stats["traces"]
    page.heading("Across runs")
    if fleet["errorRate"] is not None:
        known = counted(fleet["runsWithKnownEnding"], "run")
        page.add(f"  {fleet['errorRate']:.1%} ended on an error or a limit, of the {known} whose ending is recorded")
    page.add(f"  {fleet['runsWithFindings'] / len(traces):.1%} have findings")
    if fleet["toolErrorRate"] is not None:
        page.add(f"  {fleet['toolErrorRate']:.1%} of tool calls failed")
    spreads: list[tuple[str, str, Callable[[float], str]]] = [
        ("Time", "durationMs", _time),
        ("Cost", "estimatedCostUsd", dollars),
    ]
    for label, key, show in spreads:
        if spread := fleet[key]:
            page.add(
                f"  {label}: p50 {show(spread['p50'])}, p95 {show(spread['p95'])} ({counted(spread['runs'], 'run')})"
            )
    by_alias = {trace["traceId"]: trace for trace in traces}
    alias, findings = _plain("Trace", "traceId"), _plain(">Findings", "findings")
    wasted: tuple[Column, ...] = (
        (">Wasted", lambda row: _tokens(row["waste"])),
        (">Its cost", lambda row: _cost(row["waste"])),
    )
    worst = [by_alias[each] for each in fleet["worstTraces"]]
    _table(page, "Worst runs", worst, alias, _plain("Worst", "worstSeverity"), findings, *wasted, _FILE)
    _table(
        page, "Traces", traces, alias, _plain(">Calls", "toolCalls"), _TIME, _TOKENS, _COST, findings, _FILE, most=None
    )
