"""Does a reading in a child process: parsing one large document would hold the interpreter's lock for seconds."""

import gc
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from threading import Lock, Thread, active_count
from typing import IO, Any, Generic, Protocol, TypeVar

from awi_engine.core.errors import AwiError
from awi_engine.core.gc_control import gc_paused, spare_what_is_loaded
from awi_tui.feed.source import Update

News = TypeVar("News", covariant=True)

_BATCH = 250  # operations; larger pickles are slower

_Started = tuple[
    int, IO[bytes], IO[bytes], Callable[[], object]
]  # its id, its input, its output, and a wait for its end


class Reading(Protocol[News]):
    """It and its news must pickle."""

    def updates(self) -> Iterator[News]: ...


class Child(Generic[News]):
    def __init__(self, reading: Reading[News]) -> None:
        """Starts at once, whenever its updates are asked for."""
        # A copy of this process need not import anything again, but only one with a single thread is safe to copy.
        forks = sys.platform == "linux" and active_count() == 1
        self._pid, self._requests, self._replies, self._wait = (_forked if forks else _spawned)(reading)
        self._lock, self._over = Lock(), False

    def updates(self) -> Iterator[News]:
        try:
            while (update := _receive(self._replies)) is not None:
                yield update
        except (EOFError, OSError, pickle.UnpicklingError):
            raise AwiError(
                "The process that was reading the files ended early. It may have run out of memory."
            ) from None
        finally:
            self.close()
            with suppress(OSError), self._replies, self._requests:
                self._wait()

    def close(self) -> None:
        """Once only: after it has been waited for, its number may be another's."""
        with self._lock, suppress(OSError):
            if not self._over:
                self._over = True
                _end(self._pid)


def _spawned(reading: Reading[object]) -> _Started:
    import subprocess

    # -P keeps the working directory, which may be anybody's, off the child's import path.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert process.stdin is not None
    assert process.stdout is not None
    with suppress(OSError):  # if it has died, `updates` says so
        _send(reading, process.stdin)
    return process.pid, process.stdin, process.stdout, process.wait


def _forked(reading: Reading[object]) -> _Started:
    (listened, requests), (replies, written) = os.pipe(), os.pipe()
    if (pid := os.fork()) == 0:
        try:
            os.setsid()
            for descriptor, target in ((listened, 0), (written, 1), (os.open(os.devnull, os.O_WRONLY), 2)):
                os.dup2(descriptor, target)
            for descriptor in (listened, requests, replies, written):
                os.close(descriptor)
            _serve(reading)
        finally:
            os._exit(0)
    os.close(listened)
    os.close(written)
    return pid, os.fdopen(requests, "wb"), os.fdopen(replies, "rb"), partial(os.waitpid, pid, 0)


def _end(pid: int) -> None:
    """With its own workers, where the platform has process groups."""
    if sys.platform == "win32":
        os.kill(pid, signal.SIGTERM)
    else:
        os.killpg(pid, signal.SIGTERM)


def _send(value: object, pipe: IO[bytes]) -> None:
    pickle.dump(value, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _send_update(update: Update, pipe: IO[bytes]) -> None:
    """Operations follow in batches, as even tidying up after one huge pickle would stall the app."""
    lists = [loaded.shape.operations for loaded in update.traces]
    held = [operations.copy() for operations in lists]
    for loaded in update.traces:
        loaded.shape.operations.clear()
        vars(loaded.shape).pop("places", None)
    _send(update, pipe)
    for operations, kept in zip(lists, held, strict=True):
        operations += kept
        for start in range(0, len(kept), _BATCH):
            _send(kept[start : start + _BATCH], pipe)


def _receive(pipe: IO[bytes]) -> Any:
    pipe.peek(1)  # type: ignore[attr-defined]  # wait here, with the collector on
    with gc_paused():
        if isinstance(news := pickle.load(pipe), Exception):
            raise news
        traces = news.traces if isinstance(news, Update) else []
        for loaded in traces:
            while len(loaded.shape.operations) < len(loaded.shape.parents):
                loaded.shape.operations.extend(pickle.load(pipe))
        if traces:
            spare_what_is_loaded()  # else its next pass would walk every payload
    return news


def _leave_with_parent() -> None:
    os.read(0, 1)
    _end(os.getpid())


def _serve(reading: Reading[object]) -> None:
    gc.disable()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # nothing else may write to the pipe
    Thread(target=_leave_with_parent, daemon=True).start()
    try:
        for update in reading.updates():
            if isinstance(update, Update):
                _send_update(update, replies)
            else:
                _send(update, replies)
        _send(None, replies)
    except AwiError as error:
        _send(error, replies)
    except Exception as error:  # a bug: its place travels, and its message, which may quote the trace, does not
        crash = RuntimeError()
        crash.add_note("".join([*traceback.format_tb(error.__traceback__), f"{type(error).__name__} in the reader\n"]))
        _send(crash, replies)


if __name__ == "__main__":
    _serve(pickle.load(sys.stdin.buffer))
