"""Strands Agents, which keeps content in events and wraps a tool's result in blocks."""

from awi_engine.core.jsontext import embedded
from awi_engine.formats.fields import dig
from awi_engine.formats.spans.dialects import dialect as ours
from awi_engine.formats.spans.dialects.dialect import Dialect, Facts, offer
from awi_engine.formats.spans.dialects.payloads import joined
from awi_engine.formats.spans.span import Span


def _translate(span: Span, facts: Facts) -> None:
    if facts.get(ours.PROVIDER) == "strands-agents":
        facts[ours.PROVIDER] = None
    if facts.get(ours.KIND) == ours.TOOL_CALL:
        offer(facts, ours.ARGUMENTS, dig(embedded(facts.get(ours.PROMPT)), 0, "parts", 0, "arguments"))
        offer(facts, ours.RESULT, dig(embedded(facts.get(ours.REPLY)), 0, "parts", 0, "response"))
        if type(blocks := embedded(facts[ours.RESULT])) is list:
            facts[ours.RESULT] = joined(blocks)


DIALECT = Dialect(("gen_ai.event.start_time",), translate=_translate)
