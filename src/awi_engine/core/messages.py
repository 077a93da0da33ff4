"""A message, whichever format recorded it, and the ways from an operation's payloads to messages."""

from typing import Any

from msgspec import Struct

from awi_engine.core.jsontext import dump
from awi_engine.core.model import UNSET, Deferred, Operation, Request, resolve

_REPLY_KEYS = frozenset({"reasoning", "content", "tool_calls"})
_ATTACHMENTS = frozenset({"image", "input_image", "image_url", "document", "file", "input_file", "input_audio"})


class Message(Struct, frozen=True):
    role: str  # system, user, assistant or tool
    text: str = ""
    thinking: str = ""
    calls: tuple[Request, ...] = ()


class NewInput(Deferred, gc=False):
    """The `messages` of a model call in a transcript, which records only what came since the last call."""

    def spoken(self) -> list[Any]:
        """Those that are not tools' results, which are long and may lie on disk."""
        raise NotImplementedError


def given(operation: Operation) -> list[Message]:
    """Every message recorded on an operation. Spans repeat the conversation so far; transcripts do not."""
    return _messages(resolve(operation.messages))


def newly_given(operation: Operation) -> list[Message]:
    """What was said to a model since its last reply, less the results of tools."""
    if isinstance(operation.messages, NewInput):
        return _messages(operation.messages.spoken())
    messages = given(operation)
    seen = max((place for place, message in enumerate(messages, 1) if message.role == "assistant"), default=0)
    return [message for message in messages[seen:] if message.role != "tool"]


def reply_of(operation: Operation) -> Message | None:
    """What a model or an agent answered. None if that is not recorded."""
    result = resolve(operation.result)
    if result is UNSET or result is None:
        return None
    if type(result) is dict and result and result.keys() <= _REPLY_KEYS:
        return _message(result, "assistant")
    return Message("assistant", text_of(result))


def text_of(content: Any) -> str:
    """Content as people read it. An image or a document is only named, and other values are shown as JSON."""
    if content is None or content is UNSET:
        return ""
    if type(content) is list and all(map(is_block, content)):
        return "\n".join(block["text"] if "text" in block else f"[{block['type']}]" for block in content)
    return content if type(content) is str else dump(content)


def is_block(value: Any) -> bool:
    if type(value) is not dict or type(value.get("type")) is not str:
        return False
    return type(value["text"]) is str if "text" in value else value["type"] in _ATTACHMENTS


def _messages(recorded: Any) -> list[Message]:
    return [_message(each, "user") for each in recorded if type(each) is dict] if type(recorded) is list else []


def _message(fields: dict[str, Any], role: str) -> Message:
    listed = fields.get("tool_calls")
    calls = tuple(
        Request(call["name"], call.get("arguments", UNSET), call.get("id"))
        for call in (listed if type(listed) is list else ())
        if type(call) is dict and type(call.get("name")) is str
    )
    role = fields["role"] if type(fields.get("role")) is str else role
    return Message(role, text_of(fields.get("content")), text_of(fields.get("reasoning")), calls)
