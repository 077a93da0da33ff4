"""Turns work that reports through a callback, from deep within, into an iterator."""

from collections.abc import Callable, Iterator
from queue import SimpleQueue
from threading import Thread
from typing import TypeVar

T = TypeVar("T")

NEWS_EVERY = 0.2  # seconds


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
