"""The pane of findings, verdicts and warnings."""

from collections import Counter

from awi_engine.core.model import operation_alias
from awi_engine.core.wording import counted
from awi_engine.rules.findings import describe_impact
from awi_tui.documents.concerns import DIAGNOSING, Concern
from awi_tui.documents.facts import alias_width
from awi_tui.state.scrolling import Window
from awi_tui.state.session import Session
from awi_tui.state.view import View
from awi_tui.text.lines import Line, Span, cut, joined, line, muted, spread, width_of, wrapped
from awi_tui.widgets.pane import Pane

ROWS_EACH = 2
_INDENT = 2


class FindingsPane(Pane):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    def active(self) -> bool:
        return self.session.view is not None and self.session.view.focus == "findings"

    def scroller(self) -> Window | None:
        return self.session.view.listed if self.session.view else None

    def title(self) -> list[Span]:
        if (view := self.session.view) is None or not view.loaded.summary.diagnosed:
            return [Span("Findings", "bold")]
        concerns = view.concerns.items
        kinds = Counter[str](each.kind for each in concerns)
        high = sum(each.role == "high" for each in concerns if each.entry)
        aside = view.loaded.summary.diagnosis.set_aside
        known = len(aside.known) + kinds["known"]
        return joined(
            [
                Span(f"Findings {kinds['finding']:,}", "bold"),
                Span(f"{high:,} high", "high") if 0 < high < kinds["finding"] else None,
                *(
                    Span(f"{kinds[kind]:,} {kind}", role)
                    for kind, role in (("violated", "high"), ("unverifiable", "warning"), ("satisfied", "ok"))
                    if kinds[kind]
                ),
                Span(f"{known:,} known", "muted") if known else None,
                Span(f"{len(aside.ignored):,} ignored", "muted") if aside.ignored else None,
                Span(counted(kinds["warning"], "warning"), "warning") if kinds["warning"] else None,
            ]
        )

    def note(self) -> list[Span]:
        if (view := self.session.view) is None:
            return []
        waste = view.loaded.summary.diagnosis.waste
        wasted = ", ".join(describe_impact(waste)) if waste else ""
        place = "" if view.selected is None else f"{view.selected + 1:,}/{view.listed.count:,}"
        return joined([muted(place), muted(wasted and f"wasted {wasted}")])

    def body(self, width: int, height: int) -> list[Line]:
        if (view := self.session.view) is None:
            return []
        if not view.loaded.summary.diagnosed:
            return [line(muted(DIAGNOSING))]
        if not view.concerns.items:
            if self.session.library.alerts:
                return [line(Span("✓ ", "ok"), muted("No findings in this trace. ! goes to one in another."))]
            return [line(Span("✓ ", "ok"), muted("No findings. "), *_ways_on(view))]
        view.listed.resize(height // ROWS_EACH)
        return [row for number in view.listed.shown for row in _item(view, number, width)]

    def clicked(self, row: int, target: int | None, *, column: int, twice: bool) -> None:
        view = self.session.view
        if view and (number := view.listed.top + row // ROWS_EACH) in view.listed.shown:
            view.focus = "findings" if target is None or view.zoomed else "tree"
            view.select(number, target)


def _ways_on(view: View) -> list[Span]:
    """A run without findings may still have struggled."""
    stops = len(view.loaded.outcomes.stops)
    what = "declined call" if stops == len(view.loaded.outcomes.declined) else "failure"
    failures = [Span("e", "key"), muted(f" goes to {counted(stops, what)}; ")] if stops else []
    return [*failures, Span("o", "key"), muted(" tells the run's story.")]


def _item(view: View, number: int, width: int) -> list[Line]:
    concern, selected = view.concerns.items[number], number == view.selected
    role = "" if not selected else "cursor" if view.focus == "findings" else "resting"
    lead = [Span("▶ " if selected else "  ", "accent"), Span(f"{concern.label} ", concern.role)]
    if not concern.operations and concern.entry is None:
        first, *rest = wrapped(line(*lead, muted(concern.title)), width)
        second = [muted(cut(" ".join(row.text for row in rest), width - _INDENT))]
        return [line(*first.spans, role=role), line(*second, indent=_INDENT, role=role)]
    cost = joined(map(muted, concern.waste))
    subject = _subject(view, concern)
    headline = [*lead, *joined([Span(concern.title, "bold" if selected else ""), subject])]
    links = _links(view, concern, width - _INDENT - width_of(cost) - 2, selected=selected)
    return [line(*headline, role=role), line(*spread(links, cost, width - _INDENT), indent=_INDENT, role=role)]


def _subject(view: View, concern: Concern) -> Span:
    """The tools or models that it is about."""
    operations = [view.loaded.shape.operations[index] for index in concern.operations[:12]]
    names = dict.fromkeys(view.lens.name(each) for each in operations if each.type in ("tool", "model"))
    return Span(", ".join(names), operations[0].type if names else "")


def _links(view: View, concern: Concern, width: int, *, selected: bool) -> list[Span]:
    """As many as fit, the current one among them."""
    operations = concern.operations
    if not operations:
        return [muted("the whole run")]
    each = alias_width(len(view.loaded.shape.operations)) + 1
    room = len(operations) if len(operations) * each <= width + 1 else max((width - 9) // each, 1)
    first = view.call_rank // room * room if selected else 0
    links = [
        Span(operation_alias(index), "chosen" if selected and index == view.tree.index else "link", index)
        for index in operations[first : first + room]
    ]
    more = len(operations) - first - len(links)
    return joined([muted("…" * bool(first)), *links, muted(f"+{more:,}" if more else "")], " ")
