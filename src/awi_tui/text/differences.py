"""Two redacted texts or values as the lines of a diff."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from awi_engine.analysis.diff.align import matches, stretches
from awi_engine.core.wording import counted
from awi_tui.text.lines import LONGEST_LINE, STEP, Line, Span, line
from awi_tui.text.values import chunks, text_lines, value_lines

_CONTEXT = 3
_WORDS = re.compile(r"\w+|\s+|.")
_ALIKE = 0.4  # of two rows' characters, from which one is taken for an edit of the other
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
            edits = [_edit(before[old], after[new]) for old, new in zip(removed, added, strict=False)]
            for side, (role, rows, places) in enumerate((("removed", before, removed), ("added", after, added))):
                for at, edit in zip_longest(places, edits):
                    yield from [line(*edit[side], indent=STEP)] if edit else _row(rows[at], role)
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


def _row(text: str, role: str) -> Iterator[Line]:
    return text_lines(text, role, STEP, (Span(_SIGNS[role], role),))


def _edit(before: str, after: str) -> tuple[list[Span], list[Span]] | None:
    """Two rows in which the words that differ stand out. None if they have little in common."""
    if not before or not after or max(len(before), len(after)) > LONGEST_LINE:
        return None
    from rapidfuzz.distance import Indel

    old, new = _WORDS.findall(before), _WORDS.findall(after)
    removed, added = ([Span(_SIGNS[role], role)] for role in ("removed", "added"))
    shared = 0
    for tag, old_start, old_end, new_start, new_end in Indel.opcodes(old, new).as_list():
        same = tag == "equal"
        removed.append(Span("".join(old[old_start:old_end]), "removed" if same else "removed removed-words"))
        added.append(Span("".join(new[new_start:new_end]), "added" if same else "added added-words"))
        shared += len(added[-1].text.strip()) if same else 0
    return (removed, added) if shared >= _ALIKE * min(len(before.strip()), len(after.strip())) else None
