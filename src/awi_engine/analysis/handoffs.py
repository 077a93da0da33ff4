"""Agents that hand the work to each other are one sequence, though each turn of each has a lane of its own."""

from collections.abc import Hashable, Iterator

from msgspec.structs import replace

from awi_engine import effects
from awi_engine.analysis.calls import Call, Segment, Sequence
from awi_engine.analysis.lanes import Lane, cut_at
from awi_engine.analysis.shape import Shape
from awi_engine.core.canonical import canonical
from awi_engine.core.model import UNSET, resolve
from awi_engine.privacy.masks import REDACTED

_EXCUSES = ("reason", "rationale", "explanation")  # worded anew each time, and no part of the work


def handoff_sequences(shape: Shape, lanes: list[Lane]) -> Iterator[Sequence]:
    """With every call of those agents, since other work between two hand-offs is progress. Only cycles are sought."""
    tools = {tool for lane in lanes for tool in lane.by_tool}
    if not (handoffs := set(filter(effects.is_handoff, tools))):
        return
    calls, stops = [], [shape.positions[index] for index in shape.where(lambda each: each.mark == "turn")]
    for lane in lanes:
        if not handoffs.isdisjoint(lane.by_tool):
            for call in lane.calls:
                place = shape.positions[call.index]
                if call.tool in handoffs and not lane.exempt(call) and (target := _target(call)):
                    calls.append(Call(call.index, call.operation, place, call.tool, target, literal=True))
                else:
                    calls.append(replace(call, place=place, key=call.key and lane.exact_key(call)))
    calls.sort(key=lambda call: call.place)
    yield Sequence([], [Segment(stretch, []) for stretch in cut_at(calls, stops)])


def _target(call: Call) -> Hashable:
    """Who is to take over, for a hand-off that says no more than that and why. Its result only confirms it."""
    arguments = resolve(call.operation.arguments)
    if arguments is UNSET:
        return None if call.tool.lower().endswith(("agent", "off", "over", "coworker")) else call.tool
    if type(arguments) is not dict or arguments.keys().isdisjoint(_EXCUSES):
        return None
    rest = canonical({key: value for key, value in arguments.items() if key not in _EXCUSES})
    return None if REDACTED.search(rest) else (call.tool, rest)
