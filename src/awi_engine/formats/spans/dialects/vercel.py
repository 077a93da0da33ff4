"""The Vercel AI SDK's `ai.*` attributes, up to its version 6. Version 7 writes the GenAI conventions."""

from awi_engine.core.jsontext import embedded
from awi_engine.formats.fields import text
from awi_engine.formats.spans.dialects import dialect as ours
from awi_engine.formats.spans.dialects.dialect import Dialect, Facts, offer, offer_kind
from awi_engine.formats.spans.span import Span

_KINDS = {
    "toolcall": ours.TOOL_CALL,
    "dogenerate": ours.MODEL_CALL,
    "dostream": ours.MODEL_CALL,
    "doembed": "embeddings",
    **dict.fromkeys(("generatetext", "streamtext", "generateobject", "streamobject"), ours.AGENT_RUN),
}
_RENAMES = {
    "ai.telemetry.functionId": ours.AGENT,
    "ai.toolCall.name": ours.TOOL,
    "ai.toolCall.id": ours.CALL_ID,
    "ai.toolCall.args": ours.ARGUMENTS,
    "ai.toolCall.input": ours.ARGUMENTS,
    "ai.toolCall.result": ours.RESULT,
    "ai.toolCall.output": ours.RESULT,
    "ai.model.id": ours.MODEL,
    "ai.response.model": ours.ANSWERING_MODEL,
    "ai.model.provider": ours.PROVIDER,
    "ai.prompt.messages": ours.PROMPT,
    "ai.usage.inputTokens": ours.INPUT,
    "ai.usage.promptTokens": ours.INPUT,
    "ai.usage.tokens": ours.INPUT,
    "ai.usage.outputTokens": ours.OUTPUT,
    "ai.usage.completionTokens": ours.OUTPUT,
    "ai.usage.reasoningTokens": ours.REASONING,
    "ai.usage.outputTokenDetails.reasoningTokens": ours.REASONING,
    "ai.response.finishReason": ours.FINISH,
    "ai.prompt.tools": ours.TOOLS,
    "ai.usage.totalTokens": ours.TOTAL,
    "ai.usage.inputTokenDetails.cacheReadTokens": ours.CACHE_READ,
    "ai.usage.cachedInputTokens": ours.CACHE_READ,
    "ai.usage.inputTokenDetails.cacheWriteTokens": ours.CACHE_WRITE,
}


def _translate(span: Span, facts: Facts) -> None:
    if operation := text(facts.get("ai.operationId")):
        offer_kind(facts, operation.rpartition(".")[2], _KINDS)
    if (provider := text(facts.get(ours.PROVIDER))) and provider == facts.get("ai.model.provider"):
        facts[ours.PROVIDER] = provider.partition(".")[0]  # as in "openai.chat"
    said, calls = facts.get("ai.response.text") or facts.get("ai.response.object"), facts.get("ai.response.toolCalls")
    if said or calls:
        offer(facts, ours.REPLY, {"role": "assistant", "content": said, "tool_calls": calls})
    if type(result := facts.get(ours.RESULT)) is str and result.startswith('"'):
        facts[ours.RESULT] = embedded(result)


DIALECT = Dialect(
    ("ai.operationId", "gen_ai.execute_tool.duration"),
    _RENAMES,
    _translate,
    hint="In the AI SDK's telemetry settings, leave recordInputs and recordOutputs on.",
)
