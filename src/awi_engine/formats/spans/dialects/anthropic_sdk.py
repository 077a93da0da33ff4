"""The spans that Anthropic's SDK sends of itself, whenever a tracer provider is set."""

from awi_engine.core.jsontext import embedded
from awi_engine.formats.fields import count
from awi_engine.formats.spans.dialects import dialect as ours
from awi_engine.formats.spans.dialects.dialect import Dialect, Facts, offer
from awi_engine.formats.spans.dialects.payloads import joined
from awi_engine.formats.spans.span import Span

SCOPE = "com.anthropic.sdk"
_RESULT = "anthropic.tool_result.content"
_COMPACTION = {
    "anthropic.usage.compaction.input_tokens": ours.INPUT,
    "anthropic.usage.compaction.output_tokens": ours.OUTPUT,
}
_RENAMES = {
    "anthropic.usage.cache_creation.ephemeral_1h_input_tokens": ours.CACHE_WRITE_1H,
    "anthropic.response.service_tier": ours.TIER,
    "anthropic.message.stop_reason": ours.FINISH,
}


def _translate(span: Span, facts: Facts) -> None:
    if str(span.scope.get("name")).startswith(SCOPE):
        offer(facts, ours.KIND, ours.STEP)  # counting tokens names a model, and is no call of it
    for theirs, key in _COMPACTION.items():  # billed, and left out of the call's own counts
        if more := count(facts.get(theirs)):
            facts[key] = (count(facts.get(key)) or 0) + more
    if _RESULT in facts and not facts.get("anthropic.content.truncated"):  # results that are cut may only look equal
        offer(facts, ours.RESULT, joined(embedded(facts[_RESULT])))


DIALECT = Dialect((*_RENAMES, *_COMPACTION, _RESULT, "http.route"), _RENAMES, _translate)
