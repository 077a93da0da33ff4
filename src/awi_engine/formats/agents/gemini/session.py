"""Gemini CLI's sessions: one document, or lines in which a message is written again whenever it changes."""

import os
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Operation, Origin
from awi_engine.core.times import SECOND
from awi_engine.formats.agents.gemini import parts
from awi_engine.formats.agents.session_reader import SessionReader, inside, is_safe_name
from awi_engine.formats.agents.transcript import Transcript, Warn
from awi_engine.formats.fields import dig, items, mapping, objects, text
from awi_engine.sources.peek import document
from awi_engine.sources.records import Record

_INJECTED = ("<session_context>", "<hook_context>", "This is the Gemini CLI.", "System: ")
_FINISHED = ("success", "error", "cancelled")
_LONGEST_PATH = 1024


class _Session(Transcript):
    """Lines that rewind or patch the history tell of the next prompt. What they drop was done and paid for."""

    delegating = ("invoke_agent", "delegate_to_agent")

    def __init__(self, warn: Warn) -> None:
        super().__init__(warn)
        self.session_id: str | None = None
        self._project_hash: Any = None
        self._responses: dict[str, Operation] = {}
        self._calls: dict[tuple[str, str | int], Operation] = {}  # by response, and id or place
        self._told: set[str] = set()
        self._prompts: set[int] = set()
        self._restated: int | None = None  # when the harness last wrote out messages of its own making

    def add(self, record: Record) -> None:
        line = record.value
        if "projectHash" in line:
            self._header(line, record.origin)
            for message in items(line.get("messages")):
                self._message(Record(message, record.origin))
        elif "$set" in line:
            for message in objects(dig(line, "$set", "messages")):
                self._message(Record(message, record.origin), restated=True)
        elif "$patch" not in line and "$rewindTo" not in line:
            self._message(record)

    def _header(self, line: dict[str, Any], origin: Origin) -> None:
        if self.id is not None:
            return
        self.session_id, self._project_hash = text(line.get("sessionId")), line["projectHash"]
        self.metadata = {"sessionId": self.session_id}
        if line.get("kind") == "subagent":
            self.id = self.session_id
            self.enclose(origin, None, "subagent", self.id or "subagent")
        else:
            self.id = _key(line)
        self.cwd = _recorded_project(origin.file) or text(dig(line, "directories", 0))

    def _message(self, record: Record, *, restated: bool = False) -> None:
        message, origin = mapping(record.value), record.origin
        kind, key = message.get("type"), text(message.get("id"))
        time = self.time(message.get("timestamp"), origin)
        if kind == "gemini":
            self._reply(record, key, time)
        elif kind is None and any(name.startswith("$") for name in message):
            self.pass_over(message, origin)
        elif kind not in ("user", "info", "warning", "error"):
            self.warn(DamageKind.UNREADABLE_MESSAGE, origin)
        elif key is None or key not in self._told:
            self._told.add(key or "")
            said = parts.text_of(message.get("content")).lstrip()
            if kind == "user":
                self._user(record, time, said, restated)
            elif said.startswith("Request cancelled"):
                self.interrupt(origin, time)
            elif kind == "error" and "API Error" in said[:30]:
                self.give_up(origin, time, said)

    def _user(self, record: Record, time: int | None, said: str, restated: bool) -> None:
        content = record.value.get("content")
        for place, part in enumerate(items(content)):  # mostly the call has this result already
            call = self.calls.get(text(dig(part, "functionResponse", "id")) or "")
            if call is not None and call.status == "unknown":
                parts.settle(self, call, record, time, ("content", place, "functionResponse", "response"), None)
        if not content or any("functionResponse" in part for part in objects(content)):
            return
        payload = record.keep(parts.text_at, "content")
        just_restated = time is not None and self._restated is not None and time - self._restated < SECOND
        if (restated or just_restated) and hash(said) in self._prompts:
            return
        self._prompts.add(hash(said))
        if "<state_snapshot>" in said and said.endswith(("</state_snapshot>", "</state_snapshot>\n")):
            self.compact(record.origin, time, payload, uncounted=True)
            self._restated = time
        elif said.startswith(_INJECTED):
            self.tell("user", payload)
        else:
            self.prompt(record.origin, time, payload)

    def _reply(self, record: Record, key: str | None, time: int | None) -> None:
        message, origin = record.value, record.origin
        if (response := self._responses.get(key or "")) is None:
            if type(message.get("content")) is list and not any(map(message.get, ("model", "tokens", "toolCalls"))):
                self._restated = time  # the harness speaking in the model's role
                return
            response = self.reply(origin, time, message.get("model"), key)
            if key is not None:
                self._responses[key] = response
            for thought in objects(message.get("thoughts")):
                self.say(response, parts.text_of([thought.get("subject"), thought.get("description")]), thought=True)
            self.say(response, record.keep(parts.text_at, "content"))
        get = mapping(message.get("tokens")).get
        counts = map(get, ("input", "output", "thoughts", "cached", "total", "tool"))
        response.usage = parts.usage_of(*counts) or response.usage
        for place, recorded in enumerate(items(message.get("toolCalls"))):
            self._call(record, time, response, place, mapping(recorded))
        self.conclude(response)

    def _call(
        self, record: Record, time: int | None, response: Operation, place: int, recorded: dict[str, Any]
    ) -> None:
        call_id = text(recorded.get("id"))
        key = response.id, call_id or place
        if (call := self._calls.get(key)) is None:
            call = self.ask(record, time, response, call_id, recorded.get("name"), "toolCalls", place, "args")
            if call is None:
                return
            self._calls[key] = call
            self.cwd = self.cwd or _folder_with_hash(dig(recorded, "args", "file_path"), self._project_hash)
        if agent_id := text(recorded.get("agentId")):
            self.started[agent_id] = call
        if call.status == "unknown" and recorded.get("status") in _FINISHED:
            results = recorded.get("result")
            path: tuple[str | int, ...] = ("toolCalls", place, "result")
            if type(results) is list:  # it may hold the responses of the call's siblings too
                own = (at for at, part in enumerate(results) if dig(part, "functionResponse", "id") == call_id)
                path += (next(own, 0),)
            end = self.time(recorded.get("timestamp"), record.origin)
            parts.settle(self, call, record, end, (*path, "functionResponse", "response"), recorded["status"])


class GeminiReader(SessionReader[_Session]):
    agent, transcript = "gemini-cli", _Session

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        return text(line.get("sessionId")) is not None and "projectHash" in line

    @staticmethod
    def opens_session(line: dict[str, Any]) -> str | None:
        return _key(line) if "projectHash" in line and line.get("kind") != "subagent" else None

    @classmethod
    def sessions_in(cls, file: str) -> Iterator[tuple[str, int, int]]:
        if not os.path.exists(f"{file}l"):  # resuming a `.json` copies it to a `.jsonl`
            yield from super().sessions_in(file)

    @staticmethod
    def project_of(path: str) -> str | None:
        """A folder that is named by its project's hash tells only whether that is the current one."""
        return _recorded_project(path) or _folder_with_hash(os.getcwd(), Path(path).parent.parent.name)

    def companions(self) -> Iterator[str]:
        for file, session in list(self.files.items()):
            if os.path.isabs(file) and session.session_id and is_safe_name(session.session_id) and not session.agent:
                for path in inside(os.path.join(os.path.dirname(file), session.session_id), ".jsonl"):
                    if child := self.files.get(path):
                        child.parent_id = session.id
                    yield path


def _key(header: dict[str, Any]) -> str:
    """Some versions go on in a new file after a compaction, under the same session id."""
    return f"{text(header.get('sessionId'))} {text(header.get('startTime'))}"


def _recorded_project(file: str) -> str | None:
    folder = Path(file).parent.parent
    if Path(file).parent.name != "chats":
        return None
    with suppress(OSError, ValueError):
        if (marker := folder / ".project_root").is_file():
            with marker.open(encoding="utf-8") as stream:
                return stream.readline(_LONGEST_PATH).strip() or None
    projects = mapping(dig(document(str(folder.parent.parent / "projects.json")), "projects"))
    return next((project for project, name in projects.items() if name == folder.name), None)


def _folder_with_hash(path: Any, digest: Any) -> str | None:
    """Of `path` and the folders above it, the one whose SHA-256 is `digest`."""
    if type(path) is not str or len(path) > _LONGEST_PATH:
        return None
    pure = PurePosixPath(path) if path.startswith("/") else PureWindowsPath(path)
    folders = map(str, (pure, *pure.parents))
    return next((each for each in folders if sha256(each.encode(errors="replace")).hexdigest() == digest), None)
