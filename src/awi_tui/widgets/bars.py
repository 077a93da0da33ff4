"""The first and last rows of every screen."""

import os
from collections.abc import Callable

from awi_engine.analysis.totals import Totals, combined
from awi_engine.core.wording import counted, duration
from awi_tui.documents.facts import cost_of, tokens_of
from awi_tui.state.prompt import Prompt
from awi_tui.state.search import Search
from awi_tui.state.session import Session
from awi_tui.text.keys import Key, hints
from awi_tui.text.lines import Line, Span, cells, cut, cut_start, joined, line, muted, spread, width_of
from awi_tui.widgets.canvas import Canvas

_ROOMY = 94  # cells from which a headline's words are spelt out


class Header(Canvas):
    """What is open, and how it is being shown."""

    DEFAULT_CSS = "Header { height: 1; }"

    def __init__(self, session: Session, headline: Callable[[int], list[Span]], *, shows_content: bool) -> None:
        super().__init__()
        self.session, self._headline, self._shows_content = session, headline, shows_content

    def lines(self, width: int, height: int) -> list[Line]:
        lens = self.session.lens
        mode = Span(lens.description, "warning" if lens.content else "muted")
        right = [
            *joined([self._alert(), self._liveness(), mode if self._shows_content or lens.private else None]),
            Span(" "),
        ]
        return [line(*spread([Span(" "), *self._headline(width - width_of(right) - 3)], right, width), role="bar")]

    def _alert(self) -> Span | None:
        library = self.session.library
        if self.session.page == "traces" or (alert := library.alert) is None:
            return None
        kind = next(iter(alert.tally))
        return Span(f"! {kind} in {library.alias(alert.summary.trace_id)}", "medium" if kind == "medium" else "high")

    def _liveness(self) -> Span | None:
        session = self.session
        if not session.live:
            return Span(session.status, "warning") if session.library.listings else None
        if session.paused:
            return Span("‖ paused", "warning")
        if not session.library.listings or session.library.alerts:
            return Span("● live", "ok")
        return Span(f"● {cut(session.status, 40) or 'following'}", "ok")


def trace_headline(session: Session, width: int) -> list[Span]:
    if session.view is None:
        return []
    summary, lens = session.view.loaded.summary, session.lens
    name = lens.title(summary.name) or os.path.basename(lens.file(summary.files))
    facts = _facts(summary.totals, summary.duration, brief=width < _ROOMY)
    return _headline(session.library.alias(summary.trace_id), name, facts, width)


def list_headline(session: Session, width: int) -> list[Span]:
    if not (listings := session.library.listings.values()):
        return []
    facts = _facts(combined(each.summary.totals for each in listings), None, brief=width < _ROOMY)
    return _headline(counted(len(listings), "trace"), "", facts, width)


def _headline(lead: str, name: str, facts: list[str], width: int) -> list[Span]:
    while facts and cells(lead) + sum(cells(fact) + 3 for fact in facts) > width:
        del facts[0]
    spare = width - cells(lead) - sum(cells(fact) + 3 for fact in facts) - 3
    return joined([Span(lead, "heading"), Span(cut(name, min(spare, 60)) if spare > 7 else "", "bold"), *facts])


def _facts(totals: Totals, time: int | None, *, brief: bool) -> list[str]:
    facts = [counted(totals.operations, "op" if brief else "operation")]
    if time:
        facts.append(duration(time))
    if totals.tokens is not None:
        facts.append(f"{tokens_of(totals)} {'tok' if brief else 'tokens'}")
    if totals.cost is not None:
        facts.append(cost_of(totals))
    return facts


class Footer(Canvas):
    """What is being typed, else the latest notice, else the keys."""

    DEFAULT_CSS = "Footer { height: 1; }"

    def __init__(self, session: Session, keys: Callable[[], list[Key]], progress: Callable[[], list[Span]]) -> None:
        super().__init__()
        self.session, self._keys, self._progress = session, keys, progress

    def lines(self, width: int, height: int) -> list[Line]:
        session, right = self.session, self._progress()
        if session.prompt:
            right = (
                [Span(cut(f"{session.prompt.problem} ", max(width - 24, 0)), "error")]
                if session.prompt.problem
                else right
            )
            left = _typed(session.prompt, width - width_of(right) - 1)
        elif session.notice:
            left = [Span(f" {session.notice}", "accent")]
        else:
            left = hints(self._keys(), width - width_of(right) - 1)
        return [line(*spread(left, right, width), role="bar")]


def search_progress(session: Session, search: Search, place: int | None) -> list[Span]:
    if not search.text:
        return []
    asked = "" if session.prompt else f"/{cut(search.text, 20)} "
    return [muted(asked), Span(f"{search.summary(place)} ", "accent" if search.matches else "warning")]


def _typed(prompt: Prompt, width: int) -> list[Span]:
    label = Span(f" {prompt.label} ", "accent bold")
    before, after = prompt.text[: prompt.caret], prompt.text[prompt.caret :]
    rest = Span(after[1:]) if prompt.text else Span(f" {prompt.example}", "faint")
    return [label, Span(cut_start(before, width - cells(label.text) - 2)), Span(after[:1] or " ", "chosen"), rest]
