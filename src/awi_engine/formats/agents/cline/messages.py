"""Cline 3's sessions: a document of Anthropic's messages, with a manifest and its subagents' documents beside it."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.jsontext import embedded
from awi_engine.core.model import Operation, Origin, Usage
from awi_engine.core.profiles import Profile
from awi_engine.formats.agents.session_reader import SessionReader, beside, inside
from awi_engine.formats.agents.transcript import Totals, Transcript, price, texts_of, usage_with_cache
from awi_engine.formats.content import flatten
from awi_engine.formats.fields import dig, mapping, objects, text
from awi_engine.sources.peek import document
from awi_engine.sources.records import Record

_ENDING = ".messages.json"
_OPENING_TAG = re.compile(r"<user_input\b[^<>]{0,200}>")
_EXITED = re.compile(r"Command exited with code (-?\d{1,10})", re.A)
_DECLINED = "NOT a tool or system failure"
_ABORTED = re.compile(r"(?:Command|Tool execution|Operation) (?:was )?(?:aborted|interrupted|cancelled)")


class _Session(Transcript):
    delegating = ("spawn_agent",)

    def add(self, record: Record) -> None:
        session, origin = record.value, record.origin
        if not ClineReader.recognises_line(session):
            self.warn(DamageKind.UNREADABLE_MESSAGE, origin)
            return
        self.id, self.version = session["sessionId"], text(dig(session, "origin", "version"))
        if session["agent"] != "lead":
            self.parent_id = session["sessionId"].partition("__")[0]
            self.enclose(origin, None, session["agent"], self.id)
        for message in map(mapping, session["messages"]):
            time = self.time(message.get("ts"), origin)
            if message.get("role") == "assistant":
                self._reply(message, origin, time).instructions = text(session.get("system_prompt"))
            elif message.get("role") == "user":
                self._user(message, origin, time)
            else:
                self.warn(DamageKind.UNREADABLE_MESSAGE, origin)

    def _reply(self, message: dict[str, Any], origin: Origin, time: int | None) -> Operation:
        key = time and f"{text(message.get('id'))} {time}"
        response = self.reply(origin, time, dig(message, "modelInfo", "id"), key)
        response.provider = text(dig(message, "modelInfo", "provider"))
        response.usage, response.cost = _usage(message.get("metrics")), price(dig(message, "metrics", "cost"))
        self.blocks(Record(message, origin), time, response, "content")
        self.conclude(response)
        return response

    def _user(self, message: dict[str, Any], origin: Origin, time: int | None) -> None:
        content, kind = message.get("content"), text(dig(message, "metadata", "kind"))
        results = [block for block in objects(content) if block.get("type") == "tool_result"]
        for block in results:
            if call := self.call_for(block.get("tool_use_id"), origin):
                self._result(call, block, time)
        if results:
            return
        said = "\n".join(texts_of(message))
        if kind in ("compaction", "compaction_summary"):
            self.compact(origin, time, said)
        elif kind:  # a reminder or a notice of the harness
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
    agent, transcript = "cline", _Session

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._manifests: dict[str, Record] = {}  # by file

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        known = line.get("agent") in ("lead", "subagent", "teammate") and text(line.get("sessionId")) is not None
        return known and type(line.get("messages")) is list

    @staticmethod
    def opens_session(line: dict[str, Any]) -> str | None:
        return text(line.get("sessionId"))

    @staticmethod
    def is_subagent(file: str) -> bool:
        return os.path.basename(file) != os.path.basename(os.path.dirname(file)) + _ENDING

    @staticmethod
    def project_of(path: str) -> str | None:
        return text(dig(document(_manifest(path)), "cwd"))

    def add_line(self, record: Record) -> None:
        if record.origin.file in map(_manifest, self.files) and "messages" not in record.value:
            self._manifests[record.origin.file] = record
        else:
            super().add_line(record)

    def companions(self) -> Iterator[str]:
        for file, session in self.files.items():
            if os.path.isabs(file) and not session.agent and not self.is_subagent(file):
                yield from inside(os.path.dirname(file), _ENDING)

    def sidecars(self) -> Iterator[str]:
        for file in self.files:
            if file.endswith(_ENDING):
                yield from beside(file, os.path.basename(_manifest(file)))

    def transcripts(self) -> Iterable[Transcript]:
        for file, session in self.files.items():
            if manifest := self._manifests.get(_manifest(file)):
                session.cwd = text(manifest.value.get("cwd"))
                usage = _usage(dig(manifest.value, "metadata", "usage"))
                if usage and manifest.value.get("ended_at"):  # it lags behind a session that is running
                    session.totals = Totals(manifest.origin, {None: usage}, with_subagents=False)
        return super().transcripts()


def _manifest(file: str) -> str:
    return file.removesuffix(_ENDING) + ".json"


def _usage(metrics: Any) -> Usage | None:
    names = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
    return usage_with_cache(*map(mapping(metrics).get, names))
