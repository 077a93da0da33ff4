"""Everything that the app knows and shows, and which page is up."""

import time
from collections.abc import Callable
from functools import partial

from awi_engine.core.errors import AwiError
from awi_engine.core.model import operation_alias, trace_alias
from awi_engine.core.wording import counted
from awi_tui.feed.source import Source, Update
from awi_tui.feed.study import Appraisal, Study
from awi_tui.state.address import Address
from awi_tui.state.jobs import Job, Workshop
from awi_tui.state.keys import Page
from awi_tui.state.lens import Lens
from awi_tui.state.library import Library
from awi_tui.state.prompt import Prompt
from awi_tui.state.scrolling import FAR
from awi_tui.state.view import View

_KEPT_VIEWS = 8  # a trace that was fetched takes its memory with it


class Session:
    def __init__(self, source: Source | None, lens: Lens, workshop: Workshop, at: Address | None = None) -> None:
        self.source, self.lens, self.workshop = source, lens, workshop
        self.library = Library(lens)
        self.view: View | None = None
        self.pages: list[Page] = ["start" if source is None else "trace"]  # the last is on the screen
        self.status = "reading"  # what the source is doing
        self.began = time.monotonic()
        self.paused = False  # a live source's news is held back
        self.notice = ""  # until the next key
        self.prompt: Prompt | None = None
        self._at = at
        self._views: dict[str, View] = {}
        self._fetch = Job(workshop)

    @property
    def page(self) -> Page:
        return self.pages[-1]

    @property
    def live(self) -> bool:
        return self.source is not None and self.source.live

    def say(self, notice: str) -> None:
        self.notice = notice

    def begin(self, source: Source) -> None:
        self.source, self.status, self.began = source, "reading", time.monotonic()

    def apply(self, update: Update) -> None:
        library = self.library
        known, noted = len(library.listings), len(library.notes)
        library.apply(update)
        if update.status is not None:
            self.status = update.status
        if library.settled and self.view and self.view.study.appraisal.trace_id not in library.listings:
            # Its view is kept: a file that is being rewritten will bring it back.
            self.view, self.pages, self.prompt, known = None, ["trace"], None, 0
            self.say("The trace that was open is no longer in the input.")
        if self.view and (study := library.studies.get(self.view.study.appraisal.trace_id)):
            if study is not self.view.study:
                self.view.adopt(study)
            if len(library.listings) > known and self.page != "list":
                self.say(f"A new trace has come: t lists all {len(library.listings):,}.")
        if self.view is None:
            self._choose_first_page()
        if self.view and len(library.notes) > noted and self.page != "list":
            self.say("Not all of the input could be read as it came: t says why.")
        if library.settled and library.listings and self._at:
            at, self._at = self._at, None
            self._go_to(at)

    def _choose_first_page(self) -> None:
        library = self.library
        if len(library.listings) == 1 and library.settled:
            self.open(library.ids[0])
        elif library.listings:
            self.pages[0] = "list"

    def _go_to(self, at: Address) -> None:
        ids = self.library.ids
        if at.trace is None and len(ids) > 1:
            self.say(
                f"There are {len(ids):,} traces: name one, as in --at trace-1:{operation_alias(at.operation or 0)}."
            )
        elif (at.trace or 0) >= len(ids):
            self.say(f"There is no {trace_alias(at.trace or 0)}: the input has {counted(len(ids), 'trace')}.")
        else:
            self.open(ids[at.trace or 0], partial(self._start_at, at.operation))

    def _start_at(self, index: int | None, view: View) -> None:
        count = len(view.study.shape.operations)
        if index is not None and index >= count:
            self.say(f"There is no {operation_alias(index)}: the trace has {counted(count, 'operation')}.")
        elif index is not None:
            view.visit(index, view.study)

    def open(self, trace_id: str, then: Callable[[View], None] = lambda view: None) -> None:
        """A trace that was only listed is read first."""
        library, kept = self.library, self._views.get(trace_id)
        if study := library.studies.get(trace_id, kept.study if kept else None):
            self._fetch.cancel()
            self._show(then, study)
        elif self.source:
            self.say(f"Reading {library.alias(trace_id)}…")
            appraisal = library.listings[trace_id].appraisal
            self._fetch.call(partial(_fetched, self.source, appraisal), partial(self._show, then))

    def _show(self, then: Callable[[View], None], study: Study | AwiError) -> None:
        if isinstance(study, AwiError):
            self.say(self.lens.problem(str(study)))
            return
        trace_id = study.appraisal.trace_id
        if (view := self._views.pop(trace_id, None)) is None:
            view = View(study, self.lens, self.workshop, self.say)
            view.tree.window.move(FAR if self.live else 0)
        else:
            view.look_through(self.lens)
            view.adopt(study)
        self.view = self._views[trace_id] = view
        if len(self._views) > _KEPT_VIEWS:
            del self._views[next(iter(self._views))]
        self.pages = ["trace", "help"] if self.page == "help" else ["trace"]
        self.prompt, self.notice = None, ""
        then(view)

    def look_through(self, lens: Lens, notice: str) -> None:
        self.lens, self.notice = lens, notice
        if self.view:
            self.view.look_through(lens)

    def turn_to(self, page: Page) -> None:
        """Or away from it, if it is up."""
        if page == self.page:
            self.back()
        elif page == "list":
            self.pages = ["list"]
            if self.view:
                self.library.point_at(self.view.study.appraisal.trace_id)
        elif page == "help" or self.view:
            self.pages.append(page)

    def back(self) -> None:
        self._fetch.cancel()
        if len(self.pages) > 1:
            self.pages.pop()
        elif self.page == "list":
            if self.library.wanted:
                self.library.filter("")
            elif self.view:
                self.pages = ["trace"]
        elif self.view and not self.view.back() and len(self.library.listings) > 1:
            self.turn_to("list")


def _fetched(source: Source, appraisal: Appraisal) -> Study | AwiError:
    try:
        return source.fetch(appraisal)
    except AwiError as error:
        return error
