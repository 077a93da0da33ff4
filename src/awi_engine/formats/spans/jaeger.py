"""Jaeger's JSON, as its UI downloads it and its query API returns it."""

from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.times import from_epoch
from awi_engine.formats.fields import count, dig, items, mapping, objects, text
from awi_engine.formats.spans.base import Found, SpanReader
from awi_engine.formats.spans.span import Event, Span, checked, hex_id, status_of

_MICROSECOND = 1000


class JaegerReader(SpanReader):
    @staticmethod
    def recognises(value: Any) -> bool:
        return any("operationName" in mapping(dig(trace, "spans", 0)) for trace in _traces(value)[:100])

    def spans(self, value: Any) -> Found:
        for trace in _traces(value):
            if type(dig(trace, "spans")) is not list:
                yield DamageKind.NOT_A_SPAN
                continue
            resources = {key: _resource(process) for key, process in mapping(trace.get("processes")).items()}
            for raw in trace["spans"]:
                yield from (
                    checked(_span(raw, resources), raw.get("startTime")) if mapping(raw) else [DamageKind.NOT_A_SPAN]
                )


def _traces(value: Any) -> list[Any]:
    return items(value) or items(dig(value, "data")) or [value]


def _span(raw: dict[str, Any], resources: dict[str, dict[str, Any]]) -> Span:
    tags = _tags(raw.get("tags"))
    trace_id = hex_id(raw.get("traceID"), 32)
    references = [one for one in objects(raw.get("references")) if hex_id(one.get("traceID"), 32) in (trace_id, None)]
    parent = min(references, key=lambda one: one.get("refType") != "CHILD_OF", default={})
    start, duration = from_epoch(raw.get("startTime"), _MICROSECOND), count(raw.get("duration"))
    scope = tags.get("otel.scope.name") or tags.get("otel.library.name")
    return Span(
        trace_id,
        hex_id(raw.get("spanID"), 16),
        hex_id(parent.get("spanID") or raw.get("parentSpanID"), 16),
        text(raw.get("operationName")),
        start,
        None if start is None or duration is None else start + duration * _MICROSECOND,
        "error" if tags.get("error") in (True, "true") else status_of(tags.get("otel.status_code")),
        text(tags.get("otel.status_description")),
        tags,
        [_event(log) for log in objects(raw.get("logs"))],
        resources.get(text(raw.get("processID")) or "") or _resource(raw.get("process")),
        {"name": scope} if scope else {},
    )


def _event(log: dict[str, Any]) -> Event:
    fields = _tags(log.get("fields"))
    return Event(text(fields.pop("event", None)) or "log", from_epoch(log.get("timestamp"), _MICROSECOND), fields)


def _resource(process: Any) -> dict[str, Any]:
    service = dig(process, "serviceName")
    return ({"service.name": service} if service else {}) | _tags(dig(process, "tags"))


def _tags(tags: Any) -> dict[str, Any]:
    return {tag["key"]: tag.get("value") for tag in objects(tags) if type(tag.get("key")) is str}
