"""LangChain's messages, as `messages_to_dict`, `dumps` or `model_dump` writes them, bare or in a graph's state."""

from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Origin, Usage
from awi_engine.formats.chats.chat import Chat, openai_usage
from awi_engine.formats.chats.reader import ChatReader
from awi_engine.formats.content import flatten
from awi_engine.formats.fields import count, dig, items, mapping, objects, text

_KINDS = ("human", "ai", "system", "tool", "function")
_CALL_BLOCKS = ("tool_use", "tool_call", "invalid_tool_call", "tool_call_chunk")  # `tool_calls` has them too


class _Messages(Chat):
    @staticmethod
    def is_message(value: Any) -> bool:
        kind, fields = _unwrapped(value)
        return kind in _KINDS and "content" in fields and "role" not in fields

    def add(self, message: Any, origin: Origin) -> None:
        kind, fields = _unwrapped(message)
        content = fields.get("content")
        if kind == "ai":
            self._reply(fields, origin)
        elif kind == "human":
            self.prompt(origin, content)
        elif kind == "system":
            self.instruct(content)
        elif kind in ("tool", "function"):
            failed = fields["status"] == "error" if "status" in fields else None
            self.answer(origin, fields.get("tool_call_id") or fields.get("name"), flatten(content), failed)
        elif kind == "chat":
            super().add(fields, origin)
        elif kind != "remove":
            self.warn(DamageKind.UNREADABLE_MESSAGE, origin)

    def _reply(self, fields: dict[str, Any], origin: Origin) -> None:
        get = mapping(fields.get("response_metadata")).get
        reason = get("finish_reason") or get("stop_reason") or get("stopReason")
        response = self.respond(origin, get("model_name") or get("model"), reason)
        response.provider = text(get("model_provider"))
        response.usage = _usage(mapping(fields.get("usage_metadata"))) or openai_usage(get("token_usage"))
        calls = items(fields.get("tool_calls")) + items(fields.get("invalid_tool_calls"))
        self.conversation.say(response, text(fields.get("content")))
        for block in objects(fields.get("content")):
            if not calls or block.get("type") not in _CALL_BLOCKS:
                self.block(block, origin, response)
        self.listed_calls({"tool_calls": calls} if calls else mapping(fields.get("additional_kwargs")), origin)
        self.conclude(response)


class LangChainReader(ChatReader):
    chat = _Messages

    @classmethod
    def recognises(cls, value: Any) -> bool:
        """Other logs have lines of the types `system` and `tool`."""
        return any(_unwrapped(each)[0] in ("human", "ai") for each in cls.first_run(value)[1])


def _unwrapped(message: Any) -> tuple[str, dict[str, Any]]:
    """Its kind and its fields."""
    fields = mapping(dig(message, "kwargs") or dig(message, "data") or message)
    name = dig(message, "id", -1) if dig(message, "lc") else dig(message, "type")
    return (text(name) or "").partition("Message")[0].lower(), fields


def _usage(recorded: dict[str, Any]) -> Usage | None:
    """Input holds the cache. Writes may be told only by how long they are kept."""
    given, output = count(recorded.get("input_tokens")), count(recorded.get("output_tokens"))
    get = mapping(recorded.get("input_token_details")).get
    hour, minutes = count(get("ephemeral_1h_input_tokens")), count(get("ephemeral_5m_input_tokens"))
    written = (hour or 0) + (minutes or 0) or count(get("cache_creation"))
    return Usage(given, output, None, count(get("cache_read")), written, hour) if given or output else None
