"""Idle polling.

Finds: a run of polls, with no other call or user turn between, that bring nothing new. A poll only waits, or reads on
from earlier work: `sleep`, `BashOutput`, an empty `write_stdin`, or a tool that the config lists under `polling`.

Why it matters: every poll is a model call with the whole context, spent to learn that nothing has happened.

What to try: wait longer in each poll, or use one call that blocks until the job ends. Check that the job is alive.
"""

from collections.abc import Iterator
from itertools import pairwise

from awi_engine import effects
from awi_engine.analysis.calls import Call
from awi_engine.analysis.lanes import Lane, cut_at
from awi_engine.rules.rule import Context, EachLane, Hit, Rule, Setting, about_calls


def find(lane: Lane, context: Context) -> Iterator[Hit]:
    threshold = context.settings["threshold"]
    polls = [poll for poll in lane.polls if not lane.exempt(poll)]
    if len(polls) < threshold:
        return
    turns = [mark for mark in lane.marked if mark.operation.mark == "turn"]
    for running in cut_at(polls, sorted(call.place for call in lane.calls + turns)):
        if len(running) >= threshold:
            for start, end in pairwise([0, *_news(running), len(running)]):
                if (count := end - start) >= threshold:
                    yield about_calls(
                        running[start:end],
                        f"{count} polls brought nothing new",
                        f"The agent polled {count} times running, and no result was new.",
                        {"polls": count},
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
    settings={"threshold": Setting(10, 2, 1000, "Polls running that count.")},
)
