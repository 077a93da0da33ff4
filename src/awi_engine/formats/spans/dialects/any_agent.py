"""Mozilla's any-agent, which has names of its own inside `gen_ai`."""

from awi_engine.core.jsontext import embedded
from awi_engine.formats.fields import objects
from awi_engine.formats.spans.dialects import dialect as ours
from awi_engine.formats.spans.dialects.dialect import Dialect, Facts, offer
from awi_engine.formats.spans.span import Span

_COSTS = ("gen_ai.usage.input_cost", "gen_ai.usage.output_cost")


def _translate(span: Span, facts: Facts) -> None:
    output = facts.get("gen_ai.output")
    if facts.get(ours.KIND) == ours.TOOL_CALL:
        offer(facts, ours.RESULT, output)
    elif calls := [call for call in objects(embedded(output)) if "tool.name" in call]:
        offer(facts, ours.REPLY, {"role": "assistant", "tool_calls": calls})
    elif output is not None:
        offer(facts, ours.REPLY, {"role": "assistant", "content": output})
    offer(facts, ours.COST, sum(cost for key in _COSTS if type(cost := facts.get(key)) is float))


DIALECT = Dialect(("gen_ai.output", "gen_ai.tool.args", *_COSTS), {"gen_ai.tool.args": ours.ARGUMENTS}, _translate)
