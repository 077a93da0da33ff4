"""MLflow traces, as `Trace.to_json` writes them."""

from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.formats.fields import dig, items, mapping, text
from awi_engine.formats.spans.base import Found, SpanReader
from awi_engine.formats.spans.flat import flat_span, written_times
from awi_engine.formats.spans.span import checked


class MlflowReader(SpanReader):
    @staticmethod
    def recognises(value: Any) -> bool:
        first = value[0] if items(value) else value
        return "info" in mapping(first) and type(dig(first, "data", "spans")) is list

    def spans(self, value: Any) -> Found:
        for trace in items(value) or [value]:
            spans = dig(trace, "data", "spans")
            for raw in spans if type(spans) is list else [None]:
                if type(raw) is not dict or not raw:
                    yield DamageKind.NOT_A_SPAN
                    continue
                span = flat_span(raw)
                span.trace_id = span.trace_id or text(dig(trace, "info", "trace_id"))
                yield from checked(span, *written_times(raw))
