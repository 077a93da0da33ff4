"""Finds operations by alias, name, recorded id and, while it is shown, redacted content."""

import re
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from awi_engine.analysis.attributes import looks_like_id, plain_id
from awi_engine.core.aliases import parse_alias
from awi_engine.core.model import Operation
from awi_tui.documents.gist import searchable
from awi_tui.documents.lens import Lens
from awi_tui.feed.loaded import LoadedTrace
from awi_tui.state.jobs import Job, JobPool
from awi_tui.state.tree import holds, next_of
from awi_tui.text.lines import smart_case

_NEWS_EVERY = 0.05  # seconds


Scan = Iterator[list[int] | None]  # yields the matching places so far, in order


class Search:
    """What is being looked for, and the places that have it."""

    def __init__(self, pool: JobPool) -> None:
        self.text = ""
        self.pattern: re.Pattern[str] | None = None
        self.matches: Sequence[int] = ()  # places, in order
        self._job = Job(pool)

    @property
    def running(self) -> bool:
        return self._job.running

    def start(self, text: str, scan: Scan, origin: int = 0, arrive: Callable[[int], None] | None = None) -> None:
        """`arrive` hears of the first match from `origin` on, as soon as there is one."""
        self.text, self.pattern, self.matches = text, smart_case(text) if text else None, ()

        def take(matches: list[int]) -> None:
            first, self.matches = not self.matches, matches
            if first and matches and arrive:
                arrive(matches[next_of(matches, origin - 1, 1)])

        if text:
            self._job.start(scan, take)
        else:
            self._job.cancel()

    def summary(self, place: int | None) -> str:
        more = "…" if self.running else ""
        if not self.matches:
            return "searching…" if more else "no match"
        if place is not None and holds(self.matches, place):
            return f"{bisect_left(self.matches, place) + 1:,} of {len(self.matches):,}{more}"
        return f"{len(self.matches):,} found{more}"


def matcher(text: str, operations: Sequence[Operation], lens: Lens) -> Callable[[int], bool]:
    """Tests an operation's index. Beside ids it sees only what is shown, so that no secret can be guessed."""
    if (alias := parse_alias(text, "op")) is not None:
        return alias.__eq__
    found, content = smart_case(text).search, lens.content

    recorded = plain_id(text) if looks_like_id(text) else None

    @cache
    def named(kind: str, name: str | None) -> bool:
        return name is not None and bool(found(lens.label(kind, name)))

    def matches(index: int) -> bool:
        operation = operations[index]
        kind = operation.type
        if named(kind, operation.identity) or (kind == "model" and named(kind, operation.model)):
            return True
        if recorded and any(plain_id(each).startswith(recorded) for each in (operation.id, operation.call_id) if each):
            return True
        return content and bool(found(searchable(operation, lens)))

    return matches


def scan_tree(text: str, loaded: LoadedTrace, lens: Lens, places: Sequence[int], origin: int) -> Scan:
    """Looks among the `places` that the filter leaves, folded or not."""
    if (alias := parse_alias(text, "op")) is not None:  # even one that the filter hides
        yield list(loaded.outline.places[alias : alias + 1])
        return
    indices, matches = loaded.outline.indices, matcher(text, loaded.shape.operations, lens)
    yield from scan(lambda place: matches(indices[place]), places, origin, lens)


def scan(matches: Callable[[int], bool], places: Sequence[int], origin: int, lens: Lens) -> Scan:
    """It goes round from `origin`, so the next match comes first."""
    start, stride, due = bisect_left(places, origin), 1 if lens.content else 1000, 0.0
    later: list[int] = []
    earlier: list[int] = []
    for hits, part in ((later, places[start:]), (earlier, places[:start])):
        for at in range(0, len(part), stride):
            hits += [place for place in part[at : at + stride] if matches(place)]
            if (later or earlier) and time.monotonic() >= due:
                due = time.monotonic() + _NEWS_EVERY
                yield earlier + later
            else:
                yield None
    yield earlier + later
