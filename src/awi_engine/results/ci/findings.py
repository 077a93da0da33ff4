"""A report's findings as a sheet."""

from typing import Any, Literal

from awi_engine.core.jsontext import dump
from awi_engine.core.model import operation_alias
from awi_engine.core.result import to_dict
from awi_engine.results.call_line import clipped
from awi_engine.results.ci.sheet import Row, Sheet, Topic
from awi_engine.results.report.build import Report, impact_value
from awi_engine.results.report.text import conclusion, overview, ranked_entries
from awi_engine.rules.findings import Entry, headline
from awi_engine.rules.rule import SEVERITY_RANK

_LEVELS: dict[str, Literal["error", "warning", "note"]] = {"high": "error", "medium": "warning", "low": "note"}


def findings_sheet(report: Report, fail_on: str, *, grouped: bool) -> Sheet:
    """If `grouped`, findings that name the same calls make one row."""
    found = ranked_entries(report)
    entries = found if grouped else [(number, Entry([finding])) for number, finding in report.findings()]
    rules = {entry.lead.rule_id: entry.lead.rule for _, entry in entries}
    topics = {
        rule.id: Topic(rule.id, rule.title, rule.explanation or rule.description, rule.remediation)
        for rule in rules.values()
    }
    rows = [_row(report, number, entry, topics[entry.lead.rule_id], fail_on) for number, entry in entries]
    files, notes = [each.file for each in report.origins], report.accepted.notes if report.accepted else []
    return Sheet(
        "findings", overview(report), conclusion(report, found), files, rows, notes, report.warnings, report.complete
    )


def _row(report: Report, trace: int, entry: Entry, topic: Topic, fail_on: str) -> Row:
    lead = entry.lead
    fails = fail_on in SEVERITY_RANK and SEVERITY_RANK[lead.severity] >= SEVERITY_RANK[fail_on]
    sentences = list(dict.fromkeys(finding.description for finding in entry.findings))
    if cost := headline(lead):
        sentences.append(f"Impact: {cost}.")
    properties: dict[str, Any] = {"severity": lead.severity}
    if lead.impact is not None:
        properties["impact"] = to_dict(impact_value(lead.impact))
    quotes = []
    if report.content and lead.operations:
        quotes = _quotes(lead.operations[0], report.content[trace]["operations"][lead.operations[0]])
    return Row(
        topic,
        trace,
        lead.severity,
        _LEVELS[lead.severity],
        "failed" if fails else "passed",
        f"{' '.join(entry.rule_ids)} {lead.title}",
        " ".join(sentences),
        lead.operations,
        quotes,
        properties,
        lead.digest,
        report.origins[trace],
    )


def _quotes(index: int, operation: dict[str, Any]) -> list[str]:
    parts = [f"{key} {clipped(dump(operation[key]))}" for key in ("arguments", "error", "result") if key in operation]
    return [f"{operation_alias(index)} {clipped(operation.get('toolName') or operation['name'])}", *parts]
