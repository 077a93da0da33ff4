"""What the screens share: the two bars, drawing, and the keys that work everywhere."""

from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen

from awi_engine.core.wording import counted
from awi_tui.screens import SCREENS, keys
from awi_tui.state.jobs import Job
from awi_tui.state.pending import PendingDocument
from awi_tui.state.scrolling import FAR, Scrollable
from awi_tui.state.session import Session
from awi_tui.state.view import View
from awi_tui.text.keys import Key, Keys, Legend
from awi_tui.text.lines import Span, plain
from awi_tui.widgets.bars import Footer, Header, trace_headline
from awi_tui.widgets.canvas import Canvas

if TYPE_CHECKING:
    from awi_engine.export.shapes import Target


class PageScreen(Screen[None], inherit_bindings=False):
    """Declare `KEYS`, with an `action_` method for each, and implement `panes` and `scroller`."""

    KEYS: ClassVar[Keys] = {}
    LEGEND: ClassVar[Legend] = {}  # for the help
    SHARED_KEYS: ClassVar[Keys] = keys.EVERYWHERE

    def __init_subclass__(cls, **options: Any) -> None:
        # With priority, each key is dealt with before the next is looked at.
        cls.BINDINGS = [
            Binding(",".join(key.keys.split()), key.action, key.meaning, priority=True)
            for key in cls.all_keys()
            if key.keys
        ]
        super().__init_subclass__(inherit_bindings=False, **options)

    @classmethod
    def sections(cls) -> Keys:
        return {**cls.KEYS, **cls.SHARED_KEYS}

    @classmethod
    def all_keys(cls) -> list[Key]:
        return [key for section in cls.sections().values() for key in section]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._copying = Job(session.pool)

    def panes(self) -> ComposeResult:
        raise NotImplementedError

    def scroller(self) -> Scrollable | None:
        """What the keys that move act on."""
        raise NotImplementedError

    def headline(self, width: int) -> list[Span]:
        """The header's left part."""
        return [Span("awi-tui", "heading")]

    def progress(self) -> list[Span]:
        """The footer's right part."""
        return []

    def offers(self, action: str) -> bool:
        """Whether a key is of use now, and so worth its room in the footer."""
        if action == "back":
            return len(self.session.pages) > 1
        return action != "content" or not self.session.lens.private

    @property
    def waiting(self) -> bool:
        """While it is, it is drawn twice a second."""
        return False

    def compose(self) -> ComposeResult:
        shows_content = any(key.action == "content" for key in self.all_keys())
        yield Header(self.session, self.headline, shows_content=shows_content)
        yield from self.panes()
        yield Footer(self.session, lambda: [key for key in self.all_keys() if self.offers(key.action)], self.progress)

    def arrange_panes(self) -> None:
        """Sizes, shows and hides them, before each drawing."""

    def on_resize(self) -> None:
        self.arrange_panes()

    def redraw(self) -> None:
        self.arrange_panes()
        for canvas in self.walk_children(Canvas):
            canvas.redraw()

    def copy(self, document: PendingDocument) -> None:
        if document.ready:
            self._copying.call(partial(plain, document.pager.lines), self._send)
        else:
            self.session.say("Still reading: try again in a moment.")

    def _send(self, text: str) -> None:
        self.app.copy_to_clipboard(text)
        self.session.say(f"Sent {counted(len(text), 'character')} to the terminal's clipboard.")

    def action_move(self, rows: int) -> None:
        if scroller := self.scroller():
            scroller.move(rows)

    def action_page(self, pages: float) -> None:
        if scroller := self.scroller():
            self.action_move(round(pages * scroller.height) or (1 if pages > 0 else -1))

    def action_end(self, direction: int) -> None:
        self.action_move(direction * FAR)

    def action_back(self) -> None:
        self.session.back()

    def action_help(self) -> None:
        self.session.turn_to("help")

    def action_content(self) -> None:
        self.session.look_through(*self.session.lens.switch_content())

    def action_redaction(self) -> None:
        self.session.look_through(*self.session.lens.switch_level())

    def action_follow(self) -> None:
        self.session.follow()


class RunScreen(PageScreen):
    """A screen about the open trace, with the keys that lead to the others."""

    SHARED_KEYS: ClassVar[Keys] = {
        "This run": [
            keys.CONTENT,
            keys.REDACTION,
            *filter(None, SCREENS.values()),
            keys.TRACES,
            keys.FOLLOW,
            keys.ALERT,
            *keys.EXPORTS,
        ],
        **keys.EVERYWHERE,
    }

    @property
    def view(self) -> View:
        assert self.session.view is not None  # `check_action` sees to it
        return self.session.view

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.session.view is not None or action in ("back", "help", "follow")

    def headline(self, width: int) -> list[Span]:
        return trace_headline(self.session, width) or super().headline(width)

    def offers(self, action: str) -> bool:
        session = self.session
        if session.view is None and action not in ("help", "app.quit", "back"):
            return False
        if action == "alert":
            return bool(session.library.alerts)
        if action == "traces":
            return len(session.library.listings) > 1
        return action != f"show('{session.page}')" and super().offers(action)

    def action_show(self, page: str) -> None:
        self.view.focus = "tree"
        self.session.show_trace("trace" if page == self.session.page else page)

    def action_alert(self) -> None:
        self.session.open_alert()

    def action_export(self, target: "Target") -> None:
        from awi_tui.state.export import ask_to_export

        ask_to_export(self.session, self.view.loaded, target)

    def action_traces(self) -> None:
        self.session.show_list()


def screen_class(name: str) -> type[PageScreen]:
    found: type[PageScreen] = getattr(import_module(f"awi_tui.screens.{name}"), f"{name.title()}Screen")
    return found
