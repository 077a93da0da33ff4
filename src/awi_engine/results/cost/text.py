"""`cost` for people, and as folded stacks for a flame graph."""

from collections.abc import Callable, Sequence
from heapq import nlargest

from awi_engine.analysis.cost.groups import NEEDS_CONTENT
from awi_engine.analysis.totals import known_sum
from awi_engine.core.wording import compact, counted, dollars
from awi_engine.privacy.names import safe_name
from awi_engine.results.cost.build import TraceCost, frame
from awi_engine.results.cost.shapes import CostValue, SourceValue, TraceCostValue
from awi_engine.results.layout import Page

SOURCE_NAMES = {
    "start": "first prompt, with instructions and tools",
    "user": "prompt",
    "reply": "the model's reply",
    "summary": "what a compaction kept",
    "other": "fees, totals or a prompt of its own",
}
MISS_CAUSES = {"idle": "the cache expired in an idle gap", "model": "the model changed", "unknown": "not recorded"}
_MOST_ROWS = 15
_LONGEST_GIST = 44
_BAR = 16
Bars = Callable[[int], list[str]]


def cost_text(cost: CostValue, *, show_content: bool = False, color: bool = False) -> str:
    page, traces = Page(color=color), cost.traces
    total = known_sum(trace.estimated_cost_usd for trace in traces)
    tokens = known_sum(trace.input_tokens for trace in traces)
    title = [traces[0].trace_id, safe_name(traces[0].file)] if len(traces) == 1 else [counted(len(traces), "trace")]
    title += [] if tokens is None else [f"{compact(tokens)} input tokens"]
    unpriced = any(
        trace.cost_is_lower_bound or (trace.sources and trace.estimated_cost_usd is None) for trace in traces
    )
    title += [] if total is None else [dollars(total, at_least=unpriced)]
    page.add(page.paint(" · ".join(title), "bold"))
    if len(traces) == 1:
        for sentence in traces[0].summary:
            page.wrapped(sentence)
    else:
        if copied := sum(trace.copied_calls for trace in traces):
            page.wrapped(f"Left out: {counted(copied, 'model call')} copied into resumed or forked sessions.")
        _runs(page, traces)
    _sources(page, traces)
    _groups(page, cost, several=len(traces) > 1)
    if cost.groups and cost.grouped_by in NEEDS_CONTENT and not show_content:
        page.add(page.paint(f"  Pass --show-content to see the {cost.grouped_by}s' names.", "dim"))
    _misses(page, traces)
    page.warnings(cost.warnings)
    return page.text()


def folded_text(cost: CostValue, traces: list[TraceCost]) -> str:
    """One line for each source: its frames, a space, and the tokens that were carried."""
    return "".join(
        f"{value.trace_id};{stack}{_frames(source)} {source.carried_tokens}\n"
        for value, trace in zip(cost.traces, traces, strict=True)
        for source, stack in zip(value.sources, trace.stacks, strict=True)
        if source.carried_tokens
    )


def _frames(source: SourceValue) -> str:
    last = f"{source.operation_id} {source.gist}" if source.gist else source.operation_id
    return ";".join(frame(name) for name in (source.kind, source.tool, last) if name)


def _table(
    page: Page,
    title: str,
    header: Sequence[str],
    rows: list[list[str]],
    align: str,
    count: int,
    bars: Bars | None = None,
) -> None:
    if not rows:
        return
    page.heading(title)
    page.table(header, rows, align, cut="Source" if "Source" in header else None, bars=bars)
    if count > len(rows):
        page.add(page.paint(f"  and {count - len(rows):,} more in --json", "dim"))


def _price(cost: float | None, *, at_least: bool = False) -> str:
    return "unpriced" if cost is None else dollars(cost, at_least=at_least)


def _bars(amounts: list[tuple[float | None, int]]) -> Bars:
    """By cost, or by tokens where nothing is priced."""
    weights = [cost or 0 for cost, _ in amounts] if any(cost for cost, _ in amounts) else [each[1] for each in amounts]

    def drawn(room: int) -> list[str]:
        halves = [round(2 * min(room, _BAR) * weight / (max(weights) or 1)) for weight in weights]
        return ["━" * (each // 2) + "╸" * (each % 2) for each in halves]

    return drawn


def _runs(page: Page, traces: list[TraceCostValue]) -> None:
    dearest = nlargest(_MOST_ROWS, traces, key=lambda trace: (trace.estimated_cost_usd or 0, trace.input_tokens or 0))
    rows = [
        [trace.trace_id, "unknown", "unknown", safe_name(trace.file)]
        if trace.input_tokens is None and trace.estimated_cost_usd is None
        else [
            trace.trace_id,
            compact(trace.input_tokens or 0),
            _price(trace.estimated_cost_usd, at_least=trace.cost_is_lower_bound),
            safe_name(trace.file),
        ]
        for trace in dearest
    ]
    _table(page, "Dearest runs", ("Trace", "Input", "Cost", "File"), rows, "<>><", len(traces))


def _place(trace_id: str, operation_id: str, several: bool) -> str:
    return f"{trace_id}:{operation_id}" if several else operation_id


def _sources(page: Page, traces: list[TraceCostValue]) -> None:
    every = [(trace.trace_id, source) for trace in traces for source in trace.sources[:_MOST_ROWS]]
    dearest = nlargest(_MOST_ROWS, every, key=lambda pair: (pair[1].cost_usd or 0, pair[1].carried_tokens))
    bars = _bars([(source.cost_usd, source.carried_tokens) for _, source in dearest])
    rows = [
        [
            _place(trace_id, source.operation_id, len(traces) > 1),
            _described(source),
            compact(source.tokens),
            f"{source.calls:,}",
            compact(source.carried_tokens),
            _price(source.cost_usd),
        ]
        for trace_id, source in dearest
    ]
    header = ("At", "Source", "Size", "Calls", "Carried", "Cost")
    _table(page, "Dearest sources", header, rows, "<<>>>>", sum(len(trace.sources) for trace in traces), bars)


def _described(source: SourceValue) -> str:
    words = " ".join(word for word in (source.tool, source.gist) if word) or SOURCE_NAMES.get(source.kind, "")
    return words if len(words) <= _LONGEST_GIST else words[: _LONGEST_GIST - 1] + "…"


def _groups(page: Page, cost: CostValue, *, several: bool) -> None:
    groups, by = cost.groups[:_MOST_ROWS], cost.grouped_by
    bars = _bars([(group.cost_usd, group.carried_tokens) for group in groups])
    rows = []
    for group in groups:
        place = _place(group.trace_id, group.operation_id, several) if group.trace_id and group.operation_id else ""
        rows.append([f"{place} {group.name}".lstrip(), compact(group.carried_tokens), _price(group.cost_usd)])
    title = f"Results by {by}" if by in ("tool", *NEEDS_CONTENT) else f"Spend by {by}"
    header = (by.capitalize(), "Tokens" if by == "token" else "Carried", "Cost")
    _table(page, title, header, rows, "<>>", len(cost.groups), bars)


def _misses(page: Page, traces: list[TraceCostValue]) -> None:
    every = [(trace.trace_id, miss) for trace in traces for miss in trace.cache_misses]
    rows = [
        [
            _place(trace_id, miss.operation_id, len(traces) > 1),
            compact(miss.tokens),
            _price(miss.extra_cost_usd),
            MISS_CAUSES[miss.cause],
        ]
        for trace_id, miss in nlargest(_MOST_ROWS, every, key=lambda pair: pair[1].extra_cost_usd or 0)
    ]
    _table(page, "Cache misses", ("At", "Tokens", "Extra", "Cause"), rows, "<>><", len(every))
