"""Earlier GenAI conventions and their variants: other names, flattened messages, and content in events."""

from typing import Any

from awi_engine.core.jsontext import embedded
from awi_engine.core.model import Later
from awi_engine.formats.fields import dig, mapping, objects
from awi_engine.formats.spans.dialects import dialect as ours
from awi_engine.formats.spans.dialects.dialect import Dialect, Facts, offer
from awi_engine.formats.spans.dialects.payloads import nested
from awi_engine.formats.spans.span import Span

_RENAMES = {
    "gen_ai.system": ours.PROVIDER,
    "gen_ai.usage.prompt_tokens": ours.INPUT,
    "gen_ai.usage.completion_tokens": ours.OUTPUT,
    "gen_ai.usage.cache_read_input_tokens": ours.CACHE_READ,
    "gen_ai.usage.cache_read_tokens": ours.CACHE_READ,
    "gen_ai.usage.details.cache_read_tokens": ours.CACHE_READ,
    "gen_ai.usage.details.cache_read_input_tokens": ours.CACHE_READ,
    "gen_ai.usage.input_tokens.cached": ours.CACHE_READ,
    "gen_ai.usage.cache_creation.input_tokens": ours.CACHE_WRITE,
    "gen_ai.usage.cache_creation_input_tokens": ours.CACHE_WRITE,
    "gen_ai.usage.cache_write_input_tokens": ours.CACHE_WRITE,
    "gen_ai.usage.cache_write_tokens": ours.CACHE_WRITE,
    "gen_ai.usage.details.cache_write_tokens": ours.CACHE_WRITE,
    "gen_ai.usage.details.cache_creation_input_tokens": ours.CACHE_WRITE,
    "gen_ai.usage.input_tokens.cache_write": ours.CACHE_WRITE,
    "gen_ai.usage.cached_tokens": ours.CACHE_READ,
    "gen_ai.usage.reasoning_tokens": ours.REASONING,
    "gen_ai.usage.output_tokens.reasoning": ours.REASONING,
    "gen_ai.openai.response.service_tier": ours.TIER,
    "openai.response.service_tier": ours.TIER,
    "gen_ai.response.finish_reason": ours.FINISH,
    "gen_ai.prompt": ours.PROMPT,
    "gen_ai.completion": ours.REPLY,
    "gen_ai.tool.arguments": ours.ARGUMENTS,
    "gen_ai.tool.input": ours.ARGUMENTS,
    "gen_ai.tool.output": ours.RESULT,
    "tool.name": ours.TOOL,
}
_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_CHOICE = "gen_ai.choice"
_HOLDERS = ("gen_ai.client.inference.operation.details", "gen_ai.content.prompt", "gen_ai.content.completion")
EVENTS = frozenset({*_ROLES, _CHOICE, *_HOLDERS})  # on a span, or sent as logs
_FLATTENED = (
    "gen_ai.prompt.0.role",
    "gen_ai.prompt.0.content",
    "gen_ai.completion.0.role",
    "gen_ai.completion.0.content",
)


def _translate(span: Span, facts: Facts) -> None:
    if _FLATTENED[0] in facts or _FLATTENED[1] in facts:
        offer(facts, ours.PROMPT, Later(_flattened, (span.attributes,)))
    if _FLATTENED[2] in facts or _FLATTENED[3] in facts:
        offer(facts, ours.REPLY, nested(facts, "gen_ai.completion."))
    for event in span.events:
        if event.name in _HOLDERS:
            for key, value in event.attributes.items():
                offer(facts, _RENAMES.get(key, key), value)
    if facts.get(ours.KIND) == ours.TOOL_CALL:
        offer(facts, ours.ARGUMENTS, dig(span.event("gen_ai.tool.message"), "content"))
        offer(facts, ours.RESULT, dig(span.event(_CHOICE), "message"))
        return
    if any(event.name in _ROLES for event in span.events):
        offer(facts, ours.PROMPT, Later(_prompt_in_events, (span,)))
    if choice := span.event(_CHOICE):
        offer(facts, ours.FINISH, _body(choice).get("finish_reason"))
        message = _blocks(_body(choice).get("message") or _body(choice).get("content"))
        offer(facts, ours.REPLY, {"role": "assistant"} | (mapping(message) or {"content": message}))


def _flattened(attributes: dict[str, Any]) -> list[Any]:
    return nested(attributes, "gen_ai.prompt.")


def _prompt_in_events(span: Span) -> list[dict[str, Any]]:
    bodies = [(_ROLES[event.name], _body(event.attributes)) for event in span.events if event.name in _ROLES]
    return [
        body | {"role": role, "content": _blocks(body.get("content")), "tool_call_id": body.get("id")}
        for role, body in bodies
    ]


def _body(attributes: dict[str, Any]) -> dict[str, Any]:
    return mapping(embedded(attributes.get("gen_ai.event.content"))) or attributes


def _blocks(content: Any) -> Any:
    parsed = embedded(content)
    return parsed if objects(parsed) or "role" in mapping(parsed) else content


DIALECT = Dialect((*_RENAMES, *EVENTS, *_FLATTENED), _RENAMES, _translate)
