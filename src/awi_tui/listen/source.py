"""Received traces, for the app."""

from collections.abc import Iterator
from functools import partial
from threading import Event

from msgspec.structs import replace

from awi_engine.analysis.blind_spots import BlindSpot
from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Trace
from awi_tui.feed.growth import LONG, GrowingTraces
from awi_tui.feed.loaded import LoadedTrace, TraceLoader
from awi_tui.feed.source import Source, Update
from awi_tui.listen.inbox import Inbox, assembled


class Received(Source):
    live = True

    def __init__(self, inbox: Inbox, endpoint: str, loader: TraceLoader) -> None:
        self._inbox, self._endpoint, self._loader = inbox, endpoint, loader

    def updates(self, stop: Event) -> Iterator[Update]:
        yield Update(status=f"set OTEL_EXPORTER_OTLP_ENDPOINT={self._endpoint} and run the agent", settled=True)
        notes: list[str] = []
        present: dict[str, None] = {}
        growing = GrowingTraces(self._load)
        for arrivals in self._inbox.watch(stop, idle=True):
            traces = []
            for trace_id in arrivals.gone:
                growing.forget(trace_id)
                present.pop(trace_id, None)
            for sketch in arrivals.sketches:
                piece = sketch.rough
                present[piece.id] = None
                if len(piece.operations) >= LONG and growing.knows(piece.id):
                    growing.grew(piece, partial(assembled, sketch))
                else:
                    traces.append(growing.load(assembled(sketch)))
            if (traces := traces + growing.news()) or arrivals.notes or arrivals.gone:
                notes = notes + arrivals.notes
                status = f"listening on {self._endpoint}" if traces else None
                left = list(present) if arrivals.gone else None
                yield Update(traces=traces, present=left, notes=notes, status=status, settled=True)

    def followed(self) -> Source:
        return self

    def _load(self, trace: Trace) -> LoadedTrace:
        """A running agent's calls always come before it does, so here an orphan is no damage."""
        loaded = self._loader.load_priced(trace)
        diagnosis = loaded.summary.diagnosis
        damage = [each for each in diagnosis.damage if each.kind is not DamageKind.ORPHAN]
        if len(damage) < len(diagnosis.damage):
            loaded.summary.diagnosis = replace(
                diagnosis, damage=damage, blind_spots=[*diagnosis.blind_spots, BlindSpot.PARENTS_TO_COME]
            )
        return loaded
