"""Why a file gave no trace, and whether that is a loss. In a folder, clutter is skipped and a lost trace is not."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from awi_engine.core.errors import AwiError, NotATraceError
from awi_engine.formats import FORMATS, recognise
from awi_engine.sources.cursor import Cursor
from awi_engine.sources.inputs import SQLITE, TRACE_NAME, Input, shown
from awi_engine.sources.streams import opened

if TYPE_CHECKING:
    from awi_engine.formats.logs.application.config import LogConfig

_BEGINS_AS_OBJECT = re.compile(rb'(?:\xef\xbb\xbf)?[\s\[]*\{\s*"')
_BEGINS_AS_PAGE = re.compile(rb"<!doctype html>|# trace-\d")
_UNOPENED = {b"7z\xbc\xaf": "7z", b"Rar!": "RAR", b"\x04\x22\x4d\x18": "LZ4", b"\x1f\x9d": "compress"}
_TAR_MAGIC_AT = 257


def refusal(cursor: Cursor, values: Sequence[Any], formats: Sequence[str]) -> AwiError:
    """For a file in which none of `formats` was recognised. `values` are the records that it did hold."""
    source, head = cursor.source, cursor.head()
    if packing := next((name for magic, name in _UNOPENED.items() if head.startswith(magic)), None):
        return AwiError(f"{shown(source.path)}: is packed with {packing}, which is not opened. Unpack it first.")
    expected = "an agent trace" if len(formats) == len(FORMATS) else f"a trace of format {' or '.join(formats)}"
    looks = _looks(head, values[0] if values else ...)
    error = cursor.failure or NotATraceError(f"{shown(source.path)}: expected {expected}, but it {looks}.")
    broken = cursor.failure or not values or any(damage.lossy for damage in cursor.damage)
    meant_as_trace = TRACE_NAME.search(source.path) or _BEGINS_AS_OBJECT.match(head)
    return AwiError(str(error)) if broken and meant_as_trace and not source.named else error


def log_refusal(cursor: Cursor, values: Sequence[Any], config: "LogConfig") -> AwiError:
    """For a file that is no trace, and in which a log configuration finds no run."""
    path = shown(cursor.source.path)
    if any(map(config.event_of, values)):
        return AwiError(f"{path}: no event has a run's id under {', '.join(config.run_id_keys)}. Set runIdKeys.")
    if lost := next((each for each in cursor.damage if each.lost), None):
        return AwiError(f"{path}, line {lost.origin.line}: {lost.what}, and no event is left.")
    error = refusal(cursor, values, list(FORMATS))
    return type(error)(f"{path}: is no trace, and no line of it has JSON with `{config.event_key}`. Set eventKey.")


def refuse_tar(source: Input) -> None:
    """Its members' lines would read as one damaged file."""
    with opened(source, text=False) as (stream, _):
        if stream.read(_TAR_MAGIC_AT + 5)[_TAR_MAGIC_AT:] != b"ustar":
            return
    error = AwiError if any(map(TRACE_NAME.search, _tar_members(source))) else NotATraceError
    raise error(f"{shown(source.path)}: is a tar archive. Unpack it first.")


def _tar_members(source: Input) -> Iterator[str]:
    import tarfile

    with (
        opened(source, text=False) as (stream, _),
        suppress(tarfile.TarError),
        tarfile.open(fileobj=stream, mode="r|") as archive,
    ):
        yield from (member.name for member in archive)


def _looks(head: bytes, value: Any) -> str:
    if not head.strip():
        return "is empty"
    if other := recognise(value, FORMATS):
        return f"looks like format {other}"
    if head.startswith(SQLITE):
        return "is a database of no agent that we know, or a copy that lacks its -wal file"
    if b"\0" in head and not head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "looks like a picture" if head.startswith((b"\x89PNG", b"\xff\xd8", b"GIF8")) else "is binary data"
    if _BEGINS_AS_PAGE.match(head):
        return "is a page for people to read. Only an export --to awi, otlp or bundle can be opened again"
    if value is ...:
        return "is text, not JSON. An application's log is read with --log-config FILE"
    if type(value) is dict and value.keys() >= {"session_id", "stats"}:
        return "is only the answer of `gemini -o json`, without its calls. Open its session, or use -o stream-json"
    if type(value) is dict and "event" in value:
        return "looks like an application's log, which is read with --log-config FILE"
    kinds = {dict: "object", list: "array", str: "string", type(None): "null", bool: "boolean"}
    kind = kinds.get(type(value), "number")
    return f"holds a JSON {kind}" + (" in no format that we know" if kind in ("object", "array") else "")
