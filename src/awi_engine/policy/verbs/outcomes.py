"""The verbs about how a run turned out."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from awi_engine.core.config import is_named
from awi_engine.core.wording import counted
from awi_engine.policy import needs, values
from awi_engine.policy.gaps import Cause, Gap
from awi_engine.policy.model import PolicyRule
from awi_engine.policy.verb import Evidence, Verb, quoted
from awi_engine.privacy.sanitize import sanitize

if TYPE_CHECKING:
    from awi_engine.policy.sight import Sight

_ENDINGS = {"error": "ended on an error", "limit": "stopped at a limit", "interrupted": "was interrupted"}


def _must_complete(rule: PolicyRule, sight: "Sight") -> Evidence:
    ending = sight.shape.ending
    if ending is None or ending.kind == "completed":
        return Evidence("The run completed.")
    at = sight.shape.places.get(ending.operation_id or "")
    return Evidence(f"The run {_ENDINGS[ending.kind]}.", sight.last(rule.with_delegates) if at is None else [at])


def _outcomes(rule: PolicyRule, sight: "Sight") -> list[int]:
    return sight.shape.where(
        lambda each: (
            each.mark == "outcome" and is_named(each.name, rule.value) and not is_named(each.name, rule.exceptions)
        ),
        sight.members(rule.with_delegates),
    )


def _outcomes_pass(rule: PolicyRule, sight: "Sight") -> Evidence:
    outcomes = _outcomes(rule, sight)
    if failed := [index for index in outcomes if sight.operations[index].status == "error"]:
        return Evidence(f"{counted(len(failed), 'outcome')} of {len(outcomes):,} failed.", failed)
    return Evidence(f"{counted(len(outcomes), 'outcome')} passed.")


def recorded_outcomes(rule: PolicyRule, sight: "Sight") -> Iterator[Gap]:
    outcomes = _outcomes(rule, sight)
    if open_ended := [index for index in outcomes if sight.operations[index].status == "unknown"]:
        yield Gap(Cause.OUTCOME, f"{counted(len(open_ended), 'outcome')} neither passed nor failed.", open_ended)
    recorded = {sight.operations[index].name for index in outcomes}
    if missing := [value for value in rule.value if not any(is_named(name, [value]) for name in recorded)]:
        yield Gap(Cause.OUTCOME, f"No outcome{'' if missing == ['*'] else f' named {quoted(missing)}'} is recorded.")


def _wanted(rule: PolicyRule, sight: "Sight") -> set[str]:
    return set(sight.analysis.rules.ids if "*" in rule.value else rule.value) - set(rule.exceptions)


def _no_findings(rule: PolicyRule, sight: "Sight") -> Evidence:
    wanted, members = _wanted(rule, sight), set(sight.members(rule.with_delegates))
    findings = [
        finding
        for finding in sight.analysis.diagnosis.findings
        if finding.rule_id in wanted and (not finding.operations or not members.isdisjoint(finding.operations))
    ]
    if not findings:
        return Evidence("No finding." if "*" in rule.value else f"No finding of {', '.join(sorted(wanted))}.")
    hits = [index for finding in findings for index in finding.operations] or sight.last(rule.with_delegates)
    titles = dict.fromkeys(f"{finding.rule_id} {finding.title}" for finding in findings)
    return Evidence(f"{counted(len(findings), 'finding')}: {'; '.join(titles)}.", hits)


def what_rules_need(rule: PolicyRule, sight: "Sight") -> Iterator[Gap]:
    analysis, wanted = sight.analysis, _wanted(rule, sight)
    running = [each for each in analysis.rules.enabled(analysis.config) if each.id in wanted]
    lacking: dict[str, list[str]] = {}
    for each in running:
        for need in analysis.unmet_needs(each):
            lacking.setdefault(need.value, []).append(each.id)
    for sentence, ids in lacking.items():
        yield Gap(Cause.RULE_BLIND, f"{', '.join(sorted(ids))}: {sentence}")
    if "*" not in rule.value and (off := sorted(wanted - {each.id for each in running})):
        yield Gap(
            Cause.RULE_OFF, sanitize(f"{', '.join(off)} did not run: the config leaves it off, or it is not loaded.")
        )


_RULE_IDS = values.texts(lambda text: [text.upper() if re.fullmatch(r"(?i)AWI\d+", text) else text], or_all=True)

VERBS = (
    Verb(
        name="must_complete",
        summary="The run ended on an error or a limit, or was interrupted.",
        value=values.TRUE,
        examine=_must_complete,
        needs=(needs.ending,),
        about_delegates=False,
    ),
    Verb(
        name="outcomes_pass",
        summary="A recorded outcome failed.",
        value=values.NAMES_OR_ALL,
        examine=_outcomes_pass,
        needs=(recorded_outcomes,),
        exceptions=values.NAMES,
        blames_calls=True,
    ),
    Verb(
        name="no_findings",
        summary="That rule has a finding.",
        value=_RULE_IDS,
        examine=_no_findings,
        needs=(needs.tool_calls, what_rules_need),
        exceptions=_RULE_IDS,
    ),
)
