"""The content blocks and usage of Anthropic's Messages API, which Claude Code records as they are."""

from typing import Any

from awi_engine.core.model import Usage
from awi_engine.formats.content import flatten
from awi_engine.formats.fields import count, dig, text

_HEAD = 1000


def text_at(message: dict[str, Any], place: int, key: str) -> Any:
    content = message["content"]
    return content if type(content) is str else content[place][key]


def result_at(message: dict[str, Any], place: int) -> Any:
    return flatten(message["content"][place].get("content", ""))


def result_head(block: dict[str, Any]) -> str:
    content = block.get("content")
    return (text(content) or text(dig(content, 0, "text")) or "")[:_HEAD]


def usage_of(recorded: Any, earlier: Usage | None = None) -> Usage | None:
    """Each line of a response repeats its usage, and the counts may grow: the largest are the true ones."""
    if type(recorded) is not dict:
        return earlier
    get = recorded.get
    fresh, output = count(get("input_tokens")), count(get("output_tokens"))
    read, written = count(get("cache_read_input_tokens")), count(get("cache_creation_input_tokens"))
    if fresh is None and output is None:
        return earlier
    usage = Usage(None if fresh is None else fresh + (read or 0) + (written or 0), output, None, read, written)
    if written and "cache_creation" in recorded:
        hour = count(dig(recorded, "cache_creation", "ephemeral_1h_input_tokens"))
        usage.cache_write_1h = hour and min(hour, written)
    if earlier is not None:
        usage = earlier if (earlier.input or 0) > (usage.input or 0) else usage
        usage.output = max((n for n in (output, earlier.output) if n is not None), default=None)
    return usage
