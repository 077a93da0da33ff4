"""Idle polling.

Finds: polls that bring nothing new within one user turn: in a row, or of one process with other calls between. A poll
only waits, or reads on from earlier work: `sleep`, `BashOutput`, an empty `write_stdin`, or a tool that the config
lists under `polling`.

Why it matters: every poll is a model call with the whole context, spent to learn that nothing has happened.

What to try: wait longer in each poll, or use one call that blocks until the job ends. Check that the job is alive.
"""

from collections.abc import Iterator
from itertools import pairwise

from awi_engine import effects
from awi_engine.analysis.calls import Call
from awi_engine.analysis.lanes import Lane, cut_at
from awi_engine.analysis.needs import Need
from awi_engine.rules.rule import Context, EachLane, Hit, Rule, Setting, about_calls


def find(lane: Lane, context: Context) -> Iterator[Hit]:
    threshold = context.settings["threshold"]
    polls = [poll for poll in lane.polls if not lane.exempt(poll)]
    if len(polls) < threshold:
        return
    by_process: dict[str | None, list[Call]] = {}
    for poll in polls:
        by_process.setdefault(effects.process_polled(poll.operation), []).append(poll)
    by_process.pop(None, None)
    stretches = [*cut_at(polls, sorted([*lane.turns, *(call.place for call in lane.calls)]))]
    stretches += [in_turn for each in by_process.values() for in_turn in cut_at(each, lane.turns)]
    idle = [
        stretch[start:end]
        for stretch in stretches
        if len(stretch) >= threshold
        for start, end in pairwise([0, *_news(stretch), len(stretch)])
    ]
    named: set[int] = set()
    for stretch in sorted(idle, key=len, reverse=True):
        if len(calls := [poll for poll in stretch if poll.index not in named]) >= threshold:
            named.update(poll.index for poll in calls)
            yield about_calls(
                calls,
                f"{len(calls)} polls brought nothing new",
                f"The agent polled {len(calls)} times, and no result was new.",
                {"polls": len(calls)},
                "as little news",
            )


def _news(polls: list[Call]) -> Iterator[int]:
    """The places of the polls whose result that tool had not given before."""
    heard: dict[str, set[int | None]] = {}
    for place, poll in enumerate(polls):
        results = heard.setdefault(poll.operation.identity, set())
        if poll.result() is not None and poll.result() not in results:
            if results and effects.output_text(poll.operation).strip():
                yield place
            results.add(poll.result())


RULE = Rule(
    "AWI102",
    __doc__,
    EachLane(find),
    severity="low",
    confidence="moderate",
    needs=(Need.RESULTS,),
    settings={"threshold": Setting(10, 2, 1000, "Polls that count.")},
)
