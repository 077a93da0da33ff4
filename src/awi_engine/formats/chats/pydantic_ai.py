"""Pydantic AI's `all_messages_json()`: requests and responses, with times and usage."""

from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Origin, Usage
from awi_engine.formats.chats.chat import Chat
from awi_engine.formats.chats.reader import ChatReader
from awi_engine.formats.clock import time_of
from awi_engine.formats.content import decoded
from awi_engine.formats.fields import count, dig, mapping, text

_NEVER_RAN = ("denied", "interrupted", "skipped")


class _Messages(Chat):
    _current: str | None = None  # the latest request's instructions, which come on top of the system prompt

    @staticmethod
    def is_message(value: Any) -> bool:
        return dig(value, "kind") in ("request", "response") and type(value.get("parts")) is list

    def add(self, message: Any, origin: Origin) -> None:
        if not self.is_message(message):
            self.warn(DamageKind.UNREADABLE_MESSAGE, origin)
        elif message["kind"] == "response":
            self._reply(message, origin)
        else:
            for part in map(mapping, message["parts"]):
                self._request(part, origin)
            self._current = text(message.get("instructions"))

    def _request(self, part: dict[str, Any], origin: Origin) -> None:
        kind, content, outcome = part.get("part_kind"), part.get("content"), part.get("outcome")
        time = time_of(part.get("timestamp"), origin, self.warn)
        if kind == "user-prompt":
            self.prompt(origin, content, time)
        elif kind == "system-prompt":
            self.instruct(content)
        elif kind == "tool-return" or (kind == "retry-prompt" and part.get("tool_name")):
            failed = kind == "retry-prompt" or outcome in ("failed", "retried")
            key = part.get("tool_call_id") or part.get("tool_name")
            self.answer(origin, key, content, failed, time, declined=outcome in _NEVER_RAN)
        elif kind in ("retry-prompt", "retry-feedback"):
            self.conversation.tell("user", content)
        elif kind is None:
            self.warn(DamageKind.UNREADABLE_MESSAGE, origin)

    def _reply(self, message: dict[str, Any], origin: Origin) -> None:
        time = time_of(message.get("timestamp"), origin, self.warn)
        response = self.respond(origin, message.get("model_name"), message.get("finish_reason"), time)
        response.instructions = "\n\n".join(filter(None, (response.instructions, self._current))) or None
        response.provider, response.usage = text(message.get("provider_name")), _usage(mapping(message.get("usage")))
        for part in map(mapping, message["parts"]):
            kind, tool = part.get("part_kind"), part.get("tool_name")
            if kind == "tool-call":
                self.call(origin, part.get("tool_call_id"), tool, part.get("args") or {})
            elif kind == "builtin-tool-call":
                self.conversation.hosted(origin, time, response, text(tool), decoded(part.get("args"))[0])
            elif kind in ("text", "thinking"):
                self.conversation.say(response, part.get("content"), thought=kind == "thinking")
            elif kind == "compaction":
                self.conversation.event(origin, time, "compaction", "compaction")
            elif kind is None or "args" in part:
                self.warn(DamageKind.UNREADABLE_CALL, origin)
        self.conclude(response)


class PydanticAiReader(ChatReader):
    chat = _Messages


def _usage(recorded: dict[str, Any]) -> Usage | None:
    """Input holds the cache. A provider that gives no counts leaves zeros."""
    get = recorded.get
    given, output = (
        count(get("input_tokens", get("request_tokens"))),
        count(get("output_tokens", get("response_tokens"))),
    )
    read, written, hour = (count(get(f"cache_{share}_tokens")) for share in ("read", "write", "write_1h"))
    return Usage(given, output, None, read, written, hour) if given or output else None
