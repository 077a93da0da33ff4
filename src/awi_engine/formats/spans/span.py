"""The flat span, and the spellings of ids and status that containers share."""

import binascii
import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Deferred, Status
from awi_engine.core.times import format_time, from_any_epoch, from_epoch, parse_time
from awi_engine.formats.clock import is_unread

_HEX = re.compile(r"(?:0x)?([0-9a-f]+)", re.IGNORECASE)
_STATUSES: dict[Any, Status] = {1: "ok", 2: "error", "1": "ok", "2": "error", "OK": "ok", "ERROR": "error"}


class Event(Struct, gc=False):
    name: str
    time: int | None
    attributes: dict[str, Any]


class LogEvent(Struct, gc=False):
    """A log record, which may tell of a call what its span does not."""

    trace_id: str | None
    span_id: str | None
    event: Event
    resource: dict[str, Any]
    scope: dict[str, Any]


class Totals(Struct):
    """The tokens of a whole trace, as its platform has added them up."""

    trace_id: str
    input: int | None
    output: int | None


class Span(Struct, gc=False):
    """Attributes hold any JSON. Every other field has been checked."""

    trace_id: str | None
    id: str | None
    parent_id: str | None
    name: str | None
    start: int | None
    end: int | None
    status: Status
    message: str | None  # of the status
    attributes: dict[str, Any]
    events: Sequence[Event] = ()
    resource: dict[str, Any] = {}
    scope: dict[str, Any] = {}
    raw: dict[str, Any] | None = None  # the OTLP object, kept only for a dialect that depends on its encoding
    revised: bool = False  # it takes the place of the last span with its id

    def event(self, name: str) -> dict[str, Any] | None:
        """The attributes of the first event of that name."""
        for event in self.events:
            if event.name == name:
                return event.attributes
        return None


def checked(span: Span, start: Any, end: Any = None) -> Iterator[Span | DamageKind]:
    """The span, after a warning if one of these, its times as they were written, could not be read."""
    if is_unread(start, span.start) or is_unread(end, span.end):
        yield DamageKind.UNREADABLE_TIME
    yield span


class Source(Deferred, gc=False):
    """An operation's `extra`, from which its span can also be had again."""

    def span(self) -> Span:
        raise NotImplementedError

    def load(self) -> dict[str, Any]:
        return _described(self.span())


class InMemory(Source, gc=False):
    kept: Span

    def span(self) -> Span:
        return self.kept


def _described(span: Span) -> dict[str, Any]:
    events = [
        {"name": event.name, "time": event.time and format_time(event.time), "attributes": event.attributes}
        for event in span.events
    ]
    parts = {"attributes": span.attributes, "events": events, "resource": span.resource, "scope": span.scope}
    return {"metadata": {"span": span.name} | {key: part for key, part in parts.items() if part}}


def hex_id(value: Any, digits: int) -> str | None:
    """An id as lower-case hex, from hex, base64 or a number. Other text is an id as it stands; zero is none."""
    if type(value) is int:
        return f"{value % 16**digits:0{digits}x}" if value else None
    if type(value) is not str or not value:
        return None
    if found := _HEX.fullmatch(value):
        value = found[1].lower().zfill(digits)
    elif value.endswith("=") and value.isascii():
        try:
            data = binascii.a2b_base64(value.replace("-", "+").replace("_", "/"), strict_mode=True)
        except binascii.Error:
            return value
        if len(data) * 2 == digits:
            value = data.hex()
        elif _HEX.fullmatch(spelled := data.decode("latin-1")):  # some exporters encode the hex text
            value = spelled.lower()
    return value if value.strip("0") else None


def status_of(code: Any) -> Status:
    """From a status code's number, or its name in any SDK's spelling."""
    if type(code) is str:
        code = code.upper().removeprefix("STATUS_CODE_").removeprefix("STATUSCODE.")
    elif type(code) is not int and type(code) is not float:
        return "unknown"
    return _STATUSES.get(code, "unknown")


def instant(value: Any) -> int | None:
    """An ISO time, or a count since the epoch in the unit that its size suggests."""
    if type(value) is str and not value.isdigit():
        return parse_time(value)
    return from_any_epoch(value) or from_epoch(value, 1)
