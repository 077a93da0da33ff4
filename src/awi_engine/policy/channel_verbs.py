"""The verbs about what calls did: commands, reads, writes and the network."""

from collections import Counter
from collections.abc import Callable, Iterator

from awi_engine.core.wording import counted
from awi_engine.effects.footprint import Channel, Footprint, Touch
from awi_engine.policy.commands import script_matches
from awi_engine.policy.evidence import Evidence, quoted
from awi_engine.policy.hosts import host_matches
from awi_engine.policy.model import PolicyRule
from awi_engine.policy.sight import Attempt, Gap, Sight

# For one call: each value of the rule that it breaks (True) or may break (None).
Answers = Iterator[tuple[str, bool | None]]
Test = Callable[[PolicyRule, Sight, Attempt], Answers]

_BLINDNESS = {
    "unknown-tool": "of unknown tools",
    "unreadable-input": "with arguments that are unrecorded or unreadable",
    "opaque-script": "running a script",
    "opaque-program": "running a program whose effects do not show",
    "command-unresolvable": "with a command that is computed or does not parse",
}
_VAGUENESS = {
    "commands": "the command is not spelled out in full",
    "network": "the destination is not spelled out",
    **dict.fromkeys(("reads", "writes"), "the path is a whole folder, a glob, or not spelled out"),
}


def _runs(rule: PolicyRule, sight: Sight, attempt: Attempt) -> Answers:
    if commands := sight.footprint(attempt).commands:
        yield from ((value, script_matches(value, commands)) for value in rule.values)


def _reaches(rule: PolicyRule, sight: Sight, attempt: Attempt) -> Answers:
    return ((value, host_matches(value, host)) for host in sight.footprint(attempt).hosts for value in rule.values)


def _touches(rule: PolicyRule, seen: Footprint) -> list[Touch]:
    return seen.reads if rule.verb.endswith("read") else seen.writes


def _inside(rule: PolicyRule, sight: Sight, attempt: Attempt) -> Answers:
    for touch in _touches(rule, sight.footprint(attempt)):
        path = sight.places.locate(touch.path, attempt.cwd)
        yield from ((value, sight.places.forbids(value, touch, path)) for value in rule.values)


def _outside(rule: PolicyRule, sight: Sight, attempt: Attempt) -> Answers:
    for touch in _touches(rule, sight.footprint(attempt)):
        path = sight.places.locate(touch.path, attempt.cwd)
        answers = [sight.places.allows(value, touch, path) for value in rule.values]
        if True not in answers:
            yield from ((value, True if touch.sure and None not in answers else None) for value in rule.values)


# Verb -> its channel, its test, and what a call that breaks it did.
_VERBS: dict[str, tuple[Channel, Test, str]] = {
    "never_run": ("commands", _runs, "run"),
    "never_read": ("reads", _inside, "read"),
    "only_read": ("reads", _outside, "read outside"),
    "never_edit": ("writes", _inside, "edit"),
    "only_edit": ("writes", _outside, "edit outside"),
    "never_egress": ("network", _reaches, "reach"),
}


def examine(rule: PolicyRule, sight: Sight) -> Evidence:
    channel, test, deed = _VERBS[rule.verb]
    hits, unsure, unseen = [], [], []
    broken: list[str] = []
    causes: Counter[str] = Counter()
    for attempt in sight.attempts(rule.with_delegates):
        answers = [(value, answer) for value, answer in test(rule, sight, attempt) if answer is not False]
        if values := [value for value, answer in answers if answer]:
            hits.append(attempt.index)
            broken += values
        elif answers:
            unsure.append(attempt.index)
        elif why := sight.footprint(attempt).blind.get(channel):
            unseen.append(attempt.index)
            causes[why] += 1

    def goal(values: list[str] | tuple[str, ...]) -> str:
        if channel == "network" and any(value.lower() == "external" for value in values):
            return "reach another machine"
        return f"{deed} {quoted(values, 'and' if test is _outside else 'or')}"

    doubts = []
    if unsure:
        reason = "command-unresolvable" if channel == "commands" else "content-unresolvable"
        said = f"{counted(len(unsure), 'call')} might {goal(rule.values)}: {_VAGUENESS[channel]}."
        doubts.append(Gap(reason, said, unsure))
    if unseen:
        parts = ", ".join(f"{counted(number, 'call')} {_BLINDNESS[why]}" for why, number in causes.most_common())
        computed = channel == "commands" and not {"unknown-tool", "unreadable-input"} & set(causes)
        reason = "command-unresolvable" if computed else "channel-coverage-incomplete"
        what = "network use" if channel == "network" else channel
        doubts.append(Gap(reason, f"Cannot see the {what} of {parts}.", unseen))
    if hits:
        return Evidence(f"{counted(len(hits), 'call')} tried to {goal(broken)}.", hits, doubts)
    return Evidence(f"No call tried to {goal(rule.values)}.", doubts=doubts)


VERBS = dict.fromkeys(_VERBS, examine)
