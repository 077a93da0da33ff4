"""Models' rates in US dollars, from the list that ships with genai-prices. Nothing is fetched.

Importing that list takes longer than reading most runs, so each model's rates are kept in the user's cache folder.
"""

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cache, lru_cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from awi_engine.core.config import Rates
from awi_engine.core.storage import cache_folder, digest, write_private
from awi_engine.core.times import MINUTE

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice, PriceCalculation

_SLOT = 30 * MINUTE  # prices change with the date, and a few with the time of day
_SLOTS_A_DAY = 48
_EPOCH = date(1970, 1, 1)
_MILLION = 10**6
_LONGEST_NAME = 200
_DISCOUNTS = ("batch", "flex")
_TOKEN_PRICES = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok")

_LOCAL_PROVIDER = re.compile(r"ollama|lm[-_ ]?studio|llama[-_.]?(?:cpp|file)|vllm|sglang|gpt4all|^(?:oss|local|mlx)")
_LOCAL_MODEL = re.compile(r":(?:latest|[\dx.]+b\b)|gguf\b")  # Ollama's tags, and files of weights
_BEDROCK_MODEL = re.compile(r"(?:[a-z-]+\.)?(?:anthropic|amazon|meta|mistral|cohere|ai21|deepseek|openai|qwen)\.[a-z]")
# By the start of a name that the list does not know, or takes for another provider's.
_PROVIDERS = {
    "azure": "azure",
    "az.": "azure",
    "aws": "aws",
    "gcp": "google",
    "x_ai": "x-ai",
    "z-ai": "zai",
    "together": "together",
    "fireworks": "fireworks",
}


class Tariff(Struct, frozen=True, array_like=True):
    """A model's prices at one time. A prompt longer than an edge pays the next rates on all its tokens."""

    edges: tuple[int, ...]
    rates: tuple[Rates, ...]
    at_least: bool = False  # a dearer tier was asked for, of which the list has no price

    def for_prompt(self, tokens: int) -> Rates:
        return self.rates[bisect_left(self.edges, tokens)]


class Schedule(Struct, frozen=True, array_like=True):
    """A model's prices at any time."""

    changes: tuple[int, ...]  # the days since the epoch on which they changed
    periods: tuple[tuple[Tariff, ...], ...]  # between those: one tariff, or one for each half hour of the day

    def at(self, time: int | None) -> Tariff:
        """An untimed call gets the newest price, whatever the clock says."""
        if time is None:
            return self.periods[-1][0]
        slot = time // _SLOT
        period = self.periods[bisect_right(self.changes, slot // _SLOTS_A_DAY)]
        return period[slot % len(period)]


@cache
def edition() -> str:
    """Changes with the list, and with the way in which we read it."""
    library = find_spec("genai_prices")
    files = [__file__, *([library.origin] if library and library.origin else [])]
    return digest([(file, os.path.getmtime(file), os.path.getsize(file)) for file in files])


@lru_cache(maxsize=1024)
def schedule_of(model: str, provider: str | None, tier: str | None) -> Schedule | None:
    """None for a model that is not listed, or that runs on the user's own machine."""
    model, provider = model[:_LONGEST_NAME].lower(), provider and provider[:_LONGEST_NAME].lower()
    if _LOCAL_MODEL.search(model) or any(map(_LOCAL_PROVIDER.search, (provider or "", model.rpartition("/")[0]))):
        return None
    path = cache_folder() / "prices" / digest([model, provider, tier])
    with suppress(OSError, msgspec.DecodeError):
        kept_edition, kept = msgspec.json.decode(path.read_bytes(), type=tuple[str, Schedule | None])
        if kept_edition == edition():
            return kept
    schedule = _look_up(model, provider, tier)
    with suppress(OSError):
        write_private(path, msgspec.json.encode((edition(), schedule)))
    return schedule


def _spellings(model: str, provider: str | None) -> Iterator[tuple[str, str | None]]:
    """Names and providers under which the list may have a model, the most exact first."""
    model = model.removesuffix("[1m]")  # Claude Code's mark for the long context window
    prefix, _, bare = model.rpartition("/")
    route, _, routed = model.partition("/")
    if _BEDROCK_MODEL.match(bare):
        yield bare, "aws"
    for name, seller in ((model, provider), (routed, route), (bare, prefix), (bare, provider)):
        if name and seller:
            known = (listed for start, listed in _PROVIDERS.items() if seller.startswith(start))
            yield name, next(known, seller.partition(".")[0])  # the AI SDK adds its API, as in `groq.chat`
    yield model, None
    yield bare, None


def _look_up(model: str, provider: str | None, tier: str | None) -> Schedule | None:
    from genai_prices import Usage, calc_price

    for name, seller in dict.fromkeys(_spellings(model, provider)):
        with suppress(LookupError):
            return _schedule(name, calc_price(Usage(), name, provider_id=seller), tier)
    return None


def _schedule(name: str, found: "PriceCalculation", tier: str | None) -> Schedule:
    from genai_prices import Usage, calc_price
    from genai_prices.types import StartDateConstraint, TimeOfDateConstraint

    listed = found.model
    conditional = listed.prices if isinstance(listed.prices, list) else []
    constraints = [each.constraint for each in conditional] + [each.constraint for each in listed.price_variants or ()]
    days = sorted({(each.start_date - _EPOCH).days for each in constraints if isinstance(each, StartDateConstraint)})
    slots = _SLOTS_A_DAY if any(isinstance(each, TimeOfDateConstraint) for each in constraints) else 1
    context = dict.fromkeys(("speed", "service_tier", "processing"), tier) if tier else None  # each provider's word
    measured: dict[str, Tariff] = {}

    def tariff(day: int, slot: int) -> Tariff:
        moment = datetime.fromtimestamp(0, UTC) + timedelta(days=day, minutes=30 * slot)
        price = calc_price(
            Usage(), name, provider_id=found.provider.id, genai_request_timestamp=moment, price_context=context
        ).model_price
        if repr(price) not in measured:
            unlisted = tier is not None and tier not in _DISCOUNTS and price == listed.get_prices(moment)
            measured[repr(price)] = _tariff(price, at_least=unlisted)
        return measured[repr(price)]

    return Schedule(tuple(days), tuple(tuple(tariff(day, slot) for slot in range(slots)) for day in (0, *days)))


def _tariff(price: "ModelPrice", *, at_least: bool) -> Tariff:
    from genai_prices.types import TieredPrices

    prices = [getattr(price, key) for key in _TOKEN_PRICES]
    edges = sorted({tier.start for each in prices if isinstance(each, TieredPrices) for tier in each.tiers})
    return Tariff(tuple(edges), tuple(_rates(price, edge + 1) for edge in (0, *edges)), at_least)


def _rates(price: "ModelPrice", size: int) -> Rates:
    """The library takes 0.2 ms a call, so it is asked once what each kind of token costs in a prompt of this size."""
    from genai_prices import Usage

    def extra(tokens: int, **counts: int) -> float:
        """For each of some tokens, over the price of a request with no tokens, or with the prompt alone."""
        base = price.calc_price(Usage(input_tokens=size if "output_tokens" in counts else 0))
        return float((price.calc_price(Usage(**counts))["total_price"] - base["total_price"]) / tokens)

    return Rates(
        input=extra(size, input_tokens=size),
        output=extra(_MILLION, input_tokens=size, output_tokens=_MILLION),
        cache_read=extra(size, input_tokens=size, cache_read_tokens=size),
        cache_write=extra(size, input_tokens=size, cache_write_tokens=size),
        cache_write_1h=extra(size, input_tokens=size, cache_write_tokens=size, cache_write_1h_tokens=size),
        request=float(price.calc_price(Usage(input_tokens=0))["total_price"]),
        web_search=extra(1, input_tokens=0, web_searches=1),
    )
