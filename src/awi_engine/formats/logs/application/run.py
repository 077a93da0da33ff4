"""One run's events to its trace. A start and its end are one operation, and nothing is nested by time alone."""

from collections import Counter, deque
from math import isclose
from typing import Any

from msgspec.structs import replace

from awi_engine.core.jsontext import dump
from awi_engine.core.model import Ending, Operation, Trace
from awi_engine.formats.fields import content_id, minted_id
from awi_engine.formats.logs.application.config import LogConfig, Redaction, id_text, member
from awi_engine.formats.logs.application.events import Event, describe, instant
from awi_engine.formats.logs.application.lines import LINE_TIME
from awi_engine.formats.stated import Stated, reconciled

_HINT = "Log each tool call's arguments under `arguments`, or name their key as argumentsKey in the log configuration."
_MAY_SUM_UP = ("agent", "generic")
_Key = tuple[str | None, ...]


class _Step:
    def __init__(self, operation: Operation, event: Event, place: int, parent: str | None) -> None:
        self.operation, self.first, self.fields = operation, event, event.fields
        self.place, self.parent = place, parent
        self.open = event.phase == "start" or not event.settled
        self.paired: str | None = None


class LoggedRun:
    def __init__(self, config: LogConfig) -> None:
        self._config = config
        self._steps: list[_Step] = []
        self._waiting: dict[_Key, deque[_Step]] = {}
        self._root: _Step | None = None
        self._ending: Ending | None = None
        rules = [Redaction(rule) if isinstance(rule, str) else rule for rule in config.redact]
        self._redactions = {rule.key.lower(): rule for rule in rules}
        self._hidden: dict[str, int] = {}
        self._by_id: dict[str, _Step] = {}
        self._children: dict[str | None, list[int]] = {}  # places, by the id that they name as their parent's
        self._shown: list[Operation] = []  # one for each step
        self._changed: set[int] = set()
        self._taken, self._latest = 0, 0  # how many events it has seen, and the last one's time
        self._plain = True  # they have one `_source`
        self._may_sum_up = False

    def goes_on_with(self, events: list[Event]) -> bool:
        """Whether those of a run's events that it has yet to see simply come next, as a growing log's mostly do."""
        last, fresh = events[self._taken - 1], events[self._taken :]
        if not self._plain or any(_source(event) != _source(last) for event in fresh):
            return False
        times = [self._latest, *(_timed(event).time or 0 for event in fresh)]
        return times == sorted(times)

    def trace(self, run: str, events: list[Event]) -> Trace:
        """The operations that it returns are never changed afterwards."""
        if not self._taken:
            self._plain = len(set(map(_source, events))) == 1
        for event in map(_timed, events[self._taken :]) if self._taken else _in_order(events):
            self._add(event)
            self._latest = event.time or 0
        self._taken = len(events)
        for place in sorted(self._changed):
            self._shown[place : place + 1] = [self._described(self._steps[place])]
        self._changed.clear()
        name = self._root.operation.name if self._root else None
        trace = Trace(run, list(self._shown), name, ordered=True, ending=self._ending, capture_hint=_HINT)
        return _counted_once(trace) if self._may_sum_up else trace

    def _described(self, step: _Step) -> Operation:
        operation = replace(step.operation)
        parent = self._by_id.get(step.parent or "") or self._root
        if parent and step is not parent and step is not self._root:
            operation.parent_id = parent.operation.id
        fields = self._redacted(step.fields) if self._redactions else step.fields
        describe(operation, fields, self._config)
        operation.extra = {"metadata": fields | ({"pairing": step.paired} if step.paired else {})}
        self._may_sum_up |= operation.type in _MAY_SUM_UP and bool(operation.usage or operation.cost)
        return operation

    def _add(self, event: Event) -> None:
        meaning = event.meaning
        step = self._started(event) if event.phase != "start" and event.settled else None
        if step is None:
            step = self._begin(event)
        else:
            step.open, step.fields = False, step.fields | event.fields
            step.paired = "explicit" if event.id and event.id == step.first.id else "correlated"
        operation = step.operation
        self._changed.add(step.place)
        if not step.open:
            operation.status, operation.end = "error" if event.failed else "ok", event.time
            if step.first is event and event.time and event.duration:
                operation.start = max(event.time - event.duration, 0)
            if step is self._root or meaning.mapped.ends_run:
                self._ending = Ending("error" if event.failed else "completed", operation.id)

    def _begin(self, event: Event) -> _Step:
        meaning = event.meaning
        operation = Operation(minted_id(len(self._steps)), meaning.type, meaning.name, event.origin, start=event.time)
        parent = id_text(member(event.fields, self._config.parent_id_key))
        self._steps.append(step := _Step(operation, event, len(self._steps), parent))
        if parent:
            self._children.setdefault(parent, []).append(step.place)
        if event.id and self._by_id.setdefault(event.id, step) is step:
            self._changed.update(self._children.get(event.id, ()))
        if event.phase == "start" and not self._root and (meaning.mapped.starts_run or meaning.mapped.kind == "RUN"):
            self._root = step
            self._changed.update(range(step.place))
        if meaning.type == "agent" and event.phase != "start" and event.duration is None:
            operation.type = "generic"  # something that an agent did
        if event.phase == "point" and operation.type == "generic":
            step.open = False
        if step.open:
            keys: list[_Key] = [("id", event.id), ("tool", event.tool), ("any", meaning.stem)]
            for key in (*keys, ("stem", meaning.stem, event.tool), ("name", meaning.type, meaning.name, event.tool)):
                self._waiting.setdefault(key, deque()).append(step)
        return step

    def _started(self, event: Event) -> _Step | None:
        """The open step that an event ends: that of its id, or else the oldest of its name."""
        meaning = event.meaning
        if meaning.mapped.ends_run and self._root and self._root.open:
            return self._root
        keys: list[_Key] = [("id", event.id)] if event.id else []
        keys += (
            [("stem", meaning.stem, event.tool), ("stem", meaning.stem, None)]
            if event.tool
            else [("any", meaning.stem)]
        )
        keys.append(("name", meaning.type, meaning.name, event.tool))
        keys += (
            [("tool", event.tool)]
            if event.tool and event.phase == "end" and meaning.type in ("tool", "generic")
            else []
        )
        for key in keys:
            if (step := self._first_open(key, event)) and _may_end(step.first, event, by_id=key[0] == "id"):
                return step
        return None

    def _first_open(self, key: _Key, end: Event) -> _Step | None:
        waiting = self._waiting.get(key)
        while waiting:
            # Where only a failure is logged after a call, it is that of the latest.
            newest = waiting[0].first.phase == "point" and end.failed
            if (step := waiting[-1 if newest else 0]).open:
                return step
            waiting.pop() if newest else waiting.popleft()
        return None

    def _redacted(self, value: Any) -> Any:
        """Hidden values are numbered, or calls that differ only in them would pass for a loop."""
        if type(value) is list:
            return list(map(self._redacted, value))
        if type(value) is not dict:
            return value
        rules = self._redactions
        return {
            key: self._masked(each, rules[key.lower()]) if key.lower() in rules else self._redacted(each)
            for key, each in value.items()
        }

    def _masked(self, value: Any, rule: Redaction) -> str:
        if rule.strategy == "hash":
            return f"[HASH:{content_id(value)[:8]}]"
        kept = value[: rule.keep] if rule.strategy == "prefix" and type(value) is str else ""
        return f"{kept}[HIDDEN-{self._hidden.setdefault(dump(value), len(self._hidden) + 1)}]"


def _in_order(events: list[Event]) -> list[Event]:
    """They may come from several files or processes."""
    if not any(event.time for event in events):  # a logger's own times may be in another zone, so the two never mix
        events = list(map(_timed, events))
    if not all(event.time for event in events):
        return events
    if len({event.origin.file for event in events}) > 1:
        events = _without_copies(events)
    return sorted(events, key=lambda event: event.time or 0)


def _timed(event: Event) -> Event:
    return event if event.time else replace(event, time=instant(event.fields.get(LINE_TIME)))


def _source(event: Event) -> tuple[str, bool, bool]:
    """Its file, and where its time comes from."""
    return event.origin.file, bool(event.time), bool(_timed(event).time)


def _without_copies(events: list[Event]) -> list[Event]:
    """A logger may write one event to several files, as to `error.log` and `combined.log`."""
    in_file: Counter[tuple[str, str]] = Counter()
    kept: dict[tuple[str, int], Event] = {}
    for event in events:
        in_file[key := (event.origin.file, said := dump(event.fields))] += 1
        kept.setdefault((said, in_file[key]), event)
    return list(kept.values())


def _counted_once(trace: Trace) -> Trace:
    """An agent's last event often adds up its model calls, and so may a summary."""
    calls = [each.usage for each in trace.operations if each.type == "model" and each.usage]
    sums = sum(usage.input or 0 for usage in calls), sum(usage.output or 0 for usage in calls)
    paid = sum(each.cost.amount for each in trace.operations if each.type == "model" and each.cost)
    stated = []
    for place, each in enumerate(trace.operations if calls else ()):
        if each.type not in _MAY_SUM_UP:
            continue
        if each.usage and (each.type == "agent" or (each.usage.input or 0, each.usage.output or 0) == sums):
            stated.append(Stated(each.origin, each.usage, each.cost.amount if each.cost else None))
            trace.operations[place] = replace(each, usage=None, cost=None)
        elif each.cost and not each.usage and (each.type == "agent" or isclose(each.cost.amount, paid, rel_tol=0.01)):
            trace.operations[place] = replace(each, cost=None)
    most = max(stated, key=lambda each: (each.usage and each.usage.input) or 0, default=None)
    # That of one agent among several is below the run's, which is no fault.
    return reconciled(trace, [most]) if most and most.usage and (most.usage.input or 0) >= sums[0] else trace


def _may_end(start: Event, end: Event, *, by_id: bool) -> bool:
    if end.phase == "point" and start.phase == "point":  # two calls, each logged once
        return by_id and start.meaning.stem == end.meaning.stem
    if by_id:
        return start.meaning.stem == end.meaning.stem or end.meaning.type in (start.meaning.type, "generic")
    # A bare `id` may well be the line's own.
    return not (start.id and end.id) or end.id == id_text(end.fields.get("id"))
