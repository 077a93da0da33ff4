"""Keeps a long trace that still grows on the screen: its new rows come at once, and its findings follow."""

import time
from array import array
from collections import ChainMap
from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import cast

from msgspec import Struct
from msgspec.structs import replace

from awi_engine.analysis.shape import TOP
from awi_engine.analysis.totals import is_partial
from awi_engine.core.gc_control import gc_paused
from awi_engine.core.model import Operation, Trace
from awi_engine.trace_analysis import TraceAnalysis
from awi_tui.feed.loaded import LoadedTrace, TraceSummary, tokens_used
from awi_tui.feed.outline import Outline, Sums

LONG = 5_000  # operations, from which analysing a trace takes long enough to be felt
_MOST_APPENDED = 2_000
_QUIET = 0.3  # seconds without growth, after which it is analysed
_LONGEST_WAIT = 2.0
_REST = 0.2  # between two analyses: freeing the last one and starting the next would hold up a key together


class _Growth(Struct):
    """What a reader has of a trace, in its own order."""

    piece: Trace
    assemble: Callable[[], Trace]
    since: float  # when it first outgrew its analysis
    last: float


class GrowingTraces:
    def __init__(self, load: Callable[[Trace], LoadedTrace]) -> None:
        self._load = load
        self._shown: dict[str, LoadedTrace] = {}
        self._changed: dict[str, None] = {}
        self._waiting: dict[str, _Growth] = {}
        self._running: tuple[str, Future[LoadedTrace]] | None = None
        self._rested = 0.0  # when the next analysis may start

    def knows(self, trace_id: str) -> bool:
        return trace_id in self._shown

    def load(self, trace: Trace) -> LoadedTrace:
        """Here and now, in place of whatever was under way for it."""
        self.forget(trace.id)
        self._shown[trace.id] = loaded = self._load(trace)
        return loaded

    def reprice(self, loaded: LoadedTrace, summary: TraceSummary) -> TraceSummary:
        """For one that was just loaded without its prices."""
        self._shown[summary.trace_id] = replace(loaded, summary=summary)
        return summary

    def forget(self, trace_id: str) -> None:
        for known in (self._shown, self._changed, self._waiting):
            known.pop(trace_id, None)
        if self._running and self._running[0] == trace_id:
            self._running = None

    def grew(self, piece: Trace, assemble: Callable[[], Trace]) -> None:
        """Of a trace that it knows. `assemble` makes the piece a whole trace, and is called in another thread."""
        now, before = time.monotonic(), self._waiting.get(piece.id)
        self._waiting[piece.id] = _Growth(piece, assemble, before.since if before else now, now)
        self._append(piece)

    def news(self) -> list[LoadedTrace]:
        """The traces that look different since the last call. Call it often: it also starts the analyses."""
        if self._running and self._running[1].done():
            (trace_id, analysis), self._running = self._running, None
            later, self._rested = self._waiting.get(trace_id), time.monotonic() + _REST
            if not (later and analysis.exception()):  # a reader may have changed operations beneath it
                self._shown[trace_id], self._changed[trace_id] = analysis.result(), None
            if later:
                self._append(later.piece)
        if self._running is None and time.monotonic() >= self._rested:
            self._start_analysis()
        changed, self._changed = self._changed, {}
        return [self._shown[trace_id] for trace_id in changed]

    def _append(self, piece: Trace) -> None:
        loaded = self._shown[piece.id]
        if fresh := _fresh(loaded, piece.operations):
            self._shown[piece.id], self._changed[piece.id] = appended(loaded, fresh), None

    def _start_analysis(self) -> None:
        now = time.monotonic()
        due = (each for each in self._waiting.values() if now - each.last > _QUIET or now - each.since > _LONGEST_WAIT)
        if (growth := next(due, None)) is None:
            return
        analysis: Future[LoadedTrace] = Future()

        def analyse() -> None:
            try:
                with gc_paused():
                    analysis.set_result(self._load(growth.assemble()))
            except Exception as error:
                analysis.set_exception(error)

        self._running = self._waiting.pop(growth.piece.id).piece.id, analysis
        Thread(target=analyse, name="analysis", daemon=True).start()


def _fresh(loaded: LoadedTrace, recorded: list[Operation]) -> list[Operation]:
    """Those past what is shown, unless the reader has put any in between."""
    shown, places = loaded.shape.operations, loaded.shape.places
    if not shown or not 0 < len(recorded) - len(shown) <= _MOST_APPENDED:
        return []
    last, *fresh = recorded[len(shown) - 1 :]
    ids = {operation.id for operation in fresh}
    in_step = last.id in places and shown[places[last.id]].origin == last.origin
    return fresh if in_step and len(ids) == len(fresh) and not any(each in places for each in ids) else []


def appended(loaded: LoadedTrace, fresh: list[Operation]) -> LoadedTrace:
    """With more rows at its end, in time that hardly depends on its length. All else stays as it was.

    A row whose parent has rows of others after it stands at the top level until the next analysis.
    """
    old, outline, count = loaded.shape, loaded.outline, len(loaded.shape.operations)
    trace = replace(old.trace, operations=old.operations + fresh, parents=[*old.parents], depths=[*old.trace.depths])
    analysed = loaded.analysed or loaded
    ids = ChainMap(old.places.maps[0].copy() if isinstance(old.places, ChainMap) else {}, analysed.shape.places)
    ends, branches = array("i", outline.ends), bytearray(outline.branches)
    added = array("i", range(count, count + len(fresh)))  # as places and as indices
    places = array("i", outline.places) + added
    metered, running = array("i", loaded.tokens.places), array("d", loaded.tokens.running)
    short = array("i", loaded.tokens.short)
    for index, operation in zip(added, fresh, strict=True):
        parent = ids.get(operation.parent_id or "", TOP)
        above = parent = parent if parent != TOP and ends[places[parent]] == index else TOP
        while above != TOP:
            ends[places[above]], branches[places[above]] = index + 1, True
            above = trace.parents[above]
        ids[operation.id] = index
        trace.parents.append(parent)
        trace.depths.append(1 if parent == TOP else trace.depths[parent] + 1)
        ends.append(index + 1)
        branches.append(False)
        if operation.type == "model" and (tokens := tokens_used(operation.usage)):
            metered.append(index)
            running.append(running[-1] + tokens)
            short.extend([index] if operation.usage and is_partial(operation.usage) else [])

    before = loaded.analysis
    analysis = TraceAnalysis(trace, before.rules, before.config, before.profile)
    analysis.shape.places, analysis.shape.order = cast("dict[str, int]", ids), [*old.order, *added]
    outline = Outline(array("i", outline.indices) + added, places, ends, bytes(branches))
    summary = replace(loaded.summary, totals=replace(loaded.summary.totals, operations=len(trace.operations)))
    sums = Sums(metered, running, short)
    return replace(loaded, analysis=analysis, outline=outline, tokens=sums, summary=summary, analysed=analysed)
