"""Two redacted texts or values as the lines of a diff."""

from collections.abc import Iterator
from typing import Any

from awi_engine.analysis.diff.align import matches, stretches
from awi_engine.core.wording import counted
from awi_tui.text.lines import LONGEST_LINE, STEP, Line, Span, line
from awi_tui.text.values import chunks, text_lines, value_lines

_CONTEXT = 3
_SIGNS = {"removed": "- ", "added": "+ ", "muted": "  "}


def text_rows(text: str) -> list[str]:
    return [row for chunk in chunks(text) for row in chunk.removesuffix("\n").split("\n")] if text else []


def value_rows(value: Any) -> list[str]:
    """In pieces where they are long, so that a change in a long line shows without the whole of it."""
    return [" " * each.indent + each.text for each in value_lines(value, 0)]


def difference_lines(before: list[str], after: list[str], *, whole: bool = False) -> Iterator[Line]:
    """Rows that lie far from any change are counted and not shown, unless `whole`."""
    shown = 0  # rows of `before` dealt with so far
    for removed, added in stretches(matches(before, after), len(before), len(after)):
        if removed or added:
            yield from _unchanged(before, range(shown, removed.start), whole)
            paired = len(removed) == len(added)
            for step, at in enumerate(removed):
                yield from _row(before[at], "removed", after[added[step]] if paired else "")
            for step, at in enumerate(added):
                yield from _row(after[at], "added", before[removed[step]] if paired else "")
            shown = removed.stop
    yield from _unchanged(before, range(shown, len(before)), whole)


def _unchanged(rows: list[str], places: range, whole: bool) -> Iterator[Line]:
    head = _CONTEXT if places.start else 0
    tail = _CONTEXT if places.stop < len(rows) else 0
    hidden = range(0) if whole or len(places) <= 2 * _CONTEXT + 1 else places[head : len(places) - tail]
    for at in places:
        if at not in hidden:
            yield from _row(rows[at], "muted")
        elif at == hidden.start:
            yield line(Span(f"⋯ {counted(len(hidden), 'equal line')}", "hunk"), indent=STEP)


def _row(text: str, role: str, other: str = "") -> Iterator[Line]:
    """The part that sets it apart from the `other` row is bold."""
    sign = Span(_SIGNS[role], role)
    if not other or max(len(text), len(other)) > LONGEST_LINE:
        yield from text_lines(text, role, STEP, (sign,))
        return
    from rapidfuzz.distance import Postfix, Prefix

    start = Prefix.similarity(text, other)
    end = len(text) - Postfix.similarity(text[start:], other[start:])
    parts = Span(text[:start], role), Span(text[start:end], f"{role} bold"), Span(text[end:], role)
    yield line(sign, *parts, indent=STEP)
