"""Langfuse's exports: the UI's download, the API's answers and the SDK's dumps."""

from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.jsontext import embedded
from awi_engine.formats.fields import dig, items, mapping, objects, text
from awi_engine.formats.spans.base import Found, SpanReader
from awi_engine.formats.spans.dialects.langfuse import PREFIX
from awi_engine.formats.spans.pages import page_of
from awi_engine.formats.spans.span import Span, checked, instant

_TELLING = (("type",), ("level", "parentObservationId", "parent_observation_id"), ("startTime", "start_time"))
_OF_SPANS = ("attributes", "resourceAttributes", "scope")
_LABELS = {
    "user.id": ("userId", "user_id"),
    "session.id": ("sessionId", "session_id"),
    "langfuse.environment": ("environment",),
    "langfuse.release": ("release",),
    "langfuse.trace.tags": ("tags",),
}


class LangfuseReader(SpanReader):
    @staticmethod
    def recognises(value: Any) -> bool:
        return any(
            all(not one.keys().isdisjoint(keys) for keys in _TELLING) and _has_place(one, holder)
            for holder in _holders(value)[:100]
            for one in objects(_observations(holder)[:100])
        )

    def spans(self, value: Any) -> Found:
        for holder in _holders(value):
            trace = mapping(dig(holder, "trace")) or (holder if "observations" in mapping(holder) else {})
            trace_id = text(trace.get("id"))
            if trace_id and (name := text(trace.get("name"))):
                self.names[trace_id] = name
            labels = _labels(trace)
            if metadata := mapping(embedded(trace.get("metadata"))):
                labels["langfuse.trace.metadata"] = {
                    key: each for key, each in metadata.items() if key not in _OF_SPANS
                }
            for one in _observations(holder):
                if "type" not in mapping(one) or not (_has_place(one, holder) or any(_times(one))):
                    yield DamageKind.NOT_A_SPAN
                    continue
                span = _span(one, trace_id)
                span.resource = labels | _labels(one) | span.resource
                if span.trace_id and (name := text(one.get("traceName") or one.get("trace_name"))):
                    self.names[span.trace_id] = name
                yield from checked(span, *_times(one))
        yield from page_of(value, "data")


def _labels(holder: dict[str, Any]) -> dict[str, Any]:
    return {ours: holder[key] for ours, keys in _LABELS.items() for key in keys if holder.get(key)}


def _holders(value: Any) -> list[Any]:
    """Traces with their observations, or bare observations."""
    return value["data"] if type(dig(value, "data")) is list else items(value) or [value]


def _observations(holder: Any) -> list[Any]:
    for observations in (dig(holder, "observations"), dig(holder, "trace", "observations")):
        if type(observations) is list:
            return observations
    return [holder]


def _has_place(observation: dict[str, Any], holder: Any) -> bool:
    return observation is not holder or "traceId" in observation or "trace_id" in observation


def _times(raw: dict[str, Any]) -> tuple[Any, Any]:
    return raw.get("startTime") or raw.get("start_time"), raw.get("endTime") or raw.get("end_time")


def _span(raw: dict[str, Any], trace_id: str | None) -> Span:
    def field(snake: str, camel: str) -> Any:
        return raw.get(camel) or raw.get(snake)

    metadata = dict(mapping(embedded(raw.get("metadata"))))
    # What came in over OpenTelemetry keeps its span's attributes here.
    attributes, resource, scope = (mapping(embedded(metadata.pop(key, None))) for key in _OF_SPANS)
    cost = field("total_cost", "totalCost") or field("calculated_total_cost", "calculatedTotalCost")
    own = {
        "type": raw.get("type"),
        "level": raw.get("level"),
        "input": raw.get("input"),
        "output": raw.get("output"),
        "model.name": raw.get("model") or field("provided_model_name", "providedModelName"),
        "model.parameters": field("model_parameters", "modelParameters"),
        "usage_details": field("usage_details", "usageDetails") or raw.get("usage"),
        "cost_details": field("cost_details", "costDetails") or ({"total": cost} if cost else None),
        "metadata": metadata or None,
    }
    start, end = map(instant, _times(raw))
    return Span(
        text(field("trace_id", "traceId")) or trace_id,
        text(raw.get("id")),
        text(field("parent_observation_id", "parentObservationId")),
        text(raw.get("name")),
        start,
        end or (start if raw.get("type") == "EVENT" else None),
        "error" if raw.get("level") == "ERROR" else "unknown",
        text(field("status_message", "statusMessage")),
        attributes | {PREFIX + key: value for key, value in own.items() if value is not None},
        (),
        resource,
        scope,
    )
