"""Rapid retries.

Finds: the same call tried many times within a short time, each attempt after a failure. It needs recorded times.

Why it matters: retries with no pause add load to a service that is already failing, and use up rate limits.

What to try: back off exponentially, with jitter and a limit on attempts, in the tool and not through the model.
"""

from collections.abc import Iterator

from awi_engine.analysis.calls import Call
from awi_engine.analysis.needs import Need
from awi_engine.core.times import SECOND
from awi_engine.rules.rule import Context, EachRepeat, Hit, Rule, Setting, about_calls


def find(repeat: list[Call], context: Context) -> Iterator[Hit]:
    settings = context.settings
    window = settings["windowSeconds"]
    anchor = 0
    while anchor + settings["threshold"] <= len(repeat):
        end, began = anchor + 1, repeat[anchor].operation.start
        while began is not None and end < len(repeat) and repeat[end - 1].operation.failed:
            start = repeat[end].operation.start
            if start is None or start - began > window * SECOND:
                break
            end += 1
        if (attempts := end - anchor) < settings["threshold"]:
            anchor += 1
            continue
        yield about_calls(
            repeat[anchor:end],
            f"{attempts} attempts within {window} s",
            f"The same call was tried {attempts} times within {window} seconds, each time after a failure.",
            {"attempts": attempts, "windowSeconds": window, "priorAttemptsExplicitlyFailed": True},
            "retried at once, with the same arguments",
        )
        anchor = end


RULE = Rule(
    "AWI004",
    __doc__,
    EachRepeat(find),
    severity="high",
    confidence="moderate",
    needs=(Need.ARGUMENTS, Need.OUTCOMES, Need.TIMES),
    settings={
        "threshold": Setting(5, 2, 100, "Attempts that count."),
        "windowSeconds": Setting(30, 1, 3600, "Longest time from the first attempt's start to the last one's."),
    },
)
