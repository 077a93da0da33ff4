"""A table of keys as Textual's bindings, and the actions of the keys that move."""

from collections.abc import Iterable

from textual.binding import Binding, BindingType

from awi_tui.state.keys import Key
from awi_tui.state.scrolling import FAR, Scrollable


def bindings(keys: Iterable[Key]) -> list[BindingType]:
    """With priority, each key is dealt with before the next is looked at."""
    return [Binding(",".join(key.keys.split()), key.action, key.meaning, priority=True) for key in keys]


class Moving:
    """For a screen or an app."""

    def scroller(self) -> Scrollable | None:
        """What the keys that move act on."""
        raise NotImplementedError

    def action_move(self, rows: int) -> None:
        if scroller := self.scroller():
            scroller.move(rows)

    def action_page(self, pages: float) -> None:
        if scroller := self.scroller():
            self.action_move(round(pages * scroller.height) or (1 if pages > 0 else -1))

    def action_end(self, direction: int) -> None:
        self.action_move(direction * FAR)
