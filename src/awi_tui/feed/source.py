"""The interface between the app and whatever brings it traces."""

from collections.abc import Callable, Iterator
from threading import Event, Thread

from msgspec import Struct

from awi_engine.core.errors import AwiError
from awi_engine.core.model import Trace
from awi_tui.feed.loaded import LoadedTrace, TraceSummary

_GRACE = 0.5  # seconds


class Update(Struct, kw_only=True):
    """News from a source. What it says of a trace id replaces what was said before."""

    traces: list[LoadedTrace] = []
    summaries: list[TraceSummary] = []  # of traces already sent, or of traces that `Source.fetch` will read
    present: list[str] | None = None  # the ids of all traces that there now are
    notes: list[str] | None = None  # sentences on input that was left out; they may name files
    status: str | None = None  # our own words on what it is doing or waiting for; "" when there is nothing to say
    settled: bool = False  # the first reading is over, so each trace has its final alias


class RunRef(Struct, frozen=True):
    """Where a trace can be read."""

    paths: list[str]
    trace_id: str | None = None  # needed if they hold several


class Source:
    """Delivers traces. To add one, implement `updates`."""

    live = False  # whether more may come after it has settled

    def start(self) -> None:
        """Begins what is best begun before there are threads. It is quick, and raises nothing."""

    def updates(self, stop: Event) -> Iterator[Update]:
        """Runs in a thread of its own, and resumes when the last update is on the screen. May raise `AwiError`."""
        raise NotImplementedError

    def fetch(self, run: RunRef) -> LoadedTrace:
        """Reads a trace that was only listed. Called off the app's thread."""
        raise AwiError("This trace has not been read yet.")

    def read(self, paths: list[str]) -> list[Trace]:
        """Likewise all the traces of some files, with no analysis."""
        raise AwiError("This trace has not been read yet.")

    def followed(self) -> "Source":
        """A live source of the same traces."""
        raise AwiError("This input cannot be followed.")

    def close(self) -> None:
        """Ends whatever `stop` cannot reach. Called from the app's thread."""


class Feed:
    """Runs a source. It can start before there is an app: the first update then waits for one."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._stop, self._attached, self._taken = Event(), Event(), Event()
        self._deliver: Callable[[Update | Exception], object]
        source.start()
        self._thread = Thread(target=self._run, name="feed", daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def attach(self, deliver: Callable[[Update | Exception], object]) -> None:
        """`deliver` is called from the feed's thread, and not again until `resume`."""
        self._deliver = deliver
        self._attached.set()

    def resume(self) -> None:
        self._taken.set()

    def close(self) -> None:
        self._stop.set()
        self._attached.set()
        self._taken.set()
        self.source.close()

    def wait(self) -> None:
        """After `close`: lets a live source leave its watch, as the interpreter must not end beneath native code."""
        if self.source.live:
            self._thread.join(_GRACE)

    def _run(self) -> None:
        try:
            for update in self.source.updates(self._stop):
                if not self._hand_over(update):
                    return
        except Exception as error:
            self._hand_over(error)

    def _hand_over(self, news: Update | Exception) -> bool:
        self._attached.wait()
        self._taken.clear()
        if not self._stop.is_set():
            self._deliver(news)
            self._taken.wait()
        return not self._stop.is_set()
