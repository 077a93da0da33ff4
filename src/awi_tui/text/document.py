"""A document of any length."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import overload

from msgspec import msgpack

from awi_engine.core.gc_control import gc_paused
from awi_tui.text.lines import Line

_PAGE = 500
_decode = msgpack.Decoder(list[Line]).decode


class Document(Sequence[Line]):
    """Keeps its later pages packed: a million live lines would stall the app when they are collected or freed."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._pages: list[list[Line] | bytes] = []
        self._length = 0
        self._open: tuple[int, list[Line]] = -1, []
        lines = iter(lines)
        with gc_paused():  # one of its passes over a large value would be felt
            while page := list(islice(lines, _PAGE)):
                self._pages.append(_packed(page) if self._pages else page)
                self._length += len(page)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Line]:
        for page in self._pages:
            yield from _unpacked(page)

    @overload
    def __getitem__(self, at: int) -> Line: ...
    @overload
    def __getitem__(self, at: slice) -> list[Line]: ...
    def __getitem__(self, at: int | slice) -> Line | list[Line]:
        if isinstance(at, slice):
            return [self[place] for place in range(self._length)[at]]
        number, place = divmod(range(self._length)[at], _PAGE)
        opened = self._open  # read once, as a search may be turning pages in another thread
        if opened[0] != number:
            opened = self._open = number, _unpacked(self._pages[number])
        return opened[1][place]


def _packed(page: list[Line]) -> list[Line] | bytes:
    try:
        return msgpack.encode(page)
    except UnicodeEncodeError:  # a lone surrogate
        return page


def _unpacked(page: list[Line] | bytes) -> list[Line]:
    return _decode(page) if isinstance(page, bytes) else page
