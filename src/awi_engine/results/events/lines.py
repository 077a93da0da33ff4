"""An event as a line, for people or for programs."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache

from awi_engine.core.jsontext import dump
from awi_engine.core.times import MILLISECOND
from awi_engine.core.wording import compact, duration
from awi_engine.privacy.sanitize import escape_json, sanitize
from awi_engine.results.events.shapes import Event, Payload
from awi_engine.results.events.stream import CONTENT_KEYS
from awi_engine.results.layout import Page

_TIME_COLUMNS, _TYPE_COLUMNS = len("2026-01-01 00:00:00.000 +0000"), 22
_LONGEST_CONTENT = 400
_STYLES = {"failed": "bad", "declined": "warn", "retry": "warn", "started": "dim"}


def json_line(event: Event) -> str:
    return escape_json(dump(event)) + "\n"


def text_line(event: Event, page: Page, *, name_trace: bool) -> str:
    """The operation is written as `--at` takes it."""
    kind = event["type"].ljust(_TYPE_COLUMNS)
    if style := _STYLES.get(event["type"].rpartition(".")[2]):
        kind = page.paint(kind, style)
    alias = f"{event['traceId']}:{event['operationId']}" if name_trace else event["operationId"]
    parts = [f"{alias} {event['name']}", *_facts(event["payload"])]
    if event.get("invalidPayload"):
        parts.append("invalid payload")
    if content := {key: value for key, value in event["payload"].items() if key in CONTENT_KEYS}:
        text = dump(content)
        cut = len(text) - _LONGEST_CONTENT
        parts.append(sanitize(text[:_LONGEST_CONTENT]) + (f"… ({cut:,} more characters in --json)" if cut > 0 else ""))
    return f"{page.paint(_local_time(event['at']), 'dim')}  {kind} {' · '.join(parts)}\n"


def _facts(payload: Payload) -> Iterator[str]:
    if "model" in payload:
        yield payload["model"]
    if "durationMs" in payload:
        yield duration(round(payload["durationMs"] * MILLISECOND))
    counts = {
        "in": payload.get("inputTokens"),
        "out": payload.get("outputTokens"),
        "in all": payload.get("totalTokens"),
    }
    if known := [f"{compact(number)} {side}" for side, number in counts.items() if number is not None]:
        yield f"tokens {'≥ ' if 'tokensAreLowerBound' in payload else ''}{', '.join(known)}"
    if "exitCode" in payload:
        yield f"exit {payload['exitCode']}"
    if "decision" in payload:
        yield f"policy {payload['decision']}"


def _local_time(at: str | None) -> str:
    if at is None:
        return "-".ljust(_TIME_COLUMNS)
    minute, _, seconds = at.rpartition(":")
    clock, zone = _local_minute(minute)
    return f"{clock}:{seconds[:6]} {zone}"


@lru_cache(maxsize=64)
def _local_minute(minute: str) -> tuple[str, str]:
    try:
        local = datetime.fromisoformat(minute).replace(tzinfo=UTC).astimezone()
    except (ValueError, OverflowError, OSError):  # a year that the platform has no zone for
        return minute.replace("T", " "), "+0000"
    return local.isoformat(" ", "minutes")[:16], local.strftime("%z")[:5]
