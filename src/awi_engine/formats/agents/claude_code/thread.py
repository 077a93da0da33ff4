"""The assistant and user lines of the session or of one subagent."""

from collections.abc import Callable
from sys import intern
from typing import Any

from msgspec import Raw, Struct
from msgspec.structs import astuple

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import UNSET, Later, Operation, Origin, resolve
from awi_engine.core.times import parse_time
from awi_engine.formats.agents.claude_code import payloads, wording
from awi_engine.formats.agents.claude_code.entries import ABSENT, Block, Entry, Message, Started
from awi_engine.formats.agents.claude_code.requests import Requests
from awi_engine.formats.anthropic_blocks import Counts, counts_of, result_head, side_requests, usage_in
from awi_engine.formats.content import decoded, flatten
from awi_engine.formats.conversation import Conversation
from awi_engine.formats.fields import dig, dollars, objects, text
from awi_engine.formats.finish import finish_reason
from awi_engine.sources.records import Record, Stored

_DELEGATING = {"Task", "Agent"}
_POLLS = {"BashOutput", "TaskOutput", "AgentOutputTool"}
_SHORT = 1024  # a payload that stays in memory, though its line is large: reading it back would parse all the rest
_CALL_SIZE = 200  # characters that even the smallest tool call stands for
_CHARACTERS_PER_TOKEN = 20  # at the very most: a count below that is a placeholder


class Result(Struct, gc=False):
    record: Record
    entry: Entry
    block: Block
    place: int
    time: int | None


class _Error(Struct, gc=False):
    content: Any  # as it is recorded
    result: Any
    head: str


class Thread(Conversation):
    """Lines recur, within a file and across files, so each is known again by an id.

    An `entry` is its record's line, or the subagent's line that is embedded in that.
    """

    def __init__(self, warn: Callable[[DamageKind, Origin], None], requests: Requests, cwd: str | None = None) -> None:
        super().__init__()
        self.warn, self.requests, self.cwd = warn, requests, cwd
        self.instructions: Any = None  # the latest, for a response whose request is not recorded
        self.tools: Any = None  # likewise
        self.streaming: str | None = None  # the id of the message that a stream's events are about
        self.responses: dict[str, Operation] = {}  # by message id
        self.lines: dict[str, Operation | None] = {}  # by uuid, with the operation that each gave
        self.early: dict[str, Result] = {}  # results whose call has not come
        self.delegations: list[Operation] = []
        self.started: dict[str, str] = {}  # a subagent's id -> the recorded id of its call
        self.task: Any = None  # the first prompt
        self._model: str | None = None  # the latest
        self._request_ids: dict[str, str] = {}  # by message id
        self._aside: Operation | None = None  # the latest request that a server made on the way
        self._error: _Error | None = None  # the latest
        self._refused: set[str] = set()  # the ids of calls that a stream says were denied
        self._background: dict[str, str] = {}  # a background task's id -> its call's operation id

    def is_new(self, key: str | None) -> bool:
        if not key:
            return True
        known = key in self.lines
        self.lines.setdefault(key)
        return not known

    def note(self, uuid: str | None, operation: Operation) -> Operation:
        if uuid and operation is not self.agent:
            self.lines[uuid] = operation
        return operation

    def add_assistant(self, record: Record, entry: Entry) -> None:
        """A response is mostly split into one line for each of its blocks."""
        message = entry.message
        if message is None or (blocks := message.content) is None:
            self.warn(DamageKind.UNREADABLE_MESSAGE, record.origin)
            return
        time = parse_time(entry.timestamp)
        if entry.gave_up:
            self._gave_up(record, entry, time)
            return
        response = self._response(record.origin, entry, message, time)
        for place, block in enumerate(blocks if type(blocks) is list else [Block("text", text=str(blocks))]):
            kind = block.type
            if kind == "tool_use":
                self._call(record, entry, time, response, place, block)
            elif kind == "text" or kind == "thinking":
                said = block.text if kind == "text" else block.thinking
                if response and said and self.is_new(entry.uuid and f"{entry.uuid} {place} {hash(said)}"):
                    kept = said if record.line is None else Stored(record.line, payloads.said, (place, kind))
                    self.say(response, kept, thought=kind == "thinking")
                    response.result.size += len(said)
            elif kind == "server_tool_use":
                if self.is_new(block.id):
                    self.hosted(record.origin, time, response, block.name, record.keep(payloads.arguments, place))
            elif not kind or block.input is not UNSET:
                self.warn(DamageKind.UNREADABLE_CALL, record.origin)
        if response is not None:
            self._account(response, message.usage, message.stop_reason, entry.stream is not None)

    def add_event(self, event: dict[str, Any]) -> None:
        """With --include-partial-messages, a stream has each response's final counts."""
        if event.get("type") == "message_start":
            self.streaming = text(dig(event, "message", "id"))
        elif event.get("type") == "message_delta" and (response := self.responses.get(self.streaming or "")):
            self._account(response, counts_of(event.get("usage")), dig(event, "delta", "stop_reason"), streamed=True)

    def _account(self, response: Operation, counts: Counts | None, stop: Any, streamed: bool) -> None:
        if stop is not None:
            response.finish_reason = finish_reason(stop)
        if usage := response.usage if counts is None else usage_in(counts, response.usage):
            response.usage = usage
            if stop is None and response.finish_reason is None:
                usage.at_least = streamed or (usage.output or 0) * _CHARACTERS_PER_TOKEN < response.result.size
            else:
                usage.at_least = False
        if stop != "tool_use" and ((last := self.operations[-1]) is response or last is self._aside):
            self.end("limit" if response.finish_reason == "length" else "completed", response)
        if counts is not None and counts.iterations:
            self._add_side_requests(response, counts)

    def _add_side_requests(self, response: Operation, counts: Counts) -> None:
        for number, (name, model, usage) in enumerate(side_requests(counts)):
            if (aside := self.responses.get(key := f"{response.call_id or response.id}/{number}")) is None:
                at_end = self.operations[-1] is response or self.operations[-1] is self._aside
                aside = self.responses[key] = self.event(response.origin, response.end, name)
                aside.call_id, self._aside = response.call_id and key, aside if at_end else None
            aside.model, aside.provider, aside.usage = model or response.model, response.provider, usage

    def _response(self, origin: Origin, entry: Entry, message: Message, time: int | None) -> Operation | None:
        key, request = message.id, entry.request
        if (model := message.model) == "<synthetic>":  # the harness speaking, at no cost
            return None
        if not key:
            key = request or entry.uuid or None
        elif request and self._request_ids.setdefault(key, request) != request:
            key = f"{key} {request}"  # some gateways give every response the same id
        if key in self.responses:
            response = self.responses[key]
            if response.parent_id == self.operations[-1].parent_id:  # else an earlier turn's line, sent again
                self.prolong(response, time)
            return response
        if model != self._model:
            self._model = model or None
            self.provider = "anthropic" if self._model and self._model.startswith("claude") else None
        response, self._aside = self.respond(origin, time, self._model), None
        if entry.cost is not None:
            response.cost = dollars(entry.cost)
        if key is not None:
            self.responses[key], response.call_id = response, key
        if self.instructions or self.tools:
            response.instructions, response.tool_definitions = self.instructions, self.tools
        if entry.setup and (setup := self.requests.setups.get(entry.setup)):
            response.instructions, response.tool_definitions = setup
        return response

    def _gave_up(self, record: Record, entry: Entry, time: int | None) -> None:
        if self.is_new(entry.uuid):
            line = payloads.own_line(record.whole())
            said = text(flatten(line["message"]["content"]))
            code = text(line.get("error")) if line.get("error") != "unknown" else None
            attempt = self.note(entry.uuid, self.retry(record.origin, time, said, code))
            attempt.name = "model error"
            self.end("limit" if wording.LIMIT.search((said or "")[:300]) else "error", attempt)

    def _call(
        self, record: Record, entry: Entry, time: int | None, response: Operation | None, place: int, block: Block
    ) -> None:
        call_id, name, arguments = block.id or None, block.name, block.input
        if not name:
            self.warn(DamageKind.UNREADABLE_CALL, record.origin)
            return
        # Some gateways number each response's calls afresh, so an id alone does not make a repeat.
        if call_id in self.calls and self.calls[call_id].issued_by == (response and response.id):
            made = response.result.parts if response else [self.calls[call_id]]
            if _has_call(made, call_id, name, arguments):
                return
            self.warn(DamageKind.SHARED_ID, record.origin)
        call = self.call(record.origin, time, response, call_id, intern(name), arguments)
        if type(arguments) is not dict:
            call.arguments, call.garbled = decoded(arguments)
        elif record.line is not None and not _is_short(arguments):
            call.arguments = Stored(record.line, payloads.arguments, (place,))
        if response is not None:
            response.result.size += _CALL_SIZE
        if entry.cwd != self.cwd:
            call.cwd = entry.cwd or None
        if name in _DELEGATING:
            self._delegate(call)
        elif name in _POLLS:
            call.poll, call.continues = True, self._background.get(_polled_task(arguments))
        if call_id in self.early:
            self._answer(call, *astuple(self.early.pop(call_id)))

    def _delegate(self, call: Operation) -> None:
        if not call.delegates:
            call.delegates = True
            self.delegations.append(call)

    def add_user(self, record: Record, entry: Entry) -> None:
        """Most lines in the user's role are tools' results."""
        if entry.message is None or (content := entry.message.content) is None:
            self.warn(DamageKind.UNREADABLE_MESSAGE, record.origin)
            return
        time = parse_time(entry.timestamp)
        answered = False
        for place, block in enumerate(content if type(content) is list else ()):
            if block.type == "tool_result":
                answered = True
                if (call := self.calls.get(call_id := block.tool_use_id or "")) is None:
                    self.early[call_id] = Result(record, entry, block, place, time)
                elif call.status == "unknown":
                    self._answer(call, record, entry, block, place, time)
        if not answered and self.is_new(entry.uuid):
            self._prompt(record, entry.uuid, time)

    def _answer(
        self, call: Operation, record: Record, entry: Entry, block: Block, place: int, time: int | None
    ) -> None:
        if block.is_error and self._error and block.content == self._error.content:
            result = self._error.result  # a loop's long errors are then read back only once
        elif record.line is None or (type(block.content) is Raw and len(block.content) < _SHORT):
            result = flatten(record.unpacked(block.content))
        else:
            result = Stored(record.line, payloads.result, (place,) if place else ())
        self.answer(call, time, result)
        if type(details := entry.details) is Started and (task := details.background_task_id or details.agent_id):
            self._background[task] = call.id
            if details.agent_id and call.call_id and not call.poll:  # a skill can run in a subagent too
                self.started.setdefault(task, call.call_id)
                self._delegate(call)
        if block.is_error:
            if self._error is None or result is not self._error.result:
                self._error = _Error(block.content, result, result_head(record.unpacked(block.content)))
            denied = call.call_id in self._refused or _marked_as_denied(record, entry, call)
            self._failed(call, self._error.head, denied)
        elif call.poll:
            call.result = Later(wording.without, (call.result, wording.POLL_TIME))
            if exited := wording.POLLED_EXIT.search(result_head(record.unpacked(block.content))):
                call.exit_code = int(exited[1])
        elif call.delegates:
            call.result = Later(wording.without, (call.result, wording.AGENT_TRAILER))
            content = record.unpacked(block.content)
            last = text(dig(content, -1, "text")) or text(content) or ""
            if call.call_id and (named := wording.AGENT_TRAILER.search(last[-1000:])):
                self.started.setdefault(named[1], call.call_id)

    def refuse(self, call_id: str) -> None:
        """A stream tells of a denial before the call's result, or at the end of the turn."""
        self._refused.add(call_id)
        if (call := self.calls.get(call_id)) and call.status == "error":
            call.declined = True

    def _failed(self, call: Operation, head: str, denied: bool) -> None:
        if exited := wording.EXIT.match(head):
            call.exit_code = int(exited[1])
        self.fail(call, call.result, declined=not exited and (denied or wording.DECLINED.match(head) is not None))
        if head.startswith(wording.REJECTED):
            self.end("interrupted", call)

    def _prompt(self, record: Record, uuid: str | None, time: int | None) -> None:
        line = payloads.own_line(record.whole())
        content = line["message"]["content"]
        opening = (text(content) or text(dig(content, -1, "text")) or "")[:100].lstrip()
        payload = flatten(content) if record.line is None else record.keep(payloads.content)
        if opening.startswith(wording.INTERRUPTED):
            self.note(uuid, self.interrupt(record.origin, time))
        elif opening.startswith(wording.INJECTED) or any(map(line.get, ("isMeta", "isCompactSummary", "isSynthetic"))):
            self.tell("user", payload)
            self.clock = time or self.clock
            if line.get("isCompactSummary") and self.operations and self.operations[-1].mark == "compaction":
                self.operations[-1].result = payload
        # A subagent's task is both embedded in its parent's file and in its own, under two uuids.
        elif self.agent is None or self.task is None or resolve(self.task) != flatten(content):
            ending = self.ending
            self.note(uuid, self.prompt(record.origin, time, payload))
            self.task = self.task or payload
            if opening.startswith(wording.LOCAL):  # `/exit` after a failure does not undo it
                self.ending = ending


def _is_short(arguments: dict[str, Any]) -> bool:
    sizes = (
        len(each) if type(each) is str else _SHORT if type(each) in (list, dict) else 0 for each in arguments.values()
    )
    return len(arguments) + sum(sizes) < _SHORT


def _has_call(parts: list[Any], call_id: str | None, name: str, arguments: Any) -> bool:
    wanted = call_id, name, arguments if type(arguments) is dict else decoded(arguments)[0]
    return any(
        type(each) is Operation and (each.call_id, each.name, resolve(each.arguments)) == wanted for each in parts
    )


def _polled_task(arguments: Any) -> str:
    return next(filter(None, (text(dig(arguments, key)) for key in ("task_id", "bash_id", "agentId"))), "")


def _marked_as_denied(record: Record, entry: Entry, call: Operation) -> bool:
    if entry.decision is entry.verdicts is ABSENT:
        return bool(entry.denial)
    if entry.denial or dig(record.unpacked(entry.decision), "decision") == "reject":
        return True
    return any(
        facts.get("non_execution_kind") or dig(facts, "permission_decision", "decision") == "reject"
        for facts in objects(record.unpacked(entry.verdicts))
        if facts.get("id") == call.call_id
    )
