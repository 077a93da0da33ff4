"""Files and folders that are still being written, as a source."""

from collections.abc import Iterator
from functools import partial
from threading import Event

from awi_engine.core.model import Trace
from awi_engine.formats.reader import Sketch
from awi_engine.loading.live import Live
from awi_engine.loading.run import Options, Run
from awi_tui.feed.growth import LONG, GrowingTraces
from awi_tui.feed.loaded import LoadedTrace, TraceLoader
from awi_tui.feed.reading import notes_on
from awi_tui.feed.source import Source, Update


class Followed(Source):
    """Stays in the app's process: what grows is read a line at a time, which never stalls it."""

    live = True

    def __init__(self, paths: list[str], options: Options, loader: TraceLoader) -> None:
        self._loader = loader
        self._growing = GrowingTraces(self._load)
        self._live = Live(paths, self._growing.load, options, self._take_over)
        self._priced = False
        self._pieces: dict[str, Trace] = {}  # by id: the last that was taken over

    def updates(self, stop: Event) -> Iterator[Update]:
        sent: dict[str, LoadedTrace] = {}
        for found in self._live.poll(stop):
            if found is not None:
                changed = [loaded for loaded in found.results if sent.get(loaded.summary.trace_id) is not loaded]
                before, sent = sent, {loaded.summary.trace_id: loaded for loaded in found.results}
                for gone in before.keys() - sent.keys():
                    self._growing.forget(gone)
                    self._pieces.pop(gone, None)
                status = "" if sent else "waiting for a trace"
                yield Update(traces=changed, present=list(sent), notes=notes_on(found), status=status, settled=True)
                if not self._priced:
                    self._priced = True
                    yield Update(summaries=[self._growing.reprice(each, self._loader.priced(each)) for each in changed])
            if news := self._growing.news():
                yield Update(traces=news)

    def followed(self) -> Source:
        return self

    def _take_over(self, run: Run) -> bool:
        """If it is long, and has no new trace."""
        sketches = run.sketches()
        pieces = [sketch.rough for sketch in sketches]
        ids = {piece.id for piece in pieces}
        if sum(len(piece.operations) for piece in pieces) < LONG or len(ids) < len(pieces):
            return False
        if not all(map(self._growing.knows, ids)):
            return False
        for piece, sketch in zip(pieces, sketches, strict=True):
            if self._pieces.get(piece.id) is not piece:
                self._pieces[piece.id] = piece
                self._growing.grew(piece, partial(_whole, run, sketch))
        return True

    def _load(self, trace: Trace) -> LoadedTrace:
        return self._loader.load_priced(trace) if self._priced else self._loader.load(trace)


def _whole(run: Run, sketch: Sketch) -> Trace:
    return run.assembled([sketch.finished()])[0]
