"""Keeps the garbage collector out of the way of large traces."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# It holds itself, so that once spared it is never freed, not even at exit.
_kept: list[object] = [None]
_kept.append(_kept)


@contextmanager
def gc_paused(*, then_spare: bool = False) -> Iterator[None]:
    """Loading makes millions of objects and no cycles: the collector would double its time for nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if then_spare:
            spare_what_is_loaded()
        if was_on:
            gc.enable()


def free_last_run() -> None:
    """Between runs, while the collector is paused: a reader and its threads hold each other, and all that they read."""
    if not gc.isenabled():
        gc.collect(0)  # only what was made since the last time


def spare_what_is_loaded() -> None:
    """Later passes of the collector, and the last one at exit, skip all that exists now. Not for a library's caller."""
    gc.freeze()


def leave_unfreed(value: object) -> None:
    """For a command that ends soon: freeing a large trace takes a tenth of its time. Only the latest value is kept."""
    _kept[0] = value
