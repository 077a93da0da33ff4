"""Log lines that have text before their JSON, as log4js and Python's `logging` write them."""

import json
from typing import Any

from awi_engine.core.jsontext import embedded
from awi_engine.core.model import Origin
from awi_engine.sources.cursor import Cursor
from awi_engine.sources.inputs import Input
from awi_engine.sources.records import Record

_TRIES = 64
_decode = json.JSONDecoder().raw_decode


class LogCursor(Cursor):
    def __init__(self, source: Input, event_key: str) -> None:
        super().__init__(source)
        self._event_key = event_key

    def _salvage(self, text: bytes, origin: Origin, error: ValueError, offset: int) -> list[Record | None]:
        if text.lstrip().startswith(b'{"') or not text.strip():
            return super()._salvage(text, origin, error, offset)
        found: list[Record | None] = []
        for line in text.splitlines(keepends=True):
            if (event := self._event_in(line.decode(errors="replace"))) is not None:
                found.append(Record(event, origin))
            elif f'"{self._event_key}"'.encode() in line and b"{" in line:
                payload = line[line.index(b"{") :]
                found += super()._salvage(payload, origin, error, offset + len(text) - len(payload))
        return found or [None]  # any other line is just what a log is for

    def _event_in(self, line: str) -> dict[str, Any] | None:
        """The last whole object that names an event."""
        event, end = None, 0
        for _ in range(_TRIES):
            if (start := line.find("{", end)) < 0:
                break
            try:
                value, end = _decode(line, start)
            except (ValueError, RecursionError):
                end = start + 1
                continue
            if self._event_key in value and type(checked := embedded(line[start:end])) is dict:
                event = checked
        return event
