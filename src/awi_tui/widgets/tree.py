"""The pane of operations."""

import time

from awi_engine.core.wording import counted
from awi_tui.state.gists import Gists
from awi_tui.state.scrolling import Window
from awi_tui.state.session import Session
from awi_tui.text.lines import BLANK, Line, Span, block, cut, joined, line, muted, wrapped
from awi_tui.widgets.pane import Pane, centred
from awi_tui.widgets.rows import Rows

_NOTES = 3


class TreePane(Pane):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._gists = Gists(session.pool)

    def active(self) -> bool:
        return self.session.view is None or self.session.view.focus == "tree"

    def scroller(self) -> Window | None:
        return self.session.view.tree.window if self.session.view else None

    def title(self) -> list[Span]:
        if (view := self.session.view) is None:
            return []
        wanted = view.filter
        hidden = "filtering…" if view.filtering else f"{view.tree.hidden:,} hidden" if view.tree.subset else ""
        parts = [Span(cut(wanted.text, 40), "warning"), Span("no plumbing" * wanted.lean, "warning"), muted(hidden)]
        outcomes = view.loaded.outcomes
        failed = len(outcomes.failed) - len(outcomes.empty_searches)
        red = sum(run.outcome == "fail" for run in outcomes.tests.values())
        counts = [
            Span(f"{failed:,} failed" if failed else "", "error"),
            Span(f"{len(outcomes.declined):,} declined" if outcomes.declined else "", "warning"),
            Span(counted(red, "failing test run") if red else "", "error"),
        ]
        return joined([Span("Operations", "bold"), *parts, *counts])

    def note(self) -> list[Span]:
        if (view := self.session.view) is None or not view.tree.rows:
            return []
        held = Span("G follows", "warning") if self.session.live and self.active() and not view.follows else None
        return joined([held, muted(f"{view.tree.window.cursor + 1:,}/{len(view.tree.rows):,}")])

    def body(self, width: int, height: int) -> list[Line]:
        if (view := self.session.view) is None:
            return self._waiting(width, height)
        if not view.tree.rows:
            return wrapped(line(muted(view.tree.why_empty)), width)
        view.tree.window.resize(height - 1)
        rows = Rows(view, width)
        return [rows.ruler(), *rows.lines(self._gists.of(rows.operations, view.lens, view.loaded.shape.trace.cwd))]

    def clicked(self, row: int, target: int | None, *, column: int, twice: bool) -> None:
        if (view := self.session.view) is None:
            return
        view.focus = "tree"
        if target is not None and row == 0:
            view.go_to(target)
        elif target is not None:
            window = view.tree.window
            window.cursor = min(window.top + row - 1, window.count - 1)  # not a move, which would scroll
            view.leave_concern()
            if twice or self.drawn[row + 1].text[column + 2 : column + 3] in ("▾", "▸"):
                view.tree.toggle()

    def _waiting(self, width: int, height: int) -> list[Line]:
        """What the source is doing, and what it has passed over, in the middle of the pane."""
        session, library = self.session, self.session.library
        seconds = 0 if library.settled else int(time.monotonic() - session.began)
        doing = session.status[:1].upper() + session.status[1:] or "Waiting for a trace"
        texts = [line(muted(f"{doing}… {seconds}s" if seconds > 1 else f"{doing}…")), BLANK]
        for note in dict.fromkeys(map(session.lens.problem, library.notes[:_NOTES])):
            texts += block(note, "faint")
        return centred(texts, width, height)
