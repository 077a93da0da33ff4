"""What all readers of spans share: each span becomes an operation as it arrives."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.model import UNSET, Later, Operation, Origin, Trace, resolve
from awi_engine.core.profiles import DEFAULT, Profile
from awi_engine.formats.fields import content_id
from awi_engine.formats.reader import EXPORT_KEY, Reader, Sketch
from awi_engine.formats.spans.pages import Page, Pages
from awi_engine.formats.spans.span import LogEvent, Source, Span, Totals
from awi_engine.sources.records import LARGE_LINE, Line, Record, Stored

if TYPE_CHECKING:
    from awi_engine.formats.spans.draft import Draft

Found = Iterator[Span | LogEvent | Page | Totals | DamageKind]


class SpanReader(Reader):
    revises = False  # a span may come again with more in it, so no one record holds the whole of it

    def __init__(self, profile: Profile) -> None:
        from awi_engine.formats.spans import (  # not needed to see that a file is of another format
            dialects,
            draft,
            echoes,
            producers,
        )

        super().__init__(profile)
        self.literal = profile.dialects == ("awi",)
        self.names: dict[str, str] = {}  # of traces, where the container records them
        self._convert = dialects.converter(profile.dialects)
        self._producer_of = producers.producer_of
        self._content_events = dialects.older.EVENTS
        self._new_draft = draft.Draft
        self._drafts: dict[str, Draft] = {}
        self._grown: dict[str, None] = {}
        self._sketches: dict[str, Sketch] = {}
        self._echoes = echoes.Echoes()
        self.gone: list[str] = []  # the ids of traces that turned out to be calls of others
        self._pages = Pages()
        self._counts: dict[str, int] = {}
        self._stand_ins: dict[str, str] = {}

    @abstractmethod
    def spans(self, value: Any) -> Found:
        """The spans in one record, what else it tells of them, and the damage of each part that cannot be read."""

    def add(self, record: Record) -> None:
        origin, convert = record.origin, self._convert
        first = index = self._counts.get(origin.file, 0)
        # A first line is most often the whole file, which would be slow to parse again.
        line = record.line if origin.line > 1 and not self.revises else None
        last: Span | None = None
        trace_ids: set[str] = set()
        for span in self.spans(record.value):
            if not isinstance(span, Span):
                self._note(span, origin, trace_ids)
                continue
            if span.id is None:
                span.id = _made_up(span, index)[:16]
                self.warn(DamageKind.NO_SPAN_ID, origin)
            if last is None or span.trace_id != last.trace_id or span.scope is not last.scope:  # neighbours share both
                last = span
                exported = EXPORT_KEY in span.resource and not self.literal
                producer = None if self.literal or exported else self._producer_of(span.resource, span.scope)
                session = producer.run_of(span.attributes) if producer else None
                draft = self._draft(session or span.trace_id or self._stand_in(span, origin))
                trace_ids.add(draft.id)
                convert = self._restore if exported else producer.convert if producer else self._convert
                if exported:
                    draft.export = span.resource[EXPORT_KEY], origin
            operation = convert(span, origin, index)
            draft.add(span, operation, producer)
            if line and not (producer or exported):
                _leave_on_disk(operation, type(self), line, index - first)
            index += 1
        self._counts[origin.file] = index

    def _note(self, found: LogEvent | Page | Totals | DamageKind, origin: Origin, trace_ids: set[str]) -> None:
        if isinstance(found, DamageKind):
            self.warn(found, origin)
        elif isinstance(found, Page):
            self._pages.add(found, origin, trace_ids)
        elif isinstance(found, Totals):
            self._draft(found.trace_id).state(found, origin)
        elif producer := self._producer_of(found.resource, found.scope):
            if found.event.name in producer.events:
                if run := producer.run_of(found.event.attributes) or found.trace_id:
                    self._draft(run).hear(found.event, None, origin)
                else:
                    self.warn(DamageKind.EVENT_WITHOUT_SPAN, origin)
        elif found.event.name in self._content_events:
            if found.trace_id and found.span_id:
                self._draft(found.trace_id).hear(found.event, found.span_id, origin)
            else:
                self.warn(DamageKind.EVENT_WITHOUT_SPAN, origin)

    def _draft(self, trace_id: str) -> "Draft":
        self._grown[trace_id] = None
        if trace_id not in self._drafts:
            self._drafts[trace_id] = self._new_draft(trace_id)
        return self._drafts[trace_id]

    def _restore(self, span: Span, origin: Origin, index: int) -> Operation:
        from awi_engine.formats.spans.restoring import restore_span

        if (operation := restore_span(span, origin, index)) is None:
            self.warn(DamageKind.EXPORT_STRIPPED, origin)
        return operation or self._convert(span, origin, index)

    def _stand_in(self, span: Span, origin: Origin) -> str:
        if origin.file not in self._stand_ins:
            self._stand_ins[origin.file] = _made_up(span, 0)
            self.warn(DamageKind.NO_TRACE_ID, origin)
        return self._stand_ins[origin.file]

    def grown(self) -> list[Sketch]:
        """The traces that are new or have grown since any were last asked for."""
        grown, self._grown = self._grown, {}
        if self.literal:
            found = [Sketch(Trace(each, list(self._drafts[each].operations))) for each in grown]
        else:
            grown |= dict.fromkeys(sorted(self._echoes.find(self._drafts[each] for each in grown)))
            made = {each: self._drafts[each].sketch(self.names.get(each)) for each in grown}
            found = list(filter(None, made.values()))
            for each, sketch in made.items():
                if sketch is None and each in self._sketches:
                    del self._sketches[each]
                    self.gone.append(each)
        self._sketches.update((sketch.rough.id, sketch) for sketch in found)
        return found

    def sketches(self) -> list[Sketch]:
        self.grown()
        if missing := self.missing():
            return [Sketch(each.rough, partial(_lacking, each, missing)) for each in self._sketches.values()]
        return list(self._sketches.values())

    def traces(self) -> list[Trace]:
        return [sketch.finished() for sketch in self.sketches()]

    def missing(self) -> list[Damage]:
        """What the records so far point to and do not hold."""
        unplaced = [draft.first_heard for draft in self._drafts.values() if not draft.operations]
        return [Damage(DamageKind.MORE_PAGES, origin) for origin in self._pages.unfinished()] + [
            Damage(DamageKind.EVENT_WITHOUT_SPAN, origin) for origin in unplaced if origin
        ]


def _lacking(sketch: Sketch, missing: list[Damage]) -> Trace:
    trace = sketch.finished()
    return replace(trace, damage=trace.damage + missing)


def _made_up(span: Span, index: int) -> str:
    return content_id([index, span.id, span.name, span.start, span.end])


class _OnDisk(Source, gc=False):
    reader: type[SpanReader]
    line: Line
    place: int

    def span(self) -> Span:
        return _spans_on(self.reader, self.line)[self.place]


def _leave_on_disk(operation: Operation, reader: type[SpanReader], line: Line, place: int) -> None:
    operation.extra = _OnDisk(reader, line, place)
    for field in ("messages", "instructions", "tool_definitions") if operation.type == "model" else ():
        if getattr(operation, field) is not None:
            setattr(operation, field, Later(_payload, (reader, line, place, field)))
    result = operation.result
    if result is not UNSET and (type(result) is not str or len(result) > LARGE_LINE):
        operation.result = Later(_payload, (reader, line, place, "result"))


def _payload(reader: type[SpanReader], line: Line, place: int, field: str) -> Any:
    from awi_engine.formats.spans import dialects

    operation = dialects.convert(_spans_on(reader, line)[place], Origin(line.path), place)
    return resolve(getattr(operation, field))


@lru_cache(maxsize=4)
def _spans_on(reader: type[SpanReader], line: Line) -> list[Span]:
    return [span for span in Stored(line, reader(DEFAULT).spans, ()).load() if isinstance(span, Span)]
