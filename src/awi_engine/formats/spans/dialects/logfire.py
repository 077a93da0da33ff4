"""Logfire's own instrumentation, of the OpenAI Agents SDK and of the providers' clients."""

from awi_engine.core.times import SECOND, from_epoch
from awi_engine.formats.fields import text
from awi_engine.formats.spans.dialects import dialect as ours
from awi_engine.formats.spans.dialects.dialect import Dialect, Facts, offer, offer_content
from awi_engine.formats.spans.span import Span

_TEMPLATE = "logfire.msg_template"
_AGENTS_SDK = {
    "Function: {name}": (ours.TOOL_CALL, ours.TOOL),
    "Agent run: {name!r}": (ours.AGENT_RUN, ours.AGENT),
    "OpenAI Agents trace: {name}": (ours.WORKFLOW, "gen_ai.workflow.name"),
}
_ANSWERED = (ours.REPLY, ours.INPUT, ours.OUTPUT, "response_data", "gen_ai.response.id")


def _translate(span: Span, facts: Facts) -> None:
    scope, template = span.scope.get("name"), text(facts.get(_TEMPLATE)) or ""
    if template in _AGENTS_SDK:
        facts[ours.KIND], naming = _AGENTS_SDK[template]
        offer(facts, naming, facts.get("name"))
        if facts[ours.KIND] == ours.TOOL_CALL:
            offer_content(facts, facts.get("input"), facts.get("output"))
    elif scope == "logfire.openai_agents" and "raw_input" in facts:
        offer_content(facts, facts["raw_input"], facts.get("response"))
    elif scope in ("logfire.openai", "logfire.anthropic"):
        # A stream leaves a span for its request, and a log with all of the call once it has been read.
        if template.startswith("streaming response from"):
            facts[ours.DURATION] = from_epoch(facts.get("duration"), SECOND)
        elif span.status != "error" and not any(key in facts for key in _ANSWERED):
            facts[ours.KIND] = ours.STEP


DIALECT = Dialect((_TEMPLATE,), translate=_translate)
