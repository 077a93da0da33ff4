"""Model calls that paid in full for a prompt that had been in the cache."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from awi_engine.analysis.cost.model import CacheMiss, ContextHistory
from awi_engine.analysis.pricing import SMALLEST_CACHED, Price, price_of, rates_of
from awi_engine.analysis.totals import Meter
from awi_engine.analysis.waits import gap_between
from awi_engine.core.model import Operation, Usage
from awi_engine.core.times import MINUTE


def cache_misses(
    meter: Meter, history: ContextHistory, compacted: set[int], prices: dict[int, Price]
) -> Iterator[CacheMiss]:
    operations = meter.shape.operations
    calls = [(index, usage) for index in history.calls if (usage := operations[index].usage)]
    if not any(usage.cache_read or usage.cache_write for _, usage in calls):
        return
    life = (60 if any(usage.cache_write_1h for _, usage in calls) else 5) * MINUTE
    for (earlier, before), (index, usage) in pairwise(calls):
        previous, read = before.input or 0, usage.cache_read or 0
        if 2 * read < previous and previous >= SMALLEST_CACHED and index not in compacted:
            gap = gap_between(operations[earlier], operations[index])
            cause: Literal["idle", "model", "unknown"] = "idle" if gap is not None and gap > life else "unknown"
            if len({operations[earlier].model, operations[index].model} - {None}) == 2:
                cause = "model"
            extra = _extra_cost(meter, operations[index], usage, previous, prices.get(index))
            yield CacheMiss(index, previous - read, extra, cause, gap)


def _extra_cost(meter: Meter, call: Operation, usage: Usage, previous: int, paid: Price | None) -> float | None:
    """What the tokens that missed cost, less what reading them would have."""
    rates, listed = rates_of(call, meter.prices), price_of(call, meter.prices)
    if rates is None or listed is None or paid is None:
        return None
    missed = max(min(previous, usage.input or 0) - (usage.cache_read or 0), 0)
    written = min(usage.cache_write or 0, missed)
    cost = listed.cache_write * written / (usage.cache_write or 1) + rates.input * (missed - written)
    return max(cost - rates.cache_read * missed, 0.0) * (paid.total / listed.total if listed.total else 0.0)
