"""Runs rules over one trace, and turns their hits into findings."""

from collections.abc import Iterable
from typing import Any

from awi_engine.analysis.shape import Shape
from awi_engine.analysis.strategy import Calls
from awi_engine.analysis.totals import Meter, Totals
from awi_engine.core.config import Config
from awi_engine.core.model import text_order
from awi_engine.rules.findings import Finding
from awi_engine.rules.rule import Context, EachLane, EachRepeat, EachSegment, EachSequence, Hit, Rule, WholeTrace
from awi_engine.rules.ruleset import RuleSet

Waste = tuple[list[int], Totals | None]  # the needless operations with their issuers, and what they took


def run_rules(rules: RuleSet, shape: Shape, calls: Calls, config: Config) -> list[tuple[Rule, Hit]]:
    """In AWI's order of discovery, which decides what its cap on findings keeps."""
    hits: list[tuple[Rule, Hit]] = []
    named: dict[str, set[int]] = {}
    lanes = {shape.owners[lane.members[0]]: lane for lane in calls.lanes}
    by_scope: dict[type, list[Context]] = {}
    for rule, settings in rules.configured(config):
        if rule.id in calls.defaults:
            settings = settings | calls.defaults[rule.id] | config.rules.get(rule.id, {})
        context = Context(rule, shape, config, settings, calls.tracks_progress, named, lanes)
        by_scope.setdefault(type(rule.scope), []).append(context)

    def run(scope: type, subject: Any) -> None:
        for context in by_scope.get(scope, ()):
            for hit in list(context.rule.scope.find(subject, context)):
                hits.append((context.rule, hit))
                named.setdefault(context.rule.id, set()).update(hit.operations)

    for sequence in calls.sequences:
        run(EachSequence, sequence)
        for segment in sequence.segments:
            for repeat in segment.repeats:
                run(EachRepeat, repeat)
            run(EachSegment, segment)
    for lane in calls.lanes:
        run(EachLane, lane)
    run(WholeTrace, shape)
    return hits


def findings_of(hits: Iterable[tuple[Rule, Hit]], shape: Shape, meter: Meter | None) -> list[Finding]:
    """With a `meter`, each has what it wasted."""

    def joined_ids(finding: Finding) -> bytes:
        return text_order("\0".join([shape.operations[index].id for index in finding.operations]))

    known: dict[tuple[int, ...], Waste] = {}  # several rules often name the same calls

    def waste(hit: Hit) -> Waste:
        if meter is None or hit.needless is None:
            return [], None
        if (needless := tuple(hit.needless)) not in known:
            known[needless] = _waste(needless, shape, meter)
        return known[needless]

    findings = [_finding(rule, hit, shape, waste(hit)) for rule, hit in hits]
    for rank, finding in enumerate(sorted(findings, key=joined_ids)):
        finding.id_rank = rank
    return findings


def _waste(needless: tuple[int, ...], shape: Shape, meter: Meter) -> Waste:
    wasted = set(needless)
    for index in needless:
        if shape.operations[index].type == "tool" and (issuer := shape.issuer(index)) is not None:
            wasted.add(issuer)
    return sorted(wasted), meter.impact(wasted)


def _finding(rule: Rule, hit: Hit, shape: Shape, waste: Waste) -> Finding:
    return Finding(
        rule,
        hit.severity or rule.severity,
        hit.title,
        hit.description,
        hit.operations,
        hit.evidence,
        [shape.trace.source_of(shape.operations[index]) for index in hit.operations],
        *waste,
        hit.relation,
        hit.period,
        min(map(shape.positions.__getitem__, hit.operations), default=len(shape.operations)),
    )
