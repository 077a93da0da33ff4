"""Starts the app. Loading begins before Textual is imported, so that the two overlap."""

from __future__ import annotations

import gc
import os
import stat
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct, field

from awi_engine.core.errors import AwiError
from awi_engine.loading.run import Options
from awi_engine.privacy.redact import Level
from awi_engine.sources.inputs import STDIN
from awi_engine.trace_analysis import Analyzer
from awi_tui.documents.lens import Lens
from awi_tui.feed.files import Files
from awi_tui.feed.loaded import TraceLoader
from awi_tui.feed.source import Feed, Source
from awi_tui.state.address import Address, parse_address

if TYPE_CHECKING:
    from awi_engine.policy import Policy
    from awi_engine.results.diff.comparison import Comparison
    from awi_tui.app import Debugger
    from awi_tui.state.jobs import JobPool

_NAMES_OF_STDIN = ("/dev/stdin", "/dev/fd/0")


class Launch(Struct, frozen=True, kw_only=True):
    paths: list[str] = []  # "-" is standard input; with none, the home screen opens
    options: Options = Options()
    analyzer: Analyzer = field(default_factory=Analyzer)
    policy: Policy | None = None
    show_content: bool = False
    redaction: Level = "secrets"
    private: bool = False
    follow: bool = False
    at: str | None = None  # [trace-N:]op-N
    color: bool = True
    jobs: int | None = None

    @property
    def loader(self) -> TraceLoader:
        return TraceLoader(self.analyzer, self.policy)


def launch(request: Launch) -> int:
    """Runs the app until its user leaves. Raises `AwiError` if nothing at all could be loaded."""
    pipe = take_keyboard()
    named = [STDIN if path in _NAMES_OF_STDIN else path for path in request.paths]
    if STDIN in named and os.isatty(pipe):
        raise AwiError("Standard input is the keyboard. Pipe a trace to `awi-tui -`, or name a file.")
    if paths := named or ([STDIN] if _holds_data(pipe) else []):
        files = Files(paths, request.options, request.loader, jobs=request.jobs, pipe=pipe)
        return _run(request, files.followed() if request.follow else files)
    return _run(request)


def run_app(source: Source, request: Launch) -> int:
    """Likewise on any source. Of `request`, only what is about showing counts."""
    take_keyboard()
    return _run(request, source)


def run_diff(load: Callable[[], Comparison], request: Launch) -> int:
    """Likewise on the diff screen. `load` runs behind it, so it cannot read standard input."""
    take_keyboard()
    return _run(request, comparison=load)


def _run(request: Launch, source: Source | None = None, comparison: Callable[[], Comparison] | None = None) -> int:
    at = None if request.at is None else parse_address(request.at)
    sys.setswitchinterval(0.001)  # a key needs the interpreter's lock many times, and waits this long for each
    feed = Feed(source) if source else None
    gc.disable()  # until the first frame is up: starting makes nothing to collect
    try:
        app = debugger(request, feed, at, comparison)
        app.run()
    finally:
        if feed:
            feed.close()
    if app.session.feed:
        app.session.feed.wait()
    if app.session.failure:
        raise app.session.failure
    return app.return_code or 0


def debugger(
    request: Launch,
    feed: Feed | None = None,
    at: Address | None = None,
    comparison: Callable[[], Comparison] | None = None,
) -> Debugger:
    """On what a feed brings, on a comparison, or else on the home screen."""
    from awi_tui.app import Debugger
    from awi_tui.state.session import Session

    def opener(paths: Sequence[str]) -> Source:
        files = Files(list(paths), request.options, request.loader, jobs=request.jobs)
        return files.followed() if request.follow else files

    def session_of(pool: JobPool) -> Session:
        lens = Lens(request.private, request.show_content, request.redaction)
        session = Session(lens, pool, request.loader, opener, request.jobs)
        if feed or comparison:
            session.pages.clear()  # there is no home screen to go back to
        if feed:
            session.read(feed, at)
        elif comparison:
            session.compare(comparison)
        return session

    return Debugger(session_of, color=request.color)


def take_keyboard() -> int:
    """Textual reads keys from descriptor 0, so a pipe there moves aside. Returns where standard input now is."""
    if os.isatty(0):
        return 0
    pipe = os.dup(0)
    try:
        terminal = os.open("CONIN$" if sys.platform == "win32" else os.ttyname(1), os.O_RDWR)
    except OSError:
        raise AwiError("There is no keyboard to read. For a report, add --format text.") from None
    os.dup2(terminal, 0)
    os.close(terminal)
    return pipe


def _holds_data(descriptor: int) -> bool:
    """A pipe or a file, as against a terminal or the null device."""
    return not stat.S_ISCHR(os.fstat(descriptor).st_mode)
