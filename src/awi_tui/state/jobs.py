"""Work that may be slow. It runs in a thread; if it turns out quick, it is over before anyone sees it start."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from threading import Event, Semaphore, Thread
from typing import TypeVar

T = TypeVar("T")

_AT_ONCE = 3  # threads for one job: a step that is no longer wanted cannot be stopped, only outrun


class JobPool:
    """`wake` is called from any thread when there is something to `collect`."""

    def __init__(self, wake: Callable[[], object] = lambda: None, patience: float | None = None) -> None:
        """`patience` is how many seconds a job is waited for when it starts; by default, until it is over."""
        self.wake, self.patience = wake, patience
        self.jobs: set[Job] = set()
        self._posted: deque[Callable[[], None]] = deque()

    def post(self, call: Callable[[], None]) -> None:
        """From any thread: has the next `collect` make a call."""
        self._posted.append(call)
        self.wake()

    def collect(self) -> None:
        while self._posted:
            self._posted.popleft()()
        for job in list(self.jobs):
            job.collect()


class Job:
    """One purpose, such as the search. Starting it again abandons what it was doing."""

    def __init__(self, pool: JobPool) -> None:
        self._pool = pool
        self._seats = Semaphore(_AT_ONCE)
        self._inbox: deque[Callable[[], None]] | None = None

    @property
    def running(self) -> bool:
        return self._inbox is not None

    def start(self, steps: Iterator[T | None], take: Callable[[T], None]) -> None:
        """`take` gets what `steps` yields, in the caller's thread. Yielding None only offers a place to stop."""
        inbox = self._inbox = deque()
        over = Event()

        def work() -> None:
            with self._seats:
                try:
                    while self._inbox is inbox and (step := next(steps, over)) is not over:
                        if step is not None:
                            inbox.append(partial(take, step))  # type: ignore[arg-type]
                            self._pool.wake()
                except Exception as error:
                    inbox.append(partial(_raise, error))
            inbox.append(self.cancel)
            over.set()
            self._pool.wake()

        self._pool.jobs.add(self)
        Thread(target=work, name="job", daemon=True).start()
        over.wait(self._pool.patience)
        self.collect()

    def call(self, make: Callable[[], T], take: Callable[[T], None]) -> None:
        """A job of one step."""
        self.start((make() for _ in range(1)), take)

    def cancel(self) -> None:
        self._inbox = None
        self._pool.jobs.discard(self)

    def collect(self) -> None:
        while self._inbox:
            self._inbox.popleft()()


def _raise(error: Exception) -> None:
    raise error
