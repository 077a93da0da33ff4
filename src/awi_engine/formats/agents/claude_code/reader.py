"""Hands each line to the thread that it belongs to, and makes one trace of the threads."""

import os
import re
from collections import ChainMap
from collections.abc import Callable, Iterator
from typing import Any

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.model import Trace
from awi_engine.core.profiles import Profile
from awi_engine.formats.agents.claude_code import notices
from awi_engine.formats.agents.claude_code.entries import ABSENT, Entry, Outer, decoder, entry_of
from awi_engine.formats.agents.claude_code.requests import Requests
from awi_engine.formats.agents.claude_code.statements import Statements
from awi_engine.formats.agents.claude_code.subagents import Subagents
from awi_engine.formats.agents.claude_code.thread import Thread
from awi_engine.formats.family import missing_subagents
from awi_engine.formats.fields import dig, mapping, text
from awi_engine.formats.reader import LogReader
from awi_engine.formats.stated import unknown_record
from awi_engine.sources.peek import peek
from awi_engine.sources.records import Record

_KNOWN_MAJORS = ("0", "1", "2")
_OF_A_THREAD = ("assistant", "user", "system", "attachment", "result")
_BOOKKEEPING = (
    *("api-request-blob", "atis-latch", "tools-used", "mode", "last-prompt", "queue-operation", "permission-mode"),
    *("file-history-snapshot", "summary", "ai-title", "custom-title", "tool_progress", "rate_limit_event"),
)
_OPENING_LINES = 50


class ClaudeCodeReader(LogReader):
    """All its files are one trace: a resumed session goes on under a new id, in the same file."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._main = Thread(self.warn, Requests())
        self._statements = Statements()
        self._subagents = Subagents(self._main)
        self._sessions: dict[str, list[str]] = {}  # file -> the session ids in it
        self._session_files: set[str] = set()  # as against subagents' files
        self._versions: dict[str, None] = {}
        self._header: tuple[Any, ...] = ()  # of the latest line, if another like it can tell us nothing

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        if "uuid" in line and "sessionId" in line:
            return type(line["sessionId"]) is str
        if "session_id" in line:
            return line.get("type") in ("system", "assistant", "user") and ("uuid" in line or "subtype" in line)
        return "agentType" in line and "type" not in line and len(line) < 12

    @staticmethod
    def is_subagent(file: str) -> bool:
        return os.path.basename(file).startswith("agent-")

    @staticmethod
    def project_of(path: str) -> str | None:
        first: Any = next((line for line in peek(path, _OPENING_LINES) if dig(line, "uuid")), {})
        if first.get("isSidechain") or not (cwd := text(first.get("cwd"))):
            return None
        # A continued session may begin in a subfolder. Its file still lies under the project's name, in dashes.
        name = os.path.basename(os.path.dirname(path))
        above = cwd[: len(name)]
        return above if re.sub(r"[^A-Za-z0-9]", "-", above) == name and cwd[len(name) :][:1] in "/\\" else cwd

    @staticmethod
    def line_shape() -> Callable[[bytes], Any]:
        return decoder()

    def add_line(self, record: Record) -> None:
        entry: Outer = entry_of(record.value) if record.text is None else record.value
        sidechain, kind = entry.sidechain or entry.parent_call, entry.type
        header = (record.origin.file, entry.session, entry.version, sidechain)
        if header != self._header:
            self._identify(entry, header)
        if entry.forked is not ABSENT:  # a branched session starts with a copy of its parent's lines
            self._statements.inherited = True
        elif kind in _OF_A_THREAD:
            thread = self._subagents.thread(entry, record.origin) if sidechain else self._main
            if kind == "assistant":
                thread.add_assistant(record, entry)
            elif kind == "user":
                thread.add_user(record, entry)
            else:
                if kind == "result" and not sidechain and (entry.uuid or None) not in thread.lines:
                    self._statements.add_result(record.value, record.origin, self._clock(), len(thread.responses))
                notices.add(thread, record)
        elif kind == "progress":
            self._subagents.add_embedded(record, entry)
        elif kind not in _BOOKKEEPING:
            self._add_other(record, entry)

    def _add_other(self, record: Record, entry: Entry) -> None:
        line, kind, main = record.value, entry.type, self._main
        if kind == "stream_event":
            thread = self._subagents.thread(entry, record.origin) if entry.sidechain else main
            thread.add_event(mapping(line.get("event")))
        elif kind == "api-request":
            main.requests.add_request(line)
        elif kind == "api-request-shape":
            main.requests.add_shape(record)
        elif kind == "cost-state":
            self._statements.add_saved(line, record.origin, self._clock(), len(main.responses))
        elif kind is None and "agentType" in line:
            self._subagents.describe(record)
        elif damage := unknown_record(line, ChainMap(*(thread.calls for thread in self._subagents.threads()))):
            self.warn(damage, record.origin)
        elif "uuid" in line and dig(line, "message", "content"):  # one with no uuid is no part of the conversation
            self.warn(DamageKind.UNREADABLE_MESSAGE, record.origin)

    def _clock(self) -> int | None:
        return max(filter(None, (thread.clock for thread in self._subagents.threads())), default=None)

    def _identify(self, entry: Entry, header: tuple[Any, ...]) -> None:
        file, _, version, sidechain = header
        has_id = entry.uuid is not None
        if session := entry.session or entry.stream:
            sessions = self._sessions.setdefault(file, [])
            if (has_id and session not in sessions) or not sessions:
                sessions.append(session)
            if has_id and not sidechain:
                self._session_files.add(file)
        if version:
            self._versions[version] = None
        self._main.cwd = self._main.cwd or entry.cwd or None
        self._header = header if entry.session and has_id and self._main.cwd else ()

    def companions(self) -> Iterator[str]:
        for file, sessions in self._sessions.items():
            if file in self._session_files and os.path.isabs(file):
                yield from self._subagents.files_of(file, sessions)
            elif os.path.isabs(file):
                yield from self._subagents.description_of(file)

    def traces(self) -> list[Trace]:
        firsts = [(file not in self._session_files, sessions[0]) for file, sessions in self._sessions.items()]
        if not firsts:
            return []
        operations = self._subagents.operations()
        delegated = any(thread.delegations for thread in self._subagents.threads())
        trace = Trace(
            min(firsts)[1],
            operations,
            name="Claude Code",
            ordered=True,
            conversational=True,
            cwd=self._main.cwd,
            ending=self._main.ending,
            harness=" ".join(["Claude Code", *list(self._versions)[-1:]]),
            harness_known=all(version.partition(".")[0] in _KNOWN_MAJORS for version in self._versions),
            damage=self._stray_results() + (missing_subagents(operations) if delegated else []),
        )
        first = next(
            (each for each in self._main.operations if each.type == "model" or each.mark == "compaction"), None
        )
        if first and first.mark:  # it goes on from a session that was compacted
            self._statements.inherited = True
        return [self._statements.applied(trace, len(self._main.responses))]

    def _stray_results(self) -> list[Damage]:
        threads = self._subagents.threads()
        early = [(call_id, result.record.origin) for thread in threads for call_id, result in thread.early.items()]
        known = {call_id for thread in threads for call_id in thread.calls} if early else set()
        return [Damage(DamageKind.STRAY_RESULT, origin) for call_id, origin in early if call_id not in known]
