"""MLflow Tracing. Every attribute that it writes is JSON text, even a plain word."""

from typing import Any

from awi_engine.core.jsontext import embedded
from awi_engine.formats.fields import dig
from awi_engine.formats.spans.dialects import dialect as ours
from awi_engine.formats.spans.dialects import langchain
from awi_engine.formats.spans.dialects.dialect import Dialect, Facts, offer, offer_content, offer_kind
from awi_engine.formats.spans.dialects.usage import offer_usage
from awi_engine.formats.spans.span import Span

_KINDS = {
    "tool": ours.TOOL_CALL,
    "chat_model": ours.MODEL_CALL,
    "llm": ours.MODEL_CALL,
    "embedding": "embeddings",
    "agent": ours.AGENT_RUN,
    "workflow": ours.WORKFLOW,
}


def _translate(span: Span, facts: Facts) -> None:
    def value(key: str) -> Any:
        return embedded(span.attributes.get(key))

    offer_kind(facts, value("mlflow.spanType"), _KINDS)
    if facts.get(ours.KIND) == ours.TOOL_CALL:
        offer_content(facts, value("mlflow.spanInputs"), value("mlflow.spanOutputs"))
        offer(facts, ours.CALL_ID, value("tool_call_id"))
    else:
        offer_content(facts, facts.get("mlflow.spanInputs"), facts.get("mlflow.spanOutputs"))
        offer_usage(facts, value("mlflow.chat.tokenUsage"))
        offer(facts, ours.TOOLS, facts.get("mlflow.chat.tools"))
        offer(facts, ours.MODEL, value("mlflow.llm.model") or value("model"))
        offer(facts, ours.PROVIDER, value("mlflow.llm.provider"))
        offer(facts, ours.COST, dig(value("mlflow.llm.cost"), "total_cost"))
    langchain.restate(span, facts, facts.get("metadata"))


DIALECT = Dialect(("mlflow.spanType",), translate=_translate)
