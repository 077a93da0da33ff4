"""LangSmith's runs: the attributes that its SDK sends, and those that its exports are restated in."""

from typing import Any

from awi_engine.core.jsontext import embedded
from awi_engine.formats.fields import dig, mapping
from awi_engine.formats.spans.dialects import dialect as ours
from awi_engine.formats.spans.dialects import langchain
from awi_engine.formats.spans.dialects.dialect import Dialect, Facts, offer, offer_content, offer_kind
from awi_engine.formats.spans.dialects.usage import offer_usage
from awi_engine.formats.spans.span import Span

_KINDS = {"tool": ours.TOOL_CALL, "llm": ours.MODEL_CALL, "embedding": "embeddings"}


def _translate(span: Span, facts: Facts) -> None:
    offer_kind(facts, facts.get("langsmith.span.kind"), _KINDS)
    given, returned = (embedded(facts.get(key)) for key in ("gen_ai.prompt", "gen_ai.completion"))
    extra = mapping(facts.get("langsmith.extra"))
    if facts.get(ours.KIND) == ours.TOOL_CALL:
        # Hidden inputs are recorded as {}, which only recorded outputs tell from a call that takes none.
        offer_content(facts, _alone(given, "input") if given or returned else None, _alone(returned or None, "output"))
        offer(facts, ours.CALL_ID, extra.get("tool_call_id"))
    elif facts.get(ours.KIND) != ours.STEP:
        for theirs, key, value in (("gen_ai.prompt", ours.PROMPT, given), ("gen_ai.completion", ours.REPLY, returned)):
            if theirs in facts:
                facts[key] = value or None
        message = langchain.answer_in(returned)
        for usage in (
            message.get("usage_metadata"),
            dig(returned, "usage_metadata"),
            dig(extra, "metadata", "usage_metadata"),
            dig(returned, "llm_output", "token_usage"),
            dig(returned, "usage"),
            facts.get("langsmith.usage"),
        ):
            offer_usage(facts, usage)
        offer(facts, ours.TOOLS, dig(extra, "invocation_params", "tools"))
        offer(facts, ours.ANSWERING_MODEL, dig(message, "response_metadata", "model_name") or dig(returned, "model"))
        offer(facts, ours.MODEL, dig(extra, "invocation_params", "model"))
        offer(facts, ours.COST, dig(facts, "langsmith.usage", "total_cost"))
    langchain.restate(span, facts, extra.get("metadata"))


def _alone(value: Any, key: str) -> Any:
    return value[key] if type(value) is dict and value.keys() == {key} else value


DIALECT = Dialect(
    ("langsmith.span.kind",),
    translate=_translate,
    hint="In LangSmith, leave LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS unset.",
)
