"""The Textual app: it carries keys and a feed's news to the session, and shows the page that the session is on."""

import gc
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any, ClassVar

from textual import events
from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen

from awi_engine.core.errors import AwiError
from awi_tui.feed.source import Feed, Source, Update
from awi_tui.screens.base import PageScreen
from awi_tui.state.address import Address
from awi_tui.state.keys import Page, keys_on
from awi_tui.state.lens import Lens
from awi_tui.state.scrolling import FAR
from awi_tui.state.session import Session
from awi_tui.widgets.canvas_app import CanvasApp

_MANY = 5000  # operations
_SCREENS: dict[Page, tuple[str, str]] = {  # each is imported when it is first shown
    "start": ("start", "StartScreen"),
    "list": ("traces", "TracesScreen"),
    "trace": ("trace", "TraceScreen"),
    "overview": ("overview", "OverviewScreen"),
    "help": ("help", "HelpScreen"),
}


class Debugger(CanvasApp, inherit_bindings=False):
    TITLE = "awi-tui"
    CSS_PATH = "app.tcss"
    DEFAULT_MODE = "trace"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", priority=True)]  # in the palette too

    class News(Message):
        def __init__(self, feed: Feed, news: Update | Exception) -> None:
            super().__init__()
            self.feed, self.news = feed, news

    def __init__(
        self,
        feed: Feed | None,
        lens: Lens,
        *,
        at: Address | None = None,
        color: bool = True,
        opener: Callable[[str], Source] | None = None,
    ) -> None:
        """With no `feed` it offers files, and `opener` makes the source of the chosen one."""
        super().__init__(color=color)
        self.feed, self._opener = feed, opener
        self.failure: AwiError | None = None  # why it left with nothing to show
        self.session = Session(feed.source if feed else None, lens, self.workshop, at)
        self._held: Update | None = None  # news that came while paused
        for page in _SCREENS:
            self.add_mode(page, partial(self._screen_for, page))

    def _screen_for(self, page: Page) -> PageScreen:
        module, name = _SCREENS[page]
        screen: PageScreen = getattr(import_module(f"awi_tui.screens.{module}"), name)(self.session)
        return screen

    async def on_mount(self) -> None:
        await self._turn_page()
        self._ticker = self.set_interval(0.5, self.touch)  # counts the seconds of a long load
        if self.feed:
            self._listen(self.feed)

    def on_ready(self) -> None:
        if not gc.isenabled():  # see `launch`
            gc.freeze()
            gc.enable()

    def on_unmount(self) -> None:
        if self.feed:
            self.feed.close()

    async def on_event(self, event: events.Event) -> None:
        session = self.session
        if not isinstance(event, events.Key | events.Paste) or not self.can_draw or event.is_forwarded:
            await super().on_event(event)
            return
        session.notice = ""
        if isinstance(event, events.Paste):
            if session.prompt:
                session.prompt.insert(event.text)
        elif session.prompt is None or event.key == "ctrl+c":
            await super().on_event(event)
        elif not session.prompt.press(event.key, event.character):
            session.prompt = None
        await self._turn_page()
        self.touch()

    @property
    def can_draw(self) -> bool:
        """Not while the command palette is up."""
        return bool(self.screen_stack) and isinstance(self.screen, PageScreen)

    async def draw(self) -> None:
        await self._turn_page()
        if isinstance(self.screen, PageScreen):
            self.screen.redraw()

    def say(self, notice: str) -> None:
        self.session.say(notice)

    async def _turn_page(self) -> None:
        if self.current_mode != self.session.page:
            await self.switch_mode(self.session.page)

    def delay_update(self, delay: float = 0.05) -> None:
        """Textual holds back each change of screen to hide its mounting. Ours mount at once."""

    def on_debugger_news(self, message: News) -> None:
        if message.feed is not self.feed:
            return
        if isinstance(message.news, Exception):
            self._fail(message.news)
        elif self.session.paused:
            self._held = message.news
        else:
            self._apply(message.news)
        self.touch()

    def _apply(self, update: Update) -> None:
        self.session.apply(update)
        if update.settled:
            self._ticker.pause()
        if sum(len(study.shape.operations) for study in update.studies) > _MANY:
            gc.freeze()  # a pass of the collector over them would be felt
        if self.feed:
            self.feed.resume()

    def _fail(self, error: Exception) -> None:
        session = self.session
        if not isinstance(error, AwiError):
            raise error
        session.status = ""
        if session.library.settled and session.library.listings:
            session.source = Source()
            self._complain(error)
        elif self._opener:
            session.source, session.pages = None, ["start"]
            self._complain(error)
        else:
            self.failure = AwiError(session.lens.problem(str(error)))
            self.exit()

    def _complain(self, error: AwiError) -> None:
        self.say(self.session.lens.problem(str(error)))

    def _listen(self, feed: Feed) -> None:
        def deliver(news: Update | Exception) -> None:
            if isinstance(news, Update) and feed.source.live:
                for study in news.studies:
                    _ = study.shape.places  # worked out here, and not on the app's thread
            self.post_message(self.News(feed, news))

        if self.feed and self.feed is not feed:
            self.feed.close()
        self.feed = feed
        self.session.begin(feed.source)
        feed.attach(deliver)

    def open_path(self, path: str) -> None:
        if self._opener is None:
            return
        try:
            self._listen(Feed(self._opener(path)))
        except AwiError as error:
            self._complain(error)
        else:
            self.session.pages = ["trace"]

    def follow(self) -> None:
        session = self.session
        if session.live:
            session.paused = not session.paused
            session.say("Paused: F goes on." if session.paused else "Following.")
            if self._held and not session.paused:
                held, self._held = self._held, None
                self._apply(held)
        elif session.source:
            try:
                self._listen(Feed(session.source.followed()))
            except AwiError as error:
                self._complain(error)
            else:
                if session.view:
                    session.view.tree.window.move(FAR)

    def get_system_commands(self, screen: Screen[Any]) -> Iterator[SystemCommand]:
        for key in keys_on(self.session.page):
            if key.action != "app.command_palette":
                yield SystemCommand(key.meaning, " or ".join(key.labels), partial(self._command, screen, key.action))

    async def _command(self, screen: Screen[Any], action: str) -> None:
        await self.run_action(action, screen)
        self.touch()
