"""Token counts, as programs log them: under names of their own, or in the object that a provider returned."""

import re
from typing import Any

from awi_engine.core.model import Usage
from awi_engine.formats.fields import count, mapping, text
from awi_engine.formats.spans.dialects import dialect
from awi_engine.formats.spans.dialects.usage import offer_usage, with_shares

_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORDS = {
    **{word: f"{word}_tokens" for word in ("input", "output", "prompt", "completion", "total", "cached")},
    "in": "input_tokens",
    "out": "output_tokens",
}
_SYNONYMS = {
    **{f"tokens_{word}": name for word, name in _WORDS.items()},
    "tokens": "total_tokens",
    "cached_input_tokens": "cached_tokens",
    "cache_read_tokens": "cached_tokens",
    "cache_creation_tokens": "cache_write_tokens",
}


def usage_of(fields: dict[str, Any]) -> Usage | None:
    counts = _respelled({key: value for key, value in fields.items() if "token" in key.lower()}, _SYNONYMS)
    for holder in ("tokens", "usageMetadata", "usage_metadata", "usage"):
        counts |= _respelled(mapping(fields.get(holder)), _SYNONYMS | _WORDS)
    facts: dialect.Facts = {}
    offer_usage(facts, counts)
    given, output, total = (count(facts.get(key)) for key in (dialect.INPUT, dialect.OUTPUT, dialect.TOTAL))
    usage = Usage(given, output, total)
    with_shares(usage, facts, text(fields.get("model")))
    return usage if usage.input or usage.output or usage.total else None


def _respelled(counts: dict[str, Any], synonyms: dict[str, str], depth: int = 1) -> dict[str, Any]:
    return {
        synonyms.get(name := _CAPITAL.sub("_", key).lower(), name): (
            _respelled(value, _SYNONYMS, 0) if depth and type(value) is dict else value
        )
        for key, value in counts.items()
    }
