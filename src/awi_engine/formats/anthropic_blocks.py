"""The content blocks and usage of Anthropic's Messages API, which Claude Code records as they are."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from awi_engine.core.jsontext import Shallow
from awi_engine.core.limits import MAX_SAFE_INTEGER
from awi_engine.core.model import Usage
from awi_engine.formats.content import flatten
from awi_engine.formats.fields import count, dig, objects, text

_HEAD = 1000
_SIDE_REQUESTS: dict[str | None, str] = {"advisor_message": "advisor", "compaction": "server compaction"}
_Count = Annotated[int, Meta(ge=0, le=MAX_SAFE_INTEGER)]


class _Written(Struct, gc=False):
    ephemeral_1h_input_tokens: _Count | None = None


class _Served(Struct, gc=False):
    web_search_requests: _Count | None = None


class Counts(Struct, gc=False):
    """A message's `usage`, as it is recorded."""

    input_tokens: _Count | None = None
    output_tokens: _Count | None = None
    cache_creation_input_tokens: _Count | None = None
    cache_read_input_tokens: _Count | None = None
    cache_creation: _Written | None = None
    server_tool_use: _Served | None = None
    service_tier: str | None = None
    speed: str | None = None
    iterations: Shallow = None


def text_at(message: dict[str, Any], place: int, key: str) -> Any:
    content = message["content"]
    return content if type(content) is str else content[place][key]


def result_at(message: dict[str, Any], place: int) -> Any:
    return flatten(message["content"][place].get("content", ""))


def result_head(content: Any) -> str:
    return (text(content) or text(dig(content, 0, "text")) or "")[:_HEAD]


def counts_of(recorded: Any) -> Counts | None:
    if type(recorded) is not dict:
        return None
    get = recorded.get
    return Counts(
        count(get("input_tokens")),
        count(get("output_tokens")),
        count(get("cache_creation_input_tokens")),
        count(get("cache_read_input_tokens")),
        _Written(count(dig(get("cache_creation"), "ephemeral_1h_input_tokens")))
        if "cache_creation" in recorded
        else None,
        _Served(count(dig(get("server_tool_use"), "web_search_requests"))) if "server_tool_use" in recorded else None,
        text(get("service_tier")),
        text(get("speed")),
        get("iterations"),
    )


def usage_of(recorded: Any) -> Usage | None:
    return usage_in(counts) if (counts := counts_of(recorded)) else None


def usage_in(counts: Counts, earlier: Usage | None = None) -> Usage | None:
    """Each line of a response repeats its usage, and the counts may grow: the largest are the true ones."""
    fresh, output = counts.input_tokens, counts.output_tokens
    if fresh is None and output is None:
        return earlier
    read, written = counts.cache_read_input_tokens, counts.cache_creation_input_tokens
    usage = Usage(None if fresh is None else fresh + (read or 0) + (written or 0), output, None, read, written)
    if written and counts.cache_creation is not None:
        hour = counts.cache_creation.ephemeral_1h_input_tokens
        usage.cache_write_1h = hour and min(hour, written)
    if counts.speed == "fast":
        usage.tier = "fast"
    elif counts.service_tier in ("priority", "batch"):
        usage.tier = counts.service_tier
    if counts.server_tool_use is not None:
        usage.web_searches = counts.server_tool_use.web_search_requests or 0
    if earlier is not None:
        searches, tier = max(usage.web_searches, earlier.web_searches), usage.tier or earlier.tier
        before = earlier.output
        usage = earlier if (earlier.input or 0) > (usage.input or 0) else usage
        usage.output = before if output is None or (before is not None and before > output) else output
        usage.web_searches, usage.tier = searches, tier
    return usage


def side_requests(counts: Counts) -> list[tuple[str, str | None, Usage]]:
    """What the server asked of a model on the way, which a response's own counts leave out: name, model and usage."""
    return [
        (_SIDE_REQUESTS[kind], text(each.get("model")), usage)
        for each in objects(counts.iterations)
        if (kind := text(each.get("type"))) in _SIDE_REQUESTS and (usage := usage_of(each))
    ]
