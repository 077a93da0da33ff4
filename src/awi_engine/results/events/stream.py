"""Traces to events. A trace that has grown gives only the events that are new."""

from collections.abc import Iterator
from typing import Any, cast

from awi_engine.analysis.chronology import Moment, chronology
from awi_engine.analysis.shape import TOP, Shape
from awi_engine.core.content import operation_content
from awi_engine.core.errors import AwiError
from awi_engine.core.jsontext import dump
from awi_engine.core.model import UNSET, Operation, Trace, operation_alias, resolve, trace_alias
from awi_engine.core.result import milliseconds
from awi_engine.core.times import format_time
from awi_engine.privacy.names import safe_name
from awi_engine.privacy.redact import Level, Redactor
from awi_engine.results.events.shapes import Event, Payload

_INPUTS, _OUTPUTS = ("arguments", "messages"), ("error", "result")
CONTENT_KEYS = (*_INPUTS, *_OUTPUTS, "metadata")


class _Told:
    """What the stream has said of one trace. An alias, once printed, is kept, though ranks shift as spans arrive."""

    def __init__(self, alias: str) -> None:
        self.alias = alias
        self.numbers: dict[str, int] = {}
        self.started: set[str] = set()
        self.finished: set[str] = set()
        self.gists: dict[str, int] = {}  # while the files are followed
        self.count = 0

    def number(self, operation: Operation) -> None:
        if operation.id not in self.numbers:
            self.numbers[operation.id] = self.count
            self.count += 1

    def forget(self, id_: str) -> None:
        del self.numbers[id_], self.gists[id_]
        self.started.discard(id_)
        self.finished.discard(id_)

    def alias_of(self, operation: Operation) -> str:
        return operation_alias(self.numbers[operation.id])


class EventStream:
    def __init__(self, content: Level | None = None, *, growing: bool = False) -> None:
        self._redactor = Redactor(content) if content else None
        self._growing = growing
        self._told: dict[str, _Told] = {}
        self._seq = 0

    def events(self, trace: Trace) -> Iterator[Event]:
        told = self._told.setdefault(trace.id, _Told(trace_alias(len(self._told))))
        for operation in trace.operations:
            told.number(operation)
        shape = Shape(trace)
        for moment in chronology(shape, growing=self._growing):
            operation = trace.operations[moment.operation]
            seen = told.finished if moment.finishes else told.started
            if operation.id not in seen:
                seen.add(operation.id)
                if self._growing:
                    told.gists[operation.id] = _gist(operation, finished=operation.id in told.finished)
                yield self._event(shape, moment, told)

    def start_over(self, trace: Trace) -> None:
        """Its files were rewritten, so an id that was seen before may now be that of another operation."""
        if told := self._told.get(trace.id):
            present = {operation.id: operation for operation in trace.operations}
            for id_, gist in list(told.gists.items()):
                if id_ not in present or _gist(present[id_], finished=id_ in told.finished) != gist:
                    told.forget(id_)

    def _event(self, shape: Shape, moment: Moment, told: _Told) -> Event:
        operation, parent = shape.operations[moment.operation], shape.parents[moment.operation]
        time = operation.start if moment.starts else operation.end
        payload = _facts(shape, moment)
        if self._redactor:
            payload |= self._redactor.value(_content(shape.trace, operation, moment))
        self._seq += 1
        event = Event(
            version=1,
            seq=self._seq,
            at=None if time is None else format_time(time),
            type=_type(operation, moment),
            traceId=told.alias,
            operationId=told.alias_of(operation),
            parentId=None if parent == TOP else told.alias_of(shape.operations[parent]),
            name=safe_name(operation.identity),
            payload=cast(Payload, payload),
        )
        if operation.garbled and moment.starts:
            event["invalidPayload"] = True
        return event


def _gist(operation: Operation, *, finished: bool) -> int:
    try:
        arguments = resolve(operation.arguments)
    except AwiError:  # rewritten once more
        arguments = None
    given = None if arguments is UNSET else dump(arguments)
    return hash((operation.name, operation.start, given, operation.status if finished else None))


def _type(operation: Operation, moment: Moment) -> str:
    if moment.starts and moment.finishes:
        subject = operation.mark or "event"
        return f"{subject}.failed" if operation.failed and subject != "retry" else subject
    verb = "started" if moment.starts else "declined" if operation.declined else "failed" if operation.failed else None
    return f"{operation.mark or operation.type}.{verb or 'finished'}"


def _facts(shape: Shape, moment: Moment) -> dict[str, Any]:
    operation = shape.operations[moment.operation]
    facts: dict[str, Any] = {}
    if operation.model not in (None, operation.identity):
        facts["model"] = safe_name(operation.model)
    if not moment.finishes:
        return facts
    facts["status"] = None if operation.status == "unknown" else operation.status
    if operation.duration is not None and not moment.starts:
        facts["durationMs"] = milliseconds(operation.duration)
    facts |= {"exitCode": operation.exit_code, "decision": operation.decision}
    if (usage := operation.usage) and moment.operation in shape.metered:  # so that a collector's sum counts each once
        facts |= {
            "inputTokens": usage.input,
            "outputTokens": usage.output,
            "totalTokens": usage.total if usage.input is None or usage.output is None else None,
            "cacheReadTokens": usage.cache_read,
            "cacheWriteTokens": usage.cache_write,
            "tokensAreLowerBound": usage.at_least or None,
        }
    return {key: value for key, value in facts.items() if value is not None}


def _content(trace: Trace, operation: Operation, moment: Moment) -> dict[str, Any]:
    """Metadata is all that an instant has to say. On a span it mostly repeats the arguments and the result."""
    keys = _OUTPUTS if not moment.starts else CONTENT_KEYS if moment.finishes else _INPUTS
    content = operation_content(operation, trace)
    return {key: content[key] for key in keys if key in content}
