"""Totals as the fields of a result. Several commands show them."""

from collections.abc import Iterable
from typing import Any

from awi_engine.analysis.tally import Tally
from awi_engine.analysis.totals import Totals, combined
from awi_engine.core.result import milliseconds
from awi_engine.results.stats.shapes import ModelValue, ToolValue, WasteValue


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


def waste_fields(totals: Totals) -> dict[str, Any]:
    return spend_fields(totals) | {"duration_ms": milliseconds_of(totals.duration)}


def milliseconds_of(nanoseconds: int | None) -> float | None:
    return None if nanoseconds is None else milliseconds(nanoseconds)


def share(part: int | None, whole: int | None) -> float | None:
    return None if part is None or not whole else round(part / whole, 4)


def merged(named: Iterable[tuple[str, Totals]]) -> list[tuple[str, Totals]]:
    groups: dict[str, list[Totals]] = {}
    for name, totals in named:
        groups.setdefault(name, []).append(totals)
    return sorted(((name, combined(group)) for name, group in groups.items()), key=lambda pair: dearest(*pair))


def dearest(name: str, totals: Totals) -> tuple[float, int, int, int, str]:
    return -(totals.cost or 0), -(totals.tokens or 0), -(totals.duration or 0), -totals.operations, name


def totals_fields(tallies: list[Tally]) -> dict[str, Any]:
    """Those of `TotalsValue`, for a result that extends it."""
    totals = combined(tally.totals for tally in tallies)
    peaks = [tally.peak_context for tally in tallies if tally.peak_context is not None]
    return work_fields(totals) | {
        "traces": len(tallies),
        "operations": totals.operations,
        "cache_share": share(totals.cache_read_tokens, totals.input_tokens),
        "peak_context_tokens": max(peaks, default=None),
        "findings": sum(tally.findings for tally in tallies),
        "waste": WasteValue(**waste_fields(combined(tally.waste for tally in tallies))),
        "tools": [
            ToolValue(
                name, each.tool_calls, each.failed_tool_calls, each.declined_tool_calls, milliseconds_of(each.duration)
            )
            for name, each in merged(pair for tally in tallies for pair in tally.tools.items())
        ],
        "models": [
            ModelValue(name=name, model_calls=each.model_calls, **waste_fields(each))
            for name, each in merged(pair for tally in tallies for pair in tally.models.items())
        ],
    }
