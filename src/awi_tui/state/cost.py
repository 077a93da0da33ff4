"""Where the reader is on the cost screen."""

from bisect import bisect_left

from awi_engine.analysis.cost.groups import Group
from awi_engine.analysis.cost.model import CacheMiss, ContextHistory, Source
from awi_tui.documents.cost import BREAKDOWNS, OF_RESULTS, Breakdown, By, CostStory, Entry, breakdown_of, cost_story
from awi_tui.state.derived import Derived
from awi_tui.state.scrolling import Window
from awi_tui.state.session import Session
from awi_tui.state.view import View


class CostView:
    def __init__(self, session: Session, view: View) -> None:
        self.session, self.view = session, view
        self.story: Derived[CostStory] = Derived(session.pool, cost_story)
        self.listed: Derived[Breakdown] = Derived(session.pool, breakdown_of)
        self.by: By = "source"
        self.within: tuple[str, int] | None = None  # the group whose sources are listed: its name and its row
        self.window = Window()
        self.agent = 0  # whose context is drawn

    def update(self) -> None:
        self.story.of(self.view)
        if breakdown := self.listed.of(self.view, self.by, self.within and self.within[0]):
            self.window.refill(len(breakdown.entries), self.window.cursor)

    @property
    def entry(self) -> Entry | None:
        entries = self.listed.value.entries if self.listed.value else ()
        return entries[self.window.cursor] if self.window.cursor < len(entries) else None

    @property
    def history(self) -> ContextHistory | None:
        contexts = self.story.value.costs.contexts if self.story.value else []
        return contexts[self.agent % len(contexts)] if contexts else None

    @property
    def stretch(self) -> range:
        """The calls of the drawn context that the cursor's entry is about."""
        entry, history, loaded = self.entry, self.history, self.story.loaded
        if entry is None or history is None or loaded is None or loaded is not self.listed.loaded:
            return range(0)
        if isinstance(entry, Group):
            members = set(entry.members if self.by in ("turn", "agent") else ())
            places = [place for place, call in enumerate(history.calls) if call in members]
            return range(places[0], places[-1] + 1) if places else range(0)
        if loaded.shape.owners[entry.operation] != history.agent:
            return range(0)
        positions = loaded.shape.positions
        after = isinstance(entry, Source) and entry.kind == "reply"
        first = bisect_left(history.calls, positions[entry.operation] + after, key=positions.__getitem__)
        return range(first, min(first + (1 if isinstance(entry, CacheMiss) else entry.calls), len(history.calls)))

    def regroup(self, by: By) -> None:
        self.by, self.within = by, None
        self.window.move_to(0)

    def step_grouping(self, step: int) -> None:
        self.regroup(BREAKDOWNS[(BREAKDOWNS.index(self.by) + step) % len(BREAKDOWNS)])

    def open(self) -> None:
        """Goes to the entry's operation, or lists a group's results."""
        entry = self.entry
        if isinstance(entry, Group) and self.by in OF_RESULTS and len(entry.members) > 1:
            self.within = entry.name, self.window.cursor
            self.window.move_to(0)
        elif isinstance(entry, Group) and entry.operation is None:
            self.session.visit(entry.members[0], self.listed.loaded)
        elif entry and entry.operation is not None:
            self.session.visit(entry.operation, self.listed.loaded)

    def back(self) -> bool:
        if self.within is None:
            return False
        row, self.within = self.within[1], None
        self.window.count = row + 1
        self.window.move_to(row)
        return True
