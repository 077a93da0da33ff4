"""MLflow traces, as `Trace.to_json` writes them."""

from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.jsontext import embedded
from awi_engine.formats.fields import count, dig, items, mapping, text
from awi_engine.formats.spans.base import Found, SpanReader
from awi_engine.formats.spans.flat import flat_span, written_times
from awi_engine.formats.spans.span import Totals, checked

_KEPT = ("mlflow.trace.user", "mlflow.trace.session")  # its other labels repeat the spans' content


class MlflowReader(SpanReader):
    @staticmethod
    def recognises(value: Any) -> bool:
        first = value[0] if items(value) else value
        return "info" in mapping(first) and type(dig(first, "data", "spans")) is list

    def spans(self, value: Any) -> Found:
        for trace in items(value) or [value]:
            spans = dig(trace, "data", "spans")
            info = mapping(dig(trace, "info"))
            labels = mapping(info.get("trace_metadata") or info.get("request_metadata")) | mapping(info.get("tags"))
            resource = {key: value for key, value in labels.items() if key in _KEPT or not key.startswith("mlflow.")}
            trace_id = None
            for raw in spans if type(spans) is list else [None]:
                if type(raw) is not dict or not raw:
                    yield DamageKind.NOT_A_SPAN
                    continue
                span = flat_span(raw)
                trace_id = span.trace_id = span.trace_id or text(info.get("trace_id"))
                span.resource = span.resource or resource
                yield from checked(span, *written_times(raw))
            used = mapping(embedded(labels.get("mlflow.trace.tokenUsage")))
            if trace_id and (given := count(used.get("input_tokens"))):
                yield Totals(trace_id, given, count(used.get("output_tokens")))
