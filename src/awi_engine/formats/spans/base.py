"""What all readers of spans share: each span becomes an operation as it arrives."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import UNSET, Later, Operation, Origin, Trace, resolve
from awi_engine.core.profiles import DEFAULT, Profile
from awi_engine.formats.fields import content_id
from awi_engine.formats.reader import EXPORT_KEY, Reader
from awi_engine.formats.spans.nesting import without_wrappers
from awi_engine.formats.spans.span import Span
from awi_engine.sources.records import LARGE_LINE, Line, Record, Stored

Found = Iterator[Span | DamageKind]


class SpanReader(Reader):
    revises = False  # a span may come again with more in it, so no one record holds the whole of it

    def __init__(self, profile: Profile) -> None:
        from awi_engine.formats.spans import dialects  # not needed to see that a file is of another format

        super().__init__(profile)
        self._capture_hint = dialects.capture_hint
        self.literal = profile.dialects == ("awi",)
        self.names: dict[str, str] = {}  # of traces, where the container records them
        self._convert = dialects.converter(profile.dialects)
        self._operations: dict[str, list[Operation]] = {}
        self._traces: dict[str, tuple[int, Trace]] = {}  # each with the number of spans that it was made from
        self._hints: dict[str, str] = {}
        self._counts: dict[str, int] = {}
        self._stand_ins: dict[str, str] = {}
        self._exports: dict[str, tuple[Any, Origin]] = {}  # the facts of traces that we exported

    @abstractmethod
    def spans(self, value: Any) -> Found:
        """The spans in one record, and the damage of each part of it that cannot be read."""

    def add(self, record: Record) -> None:
        origin, convert = record.origin, self._convert
        first = index = self._counts.get(origin.file, 0)
        # A first line is most often the whole file, which would be slow to parse again.
        line = record.line if origin.line > 1 and not self.revises else None
        trace_id, operations = "", []
        for span in self.spans(record.value):
            if isinstance(span, DamageKind):
                self.warn(span, origin)
                continue
            if span.id is None:
                span.id = _made_up(span, index)[:16]
                self.warn(DamageKind.NO_SPAN_ID, origin)
            if span.trace_id != trace_id:
                trace_id = span.trace_id or self._stand_in(span, origin)
                operations = self._operations.setdefault(trace_id, [])
                convert = self._convert
                if EXPORT_KEY in span.resource and not self.literal:
                    self._exports[trace_id] = span.resource[EXPORT_KEY], origin
                    convert, line = self._restore, None
            operation = convert(span, origin, index)
            if operation.type == "tool" and operation.arguments is UNSET and trace_id not in self._hints:
                self._hints[trace_id] = self._capture_hint(span)
            if line:
                _leave_on_disk(operation, type(self), line, index - first)
            operations.append(operation)
            index += 1
        self._counts[origin.file] = index

    def _restore(self, span: Span, origin: Origin, index: int) -> Operation:
        from awi_engine.formats.exported import restore_span

        if (operation := restore_span(span, origin, index)) is None:
            self.warn(DamageKind.EXPORT_STRIPPED, origin)
        return operation or self._convert(span, origin, index)

    def _stand_in(self, span: Span, origin: Origin) -> str:
        if origin.file not in self._stand_ins:
            self._stand_ins[origin.file] = _made_up(span, 0)
            self.warn(DamageKind.NO_TRACE_ID, origin)
        return self._stand_ins[origin.file]

    def traces(self) -> list[Trace]:
        for trace_id, operations in self._operations.items():
            if trace_id not in self._traces or self._traces[trace_id][0] != len(operations):
                self._traces[trace_id] = len(operations), self._trace(trace_id, operations)
        return [trace for _, trace in self._traces.values()]

    def _trace(self, trace_id: str, operations: list[Operation]) -> Trace:
        if self.literal:
            return Trace(trace_id, list(operations))
        if trace_id in self._exports:
            from awi_engine.formats.exported import restore_trace

            return restore_trace(Trace(trace_id, list(operations)), *self._exports[trace_id])
        if self.revises:
            operations = list({operation.id: operation for operation in operations}.values())
        name = self.names.get(trace_id) or _name(operations)
        return Trace(trace_id, without_wrappers(operations), name, capture_hint=self._hints.get(trace_id))


def _made_up(span: Span, index: int) -> str:
    return content_id([index, span.id, span.name, span.start, span.end])


def _name(operations: list[Operation]) -> str | None:
    """That of the first agent or workflow to start, as the root is often an HTTP request; else the root's."""
    leading = [operation for operation in operations if operation.type in ("agent", "workflow")]
    leading = leading or [operation for operation in operations if operation.parent_id is None]
    first = min(leading, key=lambda operation: (operation.start or 0, operation.id), default=None)
    return None if first is None or first.unnamed else first.name


def _leave_on_disk(operation: Operation, reader: type[SpanReader], line: Line, place: int) -> None:
    operation.extra = Later(_payload, (reader, line, place, "extra"))
    if operation.messages is not None:
        operation.messages = Later(_payload, (reader, line, place, "messages"))
    result = operation.result
    if result is not UNSET and (type(result) is not str or len(result) > LARGE_LINE):
        operation.result = Later(_payload, (reader, line, place, "result"))


def _payload(reader: type[SpanReader], line: Line, place: int, field: str) -> Any:
    from awi_engine.formats.spans import dialects

    operation = dialects.convert(_spans_on(reader, line)[place], Origin(line.path), place)
    return resolve(getattr(operation, field))


@lru_cache(maxsize=4)
def _spans_on(reader: type[SpanReader], line: Line) -> list[Span]:
    found = Stored(line, reader(DEFAULT).spans, ()).load()
    return [span for span in found if not isinstance(span, DamageKind)]
