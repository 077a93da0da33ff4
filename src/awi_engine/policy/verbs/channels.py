"""The verbs about what calls did: commands, reads, writes and the network."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from awi_engine.core.model import UNSET
from awi_engine.core.wording import counted
from awi_engine.effects.footprint import Blindness, Channel, Touch
from awi_engine.effects.syntax import Command
from awi_engine.effects.words import HOLE, is_literal
from awi_engine.policy import needs, values
from awi_engine.policy.attempt import Attempt
from awi_engine.policy.commands import script_matches, steps_of
from awi_engine.policy.exceptions import not_excepted
from awi_engine.policy.gaps import Cause, Gap
from awi_engine.policy.hosts import EXTERNAL, host_matches
from awi_engine.policy.model import PolicyRule
from awi_engine.policy.trusting import trust_for
from awi_engine.policy.verb import Evidence, Verb, quoted

if TYPE_CHECKING:
    from awi_engine.policy.sight import Sight


class Doubt(NamedTuple):
    cause: Cause
    by: Command | None = None


# For one call: each value of the rule that it breaks, and each reason why it may break one.
Test = Callable[[PolicyRule, Attempt], Iterator[str | Doubt]]

_CAUSES: dict[Blindness, Cause] = {
    "unknown-tool": Cause.UNKNOWN_TOOL,
    "unreadable-input": Cause.ODD_ARGUMENTS,
    "opaque-script": Cause.SCRIPT,
    "opaque-program": Cause.PROGRAM,
    "unknown-flag": Cause.FLAG,
    "command-unresolvable": Cause.COMPUTED,
}
# In the order in which they give a verdict its reason.
_DOUBTS = {
    Cause.VAGUE: "{calls} might {goal}, by a name that is not spelled out.",
    Cause.SEARCH: "{calls} might {goal}, by searching a folder.",
    Cause.UNKNOWN_TOOL: "Cannot see the {channel} of {calls} of unknown tools.",
    Cause.ODD_ARGUMENTS: "Cannot see the {channel} of {calls} with arguments that are computed or unreadable.",
    Cause.SCRIPT: "Cannot see the {channel} of {calls} running a script.",
    Cause.PROGRAM: "Cannot see the {channel} of {calls} running a program whose effects do not show.",
    Cause.FLAG: "Cannot see the {channel} of {calls} with a flag that we do not know.",
    Cause.COMPUTED: "Cannot see the {channel} of {calls} with a command that is computed or does not parse.",
}


def _runs(rule: PolicyRule, attempt: Attempt) -> Iterator[str | Doubt]:
    commands = not_excepted(rule, attempt)
    for value in rule.value if commands else ():
        if (answer := script_matches(value, commands)) is not False:
            yield value if answer else Doubt(Cause.COMPUTED)


def _never_run_allows(rule: PolicyRule, exception: str) -> str | None:
    forbidden = any(script_matches(value, steps_of(exception)) for value in rule.value)
    return None if forbidden else "expected a whole command that the rule forbids, as in rm -rf build"


def _reaches(rule: PolicyRule, attempt: Attempt) -> Iterator[str | Doubt]:
    for host in attempt.footprint.hosts:
        if host == HOLE or not any(host_matches(exception, host) for exception in rule.exceptions):
            for value in rule.value:
                if (answer := host_matches(value, host)) is not False:
                    yield value if answer else Doubt(Cause.VAGUE)


def _touches(channel: Channel, rule: PolicyRule, attempt: Attempt) -> Iterator[tuple[Touch, str]]:
    """Each that no exception covers, with its full path."""
    for touch in attempt.footprint.reads if channel == "reads" else attempt.footprint.writes:
        path = attempt.places.locate(touch.path, attempt.cwd)
        if not any(attempt.places.excepts(exception, path) for exception in rule.exceptions):
            yield touch, path


def _unsure(channel: Channel, attempt: Attempt, touch: Touch) -> Iterator[Doubt]:
    searches = (
        channel == "reads" and HOLE not in touch.path and (not touch.sure or (is_literal(touch.path) and touch.tree))
    )
    if not searches:
        yield Doubt(Cause.VAGUE)
    elif not attempt.trusts(touch.by):
        yield Doubt(Cause.SEARCH, touch.by)


def _inside(channel: Channel, rule: PolicyRule, attempt: Attempt) -> Iterator[str | Doubt]:
    for touch, path in _touches(channel, rule, attempt):
        for value in rule.value:
            if (answer := attempt.places.forbids(value, touch, path)) is not False:
                yield from [value] if answer else _unsure(channel, attempt, touch)


def _outside(channel: Channel, rule: PolicyRule, attempt: Attempt) -> Iterator[str | Doubt]:
    for touch, path in _touches(channel, rule, attempt):
        answers = [attempt.places.allows(value, touch, path) for value in rule.value]
        if True not in answers:
            yield from rule.value if touch.sure and None not in answers else _unsure(channel, attempt, touch)


def _verb(name: str, summary: str, value: values.Value, channel: Channel, test: Test, deed: str) -> Verb:
    allows = name.startswith("only_")

    def goal(named: Iterable[str]) -> str:
        if channel == "network" and any(each.lower() == EXTERNAL for each in named):
            return "reach another machine"
        return f"{deed} {quoted(named, 'and' if allows else 'or')}"

    def breach(rule: PolicyRule, attempt: Attempt) -> str | None:
        broken = [answer for answer in test(rule, attempt) if isinstance(answer, str)]
        return goal(broken) if broken else None

    def arguments(rule: PolicyRule, sight: "Sight") -> Iterator[Gap]:
        calls = sight.attempts(rule.with_delegates)
        if bare := [each.index for each in calls if each.operation.arguments is UNSET and _is_blind(each, channel)]:
            yield Gap(Cause.ARGUMENTS, f"The arguments of {counted(len(bare), 'call')} are not recorded.", bare)

    def examine(rule: PolicyRule, sight: "Sight") -> Evidence:
        hits: list[int] = []
        broken: list[str] = []
        doubted: dict[Cause, list[tuple[Attempt, Command | None]]] = {cause: [] for cause in _DOUBTS}
        for attempt in sight.attempts(rule.with_delegates):
            answers = list(test(rule, attempt))
            if sure := [answer for answer in answers if isinstance(answer, str)]:
                hits.append(attempt.index)
                broken += sure
            elif attempt.operation.arguments is not UNSET or not _is_blind(attempt, channel):
                unseen = [Doubt(_CAUSES[each.why], each.by) for each in attempt.unseen(channel)]
                for doubt in [*(answer for answer in answers if isinstance(answer, Doubt)), *unseen]:
                    doubted[doubt.cause].append((attempt, doubt.by))
        doubts = [_gap(cause, calls, channel, goal(rule.value)) for cause, calls in doubted.items() if calls]
        number = counted(len(hits), "call") if hits else "No call"
        return Evidence(f"{number} tried to {goal(broken or rule.value)}.", hits, doubts)

    return Verb(
        name=name,
        summary=summary,
        value=value,
        examine=examine,
        needs=(needs.tool_calls, arguments),
        breach=breach,
        exceptions=value,
        faulty_exception=_never_run_allows if channel == "commands" else None,
        stops="hits",
        blames_calls=True,
        pools=allows,
    )


def _is_blind(attempt: Attempt, channel: Channel) -> bool:
    """Whether its arguments would have told. Those of an unknown tool would not."""
    return any(each.why == "unreadable-input" for each in attempt.unseen(channel))


def _gap(cause: Cause, calls: list[tuple[Attempt, Command | None]], channel: Channel, goal: str) -> Gap:
    operations = list(dict.fromkeys(attempt.index for attempt, _ in calls))
    what = "network use" if channel == "network" else channel
    message = _DOUBTS[cause].format(calls=counted(len(operations), "call"), goal=goal, channel=what)
    reason = "command-unresolvable" if channel == "commands" and cause in (Cause.SCRIPT, Cause.FLAG) else ""
    if cause is Cause.COMPUTED and channel != "commands":
        reason = "channel-coverage-incomplete"
    return Gap(cause, message, operations, reason, trust_for(cause, calls))


_READ_IN, _READ_OUT = partial(_inside, "reads"), partial(_outside, "reads")
_EDIT_IN, _EDIT_OUT = partial(_inside, "writes"), partial(_outside, "writes")

VERBS = (
    _verb("never_run", "A shell call runs the command.", values.COMMANDS, "commands", _runs, "run"),
    _verb("never_read", "A call reads something there.", values.PATHS, "reads", _READ_IN, "read"),
    _verb("only_read", "A call reads elsewhere.", values.PATHS, "reads", _READ_OUT, "read outside"),
    _verb("never_edit", "A call writes, moves or deletes something there.", values.PATHS, "writes", _EDIT_IN, "edit"),
    _verb("only_edit", "A call writes, moves or deletes elsewhere.", values.PATHS, "writes", _EDIT_OUT, "edit outside"),
    _verb("never_egress", "A call reaches the host.", values.HOSTS, "network", _reaches, "reach"),
)
