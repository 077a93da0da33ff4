"""Log lines that have text around their event, as log4js, Python's `logging` and Docker write them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.jsontext import embedded
from awi_engine.core.model import Origin
from awi_engine.formats.logs.application.config import LogConfig
from awi_engine.formats.spans.dialects.payloads import structured
from awi_engine.sources.cursor import Cursor
from awi_engine.sources.inputs import Input
from awi_engine.sources.records import Record

LINE_TIME = "lineTime"  # added to an event: the time that the logger wrote around it
_TRIES = 64
_ONE_LINE = "log each event on one line"
_OPENING = re.compile(r"""\{\s*["']""")
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?")
_UNDECODED = re.compile("[\udc80-\udcff]")
_decode = json.JSONDecoder().raw_decode


class LogCursor(Cursor):
    def __init__(self, source: Input, config: LogConfig) -> None:
        super().__init__(source)
        self._config = config
        keys = "|".join(map(re.escape, {config.event_key, config.event_key.rpartition(".")[2]}))
        self._names_event = re.compile(rf"""["'](?:{keys})["']\s*:""").search

    def records(self, *, growing: bool = False) -> Iterator[Record | None]:
        """A line of JSON may only carry the program's own line, as Docker's do."""
        config = self._config
        for record in super().records(growing=growing):
            if record and type(line := record.value) is dict and config.event_of(line) is None:
                carried = (line.get(key) for key in ("log", config.message_key, "msg"))
                if said := next((each for each in carried if type(each) is str and self._names_event(each)), None):
                    events, lost = self._events_in(said)
                    if lost:
                        self.damage.append(Damage(DamageKind.INVALID_LINE, record.origin))
                    around = {LINE_TIME: time} if (time := config.time_of(line)) else {}
                    yield from (Record(around | event, record.origin) for event in events)
                    continue
            yield record

    def _salvage(self, text: bytes, origin: Origin, error: ValueError, offset: int) -> list[Record | None]:
        found: list[Record | None] = []
        for line in text.splitlines(keepends=True):
            events, lost = self._events_in(line.decode(errors="surrogateescape"))
            if not events and (text.lstrip().startswith(b'{"') or not text.strip()):
                return super()._salvage(text, origin, error, offset)
            found += [Record(event, origin) for event in events]
            if lost and not events and b"{" in line:
                self._lose(line[line.index(b"{") :], origin, offset + len(text))
            elif lost:
                self.damage.append(Damage(DamageKind.INVALID_LINE, origin, None if events else _ONE_LINE))
        return found or [None]  # any other line is just what a log is for

    def _lose(self, payload: bytes, origin: Origin, end: int) -> None:
        """The cursor knows a torn last line from other damage."""
        try:
            json.loads(payload.decode())
        except ValueError as error:
            super()._salvage(payload, origin, error, end - len(payload))
        except RecursionError:
            raise self._too_deep(origin) from None
        else:
            self.damage.append(Damage(DamageKind.INVALID_LINE, origin))

    def _events_in(self, line: str) -> tuple[list[dict[str, Any]], bool]:
        """The whole objects that name an event, and whether the rest of the line names one too."""
        if not self._names_event(line) or not ("{" in line or line.lstrip().startswith(('"', "'"))):
            return [], False
        events, rest, taken, end = [], [], 0, 0
        for _ in range(_TRIES):
            if not (opening := _OPENING.search(line, end)):
                break
            start = opening.start()
            value, end = _object_at(line, start)
            if value is not None:
                rest.append(line[taken:start])
                taken = end
                if self._config.event_of(value):
                    time = _TIME.search(rest[-1])
                    events.append({LINE_TIME: time[0]} | value if time else value)
        return events, any(map(self._names_event, [*rest, line[taken:]]))


def _object_at(line: str, start: int) -> tuple[dict[str, Any] | None, int]:
    """In JSON or as Python prints a dict, and where to look for the next."""
    try:
        end = _decode(line, start)[1]
        value = embedded(line[start:end])
    except (ValueError, RecursionError):
        end = line.rfind("}") + 1
        value = structured(line[start:end])
    if type(value) is not dict or _UNDECODED.search(line, start, end):
        return None, start + 1
    return value, end
