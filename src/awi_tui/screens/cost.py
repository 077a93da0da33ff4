"""What each token and cent of a run was spent on."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import Horizontal

from awi_tui.screens.base import RunScreen
from awi_tui.state.cost import CostView
from awi_tui.state.scrolling import Scrollable
from awi_tui.text.keys import Key, Keys, Legend
from awi_tui.text.lines import Span
from awi_tui.widgets.cost import BreakdownPane, ContextPane, MissesPane

_WIDE = 150  # columns from which the cache misses stand beside the list


class CostScreen(RunScreen):
    KEYS: ClassVar[Keys] = {
        "Cost": [
            Key("enter", "open", "Go to the operation, or list a group's results", "open", 1),
            Key("tab l right", "regroup(1)", "Next grouping", "regroup", 1),
            Key("shift+tab h left", "regroup(-1)", "Previous grouping"),
            Key("]", "agent(1)", "The next agent's context", "agent", 3),
            Key("[", "agent(-1)", "The previous agent's context"),
        ]
    }
    LEGEND: ClassVar[Legend] = {
        "Columns": [
            (Span("size", "key"), "Tokens that it added to the prompt"),
            (Span("calls", "key"), "Model calls that it was sent with"),
            (Span("carried", "key"), "Its tokens, over all those calls"),
            (Span("━", "accent"), "Under the chart: the calls of the cursor's row"),
        ]
    }
    DEFAULT_CSS = """
    CostScreen {
        Horizontal { height: 1fr; }
        MissesPane { width: 47; display: none; }
        &.with-misses MissesPane { display: block; }
    }
    """
    _state: CostView | None = None

    def state(self) -> CostView:
        if self._state is None or (self.session.view and self._state.view is not self.view):
            self._state = CostView(self.session, self.view)
            self._state.update()
        return self._state

    def panes(self) -> ComposeResult:
        self.context = ContextPane(self.state)
        self.arrange_panes()
        yield self.context
        yield Horizontal(BreakdownPane(self.state, self.session.pool), MissesPane(self.state))

    def arrange_panes(self) -> None:
        state, (width, height) = self.state(), self.app.size
        state.update()
        chart = min(height // 3 - 2, 13) if state.history and height >= 20 else 0
        self.context.styles.height = 2 + len(self.context.sentences(width - 4)) + chart
        missed = state.story.value is not None and bool(state.story.value.costs.misses)
        self.set_class(missed and width >= _WIDE and state.by != "misses", "with-misses")

    def offers(self, action: str) -> bool:
        if action == "agent(1)":
            story = self.state().story.value
            return story is not None and len(story.costs.contexts) > 1
        return super().offers(action)

    def scroller(self) -> Scrollable:
        return self.state().window

    def action_open(self) -> None:
        self.state().update()
        self.state().open()

    def action_regroup(self, step: int) -> None:
        self.state().step_grouping(step)
        self.state().update()

    def action_agent(self, step: int) -> None:
        self.state().agent += step

    def action_back(self) -> None:
        if not self.state().back():
            self.session.back()
