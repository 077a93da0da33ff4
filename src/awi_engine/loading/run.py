"""The files of one run, and the readers that they feed."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from msgspec import Struct

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.errors import AwiError, NotATraceError
from awi_engine.core.model import Origin, Trace
from awi_engine.core.profiles import DEFAULT, Profile
from awi_engine.formats import FORMATS, agent_of, reader_class, recognise
from awi_engine.formats.assemble import assemble
from awi_engine.formats.reader import Reader
from awi_engine.sources.cursor import Cursor
from awi_engine.sources.inputs import Input, shown
from awi_engine.sources.records import Record

_SEARCHED_RECORDS = 10_000
_JSON_NAME = re.compile(r"\.(?:json|jsonl|ndjson)(?:\.gz|\.zst)?$", re.IGNORECASE)
_SYNONYMS = {"otlp": "otel"}


class Options(Struct, frozen=True):
    profile: Profile = DEFAULT
    input_format: str = "auto"

    def formats(self) -> tuple[str, ...]:
        offered = self.profile.formats or tuple(FORMATS)
        wanted = _SYNONYMS.get(self.input_format, self.input_format)
        if wanted != "auto" and wanted not in offered:
            raise AwiError(f"Unknown input format {wanted!r}: expected auto, {', '.join(offered)}.")
        return offered if wanted == "auto" else (wanted,)


class Run:
    def __init__(self, inputs: Iterable[Input], options: Options, *, growing: bool = False) -> None:
        self.inputs = list(inputs)
        self.options = options
        self.growing = growing
        self._start()

    def _start(self) -> None:
        typed = reader_class(self.options.formats()[0]).typed  # asking the others would import them all
        self.cursors = {source.path: Cursor(source, typed) for source in self.inputs}
        self._formats: dict[str, str] = {}
        self._readers: dict[str, Reader] = {}

    def read(self) -> None:
        """Reads every file to its end, with the companions that the readers ask for."""
        for cursor in list(self.cursors.values()):
            self._read(cursor)
        self._read_companions()

    def refresh(self) -> bool:
        """Reads what was appended since, or starts over if a file was replaced. False if nothing has changed."""
        changes = {path: cursor.change() for path, cursor in self.cursors.items()}
        grown = [path for path, change in changes.items() if change == "grew"]
        if "replaced" in changes.values() or not self._formats.keys() >= set(grown):
            self._start()
            self.read()
            return True
        for path in grown:
            self._feed(self._readers[self._formats[path]], self.cursors[path].records(growing=self.growing))
        return self._read_companions() or bool(grown)

    def traces(self) -> list[Trace]:
        traces = assemble(chain.from_iterable(reader.traces() for reader in self._readers.values()), self._formats)
        for trace in traces:
            trace.agent = trace.agent or agent_of(trace.files.values())
        holders: list[Cursor | Reader] = [*self.cursors.values(), *self._readers.values()]
        if damage := [entry for holder in holders for entry in holder.damage]:
            if not traces and (lost := next((entry for entry in damage if entry.lost), None)):
                raise AwiError(
                    f"{shown(lost.origin.file)}, line {lost.origin.line}: {lost.what}, and no trace is left."
                )
            for trace in traces:  # a lost line may have belonged to any of them
                trace.damage = trace.damage + damage if trace.damage else damage
        return traces

    def _read_companions(self) -> bool:
        known = len(self.cursors)
        while paths := sorted(self._companions() - self.cursors.keys()):
            for path in paths:
                cursor = self.cursors[path] = Cursor(Input(path))
                try:
                    self._read(cursor)
                except AwiError:
                    cursor.damage = [Damage(DamageKind.UNREADABLE_COMPANION, Origin(path))]
        return len(self.cursors) > known

    def _companions(self) -> set[str]:
        return {os.path.realpath(path) for reader in self._readers.values() for path in reader.companions()}

    def _read(self, cursor: Cursor) -> None:
        formats = self.options.formats()
        if self.options.profile.documents_only:
            records: Iterator[Record | None] = iter([cursor.document(strict=True)])
        else:
            records = cursor.records(growing=self.growing)
        seen: list[Record] = []
        name = None
        for record in islice(records, _SEARCHED_RECORDS):
            if record is not None:
                seen.append(record)
                if name := recognise(record.value, formats):
                    break
        if name is None and cursor.head().startswith((b"\n", b"\0")):  # protobuf, bare or after its length
            binary = cursor.binary()
            if name := recognise(binary.value, formats):
                seen, records = [binary], iter(())
        if name is None:
            error = cursor.failure or self._no_trace(cursor, seen[0].value if seen else ...)
            # In a folder, JSON that was cut short or never written is a lost trace, and not clutter to skip.
            lost = (cursor.failure or not seen) and _JSON_NAME.search(cursor.source.path)
            raise AwiError(str(error)) if lost and not cursor.source.named else error
        self._formats[cursor.source.path] = name
        if name not in self._readers:
            self._readers[name] = reader_class(name)(self.options.profile)
        self._feed(self._readers[name], chain(seen, records))

    @staticmethod
    def _feed(reader: Reader, records: Iterable[Record | None]) -> None:
        for record in filter(None, records):
            reader.add(record)

    def _no_trace(self, cursor: Cursor, value: Any) -> NotATraceError:
        formats = self.options.formats()
        expected = "an agent trace" if len(formats) == len(FORMATS) else f"a trace of format {' or '.join(formats)}"
        return NotATraceError(
            f"{shown(cursor.source.path)}: expected {expected}, but it {_looks(cursor.head(), value)}."
        )


def _looks(head: bytes, value: Any) -> str:
    if not head.strip():
        return "is empty"
    if other := recognise(value, FORMATS):
        return f"looks like format {other}"
    if b"\0" in head and not head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "looks like a picture" if head.startswith((b"\x89PNG", b"\xff\xd8", b"GIF8")) else "is binary data"
    if value is ...:
        return "is text that holds no JSON"
    kinds = {dict: "object", list: "array", str: "string", type(None): "null", bool: "boolean"}
    kind = kinds.get(type(value), "number")
    return f"holds a JSON {kind}" + (" in no format that we know" if kind in ("object", "array") else "")
