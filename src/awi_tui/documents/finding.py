"""The detail pane: a finding, a policy's verdict or a warning."""

from collections.abc import Iterator, Sequence

from awi_engine.rules.findings import Entry, Finding, describe_impact
from awi_tui.documents.concerns import Concern
from awi_tui.documents.facts import link, named, status_of, time_of
from awi_tui.documents.lens import Lens
from awi_tui.feed.loaded import LoadedTrace
from awi_tui.text.document import Document
from awi_tui.text.lines import BLANK, STEP, Line, Span, heading, joined, line, muted

_LINKED = 200


def concern_document(loaded: LoadedTrace, concern: Concern, lens: Lens) -> Sequence[Line]:
    return Document(_finding_lines(loaded, concern.entry, lens) if concern.entry else _other_lines(concern, lens))


def title_of(finding: Finding) -> Line:
    return line(Span(f"{finding.severity.upper()} {finding.rule_id} ", finding.severity), Span(finding.title, "bold"))


def explanation(entry: Entry) -> Iterator[Line]:
    lead = entry.lead
    yield line(lead.description, indent=STEP)
    if lead.impact and (wasted := describe_impact(lead.impact)):
        yield line(muted("Wasted "), *joined(wasted), indent=STEP)
    for other in {each.rule_id: each for each in entry.findings if each.rule_id != lead.rule_id}.values():
        yield line(Span(f"{other.rule_id} ", other.severity), other.description, indent=STEP)
    for label, text in (("What to try", lead.rule.remediation), ("Why it matters", lead.rule.explanation)):
        if text:
            yield from (heading(label), line(text, indent=STEP))


def _finding_lines(loaded: LoadedTrace, entry: Entry, lens: Lens) -> Iterator[Line]:
    lead = entry.lead
    yield title_of(lead)
    yield from explanation(entry)
    yield from (heading("The rule finds"), line(lead.rule.description, indent=STEP))
    if lead.operations:
        yield from (BLANK, heading("Operations", f"{len(lead.operations):,}"))
    for index in lead.operations:
        operation = loaded.shape.operations[index]
        took = time_of(operation.duration)
        yield line(*named(loaded, index, lens), "  ", *joined([status_of(operation), took]), indent=STEP, target=index)


def _other_lines(concern: Concern, lens: Lens) -> Iterator[Line]:
    yield from (line(Span(concern.label, concern.role)), BLANK, line(concern.title))
    if concern.verdict and concern.verdict.description and not lens.private:
        yield line(lens.title(concern.verdict.description))
    if concern.verdict:
        yield from (BLANK, line(muted(f"Reason: {concern.verdict.reason}")))
    if concern.operations:
        more = len(concern.operations) - _LINKED
        links = [*map(link, concern.operations[:_LINKED]), muted(f"and {more:,} more" if more > 0 else "")]
        yield from (
            BLANK,
            heading("Broken by" if concern.verdict and concern.verdict.verdict == "violated" else "Blocked by"),
        )
        yield line(*joined(links, " "), indent=STEP)
