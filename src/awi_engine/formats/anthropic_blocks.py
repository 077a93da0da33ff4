"""The content blocks and usage of Anthropic's Messages API, which Claude Code records as they are."""

from typing import Any

from awi_engine.core.model import Usage
from awi_engine.formats.content import flatten
from awi_engine.formats.fields import count, dig, objects, text

_HEAD = 1000
_SIDE_REQUESTS: dict[str | None, str] = {"advisor_message": "advisor", "compaction": "server compaction"}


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
    fresh, output = get("input_tokens"), get("output_tokens")
    read, written = get("cache_read_input_tokens"), get("cache_creation_input_tokens")
    if not type(fresh) is type(output) is type(read) is type(written) is int or (fresh | output | read | written) >> 52:
        fresh, output, read, written = map(count, (fresh, output, read, written))
        if fresh is None and output is None:
            return earlier
    usage = Usage(None if fresh is None else fresh + (read or 0) + (written or 0), output, None, read, written)
    if written and "cache_creation" in recorded:
        hour = count(dig(recorded, "cache_creation", "ephemeral_1h_input_tokens"))
        usage.cache_write_1h = hour and min(hour, written)
    if get("speed") == "fast":
        usage.tier = "fast"
    elif (tier := get("service_tier")) == "priority" or tier == "batch":
        usage.tier = tier
    if served := get("server_tool_use"):
        usage.web_searches = count(dig(served, "web_search_requests")) or 0
    if earlier is not None:
        searches, tier = max(usage.web_searches, earlier.web_searches), usage.tier or earlier.tier
        usage = earlier if (earlier.input or 0) > (usage.input or 0) else usage
        usage.output = max((n for n in (output, earlier.output) if n is not None), default=None)
        usage.web_searches, usage.tier = searches, tier
    return usage


def side_requests(recorded: Any) -> list[tuple[str, str | None, Usage]]:
    """What the server asked of a model on the way, which a response's own counts leave out: name, model and usage."""
    return [
        (_SIDE_REQUESTS[kind], text(each.get("model")), usage)
        for each in objects(dig(recorded, "iterations"))
        if (kind := text(each.get("type"))) in _SIDE_REQUESTS and (usage := usage_of(each))
    ]
