"""Which part of a long list or document is in view."""

import re
from collections.abc import Sequence
from typing import Protocol

from awi_tui.text.lines import Line, wrapped

FAR = 10**9  # a move by this many rows reaches the end
_MARGIN = 2  # rows kept in view beyond the cursor


class Scrollable(Protocol):
    height: int

    @property
    def extent(self) -> tuple[float, float]:
        """The shares of the whole at which the view starts and ends."""

    def move(self, rows: int) -> None:
        """By key: it moves the cursor, if there is one."""

    def scroll(self, rows: int) -> None:
        """By wheel: it moves the view alone."""

    def seek(self, share: float) -> None: ...


class Window:
    """A cursor over `count` rows, `height` of them in view."""

    def __init__(self, count: int = 0) -> None:
        self.count, self.height = count, 20
        self.cursor = self.top = 0

    @property
    def shown(self) -> range:
        return range(self.top, min(self.top + self.height, self.count))

    @property
    def extent(self) -> tuple[float, float]:
        return (self.top / self.count, self.shown.stop / self.count) if self.count else (0, 1)

    def resize(self, height: int) -> None:
        if (height := max(height, 1)) != self.height:
            self.height = height
            self.move_to(self.cursor)

    def move_to(self, row: int) -> None:
        self.cursor = max(min(row, self.count - 1), 0)
        margin = min(_MARGIN, (self.height - 1) // 3)
        self.scroll_to(max(min(self.top, self.cursor - margin), self.cursor + margin + 1 - self.height))

    def jump_to(self, row: int) -> None:
        self.scroll_to(row - self.height // 2)
        self.move_to(row)

    def move(self, rows: int) -> None:
        """A move of more than a row takes the view along."""
        if abs(rows) > 1:
            self.scroll(rows)
        self.move_to(self.cursor + rows)

    def scroll(self, rows: int) -> None:
        self.scroll_to(self.top + rows)

    def scroll_to(self, top: int) -> None:
        self.top = max(min(top, self.count - self.height), 0)

    def seek(self, share: float) -> None:
        self.scroll_to(round(share * (self.count - self.height)))

    def refill(self, count: int, cursor: int) -> None:
        """New rows, with the cursor's kept at the same height on the screen."""
        self.count, self.top = count, cursor - (self.cursor - self.top)
        self.cursor = max(min(cursor, count - 1), 0)
        self.scroll_to(self.top)


class Pager:
    """A document that wraps only what is in view. Its position is a line and a row within it, so any size is quick."""

    def __init__(self, lines: Sequence[Line] = ()) -> None:
        self.lines = lines
        self.pattern: re.Pattern[str] | None = None  # its matches are highlighted
        self.width, self.height = 80, 20
        self.at = (0, 0)
        self._last_shown = 0.0

    @property
    def extent(self) -> tuple[float, float]:
        if not self.lines:
            return 0, 1
        line, row = self.at
        return (line + row / len(self._rows(line))) / len(self.lines), self._last_shown / len(self.lines)

    def view(self, width: int, height: int) -> list[Line]:
        self.width, self.height = width, max(height, 1)
        self.at = line, skip = min(self.at, self._back((len(self.lines), 0), self.height))
        rows: list[Line] = []
        while len(rows) < height and line < len(self.lines):
            whole = self._rows(line)
            taken = whole[skip : skip + height - len(rows)]
            rows += taken
            self._last_shown = line + min((skip + len(taken)) / len(whole), 1)
            line, skip = line + 1, 0
        return rows

    def move(self, rows: int) -> None:
        if abs(rows) >= FAR:
            self.seek(rows > 0)
        elif rows < 0:
            self.at = self._back(self.at, -rows)
        else:
            line, row = self.at[0], self.at[1] + rows
            while line < len(self.lines) and row >= (size := len(self._rows(line))):
                line, row = line + 1, row - size
            self.at = line, row

    def scroll(self, rows: int) -> None:
        self.move(rows)

    def turn_half(self, step: int) -> None:
        self.move(step * max(self.height // 2, 1))

    def seek(self, share: float) -> None:
        self.at = round(share * len(self.lines)), 0

    def reveal(self, line: int) -> None:
        """Scrolls to the first match in a line, unless the first screen shows it."""
        rows = self._rows(line)
        row = next((at for at, each in enumerate(rows) if any(span.role == "match" for span in each.spans)), 0)
        on_first_screen = self._back((line, row), self.height - 1) == (0, 0)
        self.at = (0, 0) if on_first_screen else self._back((line, row), self.height // 3)

    def _rows(self, line: int) -> list[Line]:
        return wrapped(self.lines[min(line, len(self.lines) - 1)], self.width, self.pattern)

    def _back(self, start: tuple[int, int], rows: int) -> tuple[int, int]:
        line, row = start[0], start[1] - rows
        while row < 0 and line > 0:
            line -= 1
            row += len(self._rows(line))
        return line, max(row, 0)
