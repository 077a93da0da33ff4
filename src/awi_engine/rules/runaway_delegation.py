"""Runaway delegation.

Finds: subagents that each hand much the same task to a subagent of their own, several levels deep. An agent that starts
itself again, with no tool call recorded, is one too. Splitting a task into different parts does not count.

Why it matters: every level pays for its own instructions and context, and only passes the work on. Where each starts
several, the cost multiplies.

What to try: take the delegating tool away from subagents, or limit their depth. Tell a subagent that it is one.
"""

from collections.abc import Iterator

from awi_engine.analysis.lanes import Lane
from awi_engine.analysis.likeness import shared, words_of
from awi_engine.analysis.needs import Need
from awi_engine.analysis.shape import TOP, Shape
from awi_engine.core.config import is_listed
from awi_engine.core.model import Operation, resolve
from awi_engine.core.values import mapping
from awi_engine.rules.rule import Context, Hit, Rule, Setting, WholeTrace

_ALIKE = 0.6  # of their words, two wordings of one task share at least this,
_KEPT = 0.8  # or the later has this share of the earlier's, with instructions added
_FEWEST_WORDS = 4
_TASK_KEYS = ("prompt", "task", "message", "input", "request", "query", "instructions", "description")


def find(shape: Shape, context: Context) -> Iterator[Hit]:
    threshold = context.settings["threshold"]
    if max(shape.trace.depths, default=0) < threshold:
        return
    heads: dict[int, int] = {}  # by delegation: the first of those that passed its task down
    levels: dict[int, int] = {}
    chains: dict[int, list[int]] = {}
    for index, above in _delegations(shape, context.lanes):
        if is_listed(shape.operations[index].identity, context.config.exempt_tools):
            continue
        passed_on = above in heads and _alike(shape.operations[above], shape.operations[index])
        heads[index], levels[index] = (heads[above], levels[above] + 1) if passed_on else (index, 1)
        chains.setdefault(heads[index], []).append(index)
    for calls in chains.values():
        if (depth := max(map(levels.__getitem__, calls))) >= threshold:
            calls.sort(key=shape.positions.__getitem__)
            yield Hit(
                f"One task passed down {depth} levels",
                f"Subagents passed much the same task on {len(calls) - 1} times, to a depth of {depth}.",
                calls,
                {"levels": depth, "delegations": len(calls)},
                # What runs beneath the last one may be real work, so only the passing on is waste.
                [issuer for index in calls[1:] if (issuer := shape.issuer(index)) is not None],
                "much the same task",
            )


def _delegations(shape: Shape, lanes: dict[int, Lane]) -> Iterator[tuple[int, int]]:
    """The calls that start a subagent, outermost first, each with the one that started the agent which made it."""
    operations, owners = shape.operations, shape.owners
    tool_around = {TOP: TOP}  # by owner: the nearest call, itself included
    for owner in sorted(shape.lanes.keys() - {TOP}, key=shape.trace.depths.__getitem__):
        is_call = operations[owner].type == "tool" or _restarts(shape, owner, lanes)
        tool_around[owner] = owner if is_call else tool_around[owners[owner]]
    if len(set(tool_around.values())) < 2:
        return
    starters = {tool_around[owners[index]] for index in shape.model_calls} - {TOP}
    starters.update(shape.where(lambda each: each.delegates and each.type == "tool"))
    for index in sorted(starters, key=lambda index: (shape.trace.depths[index], shape.positions[index])):
        yield index, tool_around[owners[index]]


def _restarts(shape: Shape, agent: int, lanes: dict[int, Lane]) -> bool:
    """Whether an agent of the same name started it after a reply. Two spans of one agent have none between them."""
    if (outer := shape.owners[agent]) == TOP or shape.operations[outer].name != shape.operations[agent].name:
        return False
    replied = any(shape.positions[first] < shape.positions[agent] for first in lanes[outer].attempts[:1])
    return replied and shape.operations[outer].type == "agent"


def _alike(outer: Operation, inner: Operation) -> bool:
    if inner.reading:
        return inner.reading.reworded
    given, passed = _task(outer), _task(inner)
    return shared(given, passed) >= _ALIKE or len(given & passed) >= max(_KEPT * len(given), _FEWEST_WORDS)


def _task(call: Operation) -> frozenset[str]:
    arguments = resolve(call.arguments)
    return words_of(next((arguments[key] for key in _TASK_KEYS if mapping(arguments).get(key)), arguments))


RULE = Rule(
    "AWI113",
    __doc__,
    WholeTrace(find),
    severity="medium",
    confidence="moderate",
    needs=(Need.ARGUMENTS,),
    settings={"threshold": Setting(3, 2, 100, "Levels of subagents that count.")},
)
