"""LangChain's envelopes, which reach us through five different recorders."""

from typing import Any

from awi_engine.core.jsontext import embedded
from awi_engine.formats.fields import dig, items, mapping, text
from awi_engine.formats.spans.dialects.dialect import (
    AGENT,
    AGENT_RUN,
    CALL_ID,
    KIND,
    MODEL,
    PROVIDER,
    RESULT,
    STEP,
    TOOL_CALL,
    TOOL_STATUS,
    Facts,
    offer,
)
from awi_engine.formats.spans.dialects.payloads import joined
from awi_engine.formats.spans.span import Span

TYPES = ("human", "ai", "system", "tool")


def message(value: Any) -> dict[str, Any]:
    """The fields of a message, however it was serialised, or nothing if it is none."""
    value = mapping(value)
    if "lc" in value and (name := text(dig(value, "id", -1))) and "Message" in name:
        return mapping(value.get("kwargs")) | {"type": name.partition("Message")[0].lower()}
    if value.get("type") not in TYPES:
        return {}
    fields = mapping(value.get("data")) or value
    return fields | {"type": value["type"]} if "content" in fields else {}


def answer_in(output: Any) -> dict[str, Any]:
    """The message in the output of a model's run."""
    return message(dig(output, "generations", 0, 0, "message") or dig(output, "generations", 0, "message"))


def usage_in(output: Any) -> Any:
    return answer_in(output).get("usage_metadata")


def is_result_of(tool: str | None, output: Any) -> bool:
    """Whether a run's output is the message in which a tool of that name answers."""
    if type(output) is str and "tool_call_id" not in output:
        return False
    fields = message(embedded(output))
    return fields.get("type") == "tool" and fields.get("name") == tool


def restate(span: Span, facts: Facts, metadata: Any) -> None:
    """Adds what a run's metadata says, and unwraps a tool's result."""
    metadata = mapping(embedded(metadata))
    kind = facts.get(KIND)
    if kind == TOOL_CALL:
        offer(facts, CALL_ID, metadata.get("lc_tool_call_id") or metadata.get("tool_call_id"))
        unwrap_result(facts)
    elif kind not in (STEP, AGENT_RUN):
        offer(facts, MODEL, metadata.get("ls_model_name"))
        offer(facts, PROVIDER, metadata.get("ls_provider"))
    elif span.name and metadata.get("lc_agent_name") == span.name:
        facts[KIND], facts[AGENT] = AGENT_RUN, span.name
    elif span.name and metadata.get("langgraph_node") == span.name:
        facts[KIND] = STEP  # recorders take any node with "agent" in its name for one, but it is a single step


def unwrap_result(facts: Facts) -> None:
    result = facts.get(RESULT)
    if type(result) is str and "tool_call_id" not in result:
        return
    result = embedded(result)
    if (fields := message(result)).get("type") == "tool":
        facts[RESULT] = joined(fields.get("content"))
        offer(facts, CALL_ID, fields.get("tool_call_id"))
        offer(facts, TOOL_STATUS, fields.get("status"))
    elif messages := items(dig(result, "update", "messages")):  # a command that changes the graph's state
        contents = [message(entry).get("content", entry) for entry in messages]
        facts[RESULT] = result | {"update": result["update"] | {"messages": contents}}
