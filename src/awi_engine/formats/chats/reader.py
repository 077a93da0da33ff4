"""Finds the lists of messages in a file: bare, wrapped, several in an array, or one message a line."""

from collections.abc import Iterator
from typing import Any, ClassVar

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Origin, Trace
from awi_engine.core.profiles import Profile
from awi_engine.formats.chats.chat import Chat
from awi_engine.formats.fields import content_id, dig, mapping, objects, text
from awi_engine.formats.reader import Reader
from awi_engine.sources.records import Record


class ChatReader(Reader):
    chat: ClassVar[type[Chat]] = Chat
    lists: ClassVar[tuple[str, ...]] = ("traj", "messages", "input")  # the keys under which a wrapper has them

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._whole: dict[str, Trace] = {}
        self._lines: dict[str, Chat] = {}  # files that hold one message a line

    @classmethod
    def recognises(cls, value: Any) -> bool:
        return cls.chat.is_message(value) or any(cls.runs_in(value))

    @classmethod
    def runs_in(cls, value: Any) -> Iterator[tuple[dict[str, Any], list[Any]]]:
        """Each list of messages in a document, with the object that wraps it."""
        if cls.chat.is_message(dig(value, 0)):
            yield {}, value
            return
        for wrapper in value if type(value) is list else [value]:
            for messages in [wrapper, *(dig(wrapper, key) for key in cls.lists)]:
                if cls.chat.is_message(dig(messages, 0)):
                    yield mapping(wrapper), messages
                    break

    @classmethod
    def first_run(cls, value: Any) -> tuple[dict[str, Any], list[Any]]:
        return ({}, [value]) if cls.chat.is_message(value) else next(cls.runs_in(value), ({}, []))

    def add(self, record: Record) -> None:
        value, origin, is_message = record.value, record.origin, self.chat.is_message(record.value)
        runs = [] if is_message else list(self.runs_in(value))
        for place, (wrapper, messages) in enumerate(runs):
            chat = self.chat(self.warn, content_id([origin.line, place, wrapper or messages]), wrapper)
            for message in messages:
                _add(chat, message, origin)
            self._whole[chat.id] = chat.trace(origin)
        if type(value) is list and runs and runs[0][1] is not value and len(runs) < len(value):
            self.warn(DamageKind.EMPTY_RUN, origin)
        if not runs and (origin.file in self._lines or is_message):
            if origin.file not in self._lines:
                self._lines[origin.file] = self.chat(self.warn, content_id(value), {})
            chat = self._lines[origin.file]
            chat.digest = content_id([chat.digest, value])
            _add(chat, value, origin)
        elif not runs:
            self.warn(DamageKind.UNREADABLE_MESSAGE, origin)

    def traces(self) -> list[Trace]:
        traces = dict(self._whole)
        for file, chat in self._lines.items():
            trace = chat.trace(Origin(file))
            if len(self._lines) > 1:  # trials of one task begin alike, and so were taken for one run
                trace.id = chat.digest
            traces[trace.id] = trace
        return list(traces.values())


class BedrockReader(ChatReader):
    """The Converse API, whose blocks are told by their one key."""

    @classmethod
    def recognises(cls, value: Any) -> bool:
        return any("toolUse" in block or block.keys() == {"text"} for block in _blocks(cls.first_run(value)[1]))


class AiSdkReader(ChatReader):
    @classmethod
    def recognises(cls, value: Any) -> bool:
        return any(block.get("type") == "tool-call" for block in _blocks(cls.first_run(value)[1]))


class AnthropicReader(ChatReader):
    """Calls and results are blocks of a message's content."""

    @classmethod
    def recognises(cls, value: Any) -> bool:
        wrapper, messages = cls.first_run(value)
        telling = ("tool_use", "tool_result", "thinking")
        return "system" in wrapper or any(block.get("type") in telling for block in _blocks(messages))


def _add(chat: Chat, entry: Any, origin: Origin) -> None:
    if type(chat) is Chat and dig(entry, "role") is None and text(dig(entry, "type")):
        from awi_engine.formats.chats.responses import add_item

        add_item(chat, entry, origin)
    else:
        chat.add(entry, origin)


def _blocks(messages: list[Any]) -> Iterator[dict[str, Any]]:
    return (block for message in messages for block in objects(dig(message, "content")))
