"""What has been received. The server's thread puts requests in, and another takes out the traces that changed."""

import time
from collections.abc import Iterator
from hashlib import sha256
from threading import Event, Lock
from typing import Any

from msgspec import Struct

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.model import Origin, Trace
from awi_engine.core.profiles import DEFAULT
from awi_engine.formats.assemble import assemble
from awi_engine.formats.reader import Sketch
from awi_engine.formats.spans.otlp import OtlpReader
from awi_engine.sources.records import Record

RECEIVED = "<received>"  # stands for a file; its lines are the requests
_TICK = 0.05  # seconds
_PAUSE = 0.75
_REST_FOR_WORK = 2


class Arrivals(Struct):
    sketches: list[Sketch] = []  # of the traces that are new or have grown, in the order in which they came
    notes: list[str] = []  # new sentences on what was refused or skipped
    gone: list[str] = []  # the ids of traces that turned out to be calls of others

    @property
    def traces(self) -> list[Trace]:
        return list(map(assembled, self.sketches))


def assembled(sketch: Sketch) -> Trace:
    return assemble([sketch.finished()], {RECEIVED: "otel"})[0]


class Inbox:
    def __init__(self) -> None:
        self._lock = Lock()
        self._reader = OtlpReader(DEFAULT)
        self._requests = self._requests_taken = 0
        self._last_heard = 0.0
        self._notes: dict[str, None] = {}
        self._notes_taken = 0
        self._skipped: dict[Damage, None] = {}
        self._refused: set[object] = set()  # a digest of each body, where it was read

    @property
    def refused(self) -> int:
        return len(self._refused)

    def lose(self, body: bytes | None = None) -> None:
        """A request that may have held spans was not taken."""
        with self._lock:
            self._refused.add(object() if body is None else sha256(body).digest())

    def forgive(self, body: bytes) -> None:
        """A request was taken, so it is no loss if it was refused before."""
        if self._refused:
            with self._lock:
                self._refused.discard(sha256(body).digest())

    def losses(self) -> list[Damage]:
        """What may be missing from any of the traces."""
        with self._lock:
            refused = [Damage(DamageKind.REFUSED_BATCH, Origin(RECEIVED))] * self.refused
            return [*self._skipped, *self._reader.missing(), *refused]

    def add(self, request: dict[str, Any]) -> int:
        """Returns how many of its entries had to be skipped."""
        with self._lock:
            self._requests += 1
            self._reader.add(Record(request, Origin(RECEIVED, self._requests)))
            self._last_heard = time.monotonic()
            damage, self._reader.damage = self._reader.damage, []
            self._skipped |= dict.fromkeys(damage)
            self._notes |= dict.fromkeys(f"In a request, {each.what}." for each in damage)
        return sum(each.lost for each in damage)

    def note(self, sentence: str) -> None:
        with self._lock:
            self._notes[sentence] = None

    def take(self) -> Arrivals | None:
        """What has come since the last call, if anything has."""
        with self._lock:
            if (self._requests, len(self._notes)) == (self._requests_taken, self._notes_taken):
                return None
            sketches, notes = self._reader.grown(), list(self._notes)[self._notes_taken :]
            self._requests_taken, self._notes_taken = self._requests, len(self._notes)
            gone, self._reader.gone = self._reader.gone, []
        return Arrivals(sketches, notes, gone)

    def watch(self, stop: Event, *, idle: bool = False) -> Iterator[Arrivals]:
        """After each yield it rests twice as long as that took, which leaves a burst most of the time; but it goes on
        as soon as the senders pause. It never waits on `stop`, so a signal handler may set it. If `idle`, it also
        yields empty arrivals in between.
        """
        due = 0.0
        while not stop.is_set():
            began = time.monotonic()
            if began >= min(due, self._last_heard + _PAUSE) and (arrivals := self.take()):
                yield arrivals
                now = time.monotonic()
                due = now + (now - began) * _REST_FOR_WORK
            elif idle:
                yield Arrivals()
            time.sleep(_TICK)
