"""Spans with their attributes as a plain map: Python's console exporter, Phoenix, and SDK objects dumped as JSON."""

from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.formats.fields import dig, items, mapping, objects, text
from awi_engine.formats.spans.base import Found, SpanReader
from awi_engine.formats.spans.otlp import attributes_of
from awi_engine.formats.spans.pages import page_of
from awi_engine.formats.spans.span import Event, Span, checked, hex_id, instant, status_of

_COLUMN = "attributes."
_PHOENIX_KINDS = ("LLM", "TOOL", "AGENT", "CHAIN", "EMBEDDING", "DECISION")


class SpanListReader(SpanReader):
    @staticmethod
    def recognises(value: Any) -> bool:
        return any(
            "name" in raw and _id(raw, "span_id", "spanId") and any(key.startswith("attributes") for key in raw)
            for raw in objects(_entries(value)[:100])
        )

    def spans(self, value: Any) -> Found:
        for raw in _entries(value):
            is_span = type(raw) is dict and (_id(raw, "span_id", "spanId") or ("name" in raw and "attributes" in raw))
            yield from checked(flat_span(raw), *written_times(raw)) if is_span else [DamageKind.NOT_A_SPAN]
        yield from page_of(value, "data")


def _entries(value: Any) -> list[Any]:
    for entries in (value, dig(value, "spans"), dig(value, "data")):
        if type(entries) is list:
            return entries
    return [value]


def _id(raw: dict[str, Any], key: str, camel: str) -> Any:
    return raw.get(key) or dig(raw, "context", key) or raw.get(f"context.{key}") or raw.get(camel)


def flat_span(raw: dict[str, Any]) -> Span:
    get = raw.get
    status = mapping(get("status"))
    code = status.get("status_code") or status.get("code") or get("status_code") or get("status")
    parent = get("parent_span_id") or get("parent_id") or dig(raw, "parent", "span_id") or get("parentSpanId")
    resource, (start, end) = mapping(get("resource")), written_times(raw)
    attributes = attributes_of(get("attributes")) or {  # a data frame has a column for each
        key.removeprefix(_COLUMN): value for key, value in raw.items() if key.startswith(_COLUMN) and value is not None
    }
    return Span(
        hex_id(_id(raw, "trace_id", "traceId"), 32),
        hex_id(_id(raw, "span_id", "spanId"), 16),
        hex_id(parent, 16),
        text(get("name")),
        instant(start),
        instant(end),
        status_of(code),
        text(status.get("description") or status.get("message") or get("status_message")),
        _with_kind(_dotted(attributes), get("span_kind")),
        [_event(event) for event in objects(get("events") or get("span_events"))],
        _attributes(resource) or resource,
        mapping(get("scope") or get("instrumentation_scope")),
    )


def _event(event: dict[str, Any]) -> Event:
    name = text(event.get("name")) or text(event.get("event_name")) or ""
    body = {"body": event["body"]} if event.get("body") else {}  # of a log record
    return Event(name, instant(event.get("timestamp") or event.get("time_unix_nano")), _attributes(event) | body)


def _attributes(holder: dict[str, Any]) -> dict[str, Any]:
    return attributes_of(holder.get("attributes"))


def written_times(raw: dict[str, Any]) -> tuple[Any, Any]:
    get = raw.get
    return (
        get("start_time") or get("start_time_unix_nano") or get("startTimeUnixNano") or get("startTime"),
        get("end_time") or get("end_time_unix_nano") or get("endTimeUnixNano") or get("endTime"),
    )


def _with_kind(attributes: dict[str, Any], kind: Any) -> dict[str, Any]:
    """Phoenix moves OpenInference's kind out of the attributes."""
    return {"openinference.span.kind": kind} | attributes if kind in _PHOENIX_KINDS else attributes


def _dotted(attributes: dict[str, Any]) -> dict[str, Any]:
    """Undoes Phoenix's nesting of attributes by their dots."""
    nests = ("openinference", "llm", "tool", "input", "output", "gen_ai", "llm.input_messages", "llm.output_messages")
    waiting = [(key, attributes[key]) for key in nests if _members(attributes.get(key))]
    if not waiting:
        return attributes
    flat = {key: value for key, value in attributes.items() if key not in dict(waiting)}
    while waiting:
        key, value = waiting.pop()
        if (members := _members(value)) and not key.endswith((".value", ".arguments", ".result", ".messages")):
            waiting += [(f"{key}.{name}", member) for name, member in reversed(members)]
        else:
            flat[key] = value
    return flat


def _members(value: Any) -> list[tuple[Any, Any]]:
    return list(value.items()) if type(value) is dict else list(enumerate(items(value))) if objects(value) else []
