"""Replies rejected.

Finds: replies that the harness answers with a complaint about their form, running nothing: several in a row, or a
large share of all. Scattered ones are ordinary. It knows the complaints of mini-swe-agent, Terminus, SWE-agent and
Cline.

Why it matters: each is a whole model call that did no work, and a model that cannot keep to the format seldom
finishes.

What to try: read one rejected reply beside the complaint. Use the model's native tool calling, show the format in an
example, or raise the output limit if the replies are cut short.
"""

from collections.abc import Iterator

from awi_engine.analysis.calls import streaks
from awi_engine.analysis.lanes import Lane
from awi_engine.analysis.needs import Need
from awi_engine.rules.rule import Context, EachLane, Hit, Rule, Setting


def find(lane: Lane, context: Context) -> Iterator[Hit]:
    settings = context.settings
    if len(lane.bare_replies) < min(settings["threshold"], settings["minScattered"]):
        return
    replies = [index for index in lane.attempts if lane.shape.operations[index].status != "error"]

    def is_enough(suspects: set[int]) -> bool:
        if len(suspects) >= settings["minScattered"] and 100 * len(suspects) >= settings["minPercent"] * len(replies):
            return True
        return any(streaks(replies, lambda first, second: {first, second} <= suspects, settings["threshold"]))

    if is_enough(set(lane.bare_replies)) and is_enough(set(rejected := lane.rejected_replies)):
        yield Hit(
            f"{len(rejected)} replies rejected",
            f"The harness could not use {len(rejected)} of the model's {len(replies)} replies, and ran nothing.",
            rejected,
            {"rejectedReplies": len(rejected), "replies": len(replies)},
            rejected,
            "rejected, just",
        )


RULE = Rule(
    "AWI108",
    __doc__,
    EachLane(find),
    severity="medium",
    confidence="high",
    needs=(Need.REPLIES,),
    settings={
        "threshold": Setting(3, 2, 100, "Rejections running that count."),
        "minScattered": Setting(5, 2, 1000, "Rejections in all that count, if they reach `minPercent`."),
        "minPercent": Setting(20, 1, 100, "Their share of the agent's replies."),
    },
)
