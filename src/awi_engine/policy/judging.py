"""From evidence to verdicts: a hit is a hit whatever is unseen, and a clean answer needs full sight."""

from awi_engine.analysis.shape import Shape
from awi_engine.core.config import DEFAULTS, Config
from awi_engine.core.model import Trace
from awi_engine.policy import budget_verbs, channel_verbs, contract_verbs
from awi_engine.policy.model import Answer, Judgement, Policy, PolicyRule, Verdict
from awi_engine.policy.sight import Gap, Sight
from awi_engine.privacy.sanitize import sanitize

VERBS = {**channel_verbs.VERBS, **contract_verbs.VERBS, **budget_verbs.VERBS}
ABOUT_TOOLS = {*channel_verbs.VERBS, "must_call", "never_call", "only_call", "call_in_order", "max_tool_calls"}


def judge(trace: Trace | Shape, policy: Policy, config: Config = DEFAULTS) -> Judgement:
    """A verdict for each rule. Pass a `Shape` to share its views with other work."""
    sight = Sight(trace if isinstance(trace, Shape) else Shape(trace), policy, config)
    return Judgement([_verdict(rule, sight) for rule in policy.rules], sight.coverage(), sight.trace.damage)


def _verdict(rule: PolicyRule, sight: Sight) -> Verdict:
    def answer(verdict: Answer, reason: str, message: str, operations: list[int]) -> Verdict:
        return Verdict(
            rule.id, rule.verb, rule.subject, rule.line, verdict, reason, message, [*dict.fromkeys(operations)]
        )

    if not sight.policy.binds(rule):
        said = f"No agent is known to play this role. If the run's root agent does, pass --role {rule.role}."
        return answer("unverifiable", "subject-unresolvable", sanitize(said), [])
    evidence = VERBS[rule.verb](rule, sight)
    gaps = [] if evidence.proved else _gaps(rule, sight, evidence.doubts)
    if evidence.hits and not (evidence.by_absence and gaps):
        return answer("violated", "predicate-not-matched", evidence.message, evidence.hits)
    if gaps:
        blocking = [index for gap in gaps for index in gap.operations]
        return answer("unverifiable", gaps[0].reason, " ".join(gap.message for gap in gaps), blocking)
    return answer("satisfied", "predicate-matched", evidence.message, [])


def _gaps(rule: PolicyRule, sight: Sight, doubts: list[Gap]) -> list[Gap]:
    gaps = [
        sight.record_gap(rule.with_delegates),
        sight.tools_gap if rule.verb in ABOUT_TOOLS or rule.verb == "no_findings" else None,
        *doubts,
        sight.delegate_gap if rule.with_delegates and rule.verb != "must_complete" else None,
    ]
    return [gap for gap in gaps if gap]
