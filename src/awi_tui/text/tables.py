"""Rows of a label and some figures, fitted to a width."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from awi_tui.text.lines import STEP, Line, Span, fitted, line, muted, width_of

_BAR = 12
_GAP = 2
_WIDEST_LABEL = 80  # any wider, and the eye loses the row on its way to the figures


class Row(Struct):
    label: list[Span]
    figures: Sequence[Span | str | list[Span]]
    target: int
    weight: float = 0  # the length of its bar


def table(header: Sequence[str], rows: Sequence[Row], width: int) -> Iterator[Line]:
    """A column with nothing in it is left out, and so are the bars where the labels need their room."""
    if not rows:
        return
    figures = [[_spans(each) for each in row.figures] for row in rows]
    sizes = {
        column: max(widest, len(title)) + _GAP
        for column, title in enumerate(header)
        if (widest := max(width_of(each[column]) for each in figures))
    }
    room = max(width - STEP - sum(sizes.values()), 1)
    longest = max(width_of(row.label) for row in rows)
    heaviest = max(row.weight for row in rows)
    barred = heaviest > 0 and len(rows) > 1 and room - _BAR - _GAP >= min(longest, 40)
    room = min(room - barred * (_BAR + _GAP), max(longest, 24), _WIDEST_LABEL)
    if any(header[column] for column in sizes):
        yield line(" " * room, *(muted(header[column].rjust(size)) for column, size in sizes.items()), indent=STEP)
    for row, cells in zip(rows, figures, strict=True):
        spans = [span for at, size in sizes.items() for span in (Span(" " * (size - width_of(cells[at]))), *cells[at])]
        if barred and row.weight > 0:
            spans.append(Span(" " * _GAP + "━" * max(round(row.weight / heaviest * _BAR), 1), "plot"))
        yield line(*fitted(row.label, room), *spans, indent=STEP, target=row.target)


def _spans(figure: Span | str | list[Span]) -> list[Span]:
    return figure if isinstance(figure, list) else [Span(figure) if isinstance(figure, str) else figure]
