"""Model outage.

Finds: model attempts that fail one after another. Each retry that the trace records is one attempt; most client
libraries retry unseen.

Why it matters: the run stood still on rate limits or provider errors. That is no fault in the agent's reasoning.

What to try: read the provider's error. Lower the concurrency, raise the quota, or configure a fallback model.
"""

from collections.abc import Iterator

from awi_engine.analysis.calls import streaks
from awi_engine.analysis.lanes import Lane
from awi_engine.analysis.needs import Need
from awi_engine.rules.rule import Context, EachLane, Hit, Rule, Setting


def find(lane: Lane, context: Context) -> Iterator[Hit]:
    operations = lane.shape.operations
    threshold = context.settings["threshold"]
    if lane.failed_attempts < threshold:
        return

    def both_failed(first: int, second: int) -> bool:
        return operations[first].status == operations[second].status == "error"

    for attempts in streaks(lane.attempts, both_failed, threshold):
        yield Hit(
            f"{len(attempts)} model attempts failed in a row",
            f"{len(attempts)} attempts to call a model failed, with no success in between.",
            attempts,
            {"attempts": len(attempts)},
            attempts[1:],
            "failed, just",
        )


RULE = Rule(
    "AWI103",
    __doc__,
    EachLane(find),
    severity="medium",
    confidence="high",
    needs=(Need.MODEL_CALLS,),
    settings={"threshold": Setting(5, 2, 100, "Failed attempts that count.")},
)
