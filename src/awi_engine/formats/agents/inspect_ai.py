"""Inspect AI's logs: a `.eval` archive, or one JSON document. Each sample is a run, and is read from its events."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.messages import text_of
from awi_engine.core.model import UNSET, Operation, Origin, Usage
from awi_engine.core.profiles import Profile
from awi_engine.formats.agents.session_reader import SessionReader
from awi_engine.formats.agents.transcript import Totals, Transcript, Warn, price, sum_of, usage_with_cache
from awi_engine.formats.content import flatten
from awi_engine.formats.fields import count, dig, exit_code, items, mapping, text
from awi_engine.formats.toolset import tool_definitions
from awi_engine.sources.records import Record

_ATTACHED = "attachment://"
_SHELLS = ("bash", "python")
_GRADES = {"C": True, "I": False}
# They tell of state, or repeat a call.
_NO_WORK = (
    *("sample_init", "state", "store", "logger", "info", "input", "approval", "review", "score", "score_edit"),
    *("anchor", "checkpoint", "branch", "subtask", "error", "sample_limit"),
)


class _Span:
    """Model calls inside a tool, an inner agent or a scorer are not the agent's own, so each has a thread."""

    def __init__(self, name: str, kind: Any, parent: "_Span | None") -> None:
        self.name, self.kind = name, kind
        self.call: Operation | None = None
        self.tool: _Span | None = self if kind == "tool" else parent and parent.tool
        self.in_agent: bool = kind == "agent" or (parent is not None and parent.in_agent)
        self.above: _Span | None = parent and parent.owner
        inner = kind == "agent" and parent is not None and parent.in_agent and parent.kind != "tool"
        self.owner: _Span | None = self if inner or kind in ("tool", "scorer", "subtask") else self.above


class _Sample(Transcript):
    def __init__(self, warn: Warn, log: dict[str, Any], sample: dict[str, Any], origin: Origin) -> None:
        super().__init__(warn)
        self.threads: list[Transcript] = [self]
        self._origin, self._attachments = origin, mapping(sample.get("attachments"))
        self._pool = items(dig(sample, "events_data", "messages") or sample.get("message_pool"))
        self._opened: dict[Any, _Span] = {}
        self._threads: dict[_Span, Transcript] = {}
        self._tools: list[_Span] = []  # whose calls have not come
        self._step: _Span | None = None  # logs from before there were spans have steps
        self._latest: dict[Transcript, Operation] = {}  # each thread's last response
        own, epoch = sample.get("id"), count(sample.get("epoch")) or 1
        self.id = f"{text(log.get('eval_id')) or text(log.get('task_id'))} {own!s:0>8.200} {epoch}"
        self.name = f"{text(log.get('task')) or 'task'}, sample {own!s:.200}, epoch {epoch}"
        self.version = text(dig(log, "packages", "inspect_ai"))
        self.metadata = {"task": log.get("task"), "sample": own, "epoch": epoch}
        self._read(sample)
        self._end(sample)

    def _read(self, sample: dict[str, Any]) -> None:
        waiting: list[tuple[Any, _Span | None]] = [(event, None) for event in reversed(items(sample.get("events")))]
        if not waiting and sample.get("messages"):
            self.warn(DamageKind.UNREADABLE_MESSAGE, self._origin)
        while waiting:
            event, holder = waiting.pop()
            event = mapping(event)
            span = self._opened.get(text(event.get("span_id"))) or holder or self._step
            inner = self._event(event, span)
            if inner and not event.get("span_id"):  # older logs nest a tool's events in it
                waiting += [(each, inner) for each in reversed(items(event.get("events")))]

    def _event(self, event: dict[str, Any], span: _Span | None) -> _Span | None:
        kind, time = event.get("event"), self.time(event.get("timestamp"), self._origin)
        name = text(event.get("name")) or "subagent"
        if kind == "span_begin":
            span = _Span(name, event.get("type"), self._opened.get(text(event.get("parent_id"))))
            self._opened[text(event.get("id")) or ""] = span
            self._tools += [span] if span.kind == "tool" else []
        elif kind == "step":
            self._step = _Span(name, event.get("type"), None) if event.get("action") == "begin" else None
        elif kind == "model":
            self._model(self._thread(span), event, time)
        elif kind == "tool":
            return self._tool(event, span, time)
        elif kind == "subtask":
            return _Span(name, kind, span)
        elif kind == "sandbox":
            self._sandbox(event, span)
        elif kind == "compaction":
            self._thread(span).compact(self._origin, time)
        elif kind != "span_end" and kind not in _NO_WORK:
            self.pass_over(event, self._origin)
        return None

    def _thread(self, span: _Span | None) -> Transcript:
        owner, lacking = span and span.owner, []
        while owner is not None and owner not in self._threads:
            lacking.append(owner)
            owner = owner.above
        parent = self if owner is None else self._threads[owner]
        for owner in reversed(lacking):
            thread = self._threads[owner] = Transcript(self.warn)
            thread.id, thread.parent_id = f"{self.id} {len(self.threads):06d}", parent.id
            name = f"scorer {owner.name}" if owner.kind == "scorer" else owner.name
            thread.enclose(self._origin, None, name, thread.id)
            if owner.call:
                parent.started[thread.id] = owner.call
            self.threads.append(thread)
            parent = thread
        return parent

    def _model(self, thread: Transcript, event: dict[str, Any], began: int | None) -> None:
        if thread not in self._latest:
            opening = takewhile(lambda message: message.get("role") == "system", self._input(event))
            thread.instructions = "\n\n".join(text_of(self._attached(each.get("content"))) for each in opening) or None
        news = takewhile(lambda message: message.get("role") != "assistant", self._input(event, step=-1))
        for message in reversed(list(news)):
            said = flatten(self._attached(message.get("content")))
            if message.get("role") == "user" and (thread not in self._latest or message.get("source") == "operator"):
                thread.prompt(self._origin, began, said)
            elif message.get("role") in ("user", "system"):
                thread.tell(message["role"], said)
        output, ended = mapping(event.get("output")), self.time(event.get("completed"), self._origin)
        message = mapping(self._attached(dig(output, "choices", 0, "message")))
        response = self._latest[thread] = thread.reply(self._origin, ended or began, event.get("model"), None)
        response.start, response.tool_definitions = began, tool_definitions(self._attached(event.get("tools")))
        if event.get("cache") == "read":  # answered from Inspect's own cache, at no cost
            response.usage = Usage(0, 0)
        else:
            response.usage, response.cost = _usage(output.get("usage")), price(dig(output, "usage", "total_cost"))
        if message:
            thread.blocks(Record(message, self._origin), ended, response, "content")
        if error := event.get("error") or output.get("error"):
            thread.break_off(response, self._attached(error))
        elif not event.get("pending"):
            thread.conclude(
                response, "tool_calls" if message.get("tool_calls") else dig(output, "choices", 0, "stop_reason")
            )

    def _input(self, event: dict[str, Any], step: int = 1) -> Iterator[dict[str, Any]]:
        """A call's messages, from either end. It repeats the whole conversation, so they are fetched as asked for."""
        places = range(len(self._pool))
        ranges = [places[count(dig(each, 0)) : count(dig(each, 1))] for each in items(event.get("input_refs"))]
        pooled = (self._pool[place] for each in ranges[::step] for place in each[::step])
        return map(mapping, pooled if ranges else items(event.get("input"))[::step])

    def _tool(self, event: dict[str, Any], span: _Span | None, began: int | None) -> _Span | None:
        name = event.get("function")
        if span is not None and span.kind == "tool" and span.call is None and span.name == name:
            span = span.above
        thread = self._thread(span)
        arguments = Record(self._attached(event.get("arguments")), self._origin)
        if (call := thread.ask(arguments, began, self._latest.get(thread), event.get("id"), name)) is None:
            return None
        own = next((each for each in reversed(self._tools[-100:]) if each.name == name), None)
        if own is not None:
            self._tools.remove(own)
        own = own or _Span(text(event.get("agent")) or call.name, "tool", span)
        own.call, own.name = call, text(event.get("agent")) or own.name
        if own in self._threads:
            thread.started[self._threads[own].id or ""] = call
        if not event.get("pending"):
            code, ended = dig(event, "error", "type"), self.time(event.get("completed"), self._origin)
            result = flatten(self._attached(dig(event, "error", "message") or event.get("result", UNSET)))
            failed, declined = bool(event.get("error") or event.get("failed")), code in ("approval", "cancelled")
            thread.settle(call, ended, result, failed=failed, declined=declined, code=code)
        return own

    def _sandbox(self, event: dict[str, Any], span: _Span | None) -> None:
        """Only here is it told how a command exited."""
        call = span.tool.call if span and span.tool else None
        if call and call.name in _SHELLS and event.get("action") == "exec" and call.status == "ok":
            call.exit_code = exit_code(event.get("result"))
            if call.exit_code:
                self.fail(call, call.result)

    def _end(self, sample: dict[str, Any]) -> None:
        origin, time = self._origin, self.clock
        if error := mapping(sample.get("error")):
            self.stop(origin, time, "error", None, text(self._attached(error.get("message"))))
        elif limit := mapping(sample.get("limit")):
            self.stop(origin, time, "limit", f"{text(limit.get('type'))} limit")
        elif self.ending is None and self.operations:
            self.end("completed")
        for name, score in mapping(sample.get("scores")).items():
            value = dig(score, "value")
            held = value if type(value) is bool else _GRADES.get(text(value) or "")
            scored = self.event(origin, None, name) if held is None else self.outcome(origin, name, held)
            scored.result, scored.parent_id = value, None
        self.totals = Totals(origin)
        for model, usage in mapping(sample.get("model_usage")).items():
            self.totals.add(model, _usage(usage))

    def _attached(self, value: Any) -> Any:
        """With each long string back in its place."""
        top = [value]
        holders: list[Any] = [top] if self._attachments else []
        for holder in holders:
            for key, member in holder.items() if type(holder) is dict else enumerate(holder):
                if type(member) is str and member.startswith(_ATTACHED):
                    holder[key] = text(self._attachments.get(member.removeprefix(_ATTACHED))) or member
                elif type(member) is dict or type(member) is list:
                    holders.append(member)
        return top[0]


class InspectReader(SessionReader[Transcript]):
    agent = "inspect-ai"

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._logs: dict[str, dict[str, Any]] = {}  # by file
        self._threads: list[Transcript] = []

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        return mapping(line.get("eval")).keys() >= {"task", "model"}

    @staticmethod
    def project_of(path: str) -> str | None:
        """A log does not record it, and by default lies in `logs` there."""
        folder = Path(path).parent
        return str(folder.parent) if folder.name == "logs" else None

    def add_line(self, record: Record) -> None:
        """An archive gives its header, and then a record for each sample."""
        value, origin = record.value, record.origin
        if self.recognises_line(value):
            self._logs[origin.file] = value["eval"]
        for sample in items(value.get("samples")) if "eval" in value else [value]:
            if "id" in mapping(sample):
                self._threads += _Sample(self.warn, self._logs.get(origin.file, {}), sample, origin).threads
            else:
                self.warn(DamageKind.NOT_A_TRAJECTORY, origin)

    def transcripts(self) -> Iterable[Transcript]:
        return self._threads


def _usage(recorded: Any) -> Usage | None:
    """Whether `input_tokens` holds the cache depends on the version and the provider, so the total decides."""
    get = mapping(recorded).get
    read, written = get("input_tokens_cache_read"), get("input_tokens_cache_write")
    given, output, total = count(get("input_tokens")), count(get("output_tokens")), count(get("total_tokens"))
    whole = sum_of(given, read, written)
    if total and total == sum_of(given, output):
        whole = max(given or 0, sum_of(read, written) or 0)
    elif total and total == sum_of(whole, output, get("reasoning_tokens")):  # Google counts reasoning apart
        output = sum_of(output, get("reasoning_tokens"))
    if written is None and count(read) is not None and total == sum_of(whole, output):
        written = 0  # the total leaves no room for any
    return usage_with_cache(whole, output, read, written)
