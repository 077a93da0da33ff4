"""The content of a transcript's messages. Replies and prompts are put together only when somebody looks at them."""

from collections.abc import Iterable
from typing import Any

from awi_engine.core.jsontext import embedded
from awi_engine.core.messages import NewInput
from awi_engine.core.model import UNSET, Deferred, Operation, resolve


def flatten(content: Any) -> Any:
    """The text of a message's content. Content that holds more than text stays as it is."""
    if type(content) is not list:
        return content
    texts: list[Any] = [block.get("text") if type(block) is dict else block for block in content]
    return "\n".join(texts) if all(type(piece) is str for piece in texts) else content


def decoded(arguments: Any) -> tuple[Any, bool]:
    """Arguments that may be JSON text, and whether that text is garbled."""
    if type(arguments) is not str:
        return UNSET if arguments is None else arguments, False
    if not arguments.strip():
        return {}, False
    value = embedded(arguments)
    return value, value is arguments


class Reply(Deferred, gc=False):
    """What a model said and asked for. It grows, as a response can be spread over many records."""

    parts: list[Any]  # text payloads and tool calls
    thoughts: tuple[Any, ...] | list[Any] = ()
    size: int = 0  # in characters, roughly

    def load(self) -> Any:
        said = _paragraphs(part for part in self.parts if type(part) is not Operation)
        calls = [
            {"id": part.call_id, "name": part.name, "arguments": _or_none(part.arguments)}
            for part in self.parts
            if type(part) is Operation
        ]
        fields = {"reasoning": _paragraphs(self.thoughts), "content": said, "tool_calls": calls}
        return {key: value for key, value in fields.items() if value} if calls or self.thoughts else said


class Said(Deferred, gc=False):
    """One message, as a list of one."""

    role: str
    content: Any

    def load(self) -> Any:
        return [{"role": self.role, "content": resolve(self.content)}]


class Heard(NewInput, gc=False):
    """What is new to a model call: messages, and the results of calls."""

    sources: list[Said | Operation]

    def load(self) -> Any:
        return [source.load()[0] if isinstance(source, Said) else _result_of(source) for source in self.sources]

    def spoken(self) -> list[Any]:
        return [source.load()[0] for source in self.sources if isinstance(source, Said)]


def _result_of(call: Operation) -> dict[str, Any]:
    failed = call.status == "error"
    return {"role": "tool", "content": _or_none(call.result), "tool_call_id": call.call_id, "is_error": failed}


def _paragraphs(payloads: Iterable[Any]) -> str:
    return "\n\n".join(piece for piece in map(resolve, payloads) if type(piece) is str and piece)


def _or_none(payload: Any) -> Any:
    return None if payload is UNSET else resolve(payload)
