"""What all readers of spans share: each span becomes an operation as it arrives."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

from awi_engine.formats import dialects
from awi_engine.formats.fields import content_id
from awi_engine.formats.reader import Reader
from awi_engine.formats.spans.span import Span
from awi_engine.model import Operation, Origin, Trace
from awi_engine.profiles import Profile
from awi_engine.sources.records import Record

NOT_A_SPAN = "an entry that is not a span was skipped"
Found = Iterator[Span | str]


class SpanReader(Reader):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._convert = dialects.converter(profile.dialects)
        self._operations: dict[str, list[Operation]] = {}
        self._hints: dict[str, str] = {}
        self._counts: dict[str, int] = {}
        self._stand_ins: dict[str, str] = {}

    @abstractmethod
    def spans(self, value: Any) -> Found:
        """The spans in one record, and a sentence for each part of it that cannot be read."""

    def add(self, record: Record) -> None:
        origin, convert = record.origin, self._convert
        index = self._counts.get(origin.file, 0)
        for span in self.spans(record.value):
            if isinstance(span, str):
                self.warn(span, origin)
                continue
            if span.id is None or span.trace_id is None:
                self._identify(span, origin, index)
            trace_id: str = span.trace_id  # type: ignore[assignment]
            operation = convert(span, origin, index)
            index += 1
            try:
                self._operations[trace_id].append(operation)
            except KeyError:
                self._operations[trace_id] = [operation]
        self._counts[origin.file] = index

    def _identify(self, span: Span, origin: Origin, index: int) -> None:
        made_up = content_id([index, span.id, span.name, span.start, span.end])
        if span.id is None:
            span.id = made_up[:16]
            self.warn("a span that has no id was given one", origin, lossy=False)
        if span.trace_id is None:
            span.trace_id = self._stand_ins.setdefault(origin.file, made_up)
            self.warn("spans that have no trace id are shown as one trace", origin, lossy=False)

    def traces(self) -> list[Trace]:
        return [Trace(trace_id, list(operations)) for trace_id, operations in self._operations.items()]
