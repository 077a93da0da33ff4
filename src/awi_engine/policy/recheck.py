"""Which recorded calls a policy would have decided differently."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from awi_engine.analysis.shape import Shape
from awi_engine.core.config import DEFAULTS
from awi_engine.core.damage import Damage
from awi_engine.core.model import UNSET, Decision, Operation, Trace
from awi_engine.policy import budget_verbs
from awi_engine.policy.judging import ABOUT_TOOLS, VERBS
from awi_engine.policy.model import Policy, PolicyRule
from awi_engine.policy.sight import Sight
from awi_engine.privacy.names import safe_name

Result = Literal["different", "same", "skipped"]


class Evaluation(Struct, gc=False):
    operation: int
    tool: str  # with secrets masked
    recorded: Decision | None
    rechecked: Literal["allow", "deny"] | None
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


def decides_calls(policy: Policy, rule: PolicyRule) -> bool:
    """Whether a rule could stop a call, as against judging the finished run."""
    return (
        policy.binds(rule)
        and rule.verb != "must_call"
        and (rule.verb in ABOUT_TOOLS or rule.verb in budget_verbs.VERBS)
    )


def recheck(trace: Trace, policy: Policy, describe: Callable[[Operation], str | None] | None = None) -> Recheck:
    """`describe` gives the content to show beside a call."""
    sight = Sight(Shape(trace), policy, DEFAULTS)
    rules = [rule for rule in policy.rules if decides_calls(policy, rule)]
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
    return Recheck(evaluations, [gap.message for gap in gaps if gap], trace.damage)


def _recorded(operation: Operation) -> Decision | None:
    if operation.decision:
        return operation.decision
    if operation.declined:
        return "deny"
    ran = operation.status != "unknown" or operation.result is not UNSET or operation.end is not None
    return "allow" if ran else None


def _decide(rule: PolicyRule, sight: Sight) -> tuple[list[int], dict[int, str]]:
    """The calls that a rule denies, and those of which it cannot tell."""
    evidence = VERBS[rule.verb](rule, sight)
    if rule.verb not in budget_verbs.VERBS:
        return evidence.hits, {index: gap.reason for gap in evidence.doubts for index in gap.operations}
    # A budget is checked before each call: it stops all that come once it is spent, or may be.
    members = sight.members(rule.with_delegates)
    if rule.verb == "max_duration":
        start = min(filter(None, (sight.operations[index].start for index in members)), default=0)
        stopped = [index for index in members if (sight.operations[index].start or start) - start > rule.limit]
    else:
        stopped = members[members.index(evidence.hits[0]) :] if evidence.hits else []
    doubts: dict[int, str] = {}
    for gap in evidence.doubts:
        first = members.index(gap.operations[0]) if gap.operations else 0
        doubts |= dict.fromkeys(members[first:], gap.reason)
    return stopped, doubts
