"""The one analysis: runs a profile's rules over one trace."""

from functools import cache
from typing import Any

from msgspec.structs import replace

from awi_engine.analysis.blind_spots import Blind
from awi_engine.analysis.lanes import lanes_of
from awi_engine.analysis.shape import Shape
from awi_engine.analysis.siblings import sibling_runs
from awi_engine.analysis.summary import summarise
from awi_engine.analysis.totals import Meter
from awi_engine.core.config import DEFAULTS, Config
from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Trace, text_order
from awi_engine.core.profiles import DEFAULT, Profile
from awi_engine.rules import RULES, rules_of
from awi_engine.rules.findings import Diagnosis, Finding
from awi_engine.rules.rule import Context, Hit, Rule, Scope

_GENERAL_HINT = "Switch on content capture in the agent's instrumentation."


def diagnose(
    trace: Trace | Shape, config: Config = DEFAULTS, profile: Profile = DEFAULT, *, priced: bool = False
) -> Diagnosis:
    """Pass a `Shape` to share its views with other work. With `priced`, impacts have a cost."""
    shape = trace if isinstance(trace, Shape) else Shape(trace)
    context = Context(shape, profile, config, _settings(config, profile))
    blind: set[Blind] = set()
    _run_rules(context, blind)

    meter = Meter(shape, priced=priced)
    findings = [_finding(rule, hit, meter, with_impact=profile.lanes) for rule, hit in context.hits]
    _rank_by_ids(findings, shape)
    wasted = {index for finding in findings for index in finding.wasted}
    return Diagnosis(
        summarise(shape, profile),
        findings,
        meter.impact(wasted) if wasted else None,
        _warnings(context, blind),
        # AWI has a warning of its own for orphans.
        shape.trace.damage
        if profile.lanes
        else [each for each in shape.trace.damage if each.kind is not DamageKind.ORPHAN],
    )


def with_prices(diagnosis: Diagnosis, meter: Meter) -> Diagnosis:
    """The same diagnosis measured by a priced `meter`, without running the rules again."""
    findings = [
        finding if finding.impact is None else replace(finding, impact=meter.impact(finding.wasted))
        for finding in diagnosis.findings
    ]
    wasted = {index for finding in findings for index in finding.wasted}
    return replace(diagnosis, findings=findings, waste=meter.impact(wasted) if wasted else None)


@cache
def _defaults(profile: Profile) -> dict[str, dict[str, int]]:
    return {
        rule.id: {"enabled": rule.enabled} | {name: setting.default for name, setting in rule.settings.items()}
        for rule in rules_of(profile)
    }


def _settings(config: Config, profile: Profile) -> dict[str, dict[str, int]]:
    """Of the rules that run."""
    defaults = _defaults(profile)
    given = {rule_id: defaults[rule_id] | config.rules[rule_id] for rule_id in config.rules.keys() & defaults.keys()}
    return {rule_id: settings for rule_id, settings in (defaults | given).items() if settings["enabled"]}


def _run_rules(context: Context, blind: set[Blind]) -> None:
    """In AWI's order of discovery, which decides what its cap on findings keeps."""
    by_scope: dict[Scope, list[Rule]] = {}
    for rule in RULES.values():
        if rule.id in context.settings:
            by_scope.setdefault(rule.scope, []).append(rule)

    def run(scope: Scope, subject: Any) -> None:
        for rule in by_scope.get(scope, ()):
            for hit in list(rule.find(subject, context)):
                context.hits.append((rule, hit))
                context.named.setdefault(rule.id, set()).update(hit.operations)

    shape, config = context.shape, context.config
    if context.profile.lanes:
        context.lanes = lanes_of(shape, config, blind)
        sequences = (lane.sequence() for lane in context.lanes)
    for sequence in sequences if context.profile.lanes else sibling_runs(shape.trace, config, blind):
        run("sequence", sequence)
        for segment in sequence.segments:
            for repeat in segment.repeats:
                run("repeat", repeat)
            run("segment", segment)
    for lane in context.lanes:
        run("lane", lane)
    run("trace", shape)


def _finding(rule: Rule, hit: Hit, meter: Meter, *, with_impact: bool) -> Finding:
    shape = meter.shape
    wasted: set[int] = set()
    for index in (hit.needless or ()) if with_impact else ():
        wasted.add(index)
        if shape.operations[index].type == "tool" and (issuer := shape.issuer(index)) is not None:
            wasted.add(issuer)
    return Finding(
        rule.id,
        hit.severity or rule.severity,
        hit.title,
        hit.description,
        hit.operations,
        hit.evidence,
        [shape.trace.source_of(shape.operations[index]) for index in hit.operations],
        sorted(wasted),
        meter.impact(wasted) if with_impact and hit.needless is not None else None,
        hit.relation,
        hit.period,
    )


def _rank_by_ids(findings: list[Finding], shape: Shape) -> None:
    def joined_ids(finding: Finding) -> bytes:
        return text_order("\0".join([shape.operations[index].id for index in finding.operations]))

    for rank, finding in enumerate(sorted(findings, key=joined_ids)):
        finding.id_rank = rank


def _warnings(context: Context, blind: set[Blind]) -> list[str]:
    trace = context.shape.trace
    hint = ""
    if context.profile.lanes:
        hint = " " + (trace.capture_hint or _GENERAL_HINT)
        calls = [call.operation for lane in context.lanes for call in lane.calls + lane.polls]
        if not calls:
            blind.add(Blind.NO_CALLS)
        elif len(calls) > 1:
            if all(call.status == "unknown" for call in calls):
                blind.add(Blind.NO_OUTCOMES)
            if all(call.start is None for call in calls) and sum(call.failed for call in calls) > 1:
                blind.add(Blind.NO_TIMES)
        if not trace.harness_known:
            blind.add(Blind.UNKNOWN_HARNESS)
    return [spot.value + (hint if spot is Blind.NO_ARGUMENTS else "") for spot in Blind if spot in blind]
