"""What the screens share: the two bars, drawing, and the keys that work everywhere."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from awi_tui.state.keys import Page, keys_on
from awi_tui.state.scrolling import FAR, Scrollable
from awi_tui.state.session import Session
from awi_tui.widgets.bars import Footer, Header
from awi_tui.widgets.canvas import Canvas

if TYPE_CHECKING:
    from awi_tui.app import Debugger


def bindings(page: Page) -> list[BindingType]:
    """With priority, each key is dealt with before the next is looked at."""
    return [Binding(",".join(key.keys.split()), key.action, key.meaning, priority=True) for key in keys_on(page)]


class PageScreen(Screen[None], inherit_bindings=False):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    @property
    def debugger(self) -> Debugger:
        return cast("Debugger", self.app)

    def panes(self) -> ComposeResult:
        raise NotImplementedError

    def scroller(self) -> Scrollable | None:
        """What the keys that move act on."""
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield Header(self.session)
        yield from self.panes()
        yield Footer(self.session)

    def redraw(self) -> None:
        for canvas in self.walk_children(Canvas):
            canvas.redraw()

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

    def action_overview(self) -> None:
        self.session.turn_to("overview")

    def action_traces(self) -> None:
        self.session.turn_to("list")

    def action_content(self) -> None:
        lens = self.session.lens
        self.session.look_through(replace(lens, show_content=not lens.show_content))

    def action_redaction(self) -> None:
        lens = self.session.lens
        lens = replace(lens, level="strict" if lens.level == "secrets" else "secrets")
        hides = "credentials, prompts and results" if lens.level == "strict" else "credentials"
        self.session.say(f"Redaction is {lens.level}: {hides} are masked.")
        self.session.look_through(lens)

    def action_follow(self) -> None:
        self.debugger.follow()

    def action_look(self) -> None:
        if (look := self.debugger.look) == "plain":
            self.session.say("Colour is switched off.")
        else:
            self.debugger.wear("dark" if look == "light" else "light")
