"""Phrases about an operation that hold no recorded content."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from awi_engine.analysis.totals import Meter, Totals, known_sum
from awi_engine.analysis.waits import CallTime
from awi_engine.core.model import Operation, TestRun, Usage, operation_alias
from awi_engine.core.wording import compact, counted, dollars, duration
from awi_tui.documents.lens import Lens
from awi_tui.feed.loaded import LoadedTrace
from awi_tui.text.lines import Span, muted

if TYPE_CHECKING:
    from awi_engine.analysis.changes import ChangedFile
    from awi_engine.analysis.cost.model import CacheMiss

_RELEASE_DATE = re.compile(r"(?<=.)-20\d\d-?\d\d-?\d\d$")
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
    return [link(index), Span(gap + short_name(operations[index], lens))]


def short_name(operation: Operation, lens: Lens) -> str:
    """For a row, which needs the room. The detail pane has a model's release date."""
    return _RELEASE_DATE.sub("", lens.name(operation)) if operation.type == "model" else lens.name(operation)


def alias_width(operations: int) -> int:
    return len(operation_alias(operations - 1))


def sign_of(operation: Operation) -> Span:
    return Span(" ⊘", "warning") if operation.declined else Span(" ✗", "error") if operation.failed else Span("")


def status_of(operation: Operation) -> Span:
    if operation.declined:
        return Span("⊘ declined", "warning")
    if operation.status == "unknown":
        return Span("no status recorded", "muted")
    return Span("✗ failed", "error") if operation.failed else Span("✓ ok", "ok")


def outcome_sign(loaded: LoadedTrace, index: int) -> Span:
    """Like `sign_of`, with what the call's output says."""
    operation, tests = loaded.shape.operations[index], loaded.outcomes.tests.get(index)
    if tests and tests.outcome == "fail":
        return Span(" ✗ tests", "error")
    return Span(" ∅", "faint") if index in loaded.outcomes.empty_searches else sign_of(operation)


def tests_phrase(run: TestRun) -> Span:
    counts = [f"{count:,} {word}" for count, word in ((run.failed, "failed"), (run.passed, "passed")) if count]
    word, role = {"fail": ("failed", "error"), "pass": ("passed", "ok"), "unknown": ("outcome not shown", "muted")}[
        run.outcome
    ]
    told = counts and (run.outcome != "fail" or run.failed)
    return Span(f"tests: {', '.join(counts) if told else word}", role)


def line_counts(files: Sequence[ChangedFile]) -> list[Span]:
    """Lines added and removed, where any are known."""
    added, removed = known_sum(file.added for file in files), known_sum(file.removed for file in files)
    floor = "≥" * any(file.at_least or file.added is None for file in files)
    return [] if added is None else [Span(f"{floor}+{added:,}", "added"), Span(f"-{removed:,}", "removed")]


def time_phrases(time: CallTime) -> list[Span]:
    if time.unsplit:
        return [Span(duration(time.unsplit)), muted("with any wait for approval")]
    return [Span(time_of(time.worked)), Span(f"waited {duration(time.waited)}" if time.waited else "", "warning")]


def cause_of(miss: CacheMiss) -> str:
    if miss.cause == "idle":
        return f"after {time_of(miss.gap)} idle"
    return "the model changed" if miss.cause == "model" else "cause unknown"


def meter_of(loaded: LoadedTrace) -> Meter:
    """Without prices until they have come: the price list is slow to load."""
    return loaded.analysis.meter if loaded.summary.prices else loaded.analysis.unpriced_meter


def tokens_between(loaded: LoadedTrace, start: int, end: int) -> str:
    """Of a range of places."""
    tokens = round(loaded.tokens.between(start, end))
    return "≥" * loaded.tokens.is_floor(start, end) + compact(tokens) if tokens else ""


def cost_between(loaded: LoadedTrace, start: int, end: int) -> str:
    """Of a range of places."""
    if (prices := loaded.summary.prices) is None or not (cost := prices.sums.between(start, end)):
        return ""
    return dollars(cost, at_least=prices.sums.is_floor(start, end))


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


def time_of(nanoseconds: int | None) -> str:
    return "" if nanoseconds is None else duration(nanoseconds)


def tokens_of(totals: Totals) -> str:
    return "" if totals.tokens is None else f"{'≥' if totals.unmetered else ''}{compact(totals.tokens)}"


def cost_of(totals: Totals) -> str:
    if totals.cost is None:
        return "unpriced" if totals.unpriced else ""
    return dollars(totals.cost, at_least=totals.cost_is_floor)


def totals_phrases(totals: Totals, empty_searches: int = 0) -> list[Span | str | None]:
    """Searches that matched nothing are recorded as failures, and are told apart from them."""
    failed = totals.failed_tool_calls - empty_searches
    return [
        counted(totals.model_calls, "model call") if totals.model_calls else None,
        counted(totals.tool_calls, "tool call") if totals.tool_calls else None,
        Span(f"{failed:,} failed", "error") if failed > 0 else None,
        muted(f"{empty_searches:,} matched nothing") if empty_searches else None,
        Span(f"{totals.declined_tool_calls:,} declined", "warning") if totals.declined_tool_calls else None,
        tokens_of(totals) and f"{tokens_of(totals)} tokens",
        cost_of(totals),
    ]
