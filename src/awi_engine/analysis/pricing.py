"""Estimated prices in US dollars, from the table that ships with genai-prices. Nothing is fetched."""

from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from awi_engine.core.model import Operation
from awi_engine.core.times import MINUTE

_SLOT = 30 * MINUTE  # prices change with the date, and a few with the time of day
_LATEST = 3_000_000  # a slot far ahead: an untimed call gets the newest price whatever the clock says
_MILLION = 10**6


class _Rates(NamedTuple):
    request: float
    input: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    output: float


class _Tariff:
    """One model's prices. The library takes 0.2 ms a call, so it is asked once for each tier's rates."""

    def __init__(self, price: Any) -> None:
        self._price = price
        self._edges = sorted({tier.start for each in vars(price).values() for tier in getattr(each, "tiers", ())})
        self._rates: dict[int, _Rates] = {}

    def rates(self, prompt: int) -> _Rates:
        tier = bisect_left(self._edges, prompt)
        if tier not in self._rates:
            self._rates[tier] = self._measure(self._edges[tier - 1] + 1 if tier else 1)
        return self._rates[tier]

    def _measure(self, size: int) -> _Rates:
        from genai_prices import Usage

        def total(**counts: int) -> Any:
            return self._price.calc_price(Usage(**counts))["total_price"]

        request = total(input_tokens=0)
        shares: list[dict[str, int]] = [
            {},
            {"cache_read_tokens": size},
            {"cache_write_tokens": size},
            {"cache_write_tokens": size, "cache_write_1h_tokens": size},
        ]
        inputs = [(total(input_tokens=size, **share) - request) / size for share in shares]
        output = (total(input_tokens=size, output_tokens=_MILLION) - total(input_tokens=size)) / _MILLION
        return _Rates(*map(float, (request, *inputs, output)))


_tariffs: dict[int, _Tariff] = {}  # by the identity of the library's price, which lives as long as we do


@lru_cache(maxsize=1024)
def _listing(model: str, provider: str | None) -> Any:
    from genai_prices.data_snapshot import get_snapshot

    prefix, _, bare = model.rpartition("/")
    for name, seller in ((model, provider), (bare, prefix or provider), (model, None), (bare, None)):
        try:
            return get_snapshot().find_provider_model(name, None, seller, None)[1]
        except LookupError:
            continue
    return None


@lru_cache(maxsize=4096)
def _tariff(model: str, provider: str | None, slot: int) -> _Tariff | None:
    if (listing := _listing(model[:200], provider)) is None:
        return None
    price = listing.get_prices(datetime.fromtimestamp(0, UTC) + timedelta(minutes=30 * min(max(slot, 0), _LATEST)))
    if id(price) not in _tariffs:
        _tariffs[id(price)] = _Tariff(price)
    return _tariffs[id(price)]


def list_price(operation: Operation) -> float | None:
    """What an operation's own usage costs at its own model's prices. None if either is unknown."""
    usage = operation.usage
    if usage is None or operation.model is None or (usage.input is None and usage.output is None):
        return None
    slot = _LATEST if operation.start is None else operation.start // _SLOT
    if (tariff := _tariff(operation.model, operation.provider, slot)) is None:
        return None
    # A whole run's total says nothing of how long any one prompt was, so it takes the lowest tier.
    rates = tariff.rates((usage.input or 0) if operation.type == "model" else 0)
    read, written = usage.cache_read or 0, usage.cache_write or 0
    kept = min(usage.cache_write_1h or 0, written)
    return (
        rates.request
        + rates.input * max((usage.input or 0) - read - written, 0)
        + rates.cache_read * read
        + rates.cache_write * (written - kept)
        + rates.cache_write_1h * kept
        + rates.output * (usage.output or 0)
    )
