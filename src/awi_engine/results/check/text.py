"""Verdicts for people: what broke, then what could not be told, then what held."""

from awi_engine.core.model import trace_alias
from awi_engine.core.result import to_dict
from awi_engine.core.wording import counted
from awi_engine.policy import Verdict
from awi_engine.privacy.sanitize import sanitize
from awi_engine.results.check.build import Checked
from awi_engine.results.layout import Page
from awi_engine.results.report.text import listed_operations
from awi_engine.results.warnings import some

ANSWERS = ("violated", "unverifiable", "satisfied")
_LABELS = {
    "violated": ("✗ VIOLATED", "high"),
    "unverifiable": ("? UNVERIFIABLE", "medium"),
    "satisfied": ("✓ satisfied", "good"),
}
_MOST_TRACES = 10  # under one heading


def overview(checked: Checked) -> str:
    traces = trace_alias(0) if len(checked.traces) == 1 else counted(len(checked.traces), "trace")
    return f"{traces} · {counted(len(checked.policy.rules), 'rule')}"


def conclusion(checked: Checked, *, strict: bool) -> str:
    counts = to_dict(checked.counts())
    tally = ", ".join(f"{counts[answer]:,} {answer}" for answer in ANSWERS if counts[answer])
    if checked.broken(strict=strict):
        return f"Failed: {tally}."
    if not checked.complete:
        return f"Incomplete: not every file could be read. In the others: {tally}."
    if checked.broken(strict=True):
        return f"Not proved: {tally}. With --strict, an unverifiable rule fails the check."
    return f"Passed: {tally}."


def coverage_lines(checked: Checked) -> list[str]:
    """One for each channel, over all traces."""
    lines = []
    for channel in zip(*(each.judgement.coverage for each in checked.traces), strict=True):
        calls, blind = sum(each.calls for each in channel), sum(len(each.blind) for each in channel)
        partial = any(not each.complete and not each.blind for each in channel)
        seen = f"{calls - blind:,} of {counted(calls, 'call')} seen in full"
        lines.append(f"{channel[0].channel}: {seen}{'; calls may be missing from the record' if partial else ''}")
    return lines


def check_text(checked: Checked, *, strict: bool = False, color: bool = False, on_disk: bool = True) -> str:
    """Of traces that are `on_disk`, it ends on the command that opens the first violation."""
    page = Page(color=color)
    page.add(overview(checked))
    groups: dict[tuple[int, str], list[tuple[int, Verdict]]] = {}
    for number, verdict in checked.verdicts():
        groups.setdefault((ANSWERS.index(verdict.verdict), verdict.rule_id), []).append((number, verdict))
    before = None
    for (answer, _), group in sorted(groups.items(), key=lambda pair: (pair[0][0], pair[1][0][1].rule.line)):
        if before != "satisfied":
            page.add("")
        before = ANSWERS[answer]
        _group(page, checked, group)
    page.heading("Coverage")
    page.add(*(f"  {line}" for line in coverage_lines(checked)))
    page.warnings(checked.warnings)
    clean = checked.passes(strict=True)
    page.add("", page.paint(conclusion(checked, strict=strict), "good" if clean else "bold"))
    first = next(((number, each) for number, each in checked.verdicts() if each.fails() and each.operations), None)
    if on_disk and first:
        trace = f"{trace_alias(first[0])}:" if len(checked.traces) > 1 else ""
        at = listed_operations(first[1].operations[:1])
        page.add(page.paint(f"Open the first: awi-tui PATH --policy FILE --at {trace}{at}", "dim"))
    return page.text()


def _group(page: Page, checked: Checked, group: list[tuple[int, Verdict]]) -> None:
    """The traces in which one rule has one verdict."""
    first, several = group[0][1], len(checked.traces) > 1
    heading = f"{page.paint(*_LABELS[first.verdict])}  {page.paint(sanitize(first.rule_id), 'bold')}"
    among = f"  in {len(group):,} of {len(checked.traces):,} traces" if several else ""
    if first.verdict == "satisfied":
        page.add(heading + (among or f"  {first.message}"))
        return
    page.add(heading + among + page.paint(f"  ({first.rule.verb}, line {first.rule.line})", "dim"))
    for number, verdict in group[:_MOST_TRACES]:
        reason = f" [{verdict.reason}]" if verdict.verdict == "unverifiable" else ""
        page.wrapped(f"{trace_alias(number) + ': ' if several else ''}{verdict.message}{reason}")
        quotes = checked.quotes(number, verdict)
        if len(verdict.operations) > len(quotes):
            page.wrapped(listed_operations(verdict.operations), "    In  ")
        page.add(*(f"    {page.paint(alias, 'bold')} {text}" for alias, text in quotes))
    if rest := [trace_alias(number) for number, _ in group[_MOST_TRACES:]]:
        page.wrapped(f"Also {some(rest)}; --json lists them all.")
