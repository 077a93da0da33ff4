"""Token counts, from the usage objects that platforms pass on, and from attributes that disagree on what they hold."""

from typing import Any

from awi_engine.core.model import Usage
from awi_engine.formats.fields import count, dig, mapping
from awi_engine.formats.spans.dialects import dialect as ours
from awi_engine.formats.spans.dialects.dialect import Facts, offer

TIERS = ("fast", "priority", "flex", "batch")
_DETAILS = (
    *("input_token_details", "input_tokens_details", "prompt_token_details", "prompt_tokens_details"),
    *("output_token_details", "output_tokens_details", "completion_token_details", "completion_tokens_details"),
)
_NAMES = {
    ours.INPUT: "input_tokens prompt_tokens prompt_token_count promptTokenCount",
    ours.OUTPUT: "output_tokens completion_tokens candidates_token_count candidatesTokenCount",
    ours.TOTAL: "total_tokens total_token_count totalTokenCount",
    ours.REASONING: "reasoning reasoning_tokens thoughts_token_count thoughtsTokenCount",
    ours.CACHE_READ: "cache_read_input_tokens cache_read cached_tokens priority_cache_read flex_cache_read "
    "prompt_cache_hit_tokens cached_content_token_count cachedContentTokenCount",
    ours.CACHE_WRITE: "cache_creation_input_tokens cache_creation cache_write_tokens cache_write "
    "priority_cache_creation flex_cache_creation",
    ours.CACHE_WRITE_1H: "ephemeral_1h_input_tokens ephemeral_1hr_input_tokens cache_creation_input_tokens_above_1hr",
}


def offer_usage(facts: Facts, usage: Any) -> None:
    """From a usage object as providers' APIs and LangChain write it. One that counts another input is passed over."""
    if not mapping(usage):
        return
    flat = dict(usage)
    for holder in ("cache_creation", *_DETAILS):
        flat |= mapping(dig(usage, holder, "raw")) or mapping(usage.get(holder))
    found = {key: _first(flat, names) for key, names in _NAMES.items()}
    # LangChain zeroes the plain count of cache writes when it has them by their lifetime.
    if by_lifetime := (count(flat.get("ephemeral_5m_input_tokens")) or 0) + (found[ours.CACHE_WRITE_1H] or 0):
        found[ours.CACHE_WRITE] = max(found[ours.CACHE_WRITE] or 0, by_lifetime)
    if "cache_read_input_tokens" in usage and "input_tokens" in usage and found[ours.TOTAL] is None:  # Anthropic's own
        found[ours.INPUT] = sum(found[key] or 0 for key in (ours.INPUT, ours.CACHE_READ, ours.CACHE_WRITE))
    known = count(facts.get(ours.INPUT))
    if known is not None and found[ours.INPUT] not in (known, None):
        return
    for key, number in found.items():
        if number is not None and not facts.get(key):
            facts[key] = number
    stated = [usage.get("speed"), usage.get("service_tier"), *(tier for tier in TIERS if tier in flat)]
    offer(facts, ours.TIER, next((tier for tier in stated if tier in TIERS), None))


def _first(usage: dict[str, Any], names: str) -> int | None:
    counts = [number for name in names.split() if name in usage and (number := count(usage[name])) is not None]
    return next(filter(None, counts), 0 if counts else None)


def with_shares(usage: Usage, facts: Facts, model: str | None) -> None:
    """Adds the cache and the tier, and counts in what a producer left out of its input or output."""
    get = facts.get
    usage.cache_read, usage.cache_write = count(get(ours.CACHE_READ)), count(get(ours.CACHE_WRITE))
    if hourly := count(get(ours.CACHE_WRITE_1H)):
        usage.cache_write, usage.cache_write_1h = max(usage.cache_write or 0, hourly), hourly
    usage.at_least = get(ours.AT_LEAST) is True
    usage.tier = get(ours.TIER) if get(ours.TIER) in TIERS else None
    cached, thought = (usage.cache_read or 0) + (usage.cache_write or 0), count(get(ours.REASONING)) or 0
    rest = usage.total - usage.input - usage.output if usage.total and usage.input and usage.output is not None else 0
    if usage.input is not None and (cached > usage.input or (cached and rest == cached != thought)):
        usage.input, usage.total, rest = count(usage.input + cached), None, rest - cached
    if usage.output is not None:
        if thought > usage.output or (thought and rest == thought):
            usage.output = count(usage.output + thought)
        elif rest > 0 and "gemini" in (model or ""):  # its API counts thoughts only in the total
            usage.output += rest
