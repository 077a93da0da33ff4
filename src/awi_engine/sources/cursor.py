"""Reads a file as JSON records, and later whatever was appended to it."""

import io
import json
import os
import sys
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO, Literal

from msgspec import ValidationError

from awi_engine.core.damage import Damage, DamageKind, Loss
from awi_engine.core.errors import AwiError, LimitError, NotATraceError
from awi_engine.core.jsontext import TOO_DEEP, nests_too_deep, parse, parse_plain, parse_unmeasured
from awi_engine.core.limits import INFLATED_LINES, MAX_DOCUMENT_BYTES
from awi_engine.core.model import Origin
from awi_engine.core.patterns import lazy
from awi_engine.sources.inputs import Input, shown
from awi_engine.sources.records import LARGE_LINE, Line, Record, checksum
from awi_engine.sources.streams import long_line, opened

_TOO_LARGE = f"one JSON document or line is larger than the limit of {MAX_DOCUMENT_BYTES // 2**20} MiB"
_RECORD_START = lazy(rb'(?<![:,\[ ])\{"')  # an object that is no member of another
_BEGINS_AS_RECORD = lazy(rb"\s*(?:\[\s*)?\{")
_PART_OF_RECORD = lazy(rb'":|\0|["\]}]\}\s*$')  # a crash leaves zeros where data was to be
_SAMPLE = 64
_OPENING = 16  # lines, read in small batches: one of them mostly tells the format, and so the shape of the rest
# Parsing and reading by turns, line by line, would push each other out of the processor's cache. With twice as much,
# the allocator hands each batch's memory back to the system, and has to fault it in again.
_BATCH_BYTES = 2**18


class _MaybeDocumentError(Exception):
    """The first line opens a value and does not close it."""


class Cursor:
    """A file may be one document, JSON Lines, or indented objects one after another.

    `typed` is offered the text of the first record, and may decode it straight into a reader's own shape.
    """

    def __init__(self, source: Input, typed: Callable[[bytes], Any] = lambda _: None) -> None:
        self.source, self._typed = source, typed
        self.shape: Callable[[bytes], Any] | None = None  # see `Reader.line_shape`
        self.damage: list[Damage] = []
        self._torn: tuple[int, int, DamageKind] | None = None  # a line cut short: its end, its place in `damage`
        self.failure: AwiError | None = None  # why the file is not one document, should it not be lines either
        self.offset = 0
        self.line = 0
        self._stamp: tuple[int, int, int] | None = None
        self._last_bytes: bytes | None = None  # those before `offset`; None if reading cannot go on from there

    def change(self) -> Literal["none", "grew", "replaced"]:
        """What has happened to the file since it was last read. A file that is gone keeps what it gave."""
        try:
            stamp = self._stat()
            if stamp is None or stamp == self._stamp:
                return "none"
            if self._last_bytes is None or self._stamp is None or stamp[0] != self._stamp[0]:
                return "replaced"
            with open(self.source.path, "rb") as file:
                return "grew" if self._bytes_before_offset(file) == self._last_bytes else "replaced"
        except OSError:
            return "none"

    def document(self, *, strict: bool) -> Record:
        """The file as one JSON document."""
        with opened(self.source) as (stream, _):
            self._stamp = self._stat()
            text = self._whole(stream)
        try:
            record = Record(self._typed(text) or parse(text, strict=strict), Origin(self.source.path))
        except LimitError as error:
            raise self._past(str(error)) from None
        except ValueError as error:
            raise NotATraceError(f"{shown(self.source.path)}: {_describe(error)}.") from None
        self.offset = len(text)
        return record

    def binary(self) -> Record:
        self.damage.clear()
        self._last_bytes = self._torn = None
        with opened(self.source, text=False) as (stream, _):
            return Record(self._whole(stream), Origin(self.source.path))

    def head(self) -> bytes:
        with opened(self.source, text=False) as (stream, _):
            return stream.read(_SAMPLE)

    def records(self, *, growing: bool = False) -> Iterator[Record | None]:
        """The records not yet read, with None for a bad line. While `growing`, an unfinished one is waited for."""
        return chain.from_iterable(self._batches(growing))

    def _batches(self, growing: bool) -> Iterator[list[Record | None]]:
        try:
            yield from self._lines(growing, first=self._last_bytes is None)
        except _MaybeDocumentError:
            self.offset = self.line = 0
            try:
                record = self.document(strict=False)
            except AwiError as error:
                self.failure = error
                yield from self._lines(growing, first=False)
            else:
                yield [record]

    def _lines(self, growing: bool, *, first: bool) -> Iterator[list[Record | None]]:
        with opened(self.source) as (stream, on_disk):
            self._stamp, self._last_bytes = self._stat(), None
            self.offset = stream.seek(self.offset) if self.offset else stream.tell() if on_disk else 0
            path, offset, number = self.source.path, self.offset, self.line
            most_lines = sys.maxsize if on_disk else INFLATED_LINES.for_size(self.source.size())
            batch: list[Record | None] = []
            plain_from = offset  # where to try the quick way next
            text = long_line(stream, MAX_DOCUMENT_BYTES + 1) if on_disk else stream.readline(MAX_DOCUMENT_BYTES + 1)
            while size := len(text):
                if size > MAX_DOCUMENT_BYTES:
                    raise self._past(_TOO_LARGE)
                lines, ahead, finished = 1 if text[-1] == 10 else 0, b"", True
                if size < 4 and not first and text.rstrip() == b"{":
                    text, ahead, finished = self._indented(text, stream)
                    size, lines = len(text), text.count(b"\n")
                origin = Origin(path, number + 1)
                try:
                    line = Line(path, offset, size, checksum(text)) if size > LARGE_LINE and on_disk else None
                    batch.append(Record((first and self._typed(text)) or parse_unmeasured(text), origin, line))
                    first = False
                except LimitError:
                    raise self._too_deep(origin) from None
                except ValueError as error:
                    if first and text.lstrip().startswith((b"{", b"[")):
                        raise _MaybeDocumentError from None
                    if growing and not (finished and text.endswith(b"\n")):
                        break
                    batch += self._salvage(text, origin, error, offset)
                    first = first and not batch
                offset += size
                number += lines
                if (most_lines := most_lines - 1) < 0:
                    raise self._too_many_lines()
                if on_disk and not (first or ahead) and offset >= plain_from:
                    yield self._handed_over(batch, offset, number)
                    while batch := self._plain_batch(stream):
                        yield batch
                    offset, number, plain_from = self.offset, self.line, self.offset + _BATCH_BYTES
                text = ahead or stream.readline(MAX_DOCUMENT_BYTES + 1)  # first, so that the old one is freed
                if offset > self.offset + _BATCH_BYTES:
                    yield self._handed_over(batch, offset, number)
                    batch = []
            yield self._handed_over(batch, offset, number)
            self._mark_last_line(at_end=bool(self._torn and self._torn[0] == offset))
            if on_disk and not first:
                self._last_bytes = self._bytes_before_offset(stream)

    def _plain_batch(self, stream: BinaryIO) -> list[Record | None]:
        """The next lines, if each is whole and sound, as nearly all are. Else none, and the stream stays put."""
        lines = io.BytesIO(stream.read(_BATCH_BYTES if self.shape or self.line > _OPENING else LARGE_LINE)).readlines()
        if len(lines) == 1 and not lines[0].endswith(b"\n"):
            lines[0] += stream.readline(MAX_DOCUMENT_BYTES)
        if lines and not lines[-1].endswith(b"\n"):  # reading on would copy the next batch through the buffer
            stream.seek(-len(lines.pop()), os.SEEK_CUR)
        try:
            if lines and len(lines[-1]) <= MAX_DOCUMENT_BYTES:
                return self._records_of(lines)
        except (ValueError, RecursionError, LimitError):
            pass
        stream.seek(self.offset)
        return []

    def _records_of(self, lines: list[bytes]) -> list[Record | None]:
        path, offset, number, shape = self.source.path, self.offset, self.line, self.shape
        records: list[Record | None] = []
        plain = []
        for text in lines:
            number += 1
            line = Line(path, offset, size, checksum(text)) if (size := len(text)) > LARGE_LINE else None
            offset += size
            if shape is not None:
                try:
                    records.append(Record(shape(text), Origin(path, number), line, text))
                except ValidationError:
                    pass
                else:
                    if not text.isascii():
                        text.decode()  # what is passed over is not checked for being UTF-8
                    continue
            plain.append(value := parse_plain(text))
            records.append(Record(value, Origin(path, number), line))
        if plain and nests_too_deep(plain):
            raise LimitError(TOO_DEEP)
        self.offset, self.line = offset, number
        return records

    def _handed_over(self, batch: list[Record | None], offset: int, line: int) -> list[Record | None]:
        records = list(filter(None, batch))
        if nests_too_deep([record.value for record in records]):
            raise self._too_deep(next(record.origin for record in records if nests_too_deep([record.value])))
        self.offset, self.line = offset, line
        return batch

    def _too_many_lines(self) -> LimitError:
        from awi_engine.sources.compression import swollen

        return swollen(self.source.path, f"{INFLATED_LINES.for_size(self.source.size()):,} lines")

    def _too_deep(self, origin: Origin) -> LimitError:
        return self._past(f"line {origin.line}: {TOO_DEEP}")

    def _indented(self, opening: bytes, stream: BinaryIO) -> tuple[bytes, bytes, bool]:
        """An object printed over several lines, the line read past it if any, and whether more of it may come."""
        text = bytearray(opening)
        while line := stream.readline(MAX_DOCUMENT_BYTES + 1):
            if line.startswith(b"{"):
                return bytes(text), line, True
            text += line
            if len(text) > MAX_DOCUMENT_BYTES:
                raise self._past(_TOO_LARGE)
            if line.startswith(b"}"):
                return bytes(text), b"", True
        return bytes(text), b"", False

    def _salvage(self, text: bytes, origin: Origin, error: ValueError, offset: int) -> list[Record | None]:
        """Whole records in a bad line: those that bare carriage returns part, or one written after half of another."""
        if not text.strip():
            if self._torn and self._torn[0] == offset:
                self._torn = offset + len(text), *self._torn[1:]
            return []
        if b"\r" in text.strip() and b"\n" not in text.strip():
            pieces = [piece for piece in text.splitlines() if piece.strip()]
            found = [_record(piece, origin) for piece in pieces]
        else:
            starts = islice(_RECORD_START.finditer(text, 1), _SAMPLE)
            found = [None, *islice(filter(None, (_record(text[at.start() :], origin) for at in starts)), 1)]
        if None in found:
            self.damage.append(Damage(kind := _kind_of_bad_line(text, error), origin))
            if kind.loss is Loss.CERTAIN and found == [None] and _is_cut(text, error):
                self._mark_last_line(at_end=False)
                self._torn = offset + len(text), len(self.damage) - 1, kind
        return found

    def _mark_last_line(self, *, at_end: bool) -> None:
        """A line that is cut short is no lost record for as long as nothing follows it."""
        if self._torn:
            _, place, kind = self._torn
            self.damage[place] = Damage(DamageKind.TORN_LAST_LINE if at_end else kind, self.damage[place].origin)

    def _whole(self, stream: BinaryIO) -> bytes:
        text = bytearray()
        while chunk := stream.read(2**24):
            text += chunk
            if len(text) > MAX_DOCUMENT_BYTES:
                raise self._past(_TOO_LARGE)
        return bytes(text)

    def _past(self, limit: str) -> LimitError:
        return LimitError(f"{shown(self.source.path)}: {limit}.")

    def _stat(self) -> tuple[int, int, int] | None:
        if self.source.data is not None:
            return None
        status = os.stat(self.source.path)
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _bytes_before_offset(self, file: BinaryIO) -> bytes:
        start = file.seek(max(0, self.offset - LARGE_LINE))
        return file.read(self.offset - start)


def _record(text: bytes, origin: Origin) -> Record | None:
    try:
        return Record(parse(text), origin)
    except (ValueError, LimitError):
        return None


def _kind_of_bad_line(text: bytes, error: ValueError) -> DamageKind:
    if not _BEGINS_AS_RECORD.match(text):
        return DamageKind.FRAGMENT if _PART_OF_RECORD.search(text) else DamageKind.OTHER_TEXT
    undecodable = isinstance(error, UnicodeDecodeError) and 0 not in text
    return DamageKind.UNDECODABLE_LINE if undecodable else DamageKind.INVALID_LINE


def _is_cut(text: bytes, error: ValueError) -> bool:
    """Whether a bad line is the start of a good one."""
    if isinstance(error, UnicodeDecodeError):
        return error.end >= len(text.rstrip())
    return not text.endswith(b"\n") or (isinstance(error, json.JSONDecodeError) and _ends_early(error))


def _ends_early(error: json.JSONDecodeError) -> bool:
    return error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")


def _describe(error: ValueError) -> str:
    if isinstance(error, UnicodeDecodeError):
        return f"is not UTF-8 text at byte {error.start}; save it as UTF-8"
    if not isinstance(error, json.JSONDecodeError):
        return f"is not valid JSON: {str(error).partition(':')[0]}"
    cut = _ends_early(error)
    what = "it ends in mid-value, so it was cut short or is still being written" if cut else error.msg.lower()
    return f"is not valid JSON at line {error.lineno}, column {error.colno}: {what}"
