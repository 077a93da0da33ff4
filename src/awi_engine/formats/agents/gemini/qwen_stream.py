"""The output of `qwen -o stream-json`. It imitates Claude Code's, but gives each block of a reply an id of its own."""

from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Operation, Origin, Usage
from awi_engine.formats.agents.gemini.qwen import QwenTranscript
from awi_engine.formats.agents.session_reader import SessionReader
from awi_engine.formats.agents.transcript import (
    Totals,
    Warn,
    content_at,
    results_in,
    texts_of,
    usage_with_cache,
)
from awi_engine.formats.fields import dig, mapping, objects, text
from awi_engine.sources.records import Record

_DECLINED = ("[Operation Cancelled]", "Qwen Code requires permission")


class _Stream(QwenTranscript):
    def __init__(self, warn: Warn) -> None:
        super().__init__(warn)
        self.subagents: dict[str, _Stream] = {}  # by the id of the call
        self._response: Operation | None = None  # the latest, until something answers it

    def add(self, record: Record) -> None:
        line = record.value
        kind, thread = line.get("type"), self
        if line.get("subtype") == "init":
            self.id, self.cwd, self.version = _key(line), text(line.get("cwd")), text(line.get("qwen_code_version"))
            self.metadata = {"sessionId": line.get("session_id")}
        elif self.is_repeat(record):
            return
        if call_id := text(line.get("parent_tool_use_id")):
            thread = self._subagent(call_id, record)
        if kind == "assistant":
            thread._reply(record)
        elif kind == "user":
            thread._user(record)
        elif kind == "result":
            thread._end(record)
        elif kind != "stream_event":
            self.pass_over(line, record.origin)

    def _subagent(self, call_id: str, record: Record) -> "_Stream":
        if (subagent := self.subagents.get(call_id)) is None:
            subagent = self.subagents[call_id] = _Stream(self.warn)
            subagent.id, subagent.parent_id, subagent.asked_by = f"{self.id} {call_id}", self.id, call_id
            subagent.enclose(record.origin, None, "subagent", call_id)
        return subagent

    def _reply(self, record: Record) -> None:
        message = mapping(record.value.get("message"))
        usage, response = _usage(message), self._response
        if not usage and (said := "".join(texts_of(message))).startswith("[API Error"):
            self.give_up(record.origin, None, said)
            return
        if response is None or (usage and response.usage and usage != response.usage):
            response = self._response = self.reply(record.origin, None, message.get("model"), message.get("id"))
        response.usage = usage or response.usage
        self.blocks(record, None, response, "message", "content")
        self.conclude(response, message.get("stop_reason"))

    def _user(self, record: Record) -> None:
        self._response = None
        results = results_in(dig(record.value, "message", "content"))
        for place, block in results.items():
            if call := self.call_for(block.get("tool_use_id"), record.origin):
                failed = bool(block.get("is_error"))
                declined = failed and (text(block.get("content")) or "").startswith(_DECLINED)
                result = record.keep(content_at, "message", "content", place, "content")
                self.settle(call, None, result, failed=failed, declined=declined)
        if not results:
            self.prompt(record.origin, None, record.keep(content_at, "message", "content"))

    def _end(self, record: Record) -> None:
        line = record.value
        for denial in objects(line.get("permission_denials")):
            if call := self.calls.get(text(denial.get("tool_use_id")) or ""):
                self.fail(call, call.result, declined=True)
        self._compare(_usage(line), record.origin)
        if line.get("is_error") and not (self.ending and self.ending.kind == "error"):
            code, said = text(line.get("subtype")), text(dig(line, "error", "message"))
            self.stop(record.origin, None, "limit" if code == "error_max_turns" else "error", code, said)

    def _compare(self, stated: Usage | None, origin: Origin) -> None:
        """After a resume they are the whole session's, so they are used only for want of a subagent's own counts."""
        threads = (self, *self.subagents.values())
        usages = [each.usage for thread in threads for each in thread.operations if each.type == "model"]
        if stated and not all(usages):
            self.totals = Totals(origin, {None: stated})
        elif stated and (stated.input or 0) > sum(usage.input or 0 for usage in usages if usage):
            self.warn(DamageKind.STATED_UNSURE, origin)


class QwenStreamReader(SessionReader[_Stream]):
    agent, transcript = "qwen-code", _Stream

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        return line.get("subtype") == "init" and "qwen_code_version" in line

    @staticmethod
    def opens_session(line: dict[str, Any]) -> str | None:
        return _key(line) if line.get("subtype") == "init" else None


def _key(line: dict[str, Any]) -> str:
    return f"stream {text(line.get('session_id'))}"


def _usage(holder: dict[str, Any]) -> Usage | None:
    get = mapping(holder.get("usage")).get
    return usage_with_cache(get("input_tokens"), get("output_tokens"), get("cache_read_input_tokens"))
