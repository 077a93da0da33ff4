"""The report for people: worst first, what happened, which operations, what to do."""

from typing import Any

from awi_engine.analysis.totals import combined, known_sum
from awi_engine.core.jsontext import dump
from awi_engine.core.model import operation_alias, trace_alias
from awi_engine.core.wording import compact, counted, duration
from awi_engine.privacy.sanitize import sanitize
from awi_engine.results.layout import Page
from awi_engine.results.report.build import Report
from awi_engine.rules.findings import Entry, describe_impact, entries, headline

_MOST_ALIASES = 24
_LONGEST_VALUE = 400


def ranked_entries(report: Report) -> list[tuple[int, Entry]]:
    """Every trace's entries with the trace's number, worst first. Of several traces, the dearest lead among equals."""
    found = [(number, entry) for number, each in enumerate(report.diagnoses) for entry in entries(each.findings)]
    return sorted(found, key=lambda pair: pair[1].rank if len(report.diagnoses) > 1 else pair[1].rank[:1])


def overview(report: Report) -> str:
    summaries = [diagnosis.summary for diagnosis in report.diagnoses]
    parts = [
        trace_alias(0) if len(summaries) == 1 else counted(len(summaries), "trace"),
        counted(sum(summary.operations for summary in summaries), "operation"),
        counted(sum(summary.tool_calls for summary in summaries), "tool call"),
    ]
    if time := known_sum(summary.duration for summary in summaries):
        parts.append(duration(time))
    tokens = known_sum(summary.usage.get(key) for summary in summaries for key in ("inputTokens", "outputTokens"))
    if tokens is not None:
        parts.append(f"{compact(tokens)} tokens")
    return " · ".join(parts)


def conclusion(report: Report, found: list[tuple[int, Entry]]) -> str:
    if not found and not report.complete:
        return "Incomplete: part of the record could not be read. No findings in the rest."
    if not found and any(each.set_aside.known or each.set_aside.ignored for each in report.diagnoses):
        return "No new findings."
    if not found:
        return "No findings in what could be checked: see the warnings." if report.warnings else "No findings."
    severities = [entry.lead.severity for _, entry in found]
    counts = ", ".join(f"{severities.count(severity):,} {severity}" for severity in dict.fromkeys(severities))
    waste = describe_impact(combined(each.waste for each in report.diagnoses if each.waste))
    return f"{counted(len(found), 'finding')} ({counts})." + (f" Wasted in all: {', '.join(waste)}." if waste else "")


def listed_operations(indices: list[int]) -> str:
    more = f" and {len(indices) - _MOST_ALIASES:,} more" if len(indices) > _MOST_ALIASES else ""
    return " ".join(map(operation_alias, indices[:_MOST_ALIASES])) + more


def report_text(report: Report, *, color: bool = False, on_disk: bool = True) -> str:
    """Of traces that are `on_disk`, it ends on the command that opens the worst finding."""
    page = Page(color=color)
    page.add(overview(report))
    found = ranked_entries(report)
    advised: set[str] = set()
    for number, entry in found:
        _entry(page, report, number, entry, advise=entry.lead.rule_id not in advised)
        advised.add(entry.lead.rule_id)
    for number, content in enumerate(report.content or ()):
        page.heading(f"Content of {trace_alias(number)} (redacted)")
        for index, operation in enumerate(content["operations"]):
            _operation(page, index, operation)
    page.warnings(report.warnings)
    page.add("", *(report.accepted.notes if report.accepted else ()))
    page.add(page.paint(conclusion(report, found), "bold" if found or report.warnings else "good"))
    if on_disk and found and (operations := found[0][1].lead.operations):
        trace = f"{trace_alias(found[0][0])}:" if len(report.diagnoses) > 1 else ""
        page.add(page.paint(f"Open the worst: awi-tui PATH --at {trace}{operation_alias(operations[0])}", "dim"))
    return page.text()


def _entry(page: Page, report: Report, number: int, entry: Entry, *, advise: bool) -> None:
    lead = entry.lead
    label = page.paint(f"{lead.severity.upper()} {' '.join(entry.rule_ids)}", lead.severity)
    page.add("", f"{label}  {page.paint(lead.title, 'bold')}")
    if cost := headline(lead):
        page.add(f"  {cost}{' wasted' if ',' in cost.partition(' ')[2] else ''}")
    for description in dict.fromkeys(finding.description for finding in entry.findings):
        page.wrapped(description)
    page.wrapped(f"{trace_alias(number)}: {listed_operations(lead.operations) or 'the whole run'}", "  In   ")
    if named := report.origins[number].label(lead.operations):
        page.add(f"       {named}")
    if report.content and lead.operations:
        _operation(page, lead.operations[0], report.content[number]["operations"][lead.operations[0]])
    if advise and lead.rule.remediation:
        page.wrapped(lead.rule.remediation, "  Try  ")


def _operation(page: Page, index: int, operation: dict[str, Any]) -> None:
    name = _shown(operation.get("toolName") or operation["name"])
    page.add(f"  {page.paint(operation_alias(index), 'bold')} {operation['type']} {name} ({operation['status']})")
    for key in ("arguments", "error", "result"):
        if key in operation:
            page.add(f"    {page.paint(key, 'dim')} {_shown(operation[key])}")


def _shown(value: Any) -> str:
    text = value if type(value) is str else dump(value)
    rest = f"… ({len(text) - _LONGEST_VALUE:,} more characters in --json)" if len(text) > _LONGEST_VALUE else ""
    return sanitize(text[:_LONGEST_VALUE]) + rest
