"""What the debugger and the comparison share: slow work in threads, one drawing for many events, and some keys."""

from functools import partial

from textual.message import Message

from awi_engine.core.wording import counted
from awi_tui.state.jobs import Job, Workshop
from awi_tui.state.pending import PendingDocument
from awi_tui.state.text import plain
from awi_tui.widgets.themed import ThemedApp

_PATIENCE = 0.015  # seconds that a key waits for its job before the screen goes on without it


class CanvasApp(ThemedApp):
    """Implement `draw` and `say`, and call `touch` when the state may have changed."""

    class Wake(Message):
        """A job has something to show."""

        def can_replace(self, message: Message) -> bool:
            return isinstance(message, CanvasApp.Wake)

    def __init__(self, *, color: bool = True) -> None:
        super().__init__(color=color)
        self.workshop = Workshop(lambda: self.post_message(self.Wake()), _PATIENCE)
        self._copying = Job(self.workshop)
        self._stale = True

    async def draw(self) -> None:
        raise NotImplementedError

    def say(self, notice: str) -> None:
        """In the footer, until the next key."""
        raise NotImplementedError

    @property
    def can_draw(self) -> bool:
        return bool(self.screen_stack)

    def touch(self) -> None:
        self._stale = True
        self.check_idle()

    async def on_idle(self) -> None:
        """Draws once for any number of keys and news that came together."""
        if self._stale and self.can_draw:
            self._stale = False
            await self.draw()

    def on_canvas_app_wake(self) -> None:
        self.workshop.collect()
        self.touch()

    def on_pane_touched(self) -> None:
        self.say("")
        self.touch()

    def action_look(self) -> None:
        if self.look == "plain":
            self.say("Colour is switched off.")
        else:
            self.wear("dark" if self.look == "light" else "light")

    def copy(self, document: PendingDocument) -> None:
        if document.ready:
            self._copying.call(partial(plain, document.pager.lines), self._send)
        else:
            self.say("Still reading: try again in a moment.")

    def _send(self, text: str) -> None:
        self.copy_to_clipboard(text)
        self.say(f"Sent {counted(len(text), 'character')} to the terminal's clipboard.")
