"""The TRAIL data set's traces, whose spans are nested in their parents."""

import re
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.times import MINUTE, SECOND, parse_time
from awi_engine.formats.fields import dig, items, mapping, objects, text
from awi_engine.formats.spans.base import Found, SpanReader
from awi_engine.formats.spans.span import Event, Span, checked, hex_id, status_of

_DURATION = re.compile(r"P(?:(\d{1,4})D)?T?(?:(\d{1,6})H)?(?:(\d{1,6})M)?(?:(\d{1,9})(?:\.(\d+))?S)?", re.ASCII)


class TrailReader(SpanReader):
    @staticmethod
    def recognises(value: Any) -> bool:
        first = value[0] if items(value) else value
        return "span_attributes" in mapping(dig(first, "spans", 0))

    def spans(self, value: Any) -> Found:
        for trace in items(value) or [value]:
            roots = dig(trace, "spans")
            waiting = [(raw, None) for raw in reversed(roots if type(roots) is list else [None])]
            while waiting:
                raw, holder = waiting.pop()
                if not mapping(raw):
                    yield DamageKind.NOT_A_SPAN
                    continue
                yield from checked(_span(raw, trace.get("trace_id"), holder), raw.get("timestamp"))
                waiting += [(child, raw.get("span_id")) for child in reversed(items(raw.get("child_spans")))]


def _span(raw: dict[str, Any], trace_id: Any, holder: Any) -> Span:
    start, duration = parse_time(raw.get("timestamp")), _duration(raw.get("duration"))
    events = [
        Event(text(one.get("Name")) or "", parse_time(one.get("Timestamp")), mapping(one.get("Attributes")))
        for one in objects(raw.get("events"))
    ]
    events += [
        Event("log", parse_time(log.get("timestamp")), {"body": log.get("body")}) for log in objects(raw.get("logs"))
    ]
    return Span(
        hex_id(raw.get("trace_id") or trace_id, 32),
        hex_id(raw.get("span_id"), 16),
        hex_id(raw.get("parent_span_id") or holder, 16),
        text(raw.get("span_name")),
        start,
        None if start is None or duration is None else start + duration,
        status_of(raw.get("status_code")),
        text(raw.get("status_message")),
        mapping(raw.get("span_attributes")),
        events,
        mapping(raw.get("resource_attributes")),
        {"name": raw["scope_name"]} if raw.get("scope_name") else {},
    )


def _duration(value: Any) -> int | None:
    if not (found := _DURATION.fullmatch(text(value) or "")):
        return None
    days, hours, minutes, seconds = (int(part) for part in found.groups("0")[:4])
    return ((days * 24 + hours) * 60 + minutes) * MINUTE + seconds * SECOND + int((found[5] or "").ljust(9, "0")[:9])
