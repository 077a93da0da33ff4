"""Amp's threads: one document each, with Anthropic's blocks and results of its own shape."""

import re
from typing import Any
from urllib.parse import unquote

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import UNSET, Origin
from awi_engine.formats.agents.session_reader import SessionReader
from awi_engine.formats.agents.transcript import Transcript, content_at, results_in, usage_beside_cache
from awi_engine.formats.fields import count, dig, exit_code, items, mapping, objects, text
from awi_engine.sources.peek import document
from awi_engine.sources.records import Record

_COUNTS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_DECLINED = ("cancelled", "rejected-by-user")


class _Thread(Transcript):
    delegating = ("Task", "oracle", "finder", "librarian")

    def add(self, record: Record) -> None:
        thread, origin = record.value, record.origin
        if not AmpReader.recognises_line(thread):
            self.warn(DamageKind.UNREADABLE_MESSAGE, origin)
            return
        if self.is_repeat(record):
            return
        self.id, self.cwd = thread["id"], _folder(thread)
        self.version = text(dig(thread, "env", "initial", "platform", "clientVersion"))
        tags = filter(text, items(dig(thread, "env", "initial", "tags")))
        model = next((tag.removeprefix("model:") for tag in tags if tag.startswith("model:")), None)
        spans = objects(dig(thread, "meta", "traces"))
        ends = {count(dig(span, "context", "messageId")): span for span in spans if span.get("name") == "tools"}
        tools_end = None
        for message in map(mapping, thread["messages"]):
            if message.get("role") == "assistant":
                self._reply(message, origin, model)
                tools_end = self.time(dig(ends.get(count(message.get("messageId"))), "endTime"), origin)
            elif message.get("role") in ("user", "info"):
                self._user(message, origin, tools_end)
            else:
                self.warn(DamageKind.UNREADABLE_MESSAGE, origin)

    def _reply(self, message: dict[str, Any], origin: Origin, model: str | None) -> None:
        usage, state = mapping(message.get("usage")), mapping(message.get("state"))
        time = self.time(usage.get("timestamp"), origin)
        key = time and f"{time} {count(usage.get('totalInputTokens'))}"
        response = self.reply(origin, time, usage.get("model") or model, key)
        response.usage = usage_beside_cache(*map(usage.get, _COUNTS))
        self.blocks(Record(message, origin), time, response, "content")
        if state.get("type") == "cancelled":
            self.cancel(response)
            self.interrupt(origin, time)
        elif state.get("type") == "error":
            self.break_off(response, dig(state, "error", "message"))
        elif state.get("type") != "streaming":
            self.conclude(response, state.get("stopReason"))

    def _user(self, message: dict[str, Any], origin: Origin, tools_end: int | None) -> None:
        blocks = objects(message.get("content"))
        results = results_in(blocks).values()
        for block in results:
            call, run = self.call_for(block.get("toolUseID"), origin), mapping(block.get("run"))
            if call and (status := run.get("status")) in ("done", "error", *_DECLINED):
                exited = exit_code(dig(run, "result", "exitCode"))
                result = run.get("result", dig(run, "error", "message") or run.get("reason", UNSET))
                printed = next((said for key in ("output", "content") if (said := text(dig(result, key)))), result)
                self.settle(
                    call, tools_end, printed, failed=status == "error", declined=status in _DECLINED, exit_code=exited
                )
        if summary := next((block for block in blocks if block.get("type") == "summary"), None):
            self.compact(origin, None, text(dig(summary, "summary", "summary")), uncounted=True)
        elif message["role"] == "info":
            self.tell("user", content_at(message, "content"))
        elif not results:
            self.prompt(origin, self.time(dig(message, "meta", "sentAt"), origin), content_at(message, "content"))


class AmpReader(SessionReader[_Thread]):
    agent, transcript = "amp", _Thread

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        return (text(line.get("id")) or "").startswith("T-") and type(line.get("messages")) is list

    @staticmethod
    def opens_session(line: dict[str, Any]) -> str | None:
        return text(line.get("id"))

    @staticmethod
    def project_of(path: str) -> str | None:
        return _folder(document(path))


def _folder(thread: Any) -> str | None:
    uri = text(dig(thread, "env", "initial", "trees", 0, "uri")) or ""
    return re.sub(r"^/(?=[A-Za-z]:)", "", unquote(uri.removeprefix("file://"))) if uri.startswith("file://") else None
