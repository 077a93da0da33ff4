"""Agents that hand the work to each other are one sequence, though each turn of each has a lane of its own."""

from collections.abc import Iterator

from msgspec.structs import replace

from awi_engine import effects
from awi_engine.analysis.calls import Segment, Sequence
from awi_engine.analysis.lanes import Lane, cut_at
from awi_engine.analysis.shape import Shape
from awi_engine.core.model import UNSET


def handoff_sequences(shape: Shape, lanes: list[Lane]) -> Iterator[Sequence]:
    """With every call of those agents, since other work between two hand-offs is progress. Only cycles are sought."""
    if len(lanes) < 2:
        return
    tools = {tool for lane in lanes for tool in lane.by_tool}
    if not (handoffs := set(filter(effects.is_handoff, tools))):
        return
    calls, stops = [], [shape.positions[index] for index in shape.where(lambda each: each.mark == "turn")]
    for lane in lanes:
        if not handoffs.isdisjoint(lane.by_tool):
            for call in lane.calls:
                name = call.tool
                says_where = call.operation.arguments is UNSET and name in handoffs and not name.endswith("agent")
                key = name if says_where and not lane.exempt(call) else call.key and lane.exact_key(call)
                calls.append(replace(call, place=shape.positions[call.index], key=key))
    calls.sort(key=lambda call: call.place)
    yield Sequence([], [Segment(stretch, []) for stretch in cut_at(calls, stops)])
