"""Totals as the cells of a table."""

from awi_engine.core.times import MILLISECOND
from awi_engine.core.wording import compact, dollars, duration
from awi_engine.results.stats.shapes import Spend

UNKNOWN = "unknown"


def count_text(spend: Spend, *counts: int | None) -> str:
    known = [count for count in counts if count is not None]
    return f"{'≥' if spend.tokens_are_lower_bound else ''}{compact(sum(known))}" if known else UNKNOWN


def tokens_text(spend: Spend) -> str:
    return count_text(spend, spend.input_tokens, spend.output_tokens)


def cost_text(spend: Spend) -> str:
    if spend.estimated_cost_usd is None:
        return UNKNOWN if spend.input_tokens is None and spend.output_tokens is None else "unpriced"
    return dollars(spend.estimated_cost_usd, at_least=spend.cost_is_lower_bound)


def time_text(milliseconds: float | None) -> str:
    return UNKNOWN if milliseconds is None else duration(round(milliseconds * MILLISECOND))
