"""The detail pane: one operation."""

from collections.abc import Iterator, Sequence
from itertools import chain

from awi_engine.analysis.cost.model import Costs
from awi_engine.analysis.waits import call_time
from awi_engine.core.model import Operation
from awi_engine.core.times import format_time
from awi_engine.core.wording import compact, counted, dollars, duration
from awi_engine.privacy.names import safe_name
from awi_engine.rules.findings import Entry, Finding, entries
from awi_tui.documents.concerns import verdicts_of
from awi_tui.documents.content import call_lines, further_lines
from awi_tui.documents.facts import (
    cause_of,
    link,
    linked,
    meter_of,
    status_of,
    tests_phrase,
    time_phrases,
    totals_phrases,
    usage_phrases,
)
from awi_tui.documents.finding import explanation, title_of
from awi_tui.documents.lens import Lens
from awi_tui.documents.notes import note_lines
from awi_tui.documents.outcome import outcome_lines
from awi_tui.feed.loaded import LoadedTrace
from awi_tui.feed.outline import previous_call
from awi_tui.text.document import Document
from awi_tui.text.lines import BLANK, STEP, Line, Span, heading, joined, labelled, line, muted

_MARKS = {"turn": "user turn", "compaction": "context compacted", "retry": "retried attempt", "outcome": "assertion"}
_DECISIONS = {"allow": "policy allowed it", "deny": "policy denied it", "require_approval": "needed approval"}


def operation_document(
    loaded: LoadedTrace,
    index: int,
    lens: Lens,
    selected: Finding | None = None,
    costs: Costs | None = None,
    notes: Sequence[str] = (),
) -> Sequence[Line]:
    """What matters most comes first, as the pane may be six rows high."""
    if loaded.analysed and index < len(loaded.analysed.shape.operations):  # else each new row would cost an analysis
        loaded = loaded.analysed
    return Document(chain(note_lines(notes, lens), _operation_lines(loaded, index, lens, selected, costs)))


def _operation_lines(
    loaded: LoadedTrace, index: int, lens: Lens, selected: Finding | None, costs: Costs | None
) -> Iterator[Line]:
    operation = loaded.shape.operations[index]
    found = _entries_naming(loaded, index, selected)
    yield from _summary(loaded, index, lens)
    tests = loaded.outcomes.tests.get(index)
    failed_tests = bool(tests and tests.outcome == "fail")
    later_cost = list(_later_cost(costs, index)) if costs else []
    error_first = lens.content and (failed_tests or operation.status == "error")
    for entry in found:
        rules = Span(" ".join(entry.rule_ids), entry.lead.severity)
        yield line(rules, ", " if entry.lead.relation else ": ", *linked(entry.lead.why(index)))
    yield from _alerts(loaded, index, lens)
    yield from () if error_first else later_cost

    content = yield from call_lines(operation, lens, failed_tests=failed_tests)
    yield from [BLANK, *later_cost] if error_first and later_cost else ()
    if operation.mark == "turn" or operation.type == "agent":
        yield from outcome_lines(loaded, index, lens)
    if found:
        yield from (BLANK, title_of(found[0].lead))
        yield from explanation(found[0])
    yield from (BLANK, heading("Record"))
    for label, spans in _record(loaded, index, lens):
        yield labelled(muted(f"{label:<9}"), *spans, indent=STEP)
    if content:
        yield from further_lines(content)


def _entries_naming(loaded: LoadedTrace, index: int, selected: Finding | None) -> list[Entry]:
    """The selected one first."""
    found = entries([finding for finding in loaded.summary.diagnosis.findings if index in finding.operations])
    if selected is not None:
        wanted = selected.rule_id, selected.operations
        found.sort(key=lambda entry: all((each.rule_id, each.operations) != wanted for each in entry.findings))
    return found


def _summary(loaded: LoadedTrace, index: int, lens: Lens) -> Iterator[Line]:
    shape, operation = loaded.shape, loaded.shape.operations[index]
    start, began = operation.start, loaded.summary.start
    phrases = [
        _status(loaded, index),
        tests_phrase(tests) if (tests := loaded.outcomes.tests.get(index)) else None,
        None if operation.exit_code is None else f"exit {operation.exit_code}",
        operation.mark and _MARKS[operation.mark],
        *time_phrases(call_time(shape.trace, operation)),
        muted(f"at +{duration(start - began)}") if start and began is not None and start > began else None,
        "poll" if operation.poll else None,
        operation.decision and _DECISIONS[operation.decision],
    ]
    yield line(*joined(phrases))
    if own := joined([*(usage_phrases(operation.usage) if operation.usage else ()), _cost(loaded, index, lens)]):
        yield labelled(muted("Tokens " if operation.usage else "Cost "), *own)
    beneath = loaded.outline.indices[(place := loaded.outline.places[index]) + 1 : loaded.outline.ends[place]]
    if beneath and loaded.analysed:
        yield labelled(muted("Holds "), Span(counted(len(beneath), "operation")))
    elif beneath:
        whole = len(beneath) + 1 == len(shape.operations) and operation.type == "agent" and index not in shape.metered
        totals = loaded.summary.totals if whole else meter_of(loaded).totals(beneath)
        held = joined(totals_phrases(totals, len(loaded.outcomes.empty_searches.intersection(beneath))))
        yield labelled(muted("Holds "), *(held or [Span(counted(len(beneath), "operation"))]))


def _later_cost(costs: Costs, index: int) -> Iterator[Line]:
    """What a result went on to cost, or what a model call lost by missing the cache."""
    if source := costs.by_operation.get(index):
        paid = f"{compact(source.carried)} tokens" if source.cost is None else dollars(source.cost)
        share = f"{source.cost / costs.total:.1%} of the run" if source.cost and costs.total else ""
        carried = f"{compact(source.tokens)} tokens × {counted(source.calls, 'later call')}"
        yield labelled(muted("Result "), *joined([carried, paid, muted(share)]))
    for miss in (each for each in costs.misses if each.operation == index):
        extra = None if miss.extra_cost is None else f"{dollars(miss.extra_cost)} extra"
        yield labelled(
            Span("Cache miss ", "warning"), *joined([f"{compact(miss.tokens)} tokens", extra, muted(cause_of(miss))])
        )


def _status(loaded: LoadedTrace, index: int) -> Span | None:
    operation, tests = loaded.shape.operations[index], loaded.outcomes.tests.get(index)
    if index in loaded.outcomes.empty_searches:
        return muted("∅ no match")
    if tests and tests.outcome == "fail" and not operation.failed:
        return Span("✗ reported as ok" if operation.status == "ok" else "✗", "error")
    return None if operation.mark and operation.status == "unknown" else status_of(operation)


def _cost(loaded: LoadedTrace, index: int, lens: Lens) -> str | None:
    operation, prices = loaded.shape.operations[index], loaded.summary.prices
    costs = prices.by_operation if prices else {}
    if recorded := operation.cost:
        currency = recorded.currency if recorded.currency == "USD" else lens.title(recorded.currency)
        return f"{recorded.amount:,.6f}".rstrip("0").rstrip(".") + f" {currency} recorded"
    if index not in costs:
        return None
    cost = costs[index]
    return "unpriced" if cost is None else dollars(cost, at_least=bool(operation.usage and operation.usage.at_least))


def _alerts(loaded: LoadedTrace, index: int, lens: Lens) -> Iterator[Line]:
    operation = loaded.shape.operations[index]
    for verdict in verdicts_of(loaded.summary, lens):
        if verdict.is_stop and index in verdict.operations:
            yield line(Span(verdict.label, verdict.role), ": ", verdict.title)
    if operation.index is None:  # else its line, or its whole document, holds other operations too
        for what in dict.fromkeys(each.what for each in loaded.shape.trace.damage if each.origin == operation.origin):
            yield line(Span(f"! Line {operation.origin.line}: {what}.", "warning"))
    if operation.garbled:
        yield line(Span("! Its arguments are not valid JSON, and are kept as text.", "warning"))


def _record(loaded: LoadedTrace, index: int, lens: Lens) -> Iterator[tuple[str, list[Span]]]:
    shape, operation = loaded.shape, loaded.shape.operations[index]
    has_links = loaded.analysed is None  # a row that was appended gets its links with the next analysis
    if has_links and operation.type == "tool" and (issuer := shape.issuer(index)) is not None:
        yield "asked by", [link(issuer), Span(" " + lens.name(shape.operations[issuer]))]
    if has_links and (previous := previous_call(shape, index)) is not None:
        yield "previous", [link(previous), muted("  d shows what changed")]
    if operation.start is not None:
        yield "started", [Span(format_time(operation.start))]
    if lens.private:
        return
    yield from ((label, [Span(safe_name(text))]) for label, text in _names(operation, lens) if text)
    origin = operation.origin
    place = f"line {origin.line}" if operation.index is None else f"entry {operation.index + 1}"
    yield "source", joined([lens.file([origin.file]), place, shape.trace.files[origin.file]])


def _names(operation: Operation, lens: Lens) -> Iterator[tuple[str, str | None]]:
    if safe_name(operation.name) != lens.name(operation):
        yield "name", operation.name
    yield "provider", operation.provider
    if lens.content:
        yield from (("id", operation.id), ("call id", operation.call_id), ("folder", operation.cwd))
