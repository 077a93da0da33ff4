"""An API's answer may be one page of several. Without the rest, the run is incomplete."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from awi_engine.core.model import Origin
from awi_engine.formats.fields import count, dig


class Page(Struct, frozen=True):
    more: bool  # a cursor leads on from it
    number: int | None = None
    total: int | None = None


def page_of(answer: Any, *holders: str) -> Iterator[Page]:
    """In the words of Langfuse, LangSmith or Phoenix, if the answer has its entries under one of `holders`."""
    if any(type(dig(answer, key)) is list for key in holders):
        cursor = dig(answer, "meta", "cursor") or dig(answer, "next_cursor") or dig(answer, "cursors", "next")
        total = dig(answer, "meta", "totalPages") or dig(answer, "meta", "total_pages")
        yield Page(bool(cursor), count(dig(answer, "meta", "page")), count(total))


class Pages:
    """Cursors are opaque, so pages are taken to be all there if they lead to a last one, by their file or traces."""

    def __init__(self) -> None:
        self._pages: list[tuple[Page, Origin, set[str]]] = []

    def add(self, page: Page, origin: Origin, trace_ids: set[str]) -> None:
        self._pages.append((page, origin, trace_ids))

    def unfinished(self) -> list[Origin]:
        numbers: dict[int, set[int | None]] = {}
        for page, _, _ in self._pages:
            numbers.setdefault(page.total or 0, set()).add(page.number)
        short = [origin for page, origin, _ in self._pages if page.total and len(numbers[page.total]) < page.total]
        return short + self._leading_nowhere()

    def _leading_nowhere(self) -> list[Origin]:
        ended = {trace_id for page, _, trace_ids in self._pages if not page.more for trace_id in trace_ids}
        following: tuple[str, set[str]] | None = None  # the file and traces of the next page, if that leads to an end
        found = []
        for page, origin, trace_ids in reversed(self._pages):
            goes_on = following and following[0] == origin.file and (not following[1] or following[1] & trace_ids)
            if page.more and not goes_on and ended.isdisjoint(trace_ids):
                found.append(origin)
                following = None
            else:
                following = origin.file, trace_ids
        return found[::-1]
