"""Everything that the app knows and shows, and which screen is up."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from awi_engine.analysis.attributes import Where, matching_operations
from awi_engine.core.errors import AwiError
from awi_engine.core.gc_control import spare_what_is_loaded
from awi_engine.core.model import operation_alias, trace_alias
from awi_engine.core.wording import counted
from awi_tui.documents.lens import Lens
from awi_tui.feed.loaded import LoadedTrace, TraceLoader
from awi_tui.feed.source import Feed, RunRef, Source, Update
from awi_tui.state.address import Address
from awi_tui.state.jobs import Job, JobPool
from awi_tui.state.library import Library
from awi_tui.state.prompt import Prompt
from awi_tui.state.scrolling import FAR
from awi_tui.state.view import View

if TYPE_CHECKING:
    from awi_engine.results.diff.comparison import Comparison
    from awi_tui.state.diff import DiffView

T = TypeVar("T")
Opener = Callable[[Sequence[str]], Source]

_KEPT_VIEWS = 8  # a trace that was fetched takes its memory with it
_MANY = 5000  # operations


class Session:
    """`pages` is a stack of screens' names. With nothing read or compared, it is the home screen alone."""

    def __init__(
        self, lens: Lens, pool: JobPool, loader: TraceLoader, opener: Opener | None = None, jobs: int | None = None
    ) -> None:
        """`opener` makes the source of the paths that are chosen within the app."""
        self.lens, self.pool, self.loader, self._opener = lens, pool, loader, opener
        self.jobs = jobs  # the most processes to read with
        self.pages = ["home"]
        self.feed: Feed | None = None
        self.library = self._new_library()
        self.view: View | None = None
        self.diff: DiffView | None = None
        self.status = ""  # what the source is doing
        self.began = time.monotonic()
        self.paused = False  # a live source's news is held back
        self.notice = ""  # until the next key
        self.prompt: Prompt | None = None
        self.failure: AwiError | None = None  # why there is nothing to show, so that the app must end
        self._at: Address | None = None
        self._held: Update | None = None  # news that came while paused
        self._views: dict[str, View] = {}
        self._fetch = Job(pool)

    @property
    def page(self) -> str:
        return self.pages[-1]

    @property
    def live(self) -> bool:
        return self.feed is not None and self.feed.source.live

    def say(self, notice: str) -> None:
        self.notice = notice

    def look_through(self, lens: Lens, notice: str) -> None:
        self.lens, self.notice = lens, notice
        if self.view:
            self.view.look_through(lens)

    # Reading

    def read(self, feed: Feed, at: Address | None = None) -> None:
        """Shows what a feed brings, in place of all that was open."""
        self.library, self.view, self._views, self._at = self._new_library(), None, {}, at
        self._listen(feed)
        self._start_from("trace")

    def open_paths(self, paths: Sequence[str], at: Address | None = None, *, follow: bool = False) -> None:
        assert self._opener is not None
        try:
            source = self._opener(paths)
            self.read(Feed(source.followed() if follow else source), at)
        except AwiError as error:
            self._complain(error)

    def follow(self) -> None:
        """Starts following the input or, if it is followed, pauses or goes on."""
        if self.live:
            self.paused = not self.paused
            self.say("Paused: F goes on." if self.paused else "Following.")
            if self._held and not self.paused:
                held, self._held = self._held, None
                self._take(held)
        elif self.feed:
            try:
                self._listen(Feed(self.feed.source.followed()))
            except AwiError as error:
                self._complain(error)
            else:
                if self.view:
                    self.view.tree.window.move(FAR)

    def close(self) -> None:
        if self.feed:
            self.feed.close()

    def _new_library(self) -> Library:
        return Library(self.lens, self.pool, lambda paths: (self.feed.source if self.feed else Source()).read(paths))

    def _listen(self, feed: Feed) -> None:
        def deliver(news: Update | Exception) -> None:
            if isinstance(news, Update) and feed.source.live:
                for loaded in news.traces:
                    _ = loaded.shape.places  # worked out here, and not on the app's thread
            self.pool.post(partial(self._receive, feed, news))

        self.close()
        self.feed, self.status, self.began = feed, "reading", time.monotonic()
        self.paused, self._held, self.library.live = False, None, feed.source.live
        feed.attach(deliver)

    def _receive(self, feed: Feed, news: Update | Exception) -> None:
        if feed is not self.feed:
            return
        if isinstance(news, AwiError):
            self.feed, self.status = None, ""
            if self.library.settled and self.library.listings:
                self._complain(news)
            else:
                self._give_up(news, self.pages[:1] if self.pages[0] == "home" else [])
        elif isinstance(news, Exception):
            raise news
        elif self.paused:
            self._held = news
        else:
            self._take(news)

    def _take(self, update: Update) -> None:
        self.apply(update)
        if sum(len(loaded.shape.operations) for loaded in update.traces) > _MANY:
            spare_what_is_loaded()  # a pass of the collector over them would be felt
        if self.feed:
            self.feed.resume()

    def _give_up(self, error: AwiError, remaining: list[str]) -> None:
        if remaining:
            self.pages = remaining
            self._complain(error)
        else:
            self.failure = AwiError(self.lens.problem(str(error)))

    def _complain(self, error: AwiError) -> None:
        self.say(self.lens.problem(str(error)))

    def apply(self, update: Update) -> None:
        library = self.library
        known, noted, alerted = len(library.listings), len(library.notes), set(library.alerts)
        library.apply(update)
        if update.status is not None:
            self.status = update.status
        if library.settled and self.view and self.view.loaded.summary.trace_id not in library.listings:
            # Its view is kept: a file that is being rewritten will bring it back.
            self.view, self.prompt, known = None, None, 0
            self._start_from("trace")
            self.say("The trace that was open is no longer in the input.")
        if self.view and (loaded := library.loaded.get(self.view.loaded.summary.trace_id)):
            if loaded is not self.view.loaded:
                self.view.adopt(loaded)
            if len(library.listings) > known and self.page != "traces":
                self.say(f"A new trace has come: t lists all {len(library.listings):,}.")
        if self.view is None:
            self._choose_first_page()
        if self.view and self.page != "traces":
            library.alerts.pop(self.view.loaded.summary.trace_id, None)
            if library.alerts.keys() - alerted and (alert := library.alert):
                self.say(f"{library.alias(alert.summary.trace_id)}: {alert.worst(self.lens)}. ! goes there.")
        if self.view and len(library.notes) > noted and self.page != "traces":
            self.say("Not all of the input could be read as it came: t says why.")
        if library.settled and library.listings and self._at:
            at, self._at = self._at, None
            self._go_to(at)

    def _choose_first_page(self) -> None:
        library = self.library
        if len(library.listings) == 1 and library.settled:
            self.open(library.ids[0])
        elif library.listings:
            self.pages = ["traces" if page == "trace" else page for page in self.pages]

    def _go_to(self, at: Address) -> None:
        ids = self.library.ids
        if at.where:
            self._find(at.where)
        elif at.trace_id in self.library.listings:
            self.open(at.trace_id or "", partial(self._start_at, at.operation))
        elif at.trace is None and len(ids) > 1:
            alias = operation_alias(at.operation or 0)
            self.say(f"There are {len(ids):,} traces: name one, as in --at trace-1:{alias}.")
        elif (at.trace or 0) >= len(ids):
            self.say(f"There is no {trace_alias(at.trace or 0)}: the input has {counted(len(ids), 'trace')}.")
        else:
            self.open(ids[at.trace or 0], partial(self._start_at, at.operation))

    def _find(self, where: Where) -> None:
        """Opens the one trace that records a value, or lists those that do."""
        library = self.library

        def answered() -> None:
            if len(library.rows) == 1:
                self.open(library.rows[0].summary.trace_id, arrive)
            elif not library.rows:
                self.say(library.problem or f"No trace records that {where.key}.")
            if len(library.rows) < 2:
                library.filter("")

        def arrive(view: View) -> None:
            loaded = view.loaded
            find = partial(_attempt, partial(matching_operations, loaded.shape.trace, where))
            self._fetch.call(
                find, lambda found: view.visit(found[0], loaded) if isinstance(found, list) and found else None
            )

        library.on_answered = answered
        try:
            library.filter(f'{where.key}="{where.value}"')
        except AwiError as error:
            library.on_answered = None
            self.say(f"{error}.")

    def open_alert(self) -> None:
        if alert := self.library.alert:
            self.open(alert.summary.trace_id, View.select_worst)
        else:
            self.say("No other trace has a new finding.")

    def _start_at(self, index: int | None, view: View) -> None:
        count = len(view.loaded.shape.operations)
        if index is not None and index >= count:
            self.say(f"There is no {operation_alias(index)}: the trace has {counted(count, 'operation')}.")
        elif index is not None:
            view.visit(index, view.loaded)

    def open(self, trace_id: str, then: Callable[[View], None] = lambda view: None) -> None:
        """A trace that was only listed is read first."""
        if loaded := self._in_memory(trace_id):
            self._fetch.cancel()
            self._show(then, loaded)
        else:
            self.say(f"Reading {self.library.alias(trace_id)}…")
            self._fetch.call(partial(_attempt, self._reader_of(trace_id)), partial(self._show, then))

    def _in_memory(self, trace_id: str) -> LoadedTrace | None:
        kept = self._views.get(trace_id)
        return self.library.loaded.get(trace_id, kept.loaded if kept else None)

    def _reader_of(self, trace_id: str) -> Callable[[], LoadedTrace]:
        if loaded := self._in_memory(trace_id):
            return lambda: loaded
        source = self.feed.source if self.feed else Source()
        return partial(source.fetch, RunRef(self.library.listings[trace_id].summary.files, trace_id))

    def _show(self, then: Callable[[View], None], loaded: LoadedTrace | AwiError) -> None:
        if isinstance(loaded, AwiError):
            self._complain(loaded)
            return
        trace_id = loaded.summary.trace_id
        if (view := self._views.pop(trace_id, None)) is None:
            view = View(loaded, self.lens, self.pool, self.say)
            view.tree.window.move(FAR if self.live else 0)
        else:
            view.look_through(self.lens)
            view.adopt(loaded)
        self.view = self._views[trace_id] = view
        self.library.alerts.pop(trace_id, None)
        if len(self._views) > _KEPT_VIEWS:
            del self._views[next(iter(self._views))]
        self._start_from("trace", *["help"] * (self.page == "help"))
        self.prompt, self.notice = None, ""
        then(view)

    # Comparing

    def compare(self, load: Callable[[], Comparison]) -> None:
        """Turns to the diff screen at once. `load` runs in a thread, and may raise `AwiError`."""

        def prepare() -> DiffView:
            from awi_tui.state.diff import DiffView

            return DiffView(load(), self.pool, self.say)

        def take(diff: DiffView | AwiError) -> None:
            if isinstance(diff, AwiError):
                self._give_up(diff, self.pages[: self.pages.index("diff")])
            else:
                self.diff = diff

        self.diff, self.began = None, time.monotonic()
        self.pages.append("diff")
        self._fetch.call(partial(_attempt, prepare), take)

    def compare_runs(self, a: RunRef, b: RunRef) -> None:
        assert self._opener is not None
        self._compare(*(partial(self._opener(run.paths).fetch, run) for run in (a, b)))

    def compare_listed(self, a: str, b: str) -> None:
        """Two of the traces that are open, by their ids."""
        self._compare(self._reader_of(a), self._reader_of(b))

    def _compare(self, *readers: Callable[[], LoadedTrace]) -> None:
        self.compare(lambda: self.loader.compare(*(read() for read in readers)))

    # Screens

    def turn_to(self, page: str) -> None:
        """Puts a screen over the one that is up, or takes it away if it is that one."""
        if page == self.page:
            self.back()
        else:
            self.pages.append(page)

    def show_trace(self, page: str = "trace") -> None:
        """The tree, or another of the open trace's screens over it."""
        if self.view:
            self.view.came_from = None
        self._start_from(*dict.fromkeys(["trace", page]))

    def visit(self, index: int, version: LoadedTrace | None) -> None:
        """Shows an operation in the tree. `index` counts in that version of the open trace."""
        if self.view and version:
            page = self.page
            self.show_trace()
            self.view.visit(index, version)
            self.view.came_from = page

    def show_list(self) -> None:
        self._start_from("traces")
        if self.view:
            self.library.point_at(self.view.loaded.summary.trace_id)

    def back(self) -> None:
        """Leaves the screen that is up, if there is one beneath. The home screen has nothing open."""
        if len(self.pages) == 1:
            return
        if self.pages.pop() != "help":
            self._fetch.cancel()
        if self.pages == ["home"]:
            self.close()
            self.feed, self.view, self.status, self.library, self._views = None, None, "", self._new_library(), {}

    def _start_from(self, *pages: str) -> None:
        self.pages = [*(self.pages[:1] if self.pages[:1] == ["home"] else []), *pages]


def _attempt(make: Callable[[], T]) -> T | AwiError:
    try:
        return make()
    except AwiError as error:
        return error
