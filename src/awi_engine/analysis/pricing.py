"""What an operation's usage costs, in US dollars, by kind of token."""

from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct

from awi_engine.core.config import Prices, Rates, is_listed
from awi_engine.core.model import Operation

if TYPE_CHECKING:
    from awi_engine.analysis.price_list import Schedule

SMALLEST_CACHED = 1024  # tokens: providers cache no shorter prompt


class Price(Struct, frozen=True, gc=False):
    input: float = 0.0  # of the tokens that were neither read from the cache nor written to it
    cache_read: float = 0.0
    cache_write: float = 0.0
    output: float = 0.0
    fees: float = 0.0  # for requests and searches; also a recorded cost that cannot be split
    at_least: bool = False  # a dearer tier, or a search, has no known price

    @property
    def total(self) -> float:
        return self.input + self.cache_read + self.cache_write + self.output + self.fees

    @property
    def unsplit(self) -> bool:
        """Whether it says nothing of what any token cost."""
        return bool(self.fees) and self.fees == self.total

    def scaled_to(self, total: float) -> "Price":
        """A cost that is known otherwise, split in the same proportions."""
        if not self.total:
            return Price(fees=total)
        parts = (self.input, self.cache_read, self.cache_write, self.output, self.fees)
        plain, read, written, output, fees = (part * total / self.total for part in parts)
        return Price(plain, read, written, output, fees)


def _own_rates(prices: Prices, model: str) -> Rates | None:
    """A model's own name wins over a pattern, and a longer pattern over a shorter one."""
    names = (model.lower(), model.lower().rpartition("/")[2])
    fitting = [entry for entry in prices if any(is_listed(name, (entry[0].lower(),)) for name in names)]
    return max(fitting, key=lambda entry: (entry[0].lower() in names, len(entry[0])))[1] if fitting else None


def is_priced_by(prices: Prices, model: str | None) -> bool:
    return bool(prices and model and _own_rates(prices, model))


@lru_cache(maxsize=1024)
def _schedule(model: str, provider: str | None, tier: str | None, prices: Prices) -> "Schedule | None":
    from awi_engine.analysis.price_list import Schedule, Tariff, schedule_of  # a plain report prices nothing

    if rates := _own_rates(prices, model):
        return Schedule((), ((Tariff((), (rates,)),),))
    return schedule_of(model, provider, tier)


def _tariff(operation: Operation, prices: Prices) -> tuple[Rates, bool] | None:
    usage = operation.usage
    if usage is None or operation.model is None or (usage.input is None and usage.output is None):
        return None
    if (schedule := _schedule(operation.model, operation.provider, usage.tier, prices)) is None:
        return None
    tariff = schedule.at(operation.start)
    if not tariff.edges:
        return tariff.rates[0], tariff.at_least
    # A whole run's total says nothing of how long any one prompt was, so it takes the lowest tier.
    prompt = (usage.input or 0) // max(usage.calls, 1) if operation.type == "model" else 0
    return tariff.for_prompt(prompt), tariff.at_least


def rates_of(operation: Operation, prices: Prices = ()) -> Rates | None:
    """What each kind of token cost in this call. The user's `prices` win over the list."""
    found = _tariff(operation, prices)
    return found[0] if found else None


def may_hide_cache_use(operation: Operation, prices: Prices = ()) -> bool:
    """Whether its prompt is long enough for a cache that has prices of its own, and its usage says nothing of one."""
    usage = operation.usage
    if usage is None or usage.cache_read is not None or usage.cache_write is not None:
        return False
    if (usage.input or 0) < SMALLEST_CACHED * max(usage.calls, 1):
        return False
    return (rates := rates_of(operation, prices)) is not None and rates.cache_read != rates.input


def price_of(operation: Operation, prices: Prices = ()) -> Price | None:
    """What an operation's own usage costs at its own model's rates. None if either is unknown."""
    if (usage := operation.usage) is None or (found := _tariff(operation, prices)) is None:
        return None
    rates, at_least = found
    read, written = usage.cache_read or 0, usage.cache_write or 0
    kept = min(usage.cache_write_1h, written) if usage.cache_write_1h else 0
    fresh = (usage.input or 0) - read - written
    return Price(
        rates.input * fresh if fresh > 0 else 0.0,
        rates.cache_read * read,
        rates.cache_write * (written - kept) + rates.cache_write_1h * kept,
        rates.output * (usage.output or 0),
        rates.request * usage.calls + rates.web_search * usage.web_searches,
        at_least or bool(usage.web_searches and not rates.web_search),
    )
