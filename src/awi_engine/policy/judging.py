"""From evidence to verdicts: a hit is a hit whatever is unseen, and a clean answer needs full sight."""

from typing import TYPE_CHECKING

from awi_engine.policy.baselining import Baselining
from awi_engine.policy.gaps import Cause, Gap
from awi_engine.policy.model import Judgement, Policy, PolicyRule, Verdict
from awi_engine.policy.sight import Sight
from awi_engine.policy.verb import Evidence
from awi_engine.policy.verbs import VERBS
from awi_engine.privacy.sanitize import sanitize

if TYPE_CHECKING:
    from awi_engine.trace_analysis import TraceAnalysis


def judge(analysis: "TraceAnalysis", policy: Policy) -> Judgement:
    sight = Sight(analysis, policy)
    verdicts, baselining = [], Baselining(sight)
    for rule in policy.rules:
        evidence = VERBS[rule.verb].examine(rule, sight) if policy.binds(rule) else None
        verdicts.append(_verdict(rule, sight, evidence))
        baselining.apply(verdicts[-1], evidence)
    return Judgement(verdicts, sight.coverage(), sight.trace.damage, baselining.known)


def _verdict(rule: PolicyRule, sight: Sight, evidence: Evidence | None) -> Verdict:
    if evidence is None:
        said = f"No agent is known to play this role. If the run's root agent does, pass --role {rule.role}."
        return _unverifiable(rule, [Gap(Cause.ROLE, sanitize(said))])
    gaps = [] if evidence.proved else _gaps(rule, sight, evidence)
    if evidence.hits and not (evidence.by_absence and gaps):
        return Verdict(rule, "violated", "predicate-not-matched", evidence.message, _once(evidence.hits), gaps)
    return _unverifiable(rule, gaps) if gaps else Verdict(rule, "satisfied", "predicate-matched", evidence.message, [])


def _unverifiable(rule: PolicyRule, gaps: list[Gap]) -> Verdict:
    blocking = _once([index for gap in gaps for index in gap.operations])
    return Verdict(rule, "unverifiable", gaps[0].reason, " ".join(gap.message for gap in gaps), blocking, gaps)


def _gaps(rule: PolicyRule, sight: Sight, evidence: Evidence) -> list[Gap]:
    """Those that fail a gate come first."""
    verb = VERBS[rule.verb]
    about_delegates = verb.about_delegates and not (verb.in_totals and sight.delegates_in_totals)
    gaps = [
        sight.record_gap(rule.with_delegates),
        *(gap for need in verb.needs for gap in need(rule, sight)),
        *evidence.doubts,
        sight.delegate_gap if rule.with_delegates and about_delegates else None,
    ]
    return sorted(filter(None, gaps), key=lambda gap: gap.cause.inherent)


def _once(indices: list[int]) -> list[int]:
    return list(dict.fromkeys(indices))
