"""Exactly what AWI 2.0 reads of an OTLP span. It looks at how a value was encoded, so it needs the raw object."""

from typing import Any

from awi_engine.core.jsontext import embedded
from awi_engine.core.model import Failure, Later, Operation, OperationType, Origin, Status, Usage
from awi_engine.formats.fields import count, items, mapping, objects
from awi_engine.formats.spans.span import Span

_TYPES: dict[str | None, OperationType] = {
    "execute_tool": "tool",
    "invoke_agent": "agent",
    "workflow": "workflow",
    **dict.fromkeys(("chat", "generate_content", "text_completion", "embeddings"), "model"),
}
_ARGUMENTS = "gen_ai.tool.call.arguments"
_COUNTS = ("gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens", "gen_ai.usage.total_tokens")


def convert(span: Span, origin: Origin, index: int) -> Operation:
    raw = span.raw or {}
    encoded = _encoded(raw)
    tool = _text(encoded, "gen_ai.tool.name")
    if tool is None:
        tool = _text(encoded, "tool.name")
    kind = "tool" if tool else _TYPES.get(_text(encoded, "gen_ai.operation.name"), "generic")
    operation = Operation(span.id or "", kind, span.name or "unnamed", origin, index, span.parent_id)
    operation.status, operation.start, operation.end = _status(span), span.start, span.end
    operation.tool, operation.unnamed = tool or None, span.name is None
    operation.extra = Later(_describe, (span,))

    arguments = span.attributes.get(_ARGUMENTS)
    if _known(arguments) and not _holds_bytes(encoded.get(_ARGUMENTS)):
        operation.arguments = embedded(arguments)

    counts = [None if type(value) is str else count(value) for value in map(span.attributes.get, _COUNTS)]
    if counts != [None, None, None]:
        operation.usage = Usage(counts[0], counts[1], counts[2])

    exception = next((event for event in objects(raw.get("events")) if event.get("name") == "exception"), None)
    if exception is not None:
        details = _encoded(exception)
        message = _text(details, "exception.message")
        operation.error = Failure(_text(details, "exception.type"), span.message if message is None else message)
    elif operation.status == "error" and span.message is not None:
        operation.error = Failure(None, span.message)
    return operation


def _status(span: Span) -> Status:
    code = mapping(mapping(span.raw).get("status")).get("code")
    return span.status if type(code) is not str or code in ("STATUS_CODE_OK", "STATUS_CODE_ERROR") else "unknown"


def _encoded(holder: dict[str, Any]) -> dict[str, Any]:
    entries = objects(holder.get("attributes"))
    return {entry["key"]: entry.get("value") for entry in entries if type(entry.get("key")) is str}


def _text(encoded: dict[str, Any], key: str) -> str | None:
    value = mapping(encoded.get(key)).get("stringValue")
    return value if type(value) is str else None


def _known(value: Any) -> bool:
    """OTLP has no null, so one stands for an empty value, and AWI drops whatever holds it."""
    return value is not None and all(map(_known, value.values() if type(value) is dict else items(value)))


def _holds_bytes(value: Any) -> bool:
    if type(value) is dict:
        return "bytesValue" in value or any(map(_holds_bytes, value.values()))
    return any(map(_holds_bytes, items(value)))


def _describe(span: Span) -> dict[str, Any]:
    return {
        "metadata": {
            "awi.operation_name_recorded": span.name is not None,
            "attributes": {key: value for key, value in span.attributes.items() if _known(value)},
            "resource": {key: value for key, value in span.resource.items() if _known(value)},
            "scope": span.scope,
            "events": items(mapping(span.raw).get("events")),
        }
    }
