"""A run as it was said, on the same cursor as the tree."""

from typing import ClassVar

from textual.app import ComposeResult

from awi_tui.screens.cursor import FIND_KEYS, CursorScreen
from awi_tui.state.conversation import ConversationView
from awi_tui.text.keys import Key, Keys, Legend
from awi_tui.text.lines import Span
from awi_tui.widgets.conversation import ConversationPane


class ConversationScreen(CursorScreen):
    KEYS: ClassVar[Keys] = {
        "Conversation": [
            Key("space", "fold", "Unfold a call or a long text, or fold it", "unfold", 1),
            Key("l right", "fold(True)", "Unfold"),
            Key("h left", "fold(False)", "Fold"),
            Key("tab", "turn(1)", "Next prompt or agent", "next turn", 4),
            Key("shift+tab", "turn(-1)", "Previous prompt or agent"),
            Key("enter", "open", "Read the operation beside the tree", "detail", 8),
        ],
        "Find": FIND_KEYS,
    }
    LEGEND: ClassVar[Legend] = {
        "Signs": [
            (Span("❯ ┃", "accent"), "A turn; what the user said"),
            (Span("▪ ∴", "model"), "The model's reply; its thinking"),
            (Span("▸", "tool"), "A call"),
            (Span("◇ │", "agent"), "An agent; inside a subagent"),
        ]
    }
    _state: ConversationView | None = None

    def state(self) -> ConversationView:
        if self._state is None or (self.session.view and self._state.view is not self.view):
            self._state = ConversationView(self.session.pool, self.view)
        return self._state

    def panes(self) -> ComposeResult:
        yield ConversationPane(self.state)

    def scroller(self) -> ConversationView:
        return self.state()

    def arrived(self) -> None:
        self.state().peek()

    def action_fold(self, unfold: bool | None = None) -> None:
        if self.session.lens.content:
            self.state().fold(unfold=unfold)
        elif not self.session.lens.private:
            self.session.say("Press c to show the content.")

    def action_turn(self, step: int) -> None:
        if not self.state().step_turn(step):
            self.session.say(f"There is no {'later' if step > 0 else 'earlier'} prompt.")

    def action_open(self) -> None:
        self.session.show_trace()
        self.view.focus, self.view.topic, self.view.came_from = "detail", "operation", "conversation"

    def action_back(self) -> None:
        if self.view.search.text or self.view.filter.text:
            self.view.focus, self.view.topic, self.view.zoomed = "tree", "operation", False
            self.view.back()
        else:
            self.session.back()
