"""The `contents` of Gemini's API, with keys as on the wire or as the Python SDK spells them."""

from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Operation, Origin
from awi_engine.formats.chats.chat import Chat
from awi_engine.formats.chats.reader import ChatReader
from awi_engine.formats.fields import dig, mapping, text


class _Contents(Chat):
    _reply: Operation | None = None  # a streamed one is kept as a message for each chunk

    @staticmethod
    def is_message(value: Any) -> bool:
        return dig(value, "role") in ("user", "model", "function", "tool") and type(value.get("parts")) is list

    def add(self, message: Any, origin: Origin) -> None:
        if not self.is_message(message):
            self.warn(DamageKind.UNREADABLE_MESSAGE, origin)
            return
        parts = [{"text": part} if type(part) is str else mapping(part) for part in message["parts"]]
        if message["role"] == "model":
            response = self._reply = self._reply or self.respond(origin)
            for part in parts:
                self._part(part, origin, response)
            self.conclude(response)
            return
        self._reply = None
        answers = [answer for part in parts if (answer := _member(part, "functionResponse", "function_response"))]
        for answer in answers:
            said = mapping(answer.get("response"))
            key = answer["id"] if self.awaits(answer.get("id")) else answer.get("name")
            alone = said.keys() in ({"output"}, {"result"}, {"error"})
            self.answer(origin, key, next(iter(said.values())) if alone else said, bool(said.get("error")))
        if not answers:
            self.prompt(origin, [part for part in parts if text(part.get("text"))])

    def _part(self, part: dict[str, Any], origin: Origin, response: Operation) -> None:
        if call := _member(part, "functionCall", "function_call"):
            self.call(origin, call.get("id"), call.get("name"), call.get("args") or {})
        elif code := _member(part, "executableCode", "executable_code"):
            self.conversation.hosted(origin, None, response, "code_execution", code)
        elif call := _member(part, "toolCall", "tool_call"):
            tool = text(call.get("toolType") or call.get("tool_type"))
            self.conversation.hosted(origin, None, response, tool, call.get("args"))
        else:
            self.conversation.say(response, part.get("text"), thought=bool(part.get("thought")))


class GeminiContentsReader(ChatReader):
    chat, lists = _Contents, ("contents", "history")


def _member(part: dict[str, Any], key: str, python_key: str) -> dict[str, Any]:
    return mapping(part.get(key) or part.get(python_key))
