"""The pane that shows a run as it was said."""

from collections.abc import Callable

from awi_engine.core.model import operation_alias
from awi_tui.documents.facts import alias_width
from awi_tui.state.conversation import ConversationView, Shown, depth_of
from awi_tui.state.tree import holds, moved
from awi_tui.text.lines import Line, Span, cut, fitted, highlighted, joined, line, muted, wrapped
from awi_tui.widgets.pane import Pane, centred
from awi_tui.widgets.rows import flag_of, mark_of

_WIDEST = 124  # cells of text; longer rows are hard to read
_SIGNS = 4  # cells before the alias


class ConversationPane(Pane):
    def __init__(self, state: Callable[[], ConversationView]) -> None:
        super().__init__()
        self._state = state
        self._above = 0  # rows of the notice

    def scroller(self) -> ConversationView:
        return self._state()

    def title(self) -> list[Span]:
        view = self._state().view
        concern = view.concern
        about = [Span(concern.label, concern.role), Span(concern.title)] if concern else []
        return joined([Span("Conversation", "bold"), Span(cut(view.filter.text, 40), "warning"), *about])

    def note(self) -> list[Span]:
        state = self._state()
        return [muted(f"{state.rank + 1:,}/{len(state.script.steps):,}")] if state.script.steps else []

    def body(self, width: int, height: int) -> list[Line]:
        state = self._state()
        state.update()
        notice = wrapped(line(Span(said, "warning"), indent=_SIGNS), width) if (said := _notice(state)) else []
        self._above, aliases = len(notice), alias_width(len(state.script.loaded.shape.operations)) + 1
        text_width = min(width - _SIGNS - aliases, _WIDEST)
        if not (shown := state.layout(text_width, height - len(notice))):
            nothing = "Nothing was said." if state.view.tree.rows else state.view.tree.why_empty
            return centred([line(muted(state.derived.status or nothing))], width, height)
        return [*notice, *(_row(state, each, aliases, top=not at) for at, each in enumerate(shown))]

    def clicked(self, row: int, target: int | None, *, column: int, twice: bool) -> None:
        if row >= self._above:
            self._state().point_at(row - self._above)
            if twice:
                self._state().fold()


def _notice(state: ConversationView) -> str:
    lens, script = state.view.lens, state.script
    if not script.steps or lens.private:
        return ""
    if not script.recorded:
        hint = script.loaded.shape.trace.capture_hint or "Switch on content capture in the agent's instrumentation."
        return f"No prompt or reply is recorded. {hint}"
    return "" if lens.content else "Press c to show what was said."


def _row(state: ConversationView, shown: Shown, aliases: int, *, top: bool) -> Line:
    """A passage whose start has scrolled away still has its alias."""
    view, script = state.view, state.script
    step, here = script.steps[shown.rank], shown.rank == state.rank and shown.row is not None
    nesting = Span("│ " * depth_of(step), "agent")
    if shown.row is None:
        return line(nesting, indent=_SIGNS + aliases)
    place = moved(script.loaded, view.loaded, script.places[shown.rank])
    found = place is not None and holds(view.search.matches, place)
    signs = [Span("  "), Span("▏ " if here else "  ", "accent"), Span(" " * aliases)]
    if (shown.first or top) and place is not None:
        alias = operation_alias(view.loaded.outline.indices[place])
        signs = [
            flag_of(view, place, place + 1),
            mark_of(view, place, place + 1),
            Span("▶ " if here else "  ", "accent"),
            *fitted([Span(alias, "match" if found else "bold" if here else "faint")], aliases),
        ]
    spans = highlighted(shown.row.spans, view.search.pattern)
    role = "cursor" if here and shown.first else shown.row.role
    return line(*signs, nesting, " " * shown.row.indent, *spans, role=role)
