"""Prompt cache rebuilt.

Finds: one agent writing its prompt to the cache again and again. A rebuild is a model call that writes many tokens to
the cache while it reads under half of the previous prompt from it, with no compaction in between.

Why it matters: writing a token to the cache costs over ten times as much as reading it.

What to try: after idle gaps the cache had expired, so use a longer-lived one, or compact before a break. Otherwise
something early in the prompt keeps changing, such as a time, the list of tools or the model.
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from awi_engine.analysis.lanes import Lane
from awi_engine.analysis.needs import Need
from awi_engine.analysis.waits import gap_between
from awi_engine.core.times import SECOND
from awi_engine.core.wording import compact, counted
from awi_engine.rules.rule import Context, EachLane, Hit, Rule, Setting


def find(lane: Lane, context: Context) -> Iterator[Hit]:
    settings, operations = context.settings, lane.shape.operations
    least = settings["minRebuildTokens"]
    if lane.shape.largest_cache_write < least:
        return
    prompts = [(index, usage) for index in lane.attempts if (usage := operations[index].usage) and usage.input]
    large = [
        (earlier, index, usage.cache_write)
        for (earlier, before), (index, usage) in pairwise(prompts)
        if (usage.cache_write or 0) >= least and 2 * (usage.cache_read or 0) < (before.input or 0)
    ]
    if not large:
        return
    places = {index: place for place, index in enumerate(lane.members)}
    stops = [mark.place for mark in lane.marked if mark.operation.mark == "compaction"]
    rebuilds = [each for each in large if bisect_left(stops, places[each[0]]) == bisect_left(stops, places[each[1]])]
    written = sum(tokens or 0 for _, _, tokens in rebuilds)
    if written < settings["threshold"]:
        return
    gaps = [gap_between(operations[earlier], operations[index]) or 0 for earlier, index, _ in rebuilds]
    idle = sum(gap > settings["idleSeconds"] * SECOND for gap in gaps)
    calls = [index for _, index, _ in rebuilds]
    yield Hit(
        f"Prompt cache rebuilt {counted(len(calls), 'time')}",
        f"{compact(written)} tokens were written to the cache again, in {counted(len(calls), 'rebuild')}; "
        f"{idle} followed an idle gap of over {settings['idleSeconds']} seconds.",
        calls,
        {"rebuilds": len(calls), "cacheWriteTokens": written, "afterIdleGap": idle},
        calls,
        "rebuilt the cache, just",
    )


RULE = Rule(
    "AWI104",
    __doc__,
    EachLane(find),
    severity="low",
    confidence="moderate",
    needs=(Need.USAGE,),
    settings={
        "threshold": Setting(500_000, 1, 10**12, "Tokens rewritten, in all, that count."),
        "minRebuildTokens": Setting(20_000, 1, 10**9, "Tokens that one call must write to be a rebuild."),
        "idleSeconds": Setting(300, 1, 86_400, "A longer pause before a rebuild is an idle gap."),
    },
)
