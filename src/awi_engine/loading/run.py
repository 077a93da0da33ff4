"""The files of one run, and the readers that they feed."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.errors import AwiError
from awi_engine.core.model import Origin, Trace
from awi_engine.core.profiles import DEFAULT, Profile
from awi_engine.core.run_ids import run_id
from awi_engine.formats import FORMATS, agent_of, reader_class, recognise, typed
from awi_engine.formats.assemble import assemble
from awi_engine.formats.reader import LogReader, Reader, Sketch
from awi_engine.loading.strangers import other_format
from awi_engine.sources.cursor import Cursor
from awi_engine.sources.inputs import SQLITE, Input, file_of, first_bytes, shown
from awi_engine.sources.records import Record

if TYPE_CHECKING:
    from awi_engine.formats.logs.application.config import LogConfig

_APPLICATION_LOG = "application-log"  # not among FORMATS, as only a log configuration tells one
_SEARCHED_RECORDS = 10_000
_SYNONYMS = {"otlp": "otel"}


class Options(Struct, frozen=True):
    profile: Profile = DEFAULT
    input_format: str = "auto"
    log_config: "LogConfig | None" = None

    @staticmethod
    def of(profile: Profile, input_format: str, log_config: str | os.PathLike[str] | None) -> "Options":
        """`log_config` is a file's path."""
        if log_config is None:
            return Options(profile, input_format)
        if profile.formats:
            raise AwiError("The profile awi reads no application logs.")
        from awi_engine.formats.logs.application.config import read_log_config

        return Options(profile, input_format, read_log_config(os.fspath(log_config)))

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
        decode = partial(typed, self.options.formats())
        self.cursors = {source.path: self._cursor(source, decode) for source in self.inputs}
        self.reading = object()  # a new one whenever the files are read from their start
        self._formats: dict[str, str] = {}
        self._readers: dict[str, Reader] = {}

    def _cursor(self, source: Input, decode: Callable[[bytes], Any]) -> Cursor:
        if source.data is not None:
            head = source.data[: len(SQLITE)]
        else:  # logs come by the thousand, and need not be opened twice
            head = b"" if source.path.endswith(".jsonl") else first_bytes(file_of(source.path))
        if head.startswith((SQLITE, b"PK")) and not self.options.profile.documents_only:
            from awi_engine.sources import containers

            if head == SQLITE:
                return containers.DatabaseCursor(source)
            if containers.holds_evaluation(source):
                return containers.EvaluationCursor(source)
        if config := self.options.log_config:
            from awi_engine.formats.logs.application.lines import LogCursor

            return LogCursor(source, config)
        return Cursor(source, decode)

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
            self._feed(self._formats[path], self.cursors[path].records(growing=self.growing))
        return self._read_companions() or bool(grown)

    def traces(self) -> list[Trace]:
        return self.assembled(self.pieces())

    def pieces(self) -> list[Trace]:
        """The traces as the readers have them: not yet merged, sorted or linked."""
        return [piece for reader in self._readers.values() for piece in reader.traces()]

    def sketches(self) -> list[Sketch]:
        return [sketch for reader in self._readers.values() for sketch in reader.sketches()]

    def assembled(self, pieces: list[Trace]) -> list[Trace]:
        traces = assemble(pieces, self._formats)
        if self.inputs and all(source.runs for source in self.inputs):
            traces = [trace for trace in traces if any(run_id(trace.id) in source.runs for source in self.inputs)]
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
        while wanted := self._companions():
            for path, name in sorted(wanted.items()):
                cursor = self.cursors[path] = Cursor(Input(path))
                try:
                    if name is None:
                        self._read(cursor)
                    else:
                        self._read_sidecar(cursor, name)
                except AwiError:
                    cursor.damage = [Damage(DamageKind.UNREADABLE_COMPANION, Origin(path))]
        return len(self.cursors) > known

    def _companions(self) -> dict[str, str | None]:
        """Those not yet read, each with its format where it cannot tell that itself."""
        wanted: dict[str, str | None] = {}
        for name, reader in self._readers.items():
            wanted |= dict.fromkeys(reader.companions()) | dict.fromkeys(reader.sidecars(), name)
        real = {os.path.realpath(path): name for path, name in wanted.items() if path not in self.cursors}
        return {path: name for path, name in real.items() if path not in self.cursors}

    def _read_sidecar(self, cursor: Cursor, name: str) -> None:
        self._formats[cursor.source.path] = name
        self._readers[name].add(cursor.document(strict=False))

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
                if name := self._as_log(record.value) or recognise(record.value, formats):
                    break
        if name is None and (config := self.options.log_config):  # a log's first run may come after any number of lines
            for record in filter(None, records):
                if config.event_of(record.value):
                    seen.append(record)
                    if name := self._as_log(record.value):
                        break
        if cursor.damage or cursor.failure:
            from awi_engine.loading.refusals import refuse_tar

            refuse_tar(cursor.source)
        if name is None and cursor.head().startswith((b"\n", b"\0")):  # protobuf, bare or after its length
            binary = cursor.binary()
            if name := recognise(binary.value, formats):
                seen, records = [binary], iter(())
        if name is None:
            from awi_engine.loading.refusals import refusal

            if config := self.options.log_config:
                from awi_engine.loading.refusals import log_refusal

                raise log_refusal(cursor, [record.value for record in seen], config)
            raise refusal(cursor, [record.value for record in seen], formats)
        self._formats[cursor.source.path] = name
        if name not in self._readers:
            self._readers[name] = self._new_reader(name)
        cursor.shape = self._readers[name].line_shape()
        self._feed(name, chain(seen, records))

    def _as_log(self, value: Any) -> str | None:
        config, line = self.options.log_config, value[0] if type(value) is list and value else value
        return _APPLICATION_LOG if config and config.event_of(line) and config.run_of(line) else None

    def _new_reader(self, name: str) -> Reader:
        if name == _APPLICATION_LOG and self.options.log_config:
            from awi_engine.formats.logs.application.reader import ApplicationLogReader

            return ApplicationLogReader(self.options.profile, self.options.log_config)
        return reader_class(name)(self.options.profile)

    def _feed(self, name: str, records: Iterable[Record | None]) -> None:
        reader = self._readers[name]
        own = FORMATS[name].signature[0] if name in FORMATS else frozenset()
        add_line = reader.add_line if isinstance(reader, LogReader) else reader.add
        for record in filter(None, records):
            if record.text is not None or (type(value := record.value) is dict and value.keys() >= own):  # as most are
                add_line(record)
            elif name != _APPLICATION_LOG and (other := other_format(record.value, name)):
                reader.warn(DamageKind.OTHER_FORMAT, record.origin, f"it looks like {other}, so give it its own file")
            else:
                reader.add(record)
