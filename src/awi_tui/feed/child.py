"""Does a reading in a child process: parsing one large document would hold the interpreter's lock for seconds."""

import gc
import os
import pickle
import signal
import struct
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from threading import Lock, Thread, active_count
from typing import IO, Any, Generic, Protocol, TypeVar

from awi_engine.core.errors import AwiError
from awi_engine.core.gc_control import gc_paused, spare_what_is_loaded
from awi_tui.feed.relay import relayed
from awi_tui.feed.source import Update
from awi_tui.feed.transfer import Arriving, Batch, Key, ReaderLostError, batches_of

News = TypeVar("News", covariant=True)

_KEY = struct.Struct("II")  # of a batch that the app asks for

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
        self._lock, self._over, self._closed = Lock(), False, False
        self._arriving: dict[int, Arriving] = {}  # by the trace's place in its update

    def updates(self) -> Iterator[News]:
        # In a thread of its own, as operations must keep coming while the app deals with an update.
        try:
            yield from (news for news in relayed(self._receive_all) if news is not None)
        finally:
            self.close()

    def close(self) -> None:
        """A trace that may be on the screen still gets the rest of its operations."""
        self._closed = True
        if not self._arriving:
            self._kill()

    def _kill(self) -> None:
        """Once only: after it has been waited for, its number may be another's."""
        with self._lock, suppress(OSError):
            if not self._over:
                self._over = True
                _end(self._pid)

    def _receive_all(self, tell: Callable[[News | None], None]) -> News | None:
        try:
            while (self._arriving or not self._closed) and (news := self._receive()) is not None:
                if not isinstance(news, Batch):
                    tell(news)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise ReaderLostError from None
        finally:
            for arriving in self._arriving.values():
                arriving.give_up()
            self._kill()
            with suppress(OSError), self._replies, self._requests:
                self._wait()
        return None

    def _receive(self) -> Any:
        self._replies.peek(1)  # type: ignore[attr-defined]  # wait here, with the collector on
        with gc_paused():
            if isinstance(news := pickle.load(self._replies), Exception):
                raise news
            if isinstance(news, Batch):
                trace, number = news.key
                self._arriving[trace].take(number, news.operations)
                if self._arriving[trace].whole:
                    del self._arriving[trace]
            traces = news.traces if isinstance(news, Update) else []
            for trace, loaded in enumerate(traces):
                if not loaded.summary.diagnosed:
                    self._arriving[trace] = Arriving(loaded.shape, partial(self._ask, trace))
                while len(loaded.shape.operations) < len(loaded.shape.parents):
                    loaded.shape.operations.extend(pickle.load(self._replies).operations)
            if traces or isinstance(news, Batch):
                spare_what_is_loaded()  # else its next pass would walk every payload
        return news

    def _ask(self, trace: int, number: int) -> None:
        with suppress(OSError, ValueError):  # it has ended: the batch has come meanwhile, or is given up
            self._requests.write(_KEY.pack(trace, number))
            self._requests.flush()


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


class _Sender:
    """The child's end. Operations go in batches, as even tidying up after one huge pickle would stall the app."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe, self._lock = pipe, Lock()
        self._owed: dict[Key, Batch] = {}

    def send(self, news: object) -> None:
        """The operations of a trace whose findings are still to come follow those, in the next news."""
        owed = list(self._owed)
        with self._lock:
            if isinstance(news, Update):
                self._send_update(news)
            else:
                _send(news, self._pipe)
        for key in owed:
            self._send_batch(key)

    def answer_requests(self) -> None:
        """They end when the app does, and the child with them."""
        while len(request := os.read(0, _KEY.size)) == _KEY.size:
            with suppress(OSError):
                self._send_batch(_KEY.unpack(request))
        _end(os.getpid())

    def _send_batch(self, key: Key) -> None:
        if batch := self._owed.get(key):
            pickled = pickle.dumps(batch, pickle.HIGHEST_PROTOCOL)  # outside the lock, so that a request gets its turn
            with self._lock:
                if self._owed.pop(key, None):
                    self._pipe.write(pickled)
                    self._pipe.flush()

    def _send_update(self, update: Update) -> None:
        shapes = [loaded.shape for loaded in update.traces]
        held = [shape.operations for shape in shapes]
        for shape in shapes:
            shape.operations = shape.trace.operations = []
            vars(shape).pop("places", None)
        _send(update, self._pipe)
        for trace, (loaded, operations) in enumerate(zip(update.traces, held, strict=True)):
            loaded.shape.operations = loaded.shape.trace.operations = operations
            for batch in batches_of(trace, operations):
                if loaded.summary.diagnosed:
                    _send(batch, self._pipe)
                else:
                    self._owed[batch.key] = batch


def _serve(reading: Reading[object]) -> None:
    gc.disable()
    sys.setswitchinterval(0.001)  # the app may be waiting for a batch
    sender = _Sender(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)  # nothing else may write to the pipe
    Thread(target=sender.answer_requests, daemon=True).start()
    try:
        for update in reading.updates():
            sender.send(update)
        sender.send(None)
    except AwiError as error:
        sender.send(error)
    except Exception as error:  # a bug: its place travels, and its message, which may quote the trace, does not
        crash = RuntimeError()
        crash.add_note("".join([*traceback.format_tb(error.__traceback__), f"{type(error).__name__} in the reader\n"]))
        sender.send(crash)


if __name__ == "__main__":
    _serve(pickle.load(sys.stdin.buffer))
