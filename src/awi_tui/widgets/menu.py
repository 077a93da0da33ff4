"""A pane with one page of text, in which some lines lead somewhere."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from awi_tui.state.menu import Menu
from awi_tui.text.lines import Line, Span, line, wrapped
from awi_tui.widgets.pane import Pane

_GUTTER = 2


class MenuPane(Pane):
    def __init__(
        self,
        title: str,
        document: Callable[[int], Sequence[Line]],
        opened: Callable[[int], None] | None = None,
        *,
        id: str | None = None,
    ) -> None:
        """`document` takes the width. It is asked at each drawing, and gives the same object until it changes."""
        super().__init__(id=id)
        self.menu = Menu()
        self._title, self._document, self._opened = title, document, opened
        self._shown: tuple[Sequence[Line], int] = ((), 0)

    def title(self) -> list[Span]:
        return [Span(self._title, "bold")]

    def scroller(self) -> Menu:
        return self.menu

    def body(self, width: int, height: int) -> list[Line]:
        menu, width = self.menu, max(width - _GUTTER, 1)
        document = self._document(width)
        if document is not self._shown[0] or width != self._shown[1]:
            self._shown = document, width
            menu.fill([row for each in document for row in wrapped(each, width)])
        return [_row(menu.rows[at], here=at == menu.cursor) for at in menu.view(height)]

    def clicked(self, row: int, target: int | None, *, column: int, twice: bool) -> None:
        self.open(target)

    def open(self, target: int | None) -> None:
        if target is not None and self._opened:
            self._opened(target)


def _row(source: Line, *, here: bool) -> Line:
    if not here:
        return replace(source, indent=source.indent + _GUTTER)
    return line(Span("▶ " + " " * source.indent, "accent"), *source.spans, role="cursor", target=source.target)
