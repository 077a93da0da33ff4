"""The rows of the tree that are in view, as lines."""

from bisect import bisect_left
from collections.abc import Sequence

from awi_engine.analysis.shape import TOP
from awi_engine.analysis.timeline import Timeline, timeline_over
from awi_engine.analysis.waits import call_time
from awi_engine.core.model import Operation, operation_alias
from awi_engine.core.wording import duration
from awi_tui.documents.facts import alias_width, cost_between, outcome_sign, short_name, tokens_between
from awi_tui.documents.notes import NOTE
from awi_tui.feed.outline import count_between
from awi_tui.state.view import View
from awi_tui.state.waterfall import Waterfall
from awi_tui.text.lines import Line, Span, call_row, fitted, highlighted, line, muted, spread

_KINDS = {  # by mark, else by type
    "workflow": "flow",
    "generic": "step",
    "turn": "user",
    "compaction": "trim",
    "retry": "retry",
    "outcome": "check",
}
_TIME = 8  # cells, with the blank before
_COST = 9
_ROOMY = 110  # cells from which each model call shows its cost


class Rows:
    """Lays out one screenful."""

    def __init__(self, view: View, width: int) -> None:
        self.view, self.tree, self.loaded = view, view.tree, view.loaded
        self.places = [self.tree.rows[row] for row in self.tree.window.shown]
        indices, operations = self.loaded.outline.indices, self.loaded.shape.operations
        self.operations = [operations[indices[place]] for place in self.places]
        self._alias_width = alias_width(len(operations))
        self._timed = self.loaded.timeline is not None
        self._waterfall = None
        if self.loaded.timeline and width >= 50 and (timeline := self._timeline()):
            share = 5 if view.lens.content else 4 if width < 90 else 3
            self._waterfall = Waterfall(timeline, width // share, self.loaded.timeline.start)
        bars = self._waterfall.width + 2 if self._waterfall else 0
        self._ends = {place: self._end(place) for place in self.places}
        self._costs = {place: cost_between(self.loaded, place, end) for place, end in self._ends.items()}
        if width < _ROOMY and not any(self._costs[place] for place, end in self._ends.items() if end > place + 1):
            self._costs = {}
        self._priced = any(self._costs.values())
        self._width = width - bars - _TIME * self._timed - _COST * self._priced  # of the gutter and the names
        # In a deep tree the levels above those in view take no room.
        deepest = max(map(self.tree.level, self.places), default=0)
        self._base = max(deepest - max(self._width // 8, 2), 0)

    def ruler(self) -> Line:
        """Also says what the first row is part of, once that has scrolled away."""
        heads = [Span("tokens", "faint")] if any(map(self._tokens, self.places)) else []
        scale = f"  {self._waterfall.ruler()}" if self._waterfall else ""
        left = spread(self._context(), heads, self._width)
        return line(
            *left, Span("cost".rjust(_COST) * self._priced + scale + "time".rjust(_TIME) * self._timed, "faint")
        )

    def _context(self) -> list[Span]:
        shape = self.loaded.shape
        parent = shape.parents[self.loaded.outline.indices[self.places[0]]]
        if parent == TOP:
            return []
        name = self.view.lens.name(shape.operations[parent])
        return [Span(f" in {operation_alias(parent).ljust(self._alias_width)} {name}", "faint", parent)]

    def lines(self, gists: Sequence[str]) -> list[Line]:
        return [self._row(*each) for each in zip(self.places, self.operations, gists, strict=True)]

    def _timeline(self) -> Timeline | None:
        if self.view.shows_whole_run:
            return self.loaded.timeline
        busy = []
        for place, operation in zip(self.places, self.operations, strict=True):
            if times := [time for time in (operation.start, operation.end) if time is not None]:
                busy.append((times[0], times[0] if self._is_open(place) else times[-1]))
        return timeline_over(busy)

    def _end(self, place: int) -> int:
        """A folded row stands for all beneath it."""
        return self.loaded.outline.ends[place] if self.tree.folded[place] and self.tree.is_parent(place) else place + 1

    def _is_open(self, place: int) -> bool:
        return not self.tree.folded[place] and self.tree.is_parent(place)

    def _row(self, place: int, operation: Operation, gist: str) -> Line:
        view, tree = self.view, self.tree
        index, here = self.loaded.outline.indices[place], place == tree.place
        parent = tree.is_parent(place)
        closed, end = parent and tree.folded[place], self._ends[place]
        failed = operation.failed and index not in self.loaded.outcomes.empty_searches
        level, found = tree.level(place) - self._base, count_between(view.search.matches, place, end)
        tone = "error" if failed else "muted" if operation.type == "generic" else ""
        name = view.lens.name(operation)
        pattern = view.search.pattern if found else None
        if operation.type == "model" and not (pattern and pattern.search(name)):
            name = "" if name == "model" else short_name(operation, view.lens)
        head = [
            flag_of(view, place, end),
            mark_of(view, place, end),
            Span("▶ " if here else "  ", "accent"),
            Span(operation_alias(index).ljust(self._alias_width), "match" if found else "bold" if here else "faint"),
            Span(" " + "│ " * level if level >= 0 else "«", "frame"),
            muted("▸ " if closed else "▾ " if parent else "  "),
            Span(_KINDS.get(operation.mark or operation.type, operation.type).ljust(6), operation.type),
            *highlighted([Span(name, tone)], pattern),
        ]
        right = [muted(tokens)] if (tokens := self._tokens(place)) else []
        spans = call_row(head, self._signs(index, place, end), gist, right, self._width, pattern)
        if self._priced:
            spans.append(muted(self._costs[place].rjust(_COST)))
        time = call_time(self.loaded.shape.trace, operation)
        if self._waterfall:
            role = (
                "faint"
                if (parent and not closed) or time.waited or time.unsplit
                else "error"
                if failed
                else operation.type
            )
            spans += _bar(self._waterfall, operation, role)
        if self._timed:
            took = f"≤{duration(time.unsplit)}" if time.unsplit else duration(time.worked) if time.worked else ""
            spans.append(Span(took.rjust(_TIME), "faint" if time.unsplit else "muted"))
        return line(*spans, role="" if not here else "cursor" if view.focus == "tree" else "resting", target=index)

    def _signs(self, index: int, place: int, end: int) -> list[Span]:
        operation, outcomes = self.loaded.shape.operations[index], self.loaded.outcomes
        signs = [outcome_sign(self.loaded, index)]
        if not signs[0].text and operation.type == "tool" and operation.status == "unknown":
            signs = [Span(" ?", "faint")]
        if end > place + 1:
            declined = count_between(outcomes.declined, place + 1, end)
            failed = count_between(outcomes.stops, place + 1, end) - declined
            signs.append(Span(f" +{end - place - 1:,}", "faint"))
            signs.append(Span(f" {failed:,}✗" if failed > 0 else "", "error"))
            signs.append(Span(f" {declined:,}⊘" if declined else "", "warning"))
        return signs

    def _tokens(self, place: int) -> str:
        return tokens_between(self.loaded, place, self._ends[place])


def flag_of(view: View, place: int, end: int) -> Span:
    """Filled for an operation of the selected finding, hollow for one of any other."""
    concerns = view.concerns
    if view.concern and count_between(view.named, place, end):
        return Span("●", view.concern.role)
    named = concerns.flagged[bisect_left(concerns.flagged, place) : bisect_left(concerns.flagged, end)]
    if not named:
        return Span(" ")
    worst = min(map(concerns.worst.__getitem__, named), key=concerns.ranks.__getitem__)
    return Span("○" if view.concern else "●", concerns.items[worst].role)


def mark_of(view: View, place: int, end: int) -> Span:
    if count_between(view.marks, place, end):
        return Span("◆", "warning")
    return NOTE if count_between(view.noted, place, end) else Span(" ")


def _bar(waterfall: Waterfall, operation: Operation, role: str) -> list[Span]:
    cell, glyphs = waterfall.bar(operation)
    backdrop = waterfall.backdrop
    spans = [Span(f"  {backdrop[:cell]}", "frame"), Span(glyphs, role), Span(backdrop[cell + len(glyphs) :], "frame")]
    return fitted(spans, waterfall.width + 2)
