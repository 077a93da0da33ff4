"""Turns work that reports through a callback, from deep within, into an iterator."""

import time
from collections.abc import Callable, Iterable, Iterator
from queue import SimpleQueue
from threading import Thread
from typing import Generic, TypeVar

T = TypeVar("T")

_NEWS_EVERY = 0.2  # seconds


def relayed(work: Callable[[Callable[[T], None]], T]) -> Iterator[T]:
    """What `work` tells from a thread of its own, and last what it returns."""
    news: SimpleQueue[tuple[T | Exception, bool]] = SimpleQueue()

    def run() -> None:
        try:
            news.put((work(lambda told: news.put((told, False))), True))
        except Exception as error:
            news.put((error, True))

    Thread(target=run, name="reading", daemon=True).start()
    over = False
    while not over:
        item, over = news.get()
        if isinstance(item, Exception):
            raise item
        yield item


class Gathered(Generic[T]):
    """Holds results back, so that the screen hears of them only a few times a second."""

    def __init__(self) -> None:
        self._fresh: list[T] = []
        self._due = 0.0

    def add(self, results: Iterable[T]) -> list[T] | None:
        """All since the last news, once it is time for more."""
        self._fresh += results
        if time.monotonic() < self._due:
            return None
        fresh, self._fresh, self._due = self._fresh, [], time.monotonic() + _NEWS_EVERY
        return fresh
