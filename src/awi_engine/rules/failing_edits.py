"""Edits keep failing.

Finds: edits of one file that fail in separate model responses, with no successful edit of it in between. Reads in
between change nothing, and a patch counts once for each file that it names.

Why it matters: the agent's picture of the file is wrong, and it is guessing at the text to replace.

What to try: have it read the file again, or rewrite the file whole. Look for tabs, line endings, or a formatter that
changes the file behind its back.
"""

from collections.abc import Iterator

from awi_engine import effects
from awi_engine.analysis.calls import Call
from awi_engine.analysis.lanes import Lane
from awi_engine.analysis.needs import Need
from awi_engine.rules.rule import Context, EachLane, Hit, Rule, Setting, about_calls


def find(lane: Lane, context: Context) -> Iterator[Hit]:
    threshold = context.settings["threshold"]
    if len(lane.failures) < threshold or not any(effects.is_edit(call.operation) for call in lane.failures):
        return
    failing: dict[str, list[Call]] = {}
    streaks = []
    for call in lane.calls:
        if call.operation.status != "error":
            if failing:
                streaks += [failing.pop(file, []) for file in effects.edited_files(call.operation)]
        elif not call.operation.declined and not lane.exempt(call):
            for file in dict.fromkeys(effects.edited_files(call.operation)):
                failing.setdefault(file, []).append(call)
    # One patch that fails again and again is one finding, however many files it names.
    for calls in {tuple(call.index for call in streak): streak for streak in [*streaks, *failing.values()]}.values():
        if len(calls) >= threshold and lane.responses(calls) >= threshold:
            yield about_calls(
                calls,
                f"{len(calls)} edits of one file failed",
                f"{len(calls)} edits of the same file failed, with no successful edit of it in between.",
                {"failedEdits": len(calls)},
                "a failed edit of the same file",
            )


RULE = Rule(
    "AWI107",
    __doc__,
    EachLane(find),
    severity="medium",
    confidence="high",
    needs=(Need.ARGUMENTS, Need.OUTCOMES),
    settings={"threshold": Setting(3, 2, 100, "Failed edits that count.")},
)
