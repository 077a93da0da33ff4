"""A trace while its spans and log events come in, in any order."""

from copy import copy
from functools import reduce
from typing import Any

from msgspec.structs import replace

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.model import UNSET, Operation, Origin, Trace, Usage
from awi_engine.formats.reader import Sketch
from awi_engine.formats.spans import dialects
from awi_engine.formats.spans.producers.producer import Producer
from awi_engine.formats.spans.span import Event, Span, Totals
from awi_engine.formats.spans.twins import Nesting, echo, joined, merge_twins, outermost_first
from awi_engine.formats.stated import Stated, reconciled


class Draft:
    def __init__(self, trace_id: str) -> None:
        self.id = trace_id
        self.operations: list[Operation] = []
        self.export: tuple[Any, Origin] | None = None  # its facts, if we exported it
        self.stated: Stated | None = None  # the platform's own totals
        self.first_heard: Origin | None = None  # its first log event
        self.scopes: dict[str, set[str]] = {"model": set(), "tool": set()}  # the instrumentations that wrote calls
        self.replies: dict[str, str] = {}  # by a model call's id, that which the provider gave its reply
        self.told: dict[str, list[Operation]] = {}  # by a call's id, its twins in other traces
        self.echoes: set[str] = set()  # the ids of calls that are counted in another trace
        self._hint: str | None = None
        self._produced: dict[Producer, list[int]] = {}  # places in `operations`
        self._last_scope: dict[str, object] = {}
        self._nesting = Nesting()
        self._leader: Operation | None = None
        self._surveyed = 0  # how many operations those two know of
        self._suspects: list[tuple[Operation, DamageKind]] = []
        self._places: dict[str, int] = {}  # by id, as far as a revision has needed them
        self._placed = 0
        self._of_spans: dict[str, list[Event]] = {}
        self._awaited: dict[str, Origin] = {}
        self._logged: list[Event] = []  # those that a producer places
        self._with_events: dict[int, tuple[int, Operation]] = {}  # by place, with the number of events taken in

    def add(self, span: Span, operation: Operation, producer: Producer | None) -> None:
        if span.revised and (place := self._place_of(operation.id)) is not None:
            self.operations[place] = operation
            self._leader, self._surveyed = None, 0
            return
        if operation.type in self.scopes and self._last_scope.get(operation.type) is not span.scope:
            self._last_scope[operation.type] = span.scope
            self.scopes[operation.type].add(str(span.scope.get("name")))
        if producer:
            self._produced.setdefault(producer, []).append(len(self.operations))
        if operation.type == "tool":
            if operation.arguments is UNSET and self._hint is None:
                self._hint = producer.hint if producer else dialects.capture_hint(span)
        elif operation.type == "model":
            if (reply := span.attributes.get("gen_ai.response.id")) and type(reply) is str:
                self.replies[operation.id] = reply
        elif operation.type == "generic" and not producer and (kind := dialects.not_understood(span, operation)):
            self._suspects.append((operation, kind))
        self.operations.append(operation)

    def _place_of(self, span_id: str) -> int | None:
        for place in range(self._placed, len(self.operations)):
            self._places[self.operations[place].id] = place
        self._placed = len(self.operations)
        return self._places.get(span_id)

    def state(self, totals: Totals, origin: Origin) -> None:
        self.stated = Stated(origin, Usage(totals.input, totals.output))

    def hear(self, event: Event, span_id: str | None, origin: Origin) -> None:
        """Without `span_id`, it is for the producer's reader to place."""
        self.first_heard = self.first_heard or origin
        if span_id is None:
            self._logged.append(event)
        else:
            self._awaited.setdefault(span_id, origin)
            self._of_spans.setdefault(span_id, []).append(event)

    def sketch(self, name: str | None) -> Sketch | None:
        """None while there is nothing to show. The operations that it returns are never changed afterwards."""
        if not self.operations:
            return None
        rough = Trace(self.id, list(self.operations), capture_hint=self._hint)
        if self.export:
            from awi_engine.formats.exported import restore_trace

            return Sketch(restore_trace(Trace(self.id, rough.operations), *self.export))
        fresh, self._surveyed = self.operations[self._surveyed :], len(self.operations)
        self._nesting.add(fresh)
        self._leader = _leader([self._leader, *fresh] if self._leader else fresh)
        if self._produced or self.echoes:  # then not every span is a row
            trace = self._finished(rough, name)
            return Sketch(trace) if trace else None
        now = copy(self)
        now._suspects, now._awaited = list(self._suspects), dict(self._awaited)
        return Sketch(rough, lambda: now._finished(rough, name) or rough)

    def _finished(self, rough: Trace, name: str | None) -> Trace | None:
        trace = replace(rough, operations=list(rough.operations), damage=[])
        if self._of_spans:
            self._take_in_events(trace)
        nested = self._nesting.possible or bool(self._produced or self._of_spans)
        side_by_side = any(len(each) > 1 for each in self.scopes.values())
        merged = False
        if nested or side_by_side or self.stated or self.told or self.echoes:
            if not (operations := self._shown(trace)):
                return None
            calls = sum(map(_is_call, operations))
            if (self.told or self.echoes) and not self._share_calls(operations):
                return None
            merge_twins(operations, self.replies, nested=nested, side_by_side=side_by_side)
            trace.operations, merged = operations, sum(map(_is_call, operations)) < calls
        trace.name = name or trace.name or (self._leader.name if self._leader and not self._leader.unnamed else None)
        if self._suspects:
            trace.damage += _not_understood(self._suspects, trace.operations)
        # A platform counts a call that was recorded twice as two.
        return reconciled(trace, [self.stated]) if self.stated and not merged else trace

    def _share_calls(self, operations: list[Operation]) -> bool:
        """False if the trace is nothing but a call of another."""
        own = any(
            each.id not in self.echoes and (each.type != "generic" or each.parent_id is None) for each in operations
        )
        for place, operation in enumerate(operations):
            if operation.id in self.echoes:
                operations[place] = echo(operation)
            elif operation.id in self.told:
                operations[place] = reduce(joined, sorted(self.told[operation.id], key=outermost_first), operation)
        return own

    def _shown(self, trace: Trace) -> list[Operation]:
        """Each once, and those of a known producer as its reader has them."""
        operations = trace.operations
        repeats = _repeats(operations)
        trace.damage += [Damage(DamageKind.SENT_TWICE, operations[place].origin) for place in sorted(repeats)]
        produced = repeats.union(*self._produced.values())
        shown = [operation for place, operation in enumerate(operations) if place not in produced]
        for producer, places in self._produced.items():
            if len(places) == len(operations):
                if producer.chatters and not any(each.type != "generic" or each.usage for each in operations):
                    return []
                trace.name, trace.harness, trace.conversational = producer.name, producer.name, True
            shown += producer.relate(
                [replace(operations[at]) for at in places if at not in repeats], self._logged, trace
            )
        return shown

    def _take_in_events(self, trace: Trace) -> None:
        """A span with log events is read again, as if it had held them."""
        unplaced = dict(self._awaited)
        for place, operation in enumerate(trace.operations):
            if events := list(self._of_spans.get(operation.id, ())):
                unplaced.pop(operation.id, None)
                if self._with_events.get(place, (0,))[0] != len(events):
                    span = operation.extra.span()
                    span = replace(span, events=[*span.events, *events])
                    self._with_events[place] = (
                        len(events),
                        dialects.convert(span, operation.origin, operation.index or 0),
                    )
                trace.operations[place] = self._with_events[place][1]
        trace.damage += [Damage(DamageKind.EVENT_WITHOUT_SPAN, origin) for origin in unplaced.values()]


def _repeats(operations: list[Operation]) -> set[int]:
    """The places of spans that only came again, as when a sender retries."""
    first: dict[str, Operation] = {}
    return {
        place
        for place, again in enumerate(operations)
        if (one := first.setdefault(again.id, again)) is not again and again.extra.span() == one.extra.span()
    }


def _is_call(operation: Operation) -> bool:
    return operation.type in ("tool", "model")


def _not_understood(suspects: list[tuple[Operation, DamageKind]], operations: list[Operation]) -> list[Damage]:
    """Frameworks repeat a call's marks on the spans around it and inside it, so only the others are counted."""
    parents = {operation.id: operation.parent_id for operation in operations}
    calls = {operation.id for operation in operations if _is_call(operation)}
    around: set[str | None] = {None}
    for call in calls:
        above: str | None = call
        while above not in around:
            around.add(above)
            above = parents.get(above or "")
    return [
        Damage(kind, suspect.origin)
        for suspect, kind in suspects
        if suspect.id not in around and suspect.parent_id not in calls
    ]


def _leader(operations: list[Operation]) -> Operation | None:
    """What names a trace: the first agent or workflow to start, as the root is often an HTTP request; else the root."""
    leading = [operation for operation in operations if operation.type in ("agent", "workflow")]
    leading = leading or [operation for operation in operations if operation.parent_id is None]
    return min(leading, key=lambda operation: (operation.start or 0, operation.id), default=None)
