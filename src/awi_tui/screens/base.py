"""What the screens share: the two bars, drawing, and the keys that work everywhere."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from textual.app import ComposeResult
from textual.screen import Screen

from awi_tui.state.menu import Menu
from awi_tui.state.session import Session
from awi_tui.widgets.bars import Footer, Header
from awi_tui.widgets.canvas import Canvas
from awi_tui.widgets.keyboard import Moving
from awi_tui.widgets.menu import MenuPane

if TYPE_CHECKING:
    from awi_tui.app import Debugger


class PageScreen(Moving, Screen[None], inherit_bindings=False):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    @property
    def debugger(self) -> Debugger:
        return cast("Debugger", self.app)

    def panes(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield Header(self.session)
        yield from self.panes()
        yield Footer(self.session)

    def redraw(self) -> None:
        for canvas in self.walk_children(Canvas):
            canvas.redraw()

    def action_back(self) -> None:
        self.session.back()

    def action_help(self) -> None:
        self.session.turn_to("help")

    def action_overview(self) -> None:
        self.session.turn_to("overview")

    def action_traces(self) -> None:
        self.session.turn_to("list")

    def action_content(self) -> None:
        self.session.look_through(*self.session.lens.switch_content())

    def action_redaction(self) -> None:
        self.session.look_through(*self.session.lens.switch_level())

    def action_follow(self) -> None:
        self.debugger.follow()


class MenuScreen(PageScreen):
    """One page of text, whose entries can be opened."""

    pane: MenuPane

    def panes(self) -> ComposeResult:
        yield self.pane

    def scroller(self) -> Menu:
        return self.pane.menu

    def action_open(self) -> None:
        self.pane.open(self.pane.menu.target)
