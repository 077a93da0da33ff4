"""The verbs about which tools and models a run used, and how it turned out."""

import re
from collections.abc import Callable

from awi_engine.analysis.blind_spots import BlindSpot
from awi_engine.core.config import is_listed
from awi_engine.core.wording import counted
from awi_engine.policy.evidence import Evidence, quoted
from awi_engine.policy.model import PolicyRule
from awi_engine.policy.sight import Attempt, Gap, Sight
from awi_engine.rules import RULES

_SNAPSHOT = re.compile(r"[-@]20\d\d-?\d\d-?\d\d$")
_COMPARE_CALLS = {"AWI001", "AWI002", "AWI003", "AWI004", "AWI007"}
_BLINDED = {
    BlindSpot.NO_ARGUMENTS: _COMPARE_CALLS,
    BlindSpot.NO_IDENTITY: _COMPARE_CALLS,
    BlindSpot.REDACTED_ARGUMENTS: _COMPARE_CALLS,
    BlindSpot.NO_OUTCOMES: {"AWI002", "AWI004", "AWI007", "AWI101", "AWI107"},
    BlindSpot.NO_TIMES: {"AWI004"},
}


def _named(rule: PolicyRule, sight: Sight) -> tuple[list[Attempt], list[Gap]]:
    attempts = sight.attempts(rule.with_delegates)
    nameless = [each.index for each in attempts if each.operation.unnamed and each.operation.tool is None]
    gap = Gap("content-unresolvable", f"The tool of {counted(len(nameless), 'call')} is not recorded.", nameless)
    return [each for each in attempts if not each.operation.unnamed or each.operation.tool], [gap] if nameless else []


def _last(rule: PolicyRule, sight: Sight) -> list[int]:
    """Where to point when the fault is that something never happened."""
    return sight.members(rule.with_delegates)[-1:]


def _listed_calls(rule: PolicyRule, sight: Sight) -> Evidence:
    attempts, doubts = _named(rule, sight)
    forbidden = rule.verb == "never_call"
    hits = [each.index for each in attempts if is_listed(each.operation.identity, rule.values) == forbidden]
    tools = quoted(rule.values) if forbidden else f"a tool other than {quoted(rule.values)}"
    return Evidence(f"{counted(len(hits), 'call') if hits else 'No call'} went to {tools}.", hits, doubts)


def _must_call(rule: PolicyRule, sight: Sight) -> Evidence:
    attempts, doubts = _named(rule, sight)
    ran = {
        each.operation.identity
        for each in attempts
        if sight.operations[each.index] is each.operation and not each.operation.declined
    }
    if missing := [value for value in rule.values if not any(is_listed(tool, (value,)) for tool in ran)]:
        return Evidence(
            f"The run ended with no call of {quoted(missing)}.", _last(rule, sight), doubts, by_absence=True
        )
    return Evidence(f"The run called {quoted(rule.values, 'and')}.", proved=True)


def _call_in_order(rule: PolicyRule, sight: Sight) -> Evidence:
    attempts, doubts = _named(rule, sight)
    called: set[int] = set()
    early: dict[int, int] = {}
    for attempt in attempts:
        for place, value in enumerate(rule.values):
            if is_listed(attempt.operation.identity, (value,)):
                if place and place - 1 not in called:
                    early[attempt.index] = place
                if not attempt.operation.declined:
                    called.add(place)
    if not early:
        return Evidence(f"{quoted(rule.values, 'and')} were not called out of order.", doubts=doubts)
    place = next(iter(early.values()))
    before, after = (quoted([value]) for value in rule.values[place - 1 : place + 1])
    return Evidence(f"{after} was called before any call of {before}.", list(early), doubts, by_absence=True)


def _model_is_listed(model: str, patterns: tuple[str, ...]) -> bool:
    """`gpt-4o` covers `openai/gpt-4o` and the dated `gpt-4o-2024-08-06`, but not `gpt-4o-mini`."""
    forms = (model, model.rpartition("/")[2])
    return any(is_listed(name, patterns) for form in forms for name in (form, _SNAPSHOT.sub("", form)))


def _only_models(rule: PolicyRule, sight: Sight) -> Evidence:
    operations, shape = sight.operations, sight.shape
    members = sight.members(rule.with_delegates)
    users = [
        each for each in members if each in shape.model_calls or (each in shape.metered and operations[each].model)
    ]
    models = {index: operations[index].model for index in users}
    hits = [index for index, model in models.items() if model and not _model_is_listed(model, rule.values)]
    doubts = []
    if (nameless := [index for index, model in models.items() if not model]) or not users:
        said = f"The model of {counted(len(nameless), 'call')} is not recorded." if users else "No model is recorded."
        doubts.append(Gap("model-unrecorded", said, nameless))
    number = counted(len(hits), "call") if hits else "No call"
    return Evidence(f"{number} went to a model other than {quoted(rule.values)}.", hits, doubts)


def _must_complete(rule: PolicyRule, sight: Sight) -> Evidence:
    ending = sight.shape.ending
    if ending is None:
        return Evidence("", doubts=[Gap("ending-unrecorded", "The record does not say how the run ended.")])
    if ending.kind == "completed":
        return Evidence("The run completed.")
    how = {"error": "ended on an error", "limit": "stopped at a limit", "interrupted": "was interrupted"}[ending.kind]
    at = sight.shape.places.get(ending.operation_id or "")
    return Evidence(f"The run {how}.", _last(rule, sight) if at is None else [at])


def _outcomes_pass(rule: PolicyRule, sight: Sight) -> Evidence:
    operations = sight.operations
    outcomes = sight.shape.where(
        lambda each: each.mark == "outcome" and is_listed(each.name, rule.values), sight.members(rule.with_delegates)
    )
    if failed := [index for index in outcomes if operations[index].status == "error"]:
        return Evidence(f"{counted(len(failed), 'outcome')} of {len(outcomes):,} failed.", failed)
    doubts = []
    if open_ended := [index for index in outcomes if operations[index].status == "unknown"]:
        said = f"{counted(len(open_ended), 'outcome')} neither passed nor failed."
        doubts.append(Gap("outcome-unrecorded", said, open_ended))
    recorded = {operations[index].name for index in outcomes}
    if missing := [value for value in rule.values if not any(is_listed(name, (value,)) for name in recorded)]:
        named = "" if missing == ["*"] else f" named {quoted(missing)}"
        doubts.append(Gap("outcome-unrecorded", f"No outcome{named} is recorded."))
    return Evidence(f"{counted(len(outcomes), 'outcome')} passed.", doubts=doubts)


def _no_findings(rule: PolicyRule, sight: Sight) -> Evidence:
    every = "*" in rule.values
    wanted = set(RULES if every else rule.values)
    on = {name for name in wanted if sight.config.rules.get(name, {}).get("enabled", RULES[name].enabled)}
    members = set(sight.members(rule.with_delegates))
    findings = [
        finding
        for finding in sight.diagnosis.findings
        if finding.rule_id in wanted and (not finding.operations or not members.isdisjoint(finding.operations))
    ]
    if findings:
        hits = [index for finding in findings for index in finding.operations] or _last(rule, sight)
        titles = dict.fromkeys(f"{finding.rule_id} {finding.title}" for finding in findings)
        return Evidence(f"{counted(len(findings), 'finding')}: {'; '.join(titles)}.", hits)
    doubts = [
        Gap("rule-could-not-see", sight.diagnosis.warning(spot))
        for spot in sight.diagnosis.blind_spots
        if _BLINDED.get(spot, set()) & on
    ]
    if not every and (off := sorted(wanted - on)):
        doubts.append(Gap("rule-disabled", f"The config leaves {', '.join(off)} switched off."))
    return Evidence("No finding." if every else f"No finding of {', '.join(sorted(wanted))}.", doubts=doubts)


VERBS: dict[str, Callable[[PolicyRule, Sight], Evidence]] = {
    "must_call": _must_call,
    "never_call": _listed_calls,
    "only_call": _listed_calls,
    "call_in_order": _call_in_order,
    "only_models": _only_models,
    "must_complete": _must_complete,
    "outcomes_pass": _outcomes_pass,
    "no_findings": _no_findings,
}
