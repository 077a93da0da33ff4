"""Qwen Code's sessions: Gemini's parts in the envelope of Claude Code's lines."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Operation, Origin
from awi_engine.core.profiles import Profile
from awi_engine.formats.agents.gemini import parts
from awi_engine.formats.agents.session_reader import SessionReader, beside, inside, is_safe_name
from awi_engine.formats.agents.transcript import Step, Totals, Transcript, Warn, looks_like_a_call
from awi_engine.formats.fields import dig, items, mapping, text
from awi_engine.sources.records import Record

_COUNTS = ("promptToken", "candidatesToken", "thoughtsToken", "cachedContentToken", "totalToken")
_TELEMETRY_COUNTS = ("input", "output", "thoughts", "cached_content", "total")
_DESCRIPTION = ".meta.json"


class QwenTranscript(Transcript):
    delegating = ("agent", "task")

    def ask(
        self, record: Record, time: int | None, response: Operation | None, call_id: Any, name: Any, *path: Step
    ) -> Operation | None:
        """Tools that are loaded on demand are all called through one."""
        if name == "tool_call" and (inner := text(dig(record.value, *path, "name"))):
            name, path = inner, (*path, "arguments")
        return super().ask(record, time, response, call_id, name, *path)


class _Session(QwenTranscript):
    def __init__(self, warn: Warn) -> None:
        super().__init__(warn)
        self._response: Operation | None = None  # the latest, until something answers it

    def add(self, record: Record) -> None:
        line, origin = record.value, record.origin
        if self.id is None:
            self._identify(line, origin)
        self.version = text(line.get("version")) or self.version
        if "forkedFrom" in line or ("uuid" in line and self.is_repeat(record)):
            return
        kind, time = line.get("type"), self.time(line.get("timestamp"), origin)
        if kind == "system":
            self._notice(line, origin, time)
        elif kind not in ("user", "assistant", "tool_result") and "message" not in line:
            self.pass_over(line, origin)
        elif kind not in ("user", "assistant", "tool_result") or type(dig(line, "message", "parts")) is not list:
            self.warn(DamageKind.UNREADABLE_MESSAGE, origin)
        elif kind == "assistant":
            self._reply(record, time)
        else:
            self._response = None
            self._user(record, time)

    def _identify(self, line: dict[str, Any], origin: Origin) -> None:
        self.id, self.cwd = text(line.get("sessionId")), text(line.get("cwd"))
        if self.id and line.get("isSidechain") and (agent_id := text(line.get("agentId"))):
            self.parent_id, self.id = self.id, f"{self.id} {agent_id}"
            self.enclose(origin, None, text(line.get("agentName")) or "subagent", agent_id)

    def _reply(self, record: Record, time: int | None) -> None:
        """A subagent's reply is spread over several lines, of which one has its usage."""
        line = record.value
        counts = mapping(line.get("usageMetadata"))
        usage = parts.usage_of(*(counts.get(f"{name}Count") for name in _COUNTS))
        response = self._response
        if response is None or not self.agent or (usage and response.usage):
            response = self._response = self.reply(record.origin, time, line.get("model"), line.get("uuid"))
        response.usage = usage or response.usage
        for place, part in enumerate(map(mapping, line["message"]["parts"])):
            path = ("message", "parts", place)
            if "functionCall" in part:
                call = mapping(part["functionCall"])
                self.ask(record, time, response, call.get("id"), call.get("name"), *path, "functionCall", "args")
            elif "text" in part:
                self.say(response, record.keep(dig, *path, "text"), thought=bool(part.get("thought")))
            elif not part or looks_like_a_call(part):
                self.warn(DamageKind.UNREADABLE_CALL, record.origin)
        self.conclude(response)

    def _user(self, record: Record, time: int | None) -> None:
        line = record.value
        outcome = mapping(line.get("toolCallResult"))
        places = [at for at, part in enumerate(items(line["message"]["parts"])) if "functionResponse" in mapping(part)]
        for place in places:
            path = ("message", "parts", place, "functionResponse")
            if call := self.call_for(dig(line, *path, "id") or outcome.get("callId"), record.origin):
                status, code = outcome.get("status"), outcome.get("errorType")
                parts.settle(self, call, record, time, (*path, "response"), status, code)
        if not places:
            said = record.keep(parts.text_at, "message", "parts")
            if line["type"] == "user" and line.get("provenance", "real_user") == "real_user":
                self.prompt(record.origin, time, said)
            else:
                self.tell("user", said)

    def _notice(self, line: dict[str, Any], origin: Origin, time: int | None) -> None:
        payload = mapping(line.get("systemPayload"))
        event = mapping(payload.get("uiEvent"))
        name = (text(event.get("event.name")) or "").rpartition(".")[2]
        if line.get("subtype") == "chat_compression":
            self.compact(origin, time, parts.text_at(payload, "compressedHistory", 0, "parts"))
        elif name == "api_error" and not event.get("subagent_name"):
            self.give_up(origin, time, event.get("error_message") or event.get("error"), event.get("error_type"))
        elif name == "api_cancel" and not event.get("subagent_name"):
            self.interrupt(origin, time)
        elif name == "api_response":  # of subagents and of the harness's own questions too
            usage = parts.usage_of(*(event.get(f"{count}_token_count") for count in _TELEMETRY_COUNTS))
            self.totals = self.totals or Totals(origin, explained=True)
            self.totals.add(event.get("model"), usage)


class QwenReader(SessionReader[_Session]):
    agent, transcript = "qwen-code", _Session

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._descriptions: dict[str, dict[str, Any]] = {}  # of subagents, by their file less its ending

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        return "systemPayload" in line or type(dig(line, "message", "parts")) is list

    def add_line(self, record: Record) -> None:
        if record.origin.file.endswith(_DESCRIPTION) and "uuid" not in record.value:
            self._descriptions[record.origin.file.removesuffix(_DESCRIPTION)] = record.value
        else:
            super().add_line(record)

    def companions(self) -> Iterator[str]:
        for file, session in self.files.items():
            if os.path.isabs(file) and session.id and is_safe_name(session.id):
                yield from inside(os.path.join(os.path.dirname(file), os.pardir, "subagents", session.id), ".jsonl")

    def sidecars(self) -> Iterator[str]:
        for file, session in self.files.items():
            if session.agent:
                yield from beside(file, os.path.basename(file).removesuffix(".jsonl") + _DESCRIPTION)

    def transcripts(self) -> Iterable[Transcript]:
        for file, session in self.files.items():
            if description := self._descriptions.get(file.removesuffix(".jsonl")):
                session.asked_by = text(description.get("toolUseId"))
                if above := text(description.get("parentAgentId")):
                    session.parent_id = f"{text(description.get('parentSessionId'))} {above}"
                session.name_models(text(dig(description, "persistedCliFlags", "model")))
        return super().transcripts()
