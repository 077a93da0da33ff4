"""A widget that shows lines of text, and repaints only those that changed."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import cast

from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from awi_engine.privacy.sanitize import sanitize
from awi_tui.text.lines import BLANK, Line
from awi_tui.widgets.palette import Look, style_of
from awi_tui.widgets.themed import ThemedApp


class Canvas(Widget):
    """Implement `lines`, and call `redraw` when they may have changed. It takes no CSS border or padding."""

    drawn: Sequence[Line] = ()

    def lines(self, width: int, height: int) -> Sequence[Line]:
        """What is in view, one line a row."""
        raise NotImplementedError

    def redraw(self) -> None:
        width, height = self.size
        before, self.drawn = self.drawn, self.lines(width, height)[:height] if width and height else ()
        changed = [row for row, (old, new) in enumerate(zip_longest(before, self.drawn)) if old != new]
        if changed:
            self.refresh(*(Region(0, row, width, 1) for row in changed))

    def on_resize(self) -> None:
        self.redraw()

    def render_line(self, y: int) -> Strip:
        return self.render_lines(Region(0, y, self.size.width, 1))[0]

    def render_lines(self, crop: Region) -> list[Strip]:
        """Goes round Textual's pass for borders and tints, which would take half the time of a key."""
        look, width, drawn = cast(ThemedApp, self.app).look, self.size.width, self.drawn
        strips = [_strip(drawn[row] if row < len(drawn) else BLANK, width, look) for row in crop.line_range]
        return strips if crop.width == width else [strip.crop(*crop.column_span) for strip in strips]


@lru_cache(maxsize=1024)
def _strip(source: Line, width: int, look: Look) -> Strip:
    """Sanitizes once more: this is the only way to the terminal."""
    base = style_of(source.role, look)
    segments = [Segment(sanitize(span.text), style_of(f"{source.role} {span.role}", look)) for span in source.spans]
    return Strip([Segment(" " * source.indent, base), *segments]).simplify().adjust_cell_length(width, base)
