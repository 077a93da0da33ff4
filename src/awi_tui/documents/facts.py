"""Phrases about an operation that hold no recorded content."""

import re

from awi_engine.analysis.totals import Meter, Totals
from awi_engine.core.model import Operation, Usage, operation_alias
from awi_engine.core.wording import compact, counted, dollars, duration
from awi_tui.documents.lens import Lens
from awi_tui.feed.loaded import LoadedTrace
from awi_tui.text.lines import Span

_ALIAS = re.compile(r"\b(op-\d+)\b")


def link(index: int) -> Span:
    return Span(operation_alias(index), "link", index)


def linked(sentence: str) -> list[Span]:
    """One of our own sentences, in which each `op-N` can be clicked."""
    return [link(int(part[3:]) - 1) if at % 2 else Span(part) for at, part in enumerate(_ALIAS.split(sentence))]


def named(loaded: LoadedTrace, index: int, lens: Lens) -> list[Span]:
    """The names line up, whatever the aliases' lengths."""
    operations = loaded.shape.operations
    gap = " " * (alias_width(len(operations)) + 1 - len(operation_alias(index)))
    return [link(index), Span(gap + lens.name(operations[index]))]


def alias_width(operations: int) -> int:
    return len(operation_alias(operations - 1))


def sign_of(operation: Operation) -> Span:
    return Span(" ⊘", "warning") if operation.declined else Span(" ✗" if operation.failed else "", "error")


def status_of(operation: Operation) -> Span:
    if operation.declined:
        return Span("⊘ declined", "warning")
    if operation.status == "unknown":
        return Span("no status recorded", "muted")
    return Span("✗ failed", "error") if operation.failed else Span("✓ ok", "ok")


def meter_of(loaded: LoadedTrace) -> Meter:
    """With the prices that have come so far: it never works one out."""
    costs = loaded.summary.costs
    meter = Meter(loaded.shape, priced=costs is not None)
    meter.costs = costs or {}
    return meter


def usage_phrases(usage: Usage) -> list[str]:
    floor = "≥" if usage.at_least else ""
    counts = [
        (usage.input, "in"),
        (usage.cache_read or None, "cached"),
        (usage.cache_write or None, "to cache"),
        (usage.output, "out"),
        (usage.total if usage.input is None and usage.output is None else None, "in all"),
    ]
    return [f"{floor}{compact(count)} {label}" for count, label in counts if count is not None]


def tokens_used(usage: Usage | None) -> int:
    return 0 if usage is None else (usage.input or 0) + (usage.output or 0) or usage.total or 0


def time_of(nanoseconds: int | None) -> str:
    return "" if nanoseconds is None else duration(nanoseconds)


def tokens_of(totals: Totals) -> str:
    return "" if totals.tokens is None else f"{'≥' if totals.unmetered else ''}{compact(totals.tokens)}"


def cost_of(totals: Totals) -> str:
    if totals.cost is None:
        return "unpriced" if totals.unpriced else ""
    return dollars(totals.cost, at_least=totals.cost_is_floor)


def totals_phrases(totals: Totals) -> list[Span | str | None]:
    return [
        counted(totals.model_calls, "model call") if totals.model_calls else None,
        counted(totals.tool_calls, "tool call") if totals.tool_calls else None,
        Span(f"{totals.failed_tool_calls:,} failed", "error") if totals.failed_tool_calls else None,
        Span(f"{totals.declined_tool_calls:,} declined", "warning") if totals.declined_tool_calls else None,
        tokens_of(totals) and f"{tokens_of(totals)} tokens",
        cost_of(totals),
    ]
