"""OpenInference, as written for LangChain, the OpenAI Agents SDK, smolagents and others."""

from typing import Any

from awi_engine.core.jsontext import embedded
from awi_engine.core.model import Later
from awi_engine.formats.fields import dig, text
from awi_engine.formats.spans.dialects import dialect as ours
from awi_engine.formats.spans.dialects import langchain
from awi_engine.formats.spans.dialects.dialect import Dialect, Facts, offer, offer_content, offer_kind
from awi_engine.formats.spans.dialects.payloads import bound, nested
from awi_engine.formats.spans.dialects.usage import offer_usage
from awi_engine.formats.spans.span import Span

_KINDS = {"tool": ours.TOOL_CALL, "llm": ours.MODEL_CALL, "embedding": "embeddings", "agent": ours.AGENT_RUN}
_KINDS["decision"] = ours.MODEL_CALL
# Gemini's SDK ran the tools itself. The span then covers several calls, and has the counts of the last.
_OWN_LOOP = "automatic_function_calling_history"
_RENAMES = {
    "tool.id": ours.CALL_ID,
    "tool_call.id": ours.CALL_ID,
    "agent.name": ours.AGENT,
    "llm.response.model_name": ours.ANSWERING_MODEL,
    "llm.model_name": ours.ANSWERING_MODEL,
    "llm.request.model_name": ours.MODEL,
    "decision.response.model_name": ours.ANSWERING_MODEL,
    "decision.model_name": ours.ANSWERING_MODEL,
    "decision.request.model_name": ours.MODEL,
    "decision.provider": ours.PROVIDER,
    "decision.token_count.input": ours.INPUT,
    "decision.token_count.output": ours.OUTPUT,
    "llm.finish_reason": ours.FINISH,
    "llm.token_count.completion_details.reasoning": ours.REASONING,
    "embedding.model_name": ours.ANSWERING_MODEL,
    "llm.provider": ours.PROVIDER,
    "llm.system": ours.PROVIDER,
    "llm.token_count.prompt": ours.INPUT,
    "llm.token_count.completion": ours.OUTPUT,
    "llm.token_count.total": ours.TOTAL,
    "llm.token_count.prompt_details.cache_read": ours.CACHE_READ,
    "llm.token_count.prompt_details.cache_write": ours.CACHE_WRITE,
    "llm.cost.total": ours.COST,
}


def _translate(span: Span, facts: Facts) -> None:
    offer_kind(facts, facts.get("openinference.span.kind"), _KINDS)
    kind = facts.get(ours.KIND)
    if kind == ours.TOOL_CALL:
        offer(facts, ours.ARGUMENTS, facts.get("tool_call.function.arguments"))
        offer_content(facts, facts.get("input.value"), facts.get("output.value"))
        if type(written := facts[ours.ARGUMENTS]) is str and '"kwargs"' in written:
            facts[ours.ARGUMENTS] = bound(embedded(written))
    elif kind == ours.AGENT_RUN and "smolagents.max_steps" in facts and span.name:
        offer(facts, ours.AGENT, span.name.removesuffix(".run"))
    elif kind != ours.STEP:
        if "llm.input_messages.0.message.role" in facts:
            offer(facts, ours.PROMPT, Later(_prompt, (span.attributes,)))
        offer(facts, ours.REPLY, nested(facts, "llm.output_messages.") or None)
        offer_content(facts, facts.get("input.value"), facts.get("output.value") if kind == ours.MODEL_CALL else None)
        if "llm.tools.0.tool.json_schema" in facts:
            offer(facts, ours.TOOLS, Later(nested, (span.attributes, "llm.tools.")))
        if "ephemeral_" in (output := text(facts.get("output.value")) or ""):  # cache writes by their lifetime
            offer_usage(facts, langchain.usage_in(embedded(output)) or dig(embedded(output), "usage"))
        if _OWN_LOOP in output and dig(embedded(output), _OWN_LOOP):
            facts[ours.AT_LEAST] = True
        if facts.get(ours.ANSWERING_MODEL) is None:
            offer(facts, ours.MODEL, dig(embedded(facts.get("llm.invocation_parameters")), "model"))
    langchain.restate(span, facts, facts.get("metadata"))


def _prompt(attributes: dict[str, Any]) -> list[Any]:
    return nested(attributes, "llm.input_messages.")


DIALECT = Dialect(
    ("openinference.span.kind", "llm.model_name", "llm.token_count.prompt"),
    _RENAMES,
    _translate,
    hint="In OpenInference, leave OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS unset.",
)
