"""Which recorded calls a policy would have decided differently."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from awi_engine.core.damage import Damage
from awi_engine.core.model import UNSET, Decision, Operation
from awi_engine.policy.deciding import Objection, needing_history, stopping_rules
from awi_engine.policy.model import Policy, PolicyRule
from awi_engine.policy.sight import Sight
from awi_engine.policy.verbs import VERBS
from awi_engine.privacy.names import safe_name

if TYPE_CHECKING:
    from awi_engine.trace_analysis import TraceAnalysis

Result = Literal["different", "same", "skipped"]


class Evaluation(Struct, gc=False):
    operation: int
    tool: str  # with secrets masked
    recorded: Decision | None
    rechecked: Decision | None  # only an AWP manifest can require an approval
    rule_ids: list[str]  # the rules that deny it, or that cannot tell
    reason: str | None = None  # why it was skipped
    content: str | None = None

    @property
    def result(self) -> Result:
        return "skipped" if self.reason else "same" if self.recorded == self.rechecked else "different"


class Recheck(Struct):
    evaluations: list[Evaluation]  # in the order of the calls
    gaps: list[str]  # why calls may be missing
    damage: list[Damage]


def objections(analysis: "TraceAnalysis", policy: Policy, call: int) -> list[Objection]:
    """The rules in `needing_history` that would stop one call of a trace, given by its index."""
    sight = Sight(analysis, policy)
    stopping = (rule for rule in needing_history(policy) if call in _decide(rule, sight)[0])
    return [Objection(rule, VERBS[rule.verb].examine(rule, sight).message) for rule in stopping]


def recheck(
    analysis: "TraceAnalysis", policy: Policy, describe: Callable[[Operation], str | None] | None = None
) -> Recheck:
    """`describe` gives the content to show beside a call."""
    sight, rules = Sight(analysis, policy), stopping_rules(policy)
    denied: dict[int, list[str]] = {}
    unsure: dict[int, dict[str, str]] = {}
    for rule in rules:
        hits, doubts = _decide(rule, sight)
        for index in dict.fromkeys(hits):
            denied.setdefault(index, []).append(rule.id)
        for index, reason in doubts.items():
            unsure.setdefault(index, {})[rule.id] = reason

    evaluations = []
    for attempt in sight.attempts(with_delegates=True):
        index, operation = attempt.index, attempt.operation
        recorded = _recorded(operation) if sight.operations[index] is operation else None
        entry = Evaluation(index, safe_name(operation.identity), recorded, "allow", [])
        if index in denied:
            entry.rechecked, entry.rule_ids = "deny", denied[index]
        elif index in unsure or not rules:
            reasons = unsure.get(index, {})
            entry.rechecked, entry.rule_ids, entry.reason = None, list(reasons), next(iter(reasons.values()), "no-rule")
        if recorded is None:
            entry.reason = "decision-unrecorded"
        entry.content = describe(operation) if describe else None
        evaluations.append(entry)
    gaps = [sight.record_gap(with_delegates=True), sight.tools_gap, sight.delegate_gap]
    return Recheck(evaluations, [gap.message for gap in gaps if gap], sight.trace.damage)


def _recorded(operation: Operation) -> Decision | None:
    if operation.decision:
        return operation.decision
    if operation.declined:
        return "deny"
    ran = operation.status != "unknown" or operation.result is not UNSET or operation.end is not None
    return "allow" if ran else None


def _decide(rule: PolicyRule, sight: Sight) -> tuple[list[int], dict[int, str]]:
    """The calls that a rule denies, and those of which it cannot tell."""
    verb = VERBS[rule.verb]
    evidence = verb.examine(rule, sight)
    gaps = [*(gap for need in verb.needs for gap in need(rule, sight)), *evidence.doubts]
    if verb.stops == "hits":
        return evidence.hits, {index: gap.reason for gap in reversed(gaps) for index in gap.operations}
    # A budget is checked before each call: it stops all that come once it is spent, or may be.
    members = sight.members(rule.with_delegates)
    if rule.verb == "max_duration":
        start = min(filter(None, (sight.operations[index].start for index in members)), default=0)
        stopped = [index for index in members if (sight.operations[index].start or start) - start > rule.value]
    else:
        stopped = members[members.index(evidence.hits[0]) :] if evidence.hits else []
    doubts: dict[int, str] = {}
    for gap in gaps:
        first = members.index(gap.operations[0]) if gap.operations else 0
        doubts |= dict.fromkeys(members[first:], gap.reason)
    return stopped, doubts
