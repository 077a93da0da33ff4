"""A canvas in a frame, with a title, a scroll bar and the mouse."""

from collections.abc import Sequence
from math import ceil

from textual import events
from textual.message import Message

from awi_tui.state.scrolling import Pager, Scrollable, Window
from awi_tui.text.lines import (
    BLANK,
    Line,
    Span,
    clipped,
    fitted,
    joined,
    line,
    muted,
    span_at,
    target_at,
    width_of,
    wrapped,
)
from awi_tui.widgets.canvas import Canvas

_WHEEL = 3  # rows


class Pane(Canvas):
    """Implement `body`, and whichever of the other hooks apply."""

    DEFAULT_CSS = "Pane { width: 1fr; height: 1fr; }"

    # Stacked panes may share an edge: the lower one draws it.
    joins_above = joins_below = False

    class Touched(Message):
        """The mouse has changed the state behind a pane."""

    def body(self, width: int, height: int) -> Sequence[Line]:
        raise NotImplementedError

    def title(self) -> Sequence[Span]:
        return ()

    def note(self) -> Sequence[Span]:
        """Stands in the lower edge, if it has one, and else after the title."""
        return ()

    def scroller(self) -> Scrollable | None:
        return None

    def active(self) -> bool:
        """Whether keys act on it."""
        return True

    def clicked(self, row: int, target: int | None, *, column: int, twice: bool) -> None:
        """`row` and `column` count within the body; `target` is that of the span or line under the pointer."""

    def title_clicked(self, text: str) -> None:
        """`text` is that of the span under the pointer."""

    def lines(self, width: int, height: int) -> list[Line]:
        inner, rows = max(width - 4, 1), self._rows(height)
        body = [*self.body(inner, rows), *[BLANK] * rows][:rows]
        edge, thumb = "accent" if self.active() else "frame", self._thumb(rows)
        side, knob = Span("│", edge), Span("┃", "bold" if self.active() else "muted")
        corners, title, note = "├┤" if self.joins_above else "╭╮", self.title(), self.note()
        return [
            _edge(corners, title, note if self.joins_below else (), inner, edge),
            *(
                line(side, *_filled(each, inner), knob if row in thumb else side, target=each.target)
                for row, each in enumerate(body)
            ),
            *([] if self.joins_below else [_edge("╰╯", (), note, inner, edge)]),
        ]

    def _rows(self, height: int) -> int:
        return max(height - 2 + self.joins_below, 1)

    def _thumb(self, rows: int) -> range:
        scroller = self.scroller()
        start, end = scroller.extent if scroller else (0, 1)
        if end - start >= 1:
            return range(0)
        first = min(int(start * rows), rows - 1)
        return range(first, max(ceil(end * rows), first + 1))

    def on_click(self, event: events.Click) -> None:
        (width, height), scroller = self.size, self.scroller()
        if not 0 <= event.y <= min(self._rows(height), len(self.drawn) - 1):
            return
        if event.y == 0:
            self.title_clicked(span_at(self.drawn[0], event.x).text)
        elif event.x == width - 1 and scroller:
            scroller.seek((event.y - 1) / max(self._rows(height) - 1, 1))
        else:
            self.clicked(
                event.y - 1, target_at(self.drawn[event.y], event.x), column=event.x - 2, twice=event.chain == 2
            )
        self.post_message(self.Touched())

    def on_mouse_scroll_down(self) -> None:
        self._wheel(_WHEEL)

    def on_mouse_scroll_up(self) -> None:
        self._wheel(-_WHEEL)

    def _wheel(self, rows: int) -> None:
        if scroller := self.scroller():
            scroller.scroll(rows)
            self.redraw()


class PagerPane(Pane):
    """Shows a document. Implement `scroller`."""

    def scroller(self) -> Pager:
        raise NotImplementedError

    def body(self, width: int, height: int) -> list[Line]:
        return self.scroller().view(width, height)

    def note(self) -> list[Span]:
        start, end = self.scroller().extent
        if end - start >= 1:
            return []
        return joined([None if self.active() else muted("J K scroll"), muted(f"{int(100 * end)}%")])


class TablePane(Pane):
    """A row of headings over a list. `body` sets `columns`: the cells of each, from the pane's left edge on."""

    def __init__(self) -> None:
        super().__init__()
        self.columns: dict[str, int] = {}

    def scroller(self) -> Window:
        raise NotImplementedError

    def heading_clicked(self, name: str) -> None:
        raise NotImplementedError

    def open_current(self) -> None:
        raise NotImplementedError

    def note(self) -> list[Span]:
        window = self.scroller()
        return [muted(f"{window.cursor + 1:,}/{window.count:,}")] if window.count else []

    def clicked(self, row: int, target: int | None, *, column: int, twice: bool) -> None:
        window = self.scroller()
        if row == 0:
            for name, size in self.columns.items():
                if 0 <= column < size:
                    self.heading_clicked(name)
                column -= size
        elif (at := window.top + row - 1) in window.shown:
            window.cursor = at
            if twice:
                self.open_current()


def cursor_row(spans: Sequence[Span], *, here: bool, active: bool = True) -> Line:
    """A row of a list, after two cells for the cursor."""
    return line(Span("▶ " if here else "  ", "accent"), *spans, role=("cursor" if active else "resting") * here)


def centred(texts: Sequence[Line], width: int, height: int) -> list[Line]:
    """For a pane with nothing else to show."""
    rows = [row.spans for text in texts for row in wrapped(text, width)]
    return [BLANK] * (height // 2 - 1) + [line(*row, indent=max(width - width_of(row), 0) // 2) for row in rows]


def _edge(corners: str, title: Sequence[Span], note: Sequence[Span], width: int, role: str) -> Line:
    left = _label(title, width)
    right = _label(note, width - width_of(left))
    rule = Span("─" * (width - width_of(left) - width_of(right)), role)
    return line(Span(corners[0] + "─", role), *left, rule, *right, Span("─" + corners[1], role))


def _label(spans: Sequence[Span], width: int) -> list[Span]:
    return [Span(" "), *clipped(spans, width - 2), Span(" ")] if spans and width > 2 else []


def _filled(source: Line, width: int) -> list[Span]:
    """With a blank on either side, and the line's role handed down to its spans, so that it stops at the frame."""
    spans = [Span(" " * (1 + source.indent)), *fitted(source.spans, width - source.indent), Span(" ")]
    return [Span(span.text, f"{source.role} {span.role}", span.target) for span in spans] if source.role else spans
