"""A task's folder, of Cline 2, Roo Code or Kilo Code. One file has the calls, and another the tokens."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from awi_engine.core.damage import DamageKind
from awi_engine.core.jsontext import embedded
from awi_engine.core.model import Operation, Origin, Usage
from awi_engine.core.profiles import Profile
from awi_engine.formats.agents.cline import markup
from awi_engine.formats.agents.session_reader import SessionReader, beside, is_safe_name
from awi_engine.formats.agents.transcript import (
    Totals,
    Transcript,
    Warn,
    price,
    sum_of,
    texts_of,
    usage_beside_cache,
    usage_with_cache,
)
from awi_engine.formats.fields import content_id, count, dig, items, mapping, objects, text
from awi_engine.sources.peek import document
from awi_engine.sources.records import Record

_HISTORY, _SCREEN = "api_conversation_history.json", "ui_messages.json"
_ITEM = "history_item.json"
_FILES = (_HISTORY, _SCREEN, "task_metadata.json", _ITEM)
_EXTENSIONS = {
    "saoudrizwan.claude-dev": "cline",
    "rooveterinaryinc.roo-c": "roo-code",
    "kilocode.kilo-code": "kilo-code",
}
_COUNTS = ("tokensIn", "tokensOut", "cacheReads", "cacheWrites")
_OTHER_SPENDING = {
    "deleted_api_reqs": "calls that were rolled back",
    "subagent_usage": "subagents",
    "condense_context": "summary",
}
_ANSWERED_BY_THE_USER = ("attempt_completion", "plan_mode_respond")


class _Request(Struct):
    """What the screen's file says of a model call, or of other spending."""

    name: str
    facts: dict[str, Any]
    origin: Origin
    time: int | None
    place: int | None  # of its reply in the history
    model: Any


class _Folder(Struct):
    history: Record | None = None
    screen: Record | None = None
    facts: dict[str, Any] = {}


class _Task(Transcript):
    def __init__(self, warn: Warn, folder: _Folder) -> None:
        super().__init__(warn)
        self._model = dig(folder.facts, "model_usage", 0, "model_id")
        self._requests = deque(self._requests_in(folder.screen) if folder.screen else ())
        self._waiting: list[Operation] = []  # the latest reply's calls in XML, which have no ids
        self._cache_inside = _counts_cache_as_input(self._requests)
        self.cwd = text(folder.facts.get("workspace"))
        self.version = text(dig(folder.facts, "environment_history", -1, "cline_version"))
        first = folder.screen or folder.history
        assert first is not None
        self.id = f"task {count(dig(first.value, 0, 'ts')) or content_id(dig(first.value, 0))}"
        self.writer = _writer(first.origin.file, self._requests)
        self.delegating = ("use_subagents",) if self.writer == "cline" else ("new_task",)
        if text(folder.facts.get("parentTaskId")):
            self.enclose(first.origin, None, text(folder.facts.get("mode")) or "subagent", self.id)
        if folder.facts.get("status") == "completed":  # before that its totals lag behind
            self.totals = Totals(first.origin, with_subagents=False)
            self.totals.add(None, self._counted(folder.facts))
        if folder.history:
            self._read(folder.history)
        elif self._requests:
            self.warn(DamageKind.UNREADABLE_COMPANION, first.origin)
        while self._requests:
            self._unanswered(self._requests.popleft())

    def _requests_in(self, screen: Record) -> Iterator[_Request]:
        for entry in objects(screen.value):
            name = text(entry.get("say")) or ""
            if name == "api_req_started" or name in _OTHER_SPENDING:
                facts = mapping(entry.get("contextCondense") or embedded(entry.get("text")))
                place = entry.get("conversationHistoryIndex")
                time, model = self.time(entry.get("ts"), screen.origin), dig(entry, "modelInfo", "modelId")
                yield _Request(name, facts, screen.origin, time, place + 2 if type(place) is int else None, model)

    def _read(self, history: Record) -> None:
        messages, origin = [mapping(message) for message in history.value], history.origin
        headings = (markup.headed(said) for each in messages if each.get("role") == "user" for said in texts_of(each))
        tools = markup.TOOLS | {found[0] for found in headings if found}
        for place, message in enumerate(messages):
            time = self.time(message.get("ts"), origin)
            if message.get("isSummary") or message.get("isTruncationMarker"):
                self.compact(origin, time, "\n".join(texts_of(message)))
            elif message.get("role") == "assistant":
                self._reply(message, origin, time, self._request_for(time, place), tools)
            elif message.get("role") == "user":
                self._user(message, origin, time)
            elif message.get("type") != "reasoning":
                self.warn(DamageKind.UNREADABLE_MESSAGE, origin)

    def _request_for(self, time: int | None, place: int) -> _Request | None:
        """The last that was made before a reply; or the next with tokens, where neither times nor places tell."""
        found = None
        while self._requests:
            request = self._requests[0]
            if time and request.time:
                earlier = request.time <= time
            else:
                earlier = request.place <= place if request.place else found is None or not self._usage(found)
            if not earlier:
                break
            self._requests.popleft()
            if request.name in _OTHER_SPENDING:
                self._unanswered(request)
                continue
            if found:
                self._unanswered(found)
            found = request
        return found

    def _usage(self, request: _Request) -> Usage | None:
        if request.name == "condense_context":  # it has a cost, and no counts
            return Usage(at_least=True, calls=0)
        return self._counted(request.facts)

    def _counted(self, facts: dict[str, Any]) -> Usage | None:
        return (usage_with_cache if self._cache_inside else usage_beside_cache)(*map(facts.get, _COUNTS))

    def _respond(self, request: _Request | None, origin: Origin, time: int | None, model: Any) -> Operation:
        began = request.time if request else None
        model = model or (request and request.model) or self._model
        response = self.reply(origin, time or began, model, began and f"{self.id} {began}")
        if request:
            response.usage, response.cost = self._usage(request), price(request.facts.get("cost"))
            response.start = began
        return response

    def _unanswered(self, request: _Request) -> None:
        origin, usage, error = request.origin, self._usage(request), request.facts.get("streamingFailedMessage")
        if request.name in _OTHER_SPENDING:
            spent = self.spend(origin, request.time, _OTHER_SPENDING[request.name], request.model or self._model, usage)
            spent.cost = price(request.facts.get("cost"))
        elif usage:
            response = self._respond(request, origin, None, None)
            if error:
                self.break_off(response, error)
        elif error:
            self.give_up(origin, request.time, error)

    def _reply(
        self, message: dict[str, Any], origin: Origin, time: int | None, request: _Request | None, tools: frozenset[str]
    ) -> None:
        response = self._respond(request, origin, time, dig(message, "modelInfo", "modelId"))
        content, self._waiting = message.get("content"), []
        native = any(block.get("type") == "tool_use" for block in objects(content))
        for block in [{"type": "text", "text": content}] if type(content) is str else items(content):
            if native or dig(block, "type") != "text":
                self.blocks(Record([block], origin), time, response)
                continue
            for piece in markup.pieces(text(block.get("text")) or "", tools):
                if isinstance(piece, str):
                    self.say(response, piece)
                else:
                    self._waiting.append(self.call(origin, time, response, None, *piece))
                    self._waiting[-1].delegates = piece[0] in self.delegating
        last = self.operations[-1]
        if last.name in _ANSWERED_BY_THE_USER:
            last.status, last.end = "ok", time
            self.end("completed", last)
        elif request and request.facts.get("cancelReason") == "user_cancelled":
            self.cancel(response)
            self.interrupt(origin, time)

    def _user(self, message: dict[str, Any], origin: Origin, time: int | None) -> None:
        results: list[tuple[Operation, list[str], bool]] = []
        others: list[str] = []
        for block in objects(message.get("content")):
            if block.get("type") == "tool_result" and (call := self.call_for(block.get("tool_use_id"), origin)):
                said = "\n".join(texts_of(block))
                results.append((call, [(markup.headed(said) or ("", said))[1]], bool(block.get("is_error"))))
        open_result: list[str] | None = (
            None  # older versions put a result's heading and its text in blocks of their own
        )
        for said in texts_of(message):
            if markup.is_injected(said):
                self.cwd, self._model = self.cwd or markup.folder_in(said), markup.model_in(said) or self._model
            elif heading := markup.headed(said):
                open_result = self._result_of(*heading, results, origin)
            elif markup.is_declined(said) and open_result is None and self._waiting:
                results.append((self._waiting.pop(0), [said], False))
            elif open_result is not None:
                open_result.append(said)
                open_result = None
            else:
                others.append(said)
        self._settle(results, others, origin, time)

    def _result_of(
        self, tool: str, said: str, results: list[tuple[Operation, list[str], bool]], origin: Origin
    ) -> list[str] | None:
        """Returns the result's pieces if they are yet to come."""
        if (call := next((each for each in self._waiting if each.name == tool), None)) is None:
            self.warn(DamageKind.STRAY_RESULT, origin)
            return None if said else []
        self._waiting.remove(call)
        results.append((call, [said] if said else [], False))
        return None if said else results[-1][1]

    def _settle(
        self, results: list[tuple[Operation, list[str], bool]], others: list[str], origin: Origin, time: int | None
    ) -> None:
        prompts = []
        for call, pieces, flagged in results:
            result = "\n".join(pieces)
            failed, declined, code = markup.outcome(call.name, result)
            self.settle(call, time, result, failed=failed or flagged, declined=declined, exit_code=code)
            if declined or call.name in _ANSWERED_BY_THE_USER:
                prompts.append(markup.typed(result))
        for said in others:
            prompts.append(markup.typed(said))
            if prompts[-1] is None:
                self.tell("user", said)
        for prompt in filter(None, prompts):
            self.prompt(origin, time, prompt)


class TaskReader(SessionReader[_Task]):
    agent = "cline"

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._folders: dict[str, _Folder] = {}
        self._named: list[str] = []

    @classmethod
    def recognises(cls, value: Any) -> bool:
        return type(value) is list and cls.recognises_line(mapping(dig(value, 0)))

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        if "ts" in line and line.get("type") in ("say", "ask"):
            return True
        return line.get("role") == "user" and any("<environment_details>" in said for said in texts_of(line))

    @staticmethod
    def is_subagent(file: str) -> bool:
        """A subtask, if the task that started it will bring it along."""
        folder = os.path.dirname(file)
        parent = text(dig(document(os.path.join(folder, _ITEM)), "parentTaskId")) or ""
        item = document(os.path.join(folder, os.pardir, parent, _ITEM)) if is_safe_name(parent) else None
        return os.path.basename(folder) in items(dig(item, "childIds"))

    @staticmethod
    def project_of(path: str) -> str | None:
        folder = os.path.dirname(path)
        if workspace := text(dig(document(os.path.join(folder, _ITEM)), "workspace")):
            return workspace
        return markup.folder_in("\n".join(texts_of(dig(document(os.path.join(folder, _HISTORY)), 0))))

    def add(self, record: Record) -> None:
        file, value = record.origin.file, record.value
        known = os.path.basename(file) in _FILES
        folder = self._folders.setdefault(os.path.dirname(file) if known else file, _Folder())
        self._named += [file] if known else []
        if type(value) is dict and known:
            folder.facts |= value
        elif "role" in mapping(dig(value, 0)) and folder.history is None:
            folder.history = record
        elif "ts" in mapping(dig(value, 0)) and folder.screen is None:
            folder.screen = record
        elif value != []:
            self.warn(DamageKind.UNREADABLE_MESSAGE, record.origin)

    def companions(self) -> Iterator[str]:
        for path, folder in self._folders.items():
            for child in filter(is_safe_name, map(text, items(folder.facts.get("childIds")))):
                yield from beside(path, child or "", _SCREEN)

    def sidecars(self) -> Iterator[str]:
        return (path for file in self._named for name in _FILES for path in beside(file, name))

    def transcripts(self) -> Iterable[Transcript]:
        tasks = [
            (each, _Task(self.warn_afresh, each)) for each in self._folders.values() if each.history or each.screen
        ]
        ids = {text(folder.facts.get("id")): task.id for folder, task in tasks}
        for folder, task in tasks:
            if parent := text(folder.facts.get("parentTaskId")):
                task.parent_id = ids.get(parent)
        return [task for _, task in tasks]


def _writer(file: str, requests: Iterable[_Request]) -> str:
    named = next((agent for extension, agent in _EXTENSIONS.items() if extension in file.lower()), None)
    return named or ("roo-code" if any("apiProtocol" in request.facts for request in requests) else "cline")


def _counts_cache_as_input(requests: Iterable[_Request]) -> bool:
    """That depends on the provider and the version. Where it does not, some call has less input than it has cache."""
    counts = [[count(request.facts.get(name)) for name in _COUNTS] for request in requests]
    return all(given is None or given >= (sum_of(read, written) or 0) for given, _, read, written in counts)
