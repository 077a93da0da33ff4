"""Traceloop's OpenLLMetry."""

from typing import Any

from awi_engine.core.jsontext import embedded
from awi_engine.core.model import Later
from awi_engine.formats.fields import mapping
from awi_engine.formats.spans.dialects import dialect as ours
from awi_engine.formats.spans.dialects import langchain
from awi_engine.formats.spans.dialects.dialect import Dialect, Facts, offer, offer_content, offer_kind
from awi_engine.formats.spans.dialects.payloads import bound, nested
from awi_engine.formats.spans.span import Span

_KINDS = {"tool": ours.TOOL_CALL, "agent": ours.AGENT_RUN, "workflow": ours.WORKFLOW}
_REQUESTS = {"chat": ours.MODEL_CALL, "completion": ours.MODEL_CALL, "embedding": "embeddings"}
_PROPERTY = "traceloop.association.properties."


def _translate(span: Span, facts: Facts) -> None:
    offer_kind(facts, facts.get("llm.request.type"), _REQUESTS)
    offer_kind(facts, facts.get("traceloop.span.kind"), _KINDS)
    if "llm.request.functions.0.name" in facts:
        offer(facts, ours.TOOLS, Later(nested, (span.attributes, "llm.request.functions.")))
    name = facts.get("traceloop.entity.name")
    if facts.get(ours.KIND) == ours.TOOL_CALL:
        offer(facts, ours.TOOL, name)
        offer_content(facts, facts.get("traceloop.entity.input"), facts.get("traceloop.entity.output"))
        facts[ours.ARGUMENTS] = _arguments(facts[ours.ARGUMENTS])
        if (result := mapping(embedded(facts[ours.RESULT]))).keys() == {"output", "kwargs"}:
            facts[ours.RESULT] = result["output"]
        langchain.restate(span, facts, None)
    elif facts.get(ours.KIND) == ours.AGENT_RUN:
        offer(facts, ours.AGENT, name)
    elif facts.get(ours.KIND) == ours.WORKFLOW:
        offer(facts, "gen_ai.workflow.name", name)


def _arguments(written: Any) -> Any:
    envelope = embedded(written)
    if type(envelope) is not dict:
        return written
    if "input_str" not in envelope:
        return bound(envelope)
    return envelope["input_str"] if envelope.get("inputs") is None else envelope["inputs"]


DIALECT = Dialect(
    ("traceloop.span.kind", "llm.request.type"),
    {
        f"{_PROPERTY}lc_tool_call_id": ours.CALL_ID,
        f"{_PROPERTY}ls_model_name": ours.MODEL,
        "llm.usage.total_tokens": ours.TOTAL,
        "llm.usage.reasoning_tokens": ours.REASONING,
    },
    _translate,
    hint="In OpenLLMetry, set TRACELOOP_TRACE_CONTENT=true.",
)
