"""Repeated reply.

Finds: the model giving the same reply again and again, with no tool call and no user turn in between, also where
each turn of a conversation between agents has its own span. Separate questions that happen to get one answer, as from
a classifier, do not count. Rejected replies are left to AWI108.

Why it matters: something keeps sending the model back to work, and it has nothing to add. Each round costs the whole
context.

What to try: look for a stop hook, a validator or a graph edge whose condition can never be met, and give it a limit.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, groupby

from awi_engine.analysis.calls import streaks
from awi_engine.analysis.lanes import Lane
from awi_engine.analysis.needs import Need
from awi_engine.analysis.replies import reply_digest
from awi_engine.core.messages import given, newly_given
from awi_engine.core.model import Operation
from awi_engine.rules.rule import Context, EachLane, Hit, Rule, Setting


def find(lane: Lane, context: Context) -> Iterator[Hit]:
    threshold = context.settings["threshold"]
    claimed = context.named.get("AWI108", ())
    for replies in chain(_in_lane(lane, threshold), _between_agents(lane, context.lanes, threshold)):
        if not any(index in claimed for index in replies):
            yield Hit(
                f"Same reply given {len(replies)} times",
                f"The model gave the same reply {len(replies)} times running, with no tool call or user turn between.",
                replies,
                {"replies": len(replies)},
                replies[1:],
                "same reply",
            )


def _interruptions(lane: Lane) -> list[int]:
    """What may come between two replies: calls, agents and user turns."""
    return lane.shape.where(lambda each: each.type in ("tool", "agent") or each.mark == "turn", lane.members)


def _in_lane(lane: Lane, threshold: int) -> Iterable[list[int]]:
    if len(lane.bare_replies) < threshold:
        return ()
    steps = _interruptions(lane)
    steps += [index for index in lane.attempts if not lane.shape.operations[index].failed]
    steps.sort(key=lane.shape.positions.__getitem__)
    return streaks(steps, partial(_says_it_again, lane), threshold)


def _says_it_again(lane: Lane, earlier: int, later: int) -> bool:
    if earlier not in lane.bare_replies or later not in lane.bare_replies:
        return False
    first, second = lane.shape.operations[earlier], lane.shape.operations[later]
    return _are_equal(first, second) and (lane.shape.trace.conversational or _goes_on_from(first, second))


def _between_agents(lane: Lane, lanes: dict[int, Lane], threshold: int) -> Iterator[list[int]]:
    """Of agents beneath this one that take turns, each turn being one reply. Every speaker is followed alone."""
    if len(lanes) <= threshold or len(lane.members) - len(lane.calls) - len(lane.attempts) < threshold:
        return
    operations = lane.shape.operations

    def only_talks(index: int) -> bool:
        own = lanes.get(index)
        return bool(own and operations[index].type == "agent" and len(own.attempts) == 1 and not own.by_tool)

    def goes_on(earlier: int, later: int) -> bool:
        first, second = operations[earlier], operations[later]
        return _are_equal(first, second) and _has_heard(first, second)

    steps = _interruptions(lane)
    for talk, turns in groupby(steps, only_talks):
        by_speaker: dict[str, list[int]] = {}
        for turn in turns if talk else ():
            by_speaker.setdefault(operations[turn].name, []).append(lanes[turn].attempts[0])
        for replies in by_speaker.values():
            yield from streaks(replies, goes_on, threshold)


def _are_equal(first: Operation, second: Operation) -> bool:
    return (digest := reply_digest(first)) is not None and digest == reply_digest(second)


def _has_heard(first: Operation, second: Operation) -> bool:
    """Whether the second prompt goes on from the first, as those of separate questions do not."""
    return 0 < len(given(first)) < len(given(second)) and _goes_on_from(first, second)


def _goes_on_from(first: Operation, second: Operation) -> bool:
    """Spans mark no user turns, so the prompts must show that nothing new was asked."""
    if first.end is not None and second.start is not None and second.start < first.end:
        return False  # samples, drawn side by side
    before, after = given(first), given(second)
    if not before or not after:
        return bool(first.usage and second.usage and 0 < (first.usage.input or 0) < (second.usage.input or 0))
    added = newly_given(second)
    is_first_nudge = len(after) > len(before) and all(message.role != "assistant" for message in before)
    return not added or added == newly_given(first) or is_first_nudge


RULE = Rule(
    "AWI112",
    __doc__,
    EachLane(find),
    severity="medium",
    confidence="high",
    needs=(Need.REPLIES,),
    yields_to=("AWI108",),
    settings={"threshold": Setting(5, 2, 100, "Equal replies running that count.")},
)
