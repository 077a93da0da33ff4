"""The Textual app: it carries keys to the session, and shows the screen that the session is on."""

import gc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, ClassVar

from textual import events
from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen

from awi_engine.core.gc_control import spare_what_is_loaded
from awi_tui.feed.transfer import ReaderLostError
from awi_tui.screens import SCREENS
from awi_tui.screens.base import PageScreen, screen_class
from awi_tui.state.jobs import JobPool
from awi_tui.state.session import Session
from awi_tui.widgets.themed import ThemedApp

_PATIENCE = 0.015  # seconds that a key waits for its job before the screen goes on without it


class Debugger(ThemedApp, inherit_bindings=False):
    TITLE = "awi-tui"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", priority=True)]  # in the palette too
    CSS = """
    CommandPalette > Vertical { width: 72; max-width: 100%; margin-top: 2; }
    CommandPalette #--input { border: round $primary; }
    CommandPalette CommandList { border: round $primary; max-height: 16; }
    CommandPalette SearchIcon { display: none; }
    CommandPalette > .command-palette--help-text { color: $primary; text-style: none; }
    """

    class Wake(Message):
        """A job or a feed has something to show."""

        def can_replace(self, message: Message) -> bool:
            return isinstance(message, Debugger.Wake)

    def __init__(self, session_of: Callable[[JobPool], Session], *, color: bool = True) -> None:
        super().__init__(color=color)
        self.pool = JobPool(patience=_PATIENCE)
        self.session = session_of(self.pool)
        self._stale = True
        for name in SCREENS:
            self.add_mode(name, partial(self._screen_for, name))

    def _screen_for(self, name: str) -> PageScreen:
        return screen_class(name)(self.session)

    async def on_mount(self) -> None:
        await self._turn_page()
        self.pool.wake = lambda: self.post_message(self.Wake())
        self.pool.wake()
        self.set_interval(0.5, self._tick)

    def on_ready(self) -> None:
        if not gc.isenabled():  # see `launch`
            spare_what_is_loaded()
            gc.enable()

    def on_unmount(self) -> None:
        self.session.close()

    async def on_event(self, event: events.Event) -> None:
        session = self.session
        if not isinstance(event, events.Key | events.Paste) or not self.can_draw or event.is_forwarded:
            await super().on_event(event)
            return
        session.notice, prompt = "", session.prompt
        if isinstance(event, events.Paste):
            if prompt:
                prompt.insert(event.text)
        elif prompt is None or event.key == "ctrl+c":
            await super().on_event(event)
        elif not prompt.press(event.key, event.character) and session.prompt is prompt:
            session.prompt = None
        await self._turn_page()
        self.touch()

    @property
    def can_draw(self) -> bool:
        """Not while the command palette is up."""
        return bool(self.screen_stack) and isinstance(self.screen, PageScreen)

    def touch(self) -> None:
        """The state may have changed."""
        self._stale = True
        self.check_idle()

    async def on_idle(self) -> None:
        """Draws once for any number of keys and news that came together."""
        if self._stale and self.can_draw:
            self._stale = False
            await self._turn_page()
            if isinstance(self.screen, PageScreen):
                self.screen.redraw()

    def _tick(self) -> None:
        if self.can_draw and isinstance(self.screen, PageScreen) and self.screen.waiting:
            self.touch()

    def on_debugger_wake(self) -> None:
        self.pool.collect()
        if self.session.failure:
            self.exit()
        self.touch()

    def on_pane_touched(self) -> None:
        self.session.say("")
        self.touch()

    async def _turn_page(self) -> None:
        if self.current_mode != self.session.page:
            await self.switch_mode(self.session.page)

    def _fatal_error(self) -> None:
        if isinstance(self._exception, ReaderLostError):  # no bug: rows that were on their way will never come
            self.session.failure = self._exception
            self.panic()
        else:
            super()._fatal_error()

    def delay_update(self, delay: float = 0.05) -> None:
        """Textual holds back each change of screen to hide its mounting. Ours mount at once."""

    def action_look(self) -> None:
        if self.look == "plain":
            self.session.say("Colour is switched off.")
        else:
            self.wear("dark" if self.look == "light" else "light")

    def get_system_commands(self, screen: Screen[Any]) -> Iterator[SystemCommand]:
        for key in screen.all_keys() if isinstance(screen, PageScreen) else ():
            if key.action != "app.command_palette":
                yield SystemCommand(key.meaning, " or ".join(key.labels), partial(self._command, screen, key.action))

    async def _command(self, screen: Screen[Any], action: str) -> None:
        await self.run_action(action, screen)
        self.touch()
