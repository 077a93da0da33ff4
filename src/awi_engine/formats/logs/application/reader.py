"""Sorts the events of a log into its runs."""

from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Trace
from awi_engine.core.profiles import Profile
from awi_engine.formats.clock import is_unread
from awi_engine.formats.logs.application.config import LogConfig
from awi_engine.formats.logs.application.events import Event, Meaning, event_of, meaning_of
from awi_engine.formats.logs.application.run import LoggedRun
from awi_engine.formats.reader import LogReader
from awi_engine.sources.records import Record


class ApplicationLogReader(LogReader):
    def __init__(self, profile: Profile, config: LogConfig) -> None:
        super().__init__(profile)
        self._config = config
        self._meanings: dict[str, Meaning] = {}
        self._events: dict[str, list[Event]] = {}
        self._runs: dict[str, LoggedRun] = {}
        self._traces: dict[str, Trace] = {}

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        """Only a configuration can tell."""
        return False

    def add_line(self, record: Record) -> None:
        config, line = self._config, record.value
        if (name := config.event_of(line)) is None:
            return
        if name not in self._meanings:
            self._meanings[name] = meaning_of(name, config)
        event = event_of(line, self._meanings[name], record.origin, config)
        if (run := config.run_of(line)) is None:
            if event.meaning.type != "generic":
                self.warn(DamageKind.UNPLACED_EVENT, record.origin)
            return
        if is_unread(config.time_of(line), event.time):
            self.warn(DamageKind.UNREADABLE_TIME, record.origin)
        elif config.timestamp_key and event.time is None:
            self.warn(DamageKind.UNTIMED_EVENT, record.origin)
        self._events.setdefault(run, []).append(event)
        self._traces.pop(run, None)

    def traces(self) -> list[Trace]:
        for run, events in self._events.items():
            if run not in self._traces:
                if run not in self._runs or not self._runs[run].goes_on_with(events):
                    self._runs[run] = LoggedRun(self._config)
                self._traces[run] = self._runs[run].trace(run, events)
        return list(self._traces.values())
