"""Finds operations by alias, name and, while it is shown, redacted content."""

import re
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from awi_engine.errors import AwiError
from awi_tui.documents.gist import searchable
from awi_tui.feed.study import Study
from awi_tui.state.lens import Lens
from awi_tui.state.text import smart_case

_ALIAS = re.compile(r"op-([0-9]{1,9})", re.IGNORECASE)
_NEWS_EVERY = 0.05  # seconds


def matcher(text: str, study: Study, lens: Lens) -> Callable[[int], bool]:
    """Tests an operation's index. It sees only what the lens shows, so that no secret can be found by guessing."""
    if alias := _ALIAS.fullmatch(text.strip()):
        return (int(alias[1]) - 1).__eq__
    operations, found = study.shape.operations, smart_case(text).search
    named = cache(lambda kind, name: bool(found(lens.label(kind, name))))

    def matches(index: int) -> bool:
        operation = operations[index]
        kind = operation.type
        if named(kind, operation.identity) or (kind == "model" and operation.model and named(kind, operation.model)):
            return True
        try:
            return lens.content and bool(found(searchable(operation, lens)))
        except AwiError:  # its file has changed; the detail pane says so
            return False

    return matches


def scan(text: str, study: Study, lens: Lens, places: Sequence[int], origin: int) -> Iterator[list[int] | None]:
    """Yields the matching places so far, in order. It goes round from `origin`, so the next match comes first."""
    indices, matches = study.outline.indices, matcher(text, study, lens)
    if alias := _ALIAS.fullmatch(text.strip()):
        yield list(study.outline.places[int(alias[1]) - 1 : int(alias[1])])
        return
    start = bisect_left(places, origin)
    later: list[int] = []
    earlier: list[int] = []
    due = 0.0
    stride = 1 if lens.content else 1000
    for hits, part in ((later, places[start:]), (earlier, places[:start])):
        for at in range(0, len(part), stride):
            hits += [place for place in part[at : at + stride] if matches(indices[place])]
            if (later or earlier) and time.monotonic() >= due:
                due = time.monotonic() + _NEWS_EVERY
                yield earlier + later
            else:
                yield None
    yield earlier + later
