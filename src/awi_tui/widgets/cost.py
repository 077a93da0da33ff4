"""The cost screen's panes."""

from collections.abc import Callable
from typing import cast

from awi_engine.analysis.cost.model import SOURCE_KINDS, ContextHistory, Costs, Source
from awi_engine.analysis.shape import TOP
from awi_engine.core.model import operation_alias
from awi_engine.core.wording import compact, counted, dollars
from awi_tui.documents.cost import BREAKDOWNS, KIND_NAMES, NOTHING, Breakdown, CostRows, group_name, subject_of
from awi_tui.documents.facts import linked
from awi_tui.feed.loaded import LoadedTrace
from awi_tui.state.cost import CostView
from awi_tui.state.gists import Gists
from awi_tui.state.jobs import JobPool
from awi_tui.state.scrolling import Window
from awi_tui.text.lines import BLANK, Line, Span, cut_start, joined, line, muted, wrapped
from awi_tui.text.plots import Stacks, swatch
from awi_tui.widgets.pane import Pane, centred, cursor_row
from awi_tui.widgets.themed import ThemedApp

_LOWEST_CHART = 2


class ContextPane(Pane):
    """Where the money went, in words, and an agent's context over time."""

    def __init__(self, state: Callable[[], CostView]) -> None:
        super().__init__()
        self._state = state
        self._chart: tuple[object, Stacks, list[Line], dict[int, Span]] | None = None

    def active(self) -> bool:
        return False

    def title(self) -> list[Span]:
        state = self._state()
        costs = state.story.value and state.story.value.costs
        total = dollars(costs.total, at_least=costs.at_least) if costs and costs.total is not None else None
        return joined([Span("Cost", "bold"), total, self._whose(state)])

    def sentences(self, width: int) -> list[Line]:
        story = self._state().story
        said = story.value.sentences if story.value else [story.status]
        return [row for sentence in said for row in wrapped(line(*linked(sentence)), width)]

    def body(self, width: int, height: int) -> list[Line]:
        state, lines = self._state(), self.sentences(width)
        rows, history, story = height - len(lines) - 2, state.history, state.story
        if history is None or not history.calls or story.value is None or rows < _LOWEST_CHART:
            return lines
        gap, shaded = rows > 5, cast(ThemedApp, self.app).look == "plain"
        if self._chart is None or self._chart[0] != (subject := (history, width, rows, shaded)):
            subject, stacks = (history, width, rows, shaded), Stacks(history.sizes, history.calls, width)
            drawn = list(stacks.rows(SOURCE_KINDS, rows - gap, compact(stacks.top), shaded=shaded))
            self._chart = (
                subject,
                stacks,
                [*drawn, _legend(story.value.costs, history, shaded)],
                _misses(story.value.costs, history),
            )
        _, stacks, (*drawn, legend), marks = self._chart
        return [*lines, *[BLANK] * gap, *drawn, stacks.axis(state.stretch, marks), legend]

    def clicked(self, row: int, target: int | None, *, column: int, twice: bool) -> None:
        if target is not None:
            self._state().session.visit(target, self._state().story.loaded)

    def _whose(self, state: CostView) -> Span | None:
        history, loaded = state.history, state.story.loaded
        if history is None or loaded is None or state.story.value is None:
            return None
        count, calls = len(state.story.value.costs.contexts), counted(len(history.calls), "call")
        if count == 1:
            return muted(f"the context over {calls}")
        name = "the main agent"
        if history.agent != TOP:
            name = f"{operation_alias(history.agent)} {state.view.lens.name(loaded.shape.operations[history.agent])}"
        return muted(f"context {state.agent % count + 1:,} of {count:,}: {name}, {calls}")


def _misses(costs: Costs, history: ContextHistory) -> dict[int, Span]:
    missed = {miss.operation for miss in costs.misses}
    return {place: Span("▲", "error", call) for place, call in enumerate(history.calls) if call in missed}


def _legend(costs: Costs, history: ContextHistory, shaded: bool) -> Line:
    present = [kind for kind, sizes in zip(SOURCE_KINDS, zip(*history.sizes, strict=True), strict=True) if any(sizes)]
    spans = [
        span
        for kind in present
        for span in (swatch(SOURCE_KINDS, kind, shaded=shaded), muted(f" {KIND_NAMES[kind]}  "))
    ]
    return line(*spans, *([Span("▲", "error"), muted(" cache miss")] if _misses(costs, history) else ()), indent=10)


class BreakdownPane(Pane):
    """Sources, groups or cache misses, dearest first."""

    def __init__(self, state: Callable[[], CostView], pool: JobPool) -> None:
        super().__init__()
        self._state, self._gists = state, Gists(pool)

    def scroller(self) -> Window:
        return self._state().window

    def title(self) -> list[Span]:
        state = self._state()
        if state.within:
            name = group_name(state.by, *state.within, state.view.lens)
            return [muted(f"{state.by} › "), Span(cut_start(name, 50), "bold")]
        return [Span(f" {by} ", "chosen" if by == state.by else "muted") for by in BREAKDOWNS]

    def note(self) -> list[Span]:
        window = self._state().window
        return [muted(f"{window.cursor + 1:,}/{window.count:,}")] if window.count else []

    def body(self, width: int, height: int) -> list[Line]:
        state = self._state()
        breakdown, loaded, window = state.listed.value, state.listed.loaded, state.window
        if breakdown is None or loaded is None or not breakdown.entries:
            why = state.listed.status or NOTHING.get(state.by, "There is no usage to list.")
            return centred([line(muted(why))], width, height)
        window.resize(height - 1)
        rows = CostRows(loaded, breakdown, state.view.lens, width - 2)
        gists = self._gists_of(loaded, breakdown, window.shown)
        return [
            line(*rows.heads(), indent=2),
            *(cursor_row(rows.row(at, gists.get(at, "")), here=at == window.cursor) for at in window.shown),
        ]

    def clicked(self, row: int, target: int | None, *, column: int, twice: bool) -> None:
        state = self._state()
        if (at := state.window.top + row - 1) in state.window.shown:
            state.window.cursor = at
            if twice:
                state.open()

    def title_clicked(self, text: str) -> None:
        for by in BREAKDOWNS:
            if text.strip() == by:
                self._state().regroup(by)

    def _gists_of(self, loaded: LoadedTrace, breakdown: Breakdown, shown: range) -> dict[int, str]:
        indices = {
            at: subject_of(loaded, entry) if isinstance(entry, Source) else entry.operation
            for at in shown
            if (entry := breakdown.entries[at]).operation is not None
        }
        operations = [loaded.shape.operations[index] for index in indices.values()]
        return dict(
            zip(indices, self._gists.of(operations, self._state().view.lens, loaded.shape.trace.cwd), strict=True)
        )


class MissesPane(Pane):
    """The dearest cache misses, beside the list on a wide screen."""

    def __init__(self, state: Callable[[], CostView]) -> None:
        super().__init__()
        self._state = state

    def active(self) -> bool:
        return False

    def title(self) -> list[Span]:
        story = self._state().story.value
        misses = story.costs.misses if story else []
        extra = sum(miss.extra_cost or 0 for miss in misses)
        return joined([Span(f"Cache misses {len(misses):,}", "bold"), dollars(extra) if extra else None])

    def body(self, width: int, height: int) -> list[Line]:
        state = self._state()
        if state.story.value is None or state.story.loaded is None:
            return []
        costs = state.story.value.costs
        rows = CostRows(
            state.story.loaded, Breakdown("misses", costs.misses, bool(costs.total), 0), state.view.lens, width
        )
        shown = enumerate(costs.misses[: height - 1])
        return [line(*rows.heads()), *(line(*rows.row(at, ""), target=miss.operation) for at, miss in shown)]

    def clicked(self, row: int, target: int | None, *, column: int, twice: bool) -> None:
        if target is not None:
            self._state().session.visit(target, self._state().story.loaded)
