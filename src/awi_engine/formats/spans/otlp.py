"""OTLP, as the specification has it and as exporters really write it."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Raw

from awi_engine.core.damage import DamageKind
from awi_engine.core.jsontext import embedded
from awi_engine.core.limits import MAX_SAFE_INTEGER
from awi_engine.core.times import from_epoch
from awi_engine.formats.fields import items, mapping, objects, text
from awi_engine.formats.spans.base import Found, SpanReader
from awi_engine.formats.spans.outline import SpanLimitError, outline_of, parsed
from awi_engine.formats.spans.span import Event, LogEvent, Span, checked, hex_id, status_of
from awi_engine.sources.records import Record

REFUSED_KEY = "awiRefusedRequests"  # on the last line of a capture that lacks some
_TOP_KEYS = ("resourceSpans", "resource_spans", "batches")
_INTEGER = re.compile(r"-?[0-9]{1,19}")
_SNAKE = re.compile(r"_([a-z])")
_ATTRIBUTE_LIMIT = 128  # the SDKs' default, which a flattened conversation soon reaches
_NO_ID = "0" * 16


class OtlpReader(SpanReader):
    @staticmethod
    def recognises(value: Any) -> bool:
        if type(value) is bytes:
            from awi_engine.formats.spans import protobuf

            return protobuf.holds_spans(value)
        return any(map(_is_request, value[:100])) if type(value) is list else _is_request(value)

    @staticmethod
    def typed(text: bytes) -> dict[str, Any] | None:
        return outline_of(text)

    def add(self, record: Record) -> None:
        try:
            super().add(record)
        except SpanLimitError as error:
            raise record.past_limit(error) from None

    def spans(self, value: Any) -> Found:
        requests: Any = value if type(value) is list else [value]
        if type(value) is bytes:
            from awi_engine.formats.spans import protobuf

            requests = protobuf.requests(value)
        for request in requests:
            if isinstance(request, DamageKind):
                yield request
            elif type(request) is not dict:
                yield DamageKind.NOT_A_SPAN
            elif not self.literal and ("resourceLogs" in request or "resource_logs" in request):
                yield from _log_events(request)
                yield from _request(_respelled(request), literal=False)
            else:
                if REFUSED_KEY in request and not self.literal:
                    yield DamageKind.REFUSED_BATCH
                if request.get("status") == "PARTIAL" and not self.literal:  # Tempo's word for a trace past its limit
                    yield DamageKind.MORE_PAGES
                yield from _request(request if self.literal else _respelled(request), self.literal)


def _is_request(value: Any) -> bool:
    if type(value) is not dict:
        return False
    value = _unwrapped(value)
    if "resourceSpans" in value or "resource_spans" in value:
        return True
    return any("scopeSpans" in one or "instrumentationLibrarySpans" in one for one in objects(value.get("batches")))


def _unwrapped(request: dict[str, Any]) -> dict[str, Any]:
    """Tempo's second API answers with `{"trace": ...}`, Jaeger's third with `{"result": ...}`."""
    if any(key in request for key in _TOP_KEYS):
        return request
    return mapping(request.get("trace") or request.get("result"))


def _respelled(request: dict[str, Any]) -> dict[str, Any]:
    request = _unwrapped(request)
    if "resource_spans" in request:
        request = _camel(request)
    return request if "resourceSpans" in request else {"resourceSpans": request.get("batches")}


def _camel(value: Any) -> Any:
    """Every key in OTLP is a field's name, never recorded text, so all can be respelled."""
    if type(value) is dict:
        return {_SNAKE.sub(_capital, key) if "_" in key else key: _camel(member) for key, member in value.items()}
    return [_camel(member) for member in value] if type(value) is list else value


def _capital(found: re.Match[str]) -> str:
    return found[1].upper()


def _request(request: dict[str, Any], literal: bool) -> Found:
    """`literal` admits only the specification's own field names, and keeps each span's object."""
    batches = request.get("resourceSpans")
    if _is_no_list(batches):
        yield DamageKind.NOT_A_SPAN
    for batch in items(batches):
        if type(batch) is not dict:
            yield DamageKind.NOT_A_SPAN
            continue
        if not literal and "scope_spans" in batch:
            batch = _camel(batch)
        resource = attributes_of(mapping(batch.get("resource")).get("attributes"))
        groups = batch.get("scopeSpans")
        if not groups and not literal:
            groups = batch.get("instrumentationLibrarySpans", groups)
        if _is_no_list(groups):
            yield DamageKind.NOT_A_SPAN
        for group in items(groups):
            if type(group) is not dict:
                yield DamageKind.NOT_A_SPAN
                continue
            scope = mapping(group.get("scope"))
            if not literal:
                scope = scope or mapping(group.get("instrumentationLibrary"))
                if "attributes" in scope:
                    scope = scope | {"attributes": attributes_of(scope["attributes"])}
            if _is_no_list(group.get("spans")):
                yield DamageKind.NOT_A_SPAN
            spans = items(group.get("spans"))
            yield from _spans(parsed(spans) if spans and type(spans[0]) is Raw else spans, resource, scope, literal)


def _is_no_list(value: Any) -> bool:
    return value is not None and type(value) is not list


def _spans(entries: Iterable[Any], resource: dict[str, Any], scope: dict[str, Any], literal: bool) -> Found:
    # Neighbours mostly share their trace and their parent, so each is decoded only when it changes.
    last_trace = last_parent = trace_id = parent_id = None
    for raw in entries:
        if type(raw) is not dict or not raw:
            yield DamageKind.NOT_A_SPAN
            continue
        if "spanId" not in raw:
            raw = _camel(raw)
        get = raw.get
        if (written := get("traceId")) != last_trace:
            last_trace, trace_id = written, hex_id(written, 32)
        if (written := get("parentSpanId")) != last_parent:
            last_parent, parent_id = written, _span_id(written)
        name, status, events = get("name"), get("status"), get("events")
        code = message = None
        if type(status) is dict:
            code, message = status.get("code"), status.get("message")
        span = Span(
            trace_id,
            _span_id(get("spanId")),
            parent_id,
            name if type(name) is str and name else None,
            from_epoch(get("startTimeUnixNano"), 1),
            from_epoch(get("endTimeUnixNano"), 1),
            "unknown" if code is None else status_of(code),
            message if type(message) is str else None,
            attributes_of(get("attributes")),
            [_event(event) for event in objects(events)] if events else (),
            resource,
            scope,
            raw if literal else None,
        )
        if len(span.attributes) >= _ATTRIBUTE_LIMIT and get("droppedAttributesCount") and not literal:
            yield DamageKind.DROPPED_ATTRIBUTES
        if (span.start and span.end) or literal:
            yield span
        else:
            yield from checked(span, get("startTimeUnixNano"), get("endTimeUnixNano"))


def _log_events(request: dict[str, Any]) -> Iterator[LogEvent]:
    for batch in objects((request if "resourceLogs" in request else _camel(request)).get("resourceLogs")):
        resource = attributes_of(mapping(batch.get("resource")).get("attributes"))
        for group in objects(batch.get("scopeLogs")):
            scope = mapping(group.get("scope"))
            for raw in objects(group.get("logRecords")):
                yield LogEvent(
                    hex_id(raw.get("traceId"), 32), _span_id(raw.get("spanId")), _logged(raw), resource, scope
                )


def logs_of_calls(batches: list[Any]) -> list[dict[str, Any]]:
    """The batches of a log request, less the records that we would not read."""
    from awi_engine.formats.spans.dialects.older import EVENTS
    from awi_engine.formats.spans.producers import producer_of

    kept = []
    for batch in objects(batches):
        batch = _camel(batch) if "scope_logs" in batch else batch
        resource, groups = attributes_of(mapping(batch.get("resource")).get("attributes")), []
        for group in objects(batch.get("scopeLogs")):
            producer = producer_of(resource, mapping(group.get("scope")))
            wanted = producer.events if producer else EVENTS
            if records := [raw for raw in objects(group.get("logRecords")) if _logged(raw).name in wanted]:
                groups.append(group | {"logRecords": records})
        if groups:
            kept.append(batch | {"scopeLogs": groups})
    return kept


def _logged(raw: dict[str, Any]) -> Event:
    """The older GenAI events have their fields in the body."""
    attributes, body = attributes_of(raw.get("attributes")), _decoded(mapping(raw.get("body")))
    name = text(attributes.get("event.name")) or text(raw.get("eventName")) or ""
    if name.startswith("gen_ai."):
        attributes |= mapping(embedded(body))
    return Event(name, from_epoch(raw.get("timeUnixNano"), 1), attributes)


def _span_id(value: Any) -> str | None:
    if type(value) is str and len(value) == 16 and value != _NO_ID:
        return value.lower()
    return hex_id(value, 16)


def _event(event: dict[str, Any]) -> Event:
    time = from_epoch(event.get("timeUnixNano"), 1)
    return Event(text(event.get("name")) or "", time, attributes_of(event.get("attributes")))


def attributes_of(entries: Any) -> dict[str, Any]:
    """A list of keys and values as a map. A value that is empty or ill-formed is null."""
    if type(entries) is not list:
        return mapping(entries)
    found = {}
    for entry in entries:
        if type(entry) is dict and type(key := entry.get("key")) is str:
            value = entry.get("value")
            if type(value) is dict:
                string = value.get("stringValue")
                found[key] = string if type(string) is str else _decoded(value)
            else:
                found[key] = None
    return found


def _decoded(value: dict[str, Any]) -> Any:
    if (number := value.get("intValue")) is not None:
        if type(number) is not str:
            return number
        if len(number) < 16 and number.isdigit() and number.isascii():  # as nearly all are
            return int(number)
        if _INTEGER.fullmatch(number):
            whole = int(number)
            return whole if -MAX_SAFE_INTEGER <= whole <= MAX_SAFE_INTEGER else number
        return number
    if "arrayValue" in value:
        return [_decoded(mapping(member)) for member in items(mapping(value["arrayValue"]).get("values"))]
    if "kvlistValue" in value:
        return attributes_of(mapping(value["kvlistValue"]).get("values"))
    for key in ("stringValue", "doubleValue", "boolValue", "bytesValue"):
        if key in value:
            return value[key]
    return None
