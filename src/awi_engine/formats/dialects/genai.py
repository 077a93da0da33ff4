"""OpenTelemetry's GenAI conventions."""

from awi_engine.formats.fields import count, text
from awi_engine.formats.spans.span import Span
from awi_engine.jsontext import embedded
from awi_engine.model import UNSET, Failure, Operation, OperationType, Usage

_TYPES: dict[str | None, OperationType] = {
    "execute_tool": "tool",
    "invoke_agent": "agent",
    "invoke_workflow": "workflow",
    **dict.fromkeys(("chat", "generate_content", "text_completion", "embeddings"), "model"),
}


def read(span: Span, operation: Operation) -> None:
    get = span.attributes.get
    operation.type = _TYPES.get(text(get("gen_ai.operation.name")), "generic")
    if operation.type == "tool":
        operation.tool = text(get("gen_ai.tool.name"))
        operation.call_id = text(get("gen_ai.tool.call.id"))
        operation.arguments = embedded(get("gen_ai.tool.call.arguments", UNSET))
        operation.result = get("gen_ai.tool.call.result", UNSET)
    elif "gen_ai.usage.input_tokens" in span.attributes:
        operation.model = text(get("gen_ai.request.model"))
        operation.usage = Usage(count(get("gen_ai.usage.input_tokens")), count(get("gen_ai.usage.output_tokens")))
    if operation.status == "error":
        thrown = span.event("exception") or {}
        operation.error = Failure(text(thrown.get("exception.type")), text(thrown.get("exception.message")))
