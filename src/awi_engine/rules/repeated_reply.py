"""Repeated reply.

Finds: the model giving the same reply again and again, with no tool call and no user turn in between. Separate
questions that happen to get one answer, as from a classifier, do not count. Rejected replies are left to AWI108.

Why it matters: something keeps sending the model back to work, and it has nothing to add. Each round costs the whole
context.

What to try: look for a stop hook, a validator or a graph edge whose condition can never be met, and give it a limit.
"""

from collections.abc import Iterator
from functools import partial

from awi_engine.analysis.calls import streaks
from awi_engine.analysis.lanes import Lane
from awi_engine.analysis.needs import Need
from awi_engine.analysis.replies import reply_digest
from awi_engine.core.messages import given, newly_given
from awi_engine.core.model import Operation
from awi_engine.rules.rule import Context, EachLane, Hit, Rule, Setting


def find(lane: Lane, context: Context) -> Iterator[Hit]:
    threshold = context.settings["threshold"]
    if len(lane.bare_replies) < threshold:
        return
    claimed = context.named.get("AWI108", ())
    steps = lane.shape.where(lambda each: each.type in ("tool", "agent") or each.mark == "turn", lane.members)
    steps += [index for index in lane.attempts if not lane.shape.operations[index].failed]
    steps.sort(key=lane.shape.positions.__getitem__)
    for replies in streaks(steps, partial(_says_it_again, lane), threshold):
        if not any(index in claimed for index in replies):
            yield Hit(
                f"Same reply given {len(replies)} times",
                f"The model gave the same reply {len(replies)} times running, with no tool call or user turn between.",
                replies,
                {"replies": len(replies)},
                replies[1:],
                "same reply",
            )


def _says_it_again(lane: Lane, earlier: int, later: int) -> bool:
    if earlier not in lane.bare_replies or later not in lane.bare_replies:
        return False
    first, second = lane.shape.operations[earlier], lane.shape.operations[later]
    if (digest := reply_digest(first)) is None or digest != reply_digest(second):
        return False
    return lane.shape.trace.conversational or _goes_on_from(first, second)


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
