"""Google's Agent Development Kit."""

from typing import Any

from awi_engine.core.jsontext import embedded
from awi_engine.formats.fields import mapping, objects, text
from awi_engine.formats.spans.dialects import dialect as ours
from awi_engine.formats.spans.dialects.dialect import Dialect, Facts, offer, offer_content
from awi_engine.formats.spans.span import Span

_PREFIX = "gcp.vertex.agent."
_OFF = ("{}", "N/A")  # what it writes for content while capture is off


def is_summary(span: Span) -> bool:
    """One follows parallel calls."""
    return span.attributes.get(ours.TOOL) == "(merged tools)"


def _translate(span: Span, facts: Facts) -> None:
    arguments, response, request, reply = (
        facts.get(_PREFIX + key) for key in ("tool_call_args", "tool_response", "llm_request", "llm_response")
    )
    if is_summary(span):
        facts[ours.KIND] = ours.STEP
    elif facts.get(ours.KIND) == ours.TOOL_CALL or arguments is not None:
        offer(facts, ours.KIND, ours.TOOL_CALL)
        if arguments not in _OFF or response not in _OFF:  # a call without arguments has "{}" too
            offer_content(facts, arguments, response)
        result = mapping(embedded(facts.get(ours.RESULT)))
        if result.keys() == {"result"}:
            facts[ours.RESULT] = result["result"]
        offer(facts, ours.ERROR_MESSAGE, result.get("error"))
    else:
        offer_content(facts, None if request in _OFF else request, None if reply in _OFF else reply)
        if facts.get(ours.PROVIDER) == "gcp.vertex.agent":
            facts[ours.PROVIDER] = None
        facts[ours.REPLY] = embedded(facts[ours.REPLY])
        if facts[ours.REPLY] is not span.attributes.get(ours.REPLY):  # our own copy
            _forget_made_up_ids(facts[ours.REPLY])


def _forget_made_up_ids(reply: Any) -> None:
    """Where Gemini gives a call no id, the reply shows "name_0" and the tool span something else."""
    for message in objects(reply):
        for part in objects(message.get("parts")):
            name, _, number = (text(part.get("id")) or "").rpartition("_")
            if name == part.get("name") and number.isdigit():
                del part["id"]


DIALECT = Dialect(
    [_PREFIX + key for key in ("event_id", "invocation_id", "tool_call_args", "llm_request")],
    translate=_translate,
    hint=(
        "For Google ADK, set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY "
        "and leave ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS on."
    ),
)
