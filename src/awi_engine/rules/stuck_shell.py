"""Shell stuck.

Finds: a terminal whose screen ends at the shell's continuation prompt, `>`, result after result. It applies to agents
that type into a shell which stays open. A program with that prompt, which answers what is typed, does not count.

Why it matters: a quote or a here-document was never closed, so the shell takes every later command for more text, and
runs none.

What to try: send Ctrl-C, or the closing word. Give the agent a tool that writes files, and have the harness tell it
when the prompt has not come back.
"""

from collections.abc import Iterator
from operator import attrgetter

from awi_engine import effects
from awi_engine.analysis.calls import Call, streaks
from awi_engine.analysis.lanes import Lane
from awi_engine.analysis.needs import Need
from awi_engine.analysis.outputs import ends_at_continuation_prompt
from awi_engine.core.model import UNSET, Deferred
from awi_engine.rules.rule import Context, EachLane, Hit, Rule, Setting, about_calls


def find(lane: Lane, context: Context) -> Iterator[Hit]:
    threshold = context.settings["threshold"]
    if not any(effects.may_show_screen(call.operation) for call in lane.by_tool.values()):
        return
    calls = sorted(lane.calls + lane.polls, key=attrgetter("place"))
    screens = [call for call in calls if call.operation.result is not UNSET and not lane.exempt(call)]
    for stuck in streaks(screens, _both_stuck, threshold):
        if not effects.starts_interpreter(stuck[0].operation):
            yield about_calls(
                stuck,
                f"Shell stuck for {len(stuck)} results",
                f"{len(stuck)} results running end at the continuation prompt: the shell ran none of what was typed.",
                {"results": len(stuck)},
                "ends at the same prompt",
            )


def _both_stuck(first: Call, second: Call) -> bool:
    if isinstance(first.operation.result, Deferred):  # the other may spare reading it from disk
        first, second = second, first
    return ends_at_continuation_prompt(first.operation) and ends_at_continuation_prompt(second.operation)


RULE = Rule(
    "AWI110",
    __doc__,
    EachLane(find),
    severity="medium",
    confidence="high",
    needs=(Need.RESULTS,),
    settings={"threshold": Setting(3, 2, 100, "Results running that count.")},
)
