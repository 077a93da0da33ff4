"""Cline 3's sessions: a document of Anthropic's messages, with a manifest and its subagents' documents beside it."""

import os
import re
from collections.abc import Iterator
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.jsontext import embedded
from awi_engine.core.model import Operation, Origin, Usage
from awi_engine.core.profiles import Profile
from awi_engine.formats.agents.session_reader import SessionReader, beside, inside
from awi_engine.formats.agents.transcript import Totals, Transcript, Warn, price, results_in, texts_of, usage_with_cache
from awi_engine.formats.content import flatten
from awi_engine.formats.fields import content_id, dig, mapping, objects, text
from awi_engine.sources.peek import document
from awi_engine.sources.records import Record

_MESSAGES, _MANIFEST, _COMPACTION = ".messages.json", ".json", ".compaction.json"
_OPENING_TAG = re.compile(r"<user_input\b[^<>]{0,200}>")
_EXITED = re.compile(r"Command exited with code (-?\d{1,10})", re.A)
_DECLINED = "NOT a tool or system failure"
_ABORTED = re.compile(
    r"(?:Command failed: )?(?:Command|Tool execution|Operation) (?:was )?(?:aborted|interrupted|cancelled)"
)


class _Session(Transcript):
    delegating = ("spawn_agent",)

    def __init__(self, warn: Warn, record: Record, manifest: Record | None, compacted: dict[str, Any]) -> None:
        super().__init__(warn)
        session, origin = record.value, record.origin
        self.id, self.version = session["sessionId"], text(dig(session, "origin", "version"))
        self.instructions = text(session.get("system_prompt"))
        if session["agent"] != "lead":
            self.parent_id = session["sessionId"].partition("__")[0]
            self.enclose(origin, None, session["agent"], self.id)
        for place, message in enumerate(map(mapping, session["messages"])):
            time = self.time(message.get("ts"), origin)
            if place and place == compacted.get("source_message_count"):
                self.compact(origin, self.time(compacted.get("updated_at"), origin))
            if dig(message, "metadata", "displayOnly"):
                if message["metadata"].get("displayRole") == "error":
                    self.give_up(origin, time, "\n".join(texts_of(message)))
            elif message.get("role") == "assistant":
                self._reply(message, origin, time)
            elif message.get("role") == "user":
                self._user(message, origin, time)
            else:
                self.warn(DamageKind.UNREADABLE_MESSAGE, origin)
        if manifest:
            self._close(manifest, explained=bool(compacted))

    def _close(self, manifest: Record, *, explained: bool) -> None:
        """The calls that make a summary, and the one that overflowed, are only in its totals."""
        get, origin = manifest.value.get, manifest.origin
        self.cwd = text(get("cwd"))
        if not get("ended_at"):  # its totals lag behind a session that is running
            return
        whole = _usage(dig(get("metadata"), "aggregateUsage"))
        if usage := whole or _usage(dig(get("metadata"), "usage")):
            self.totals = Totals(origin, {None: usage}, with_subagents=whole is not None, explained=explained)
        if get("status") == "cancelled":
            self.end("interrupted")

    def _reply(self, message: dict[str, Any], origin: Origin, time: int | None) -> None:
        key = time and f"{text(message.get('id'))} {time}"
        response = self.reply(origin, time, dig(message, "modelInfo", "id"), key)
        response.provider = text(dig(message, "modelInfo", "provider"))
        response.usage, response.cost = _usage(message.get("metrics")), price(dig(message, "metrics", "cost"))
        self.blocks(Record(message, origin), time, response, "content")
        for invalid in objects(dig(message, "metadata", "invalidToolCalls")):
            call = self.calls.get(text(invalid.get("toolCallId")) or "")
            if call and (written := text(dig(invalid, "input", "rawInputText"))):
                call.arguments, call.garbled = written, True
        self.conclude(response)

    def _user(self, message: dict[str, Any], origin: Origin, time: int | None) -> None:
        content, kind = message.get("content"), text(dig(message, "metadata", "kind"))
        results = results_in(content).values()
        for block in results:
            if call := self.call_for(block.get("tool_use_id"), origin):
                self._result(call, block, time)
        if results:
            return
        said = "\n".join(texts_of(message))
        if kind in ("compaction", "compaction_summary"):
            self.compact(origin, time, said)
        elif kind or dig(message, "metadata", "userRunSpan") == 0:  # a reminder or a notice of the harness
            self.tell("user", said)
        else:
            tag = _OPENING_TAG.match(said)
            self.prompt(origin, time, said[tag.end() :].replace("</user_input>", "", 1) if tag else said)

    def _result(self, call: Operation, block: dict[str, Any], time: int | None) -> None:
        """A built-in tool tells of each of its files or commands, and flags no failure but there."""
        result, flagged = flatten(block.get("content", "")), bool(block.get("is_error"))
        inner = embedded(result)
        entries = objects(inner if type(inner) is list else [inner])
        errors = []
        if entries and all({"query", "success"} <= entry.keys() or entry.keys() == {"error"} for entry in entries):
            errors = [text(entry.get("error")) or "" for entry in entries if not entry.get("success")]
            result = flatten([entry.get("result") or entry.get("error") or "" for entry in entries])
        elif flagged:
            errors = [text(result) or ""]
        exited = next(filter(None, map(_EXITED.match, errors)), None)
        declined = bool(errors) and all(_DECLINED in error or _ABORTED.match(error) for error in errors)
        code = int(exited[1]) if exited else None
        self.settle(call, time, result, failed=flagged or bool(errors), declined=declined, exit_code=code)
        if call.name == "submit_and_exit" and not errors:
            self.end("completed", call)


class ClineReader(SessionReader[_Session]):
    agent = "cline"

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._documents: list[Record] = []
        self._beside: dict[str, Record] = {}  # manifests and compactions, by file

    @classmethod
    def recognises(cls, value: Any) -> bool:
        return _is_bare(value) or super().recognises(value)

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        return _is_session(line) or "source_message_count" in line

    @staticmethod
    def is_subagent(file: str) -> bool:
        return os.path.basename(file) != os.path.basename(os.path.dirname(file)) + _MESSAGES

    @staticmethod
    def project_of(path: str) -> str | None:
        return text(dig(document(_stem(path) + _MANIFEST), "cwd"))

    def add(self, record: Record) -> None:
        if _is_bare(messages := record.value):
            session = {"agent": "lead", "sessionId": content_id(messages[0]), "messages": messages}
            record = Record(session, record.origin)
        super().add(record)

    def add_line(self, record: Record) -> None:
        if _is_session(record.value):
            self._documents.append(record)
        elif "source_message_count" in record.value or self._is_manifest(record):
            self._beside[record.origin.file] = record
        else:
            self.warn(DamageKind.UNREADABLE_MESSAGE, record.origin)

    def _is_manifest(self, record: Record) -> bool:
        return any(_stem(each.origin.file) + _MANIFEST == record.origin.file for each in self._documents)

    def companions(self) -> Iterator[str]:
        for file in self._beside:
            yield from beside(file, os.path.basename(_stem(file)) + _MESSAGES)
        for file in (each.origin.file for each in self._documents):
            if os.path.isabs(file) and not self.is_subagent(file):
                yield from inside(os.path.dirname(file), _MESSAGES)

    def sidecars(self) -> Iterator[str]:
        for file in (each.origin.file for each in self._documents):
            for ending in (_MANIFEST, _COMPACTION) if file.endswith(_MESSAGES) else ():
                yield from beside(file, os.path.basename(_stem(file)) + ending)

    def transcripts(self) -> Iterator[Transcript]:
        for record in self._documents:
            manifest, compacted = (
                self._beside.get(_stem(record.origin.file) + end) for end in (_MANIFEST, _COMPACTION)
            )
            yield _Session(self.warn_afresh, record, manifest, compacted.value if compacted else {})


def _is_session(value: dict[str, Any]) -> bool:
    known = value.get("agent") in ("lead", "subagent", "teammate") and text(value.get("sessionId")) is not None
    return known and type(value.get("messages")) is list


def _is_bare(value: Any) -> bool:
    """A session's `messages` alone would pass for Anthropic's, and lose their tokens and failures."""
    return any("ts" in each and "inputTokens" in mapping(each.get("metrics")) for each in objects(value))


def _stem(file: str) -> str:
    return file.removesuffix(_MESSAGES).removesuffix(_COMPACTION)


def _usage(metrics: Any) -> Usage | None:
    names = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
    return usage_with_cache(*map(mapping(metrics).get, names))
