"""The traces and spans that OpenAI's Agents SDK exports, one a line or in the batches that it posts."""

from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.formats.fields import dig, items, mapping, objects, text
from awi_engine.formats.spans.base import Found, SpanReader
from awi_engine.formats.spans.span import Span, checked, instant

_OPERATIONS = {"agent": "invoke_agent", "function": "execute_tool", "generation": "chat", "response": "chat"}


class AgentsSdkReader(SpanReader):
    @staticmethod
    def recognises(value: Any) -> bool:
        return any(
            entry.get("object") == "trace.span" or (entry.get("object") == "trace" and "workflow_name" in entry)
            for entry in objects(_entries(value)[:100])
        )

    def spans(self, value: Any) -> Found:
        for entry in map(mapping, _entries(value)):
            if entry.get("object") == "trace.span":
                yield from checked(_span(entry), entry.get("started_at"), entry.get("ended_at"))
            elif entry.get("object") != "trace":
                yield DamageKind.NOT_A_SPAN
            elif (own := text(entry.get("id"))) and (name := text(entry.get("workflow_name"))):
                self.names[own] = name


def _entries(value: Any) -> list[Any]:
    return items(value) or items(dig(value, "data")) or [value]


def _span(entry: dict[str, Any]) -> Span:
    data, error = mapping(entry.get("span_data")), mapping(entry.get("error"))
    kind = text(data.get("type")) or ""
    name = text(data.get("name")) or text(data.get("model")) or kind
    if kind == "handoff":
        name = f"handoff to {text(data.get('to_agent')) or 'an agent'}"
    waited = kind == "function" and data.get("output") is None  # as a call does that needs approval
    attributes = {"gen_ai.operation.name": _OPERATIONS.get(kind)} | _attributes(kind, data)
    return Span(
        text(entry.get("trace_id")),
        text(entry.get("id")),
        text(entry.get("parent_id")),
        name or None,
        instant(entry.get("started_at")),
        instant(entry.get("ended_at")),
        "error" if error else "ok" if entry.get("ended_at") and not waited else "unknown",
        text(dig(error, "data", "error")) or text(error.get("message")),
        {key: value for key, value in attributes.items() if value is not None},
    )


def _attributes(kind: str, data: dict[str, Any]) -> dict[str, Any]:
    """In the words of the GenAI conventions. The usage of a task or a turn only adds up that of its calls."""
    get = data.get
    if kind == "function":
        return {
            "gen_ai.tool.name": get("name"),
            "gen_ai.tool.call.arguments": get("input"),
            "gen_ai.tool.call.result": get("output"),
        }
    if kind not in ("generation", "response"):
        return {"gen_ai.agent.name": get("name") if kind == "agent" else None, "span_data": data}
    usage = mapping(get("usage"))
    shares = mapping(usage.get("input_tokens_details") or dig(usage, "details", "input_tokens_details"))
    return {
        "gen_ai.request.model": get("model"),
        "gen_ai.response.id": get("response_id"),
        "gen_ai.input.messages": get("input"),
        "gen_ai.output.messages": get("output"),
        "gen_ai.usage.input_tokens": usage.get("input_tokens"),
        "gen_ai.usage.output_tokens": usage.get("output_tokens"),
        "gen_ai.usage.cache_read.input_tokens": shares.get("cached_tokens"),
        "gen_ai.usage.cache_creation.input_tokens": shares.get("cache_write_tokens"),
    }
