"""The first and last rows of every screen."""

import os

from awi_engine.analysis.totals import Totals, combined
from awi_engine.core.wording import counted, duration
from awi_tui.documents.facts import cost_of, tokens_of
from awi_tui.documents.keys import hints
from awi_tui.state.keys import keys_on
from awi_tui.state.prompt import Prompt
from awi_tui.state.session import Session
from awi_tui.state.text import Line, Span, cells, cut, cut_start, joined, line, muted, spread, width_of
from awi_tui.widgets.canvas import Canvas


class Header(Canvas):
    """What is open, and how it is being shown."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    def lines(self, width: int, height: int) -> list[Line]:
        session = self.session
        right = [*joined([self._liveness(), self._lens()]), Span(" ")]
        room = width - width_of(right) - 3
        if session.view and session.pages[0] == "trace":
            appraisal = session.view.study.appraisal
            lead, totals = session.library.alias(appraisal.trace_id), appraisal.totals
            name = session.lens.title(appraisal.name) or os.path.basename(session.lens.file(appraisal.files))
            time = appraisal.diagnosis.summary.duration
        elif listings := session.library.listings.values():
            lead, name, time = counted(len(listings), "trace"), "", None
            totals = combined(each.appraisal.totals for each in listings)
        else:
            return [line(*spread([Span(" awi-tui", "heading")], right, width), role="bar")]
        facts = _facts(totals, time, brief=width < 110)
        while facts and cells(lead) + sum(cells(fact) + 3 for fact in facts) > room:
            del facts[0]
        spare = room - cells(lead) - sum(cells(fact) + 3 for fact in facts) - 3
        left = joined([Span(lead, "heading"), Span(cut(name, min(spare, 60)) if spare > 7 else "", "bold"), *facts])
        return [line(*spread([Span(" "), *left], right, width), role="bar")]

    def _liveness(self) -> Span | None:
        session = self.session
        if not session.live:
            return Span(session.status, "warning") if session.library.listings else None
        if session.paused:
            return Span("‖ paused", "warning")
        return Span(f"● {cut(session.status, 40) or 'following'}" if session.library.listings else "● live", "ok")

    def _lens(self) -> Span | None:
        lens = self.session.lens
        if self.session.pages[0] != "trace" and not lens.private:
            return None
        return Span(lens.description, "warning" if lens.content else "muted")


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

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    def lines(self, width: int, height: int) -> list[Line]:
        session, view = self.session, self.session.view
        right = []
        if session.page == "trace" and view and view.search.text:
            search = view.search
            asked = "" if session.prompt else f"/{cut(search.text, 20)} "
            right = [
                muted(asked),
                Span(f"{search.summary(view.tree.place)} ", "accent" if search.matches else "warning"),
            ]
        if session.prompt:
            right = [Span(f"{session.prompt.problem} ", "error")] if session.prompt.problem else right
            left = _typed(session.prompt, width - width_of(right) - 1)
        elif session.notice:
            left = [Span(f" {session.notice}", "accent")]
        else:
            keys = [key for key in keys_on(session.page) if key.hint and self._is_of_use(key.action)]
            left = hints(keys, width - width_of(right) - 1)
        return [line(*spread(left, right, width), role="bar")]

    def _is_of_use(self, action: str) -> bool:
        session, view, page = self.session, self.session.view, self.session.page
        match action:
            case "traces":
                return page == "trace" and len(session.library.listings) > 1
            case "back":
                return len(session.pages) > 1 or (page == "list" and view is not None)
            case "help" | "app.quit":
                return True
            case _ if page != "trace":
                return action != "overview"
            case _ if view is None:
                return False
            case "content":
                return not session.lens.private
            case "finding(1)":
                return bool(view.concerns.items and view.concerns.items[0].is_stop)
            case "call(1)" | "explain":
                return view.concern is not None
            case "error(1)":
                return bool(view.study.outline.failed)
        return True


def _typed(prompt: Prompt, width: int) -> list[Span]:
    label = Span(f" {prompt.label} ", "accent bold")
    before, after = prompt.text[: prompt.caret], prompt.text[prompt.caret :]
    rest = Span(after[1:]) if prompt.text else Span(f" {prompt.example}", "faint")
    return [label, Span(cut_start(before, width - cells(label.text) - 2)), Span(after[:1] or " ", "chosen"), rest]
