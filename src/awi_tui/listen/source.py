"""Received traces, for the app."""

from collections.abc import Iterator
from threading import Event

from awi_tui.feed.source import Source, Update
from awi_tui.feed.study import Examiner
from awi_tui.listen.inbox import Inbox


class Received(Source):
    live = True

    def __init__(self, inbox: Inbox, endpoint: str, examiner: Examiner) -> None:
        self._inbox, self._endpoint, self._examiner = inbox, endpoint, examiner

    def updates(self, stop: Event) -> Iterator[Update]:
        yield Update(status=f"waiting for spans: set OTEL_EXPORTER_OTLP_ENDPOINT={self._endpoint}", settled=True)
        notes: list[str] = []
        for arrivals in self._inbox.watch(stop):
            notes = notes + arrivals.notes
            studies = [self._examiner.full_study(trace) for trace in arrivals.traces]
            status = f"listening on {self._endpoint}" if studies else None
            yield Update(studies=studies, notes=notes, status=status, settled=True)

    def followed(self) -> Source:
        return self
