"""A page of text in which a cursor moves between the lines that lead somewhere."""

from bisect import bisect_left
from collections.abc import Sequence

from awi_tui.state.scrolling import Window
from awi_tui.text.lines import Line


class Menu:
    def __init__(self) -> None:
        self.rows: Sequence[Line] = ()
        self.height = 20
        self._window = Window()
        self._stops: list[int] = []
        self._rank = 0

    @property
    def cursor(self) -> int | None:
        """Its row, while that is in view."""
        row = self._stops[self._rank] if self._stops else None
        return row if row is not None and row in self._window.shown else None

    @property
    def target(self) -> int | None:
        return None if self.cursor is None else self.rows[self.cursor].target

    @property
    def extent(self) -> tuple[float, float]:
        return self._window.extent

    def fill(self, rows: Sequence[Line]) -> None:
        self.rows, self._window.count = rows, len(rows)
        self._stops = [at for at, row in enumerate(rows) if row.target is not None and not row.continued]
        self._rank = min(self._rank, max(len(self._stops) - 1, 0))

    def view(self, height: int) -> range:
        self.height = self._window.height = height
        self.scroll(0)
        return self._window.shown

    def move(self, rows: int) -> None:
        """A step goes to the next entry in view, and else scrolls, so that no text is passed over."""
        rank = self._rank + rows
        if abs(rows) > 1:
            before = self._window.top
            self.scroll(rows)
            if abs(self._window.top - before) < abs(rows):
                self._rank = max(len(self._stops) - 1, 0) if rows > 0 else 0
            return
        if not (0 <= rank < len(self._stops) and self._stops[rank] in self._window.shown):
            self._window.scroll(rows)
        if 0 <= rank < len(self._stops) and self._stops[rank] in self._window.shown:
            self._rank = rank

    def scroll(self, rows: int) -> None:
        self._window.scroll(rows)
        shown = self._window.shown
        first, last = bisect_left(self._stops, shown.start), bisect_left(self._stops, shown.stop) - 1
        if first <= last:
            self._rank = min(max(self._rank, first), last)

    def seek(self, share: float) -> None:
        self._window.seek(share)
