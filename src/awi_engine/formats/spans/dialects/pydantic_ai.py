"""pydantic-ai: its recorded cost, and the names that it used before its instrumentation version 3."""

from awi_engine.core.jsontext import embedded
from awi_engine.formats.fields import objects
from awi_engine.formats.spans.dialects import dialect as ours
from awi_engine.formats.spans.dialects.dialect import Dialect, Facts, offer
from awi_engine.formats.spans.span import Span


def _translate(span: Span, facts: Facts) -> None:
    if "agent_name" in facts and "model_name" in facts:
        offer(facts, ours.KIND, ours.AGENT_RUN)
    if type(facts.get("events")) is str and (events := objects(embedded(facts["events"]))):  # version 1
        offer(
            facts,
            ours.PROMPT,
            [event | {"tool_call_id": event.get("id")} for event in events if "message" not in event],
        )
        offer(facts, ours.REPLY, [event for event in events if "message" in event])


DIALECT = Dialect(
    ("logfire.json_schema", "logfire.msg", "operation.cost", "tool_arguments", "tool_response"),
    {
        "operation.cost": ours.COST,
        "tool_arguments": ours.ARGUMENTS,
        "tool_response": ours.RESULT,
        "agent_name": ours.AGENT,
    },
    _translate,
    hint="In pydantic-ai, set InstrumentationSettings(include_content=True).",
)
