"""A conversation saved as the list of messages that a chat API takes. It has no times, and seldom usage."""

from collections.abc import Iterator
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Operation, Origin, Trace, Usage
from awi_engine.core.profiles import Profile
from awi_engine.formats.anthropic_blocks import result_at, usage_of
from awi_engine.formats.content import decoded, flatten
from awi_engine.formats.conversation import Conversation
from awi_engine.formats.fields import content_id, count, dig, items, mapping, objects, text
from awi_engine.formats.reader import Reader
from awi_engine.sources.records import Record

_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_LISTS = ("traj", "messages", "input")
_FACTS = ("task_id", "trial", "reward")


def is_message(value: Any) -> bool:
    return type(value) is dict and value.get("role") in _ROLES and ("content" in value or "tool_calls" in value)


def runs_in(value: Any) -> Iterator[tuple[dict[str, Any], list[Any]]]:
    """Each list of messages in a document, with the object that wraps it."""
    if is_message(dig(value, 0)):
        yield {}, value
        return
    for wrapper in value if type(value) is list else [value]:
        for messages in [wrapper, *(dig(wrapper, key) for key in _LISTS)]:
            if is_message(dig(messages, 0)):
                yield mapping(wrapper), messages
                break


def openai_usage(recorded: Any) -> Usage | None:
    """The usage of a chat completion, with the cache writes that LiteLLM adds. The prompt count covers both shares."""
    if "input_tokens_details" in mapping(recorded):  # the Responses API
        read = count(dig(recorded, "input_tokens_details", "cached_tokens"))
        return Usage(count(recorded.get("input_tokens")), count(recorded.get("output_tokens")), None, read)
    given, output = count(dig(recorded, "prompt_tokens")), count(dig(recorded, "completion_tokens"))
    if given is None and output is None:
        return None
    read = count(dig(recorded, "prompt_tokens_details", "cached_tokens"))
    read = read or count(dig(recorded, "cache_read_input_tokens")) or read
    return Usage(given, output, None, read, count(dig(recorded, "cache_creation_input_tokens")))


class MessageListReader(Reader):
    """Takes either API's way of writing calls and results, as gateways and converters mix them."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._whole: dict[str, Trace] = {}
        self._lines: dict[str, _Chat] = {}  # files that hold one message a line

    def add(self, record: Record) -> None:
        value, origin = record.value, record.origin
        runs = [] if is_message(value) else list(runs_in(value))
        for place, (wrapper, messages) in enumerate(runs):
            chat = _Chat(self, content_id([origin.line, place, wrapper or messages]), text(wrapper.get("model")))
            if wrapper.get("system"):
                chat.conversation.tell("system", flatten(wrapper["system"]))
            for message in messages:
                chat.add(message, origin)
            self._whole[chat.id] = chat.trace(wrapper, origin)
        if type(value) is list and runs and runs[0][1] is not value and len(runs) < len(value):
            self.warn(DamageKind.EMPTY_RUN, origin)
        if not runs and (origin.file in self._lines or is_message(value)):
            if origin.file not in self._lines:
                self._lines[origin.file] = _Chat(self, content_id(value), None)
            chat = self._lines[origin.file]
            chat.digest = content_id([chat.digest, value])
            chat.add(value, origin)
        elif not runs:
            self.warn(DamageKind.UNREADABLE_MESSAGE, origin)

    def traces(self) -> list[Trace]:
        traces = dict(self._whole)
        for file, chat in self._lines.items():
            trace = chat.trace({}, Origin(file))
            if len(self._lines) > 1:  # trials of one task begin alike, and so were taken for one run
                trace.id = chat.digest
            traces[trace.id] = trace
        return list(traces.values())


class AnthropicMessagesReader(MessageListReader):
    """Calls and results are blocks of a message's content."""

    @staticmethod
    def recognises(value: Any) -> bool:
        wrapper, messages = ({}, [value]) if is_message(value) else next(runs_in(value), ({}, []))
        return "system" in wrapper or any(
            block.get("type") in ("tool_use", "tool_result", "thinking")
            for message in messages
            for block in objects(dig(message, "content"))
        )


class OpenAiMessagesReader(MessageListReader):
    """Bare, under `messages`, one message a line, or in tau-bench's results."""

    @staticmethod
    def recognises(value: Any) -> bool:
        return is_message(value) or any(runs_in(value))


class _Chat:
    def __init__(self, reader: Reader, trace_id: str, model: str | None) -> None:
        self.warn, self.id, self.model = reader.warn, trace_id, model
        self.digest = ""
        self.conversation = Conversation()
        self._response: Operation | None = None  # the latest, until something answers it
        self._waiting: dict[str, list[Operation]] = {}  # by id, or else by name

    def trace(self, wrapper: dict[str, Any], origin: Origin) -> Trace:
        conversation = self.conversation
        if isinstance(reward := wrapper.get("reward"), int | float):
            conversation.outcome(origin, "reward", reward >= 1).result = reward
        task = count(wrapper.get("task_id"))
        return Trace(
            self.id,
            list(conversation.operations),
            name=None if task is None else f"task {task}, trial {count(wrapper.get('trial')) or 0}",
            ordered=True,
            conversational=True,
            ending=conversation.ending,
            metadata={key: wrapper[key] for key in _FACTS if key in wrapper} or None,
        )

    def add(self, message: Any, origin: Origin) -> None:
        role, kind = dig(message, "role"), dig(message, "type")
        if role == "assistant":
            self._assistant(message, origin)
        elif kind in ("function_call", "custom_tool_call"):  # the Responses API lists these beside the messages
            self._response = self._response or self.conversation.respond(origin, None, self.model)
            asked = message.get("arguments", message.get("input"))
            self._call(origin, message.get("call_id"), message.get("name"), asked, raw="input" in message)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            self._answer(origin, message.get("call_id"), flatten(message.get("output")), None)
        elif role in ("tool", "function"):
            flag = message.get("is_error", message.get("status") == "error" or None)
            key = message.get("tool_call_id") or dig(message, "tool_call_ids", 0) or message.get("name")
            self._answer(origin, key, flatten(message.get("content")), flag)
        elif role == "user":
            self._user(message, origin)
        elif role in ("system", "developer"):
            self.conversation.tell(role, flatten(message.get("content")))
        elif kind != "reasoning":
            self.warn(DamageKind.UNREADABLE_MESSAGE, origin)

    def _user(self, message: dict[str, Any], origin: Origin) -> None:
        blocks = items(message.get("content"))
        places = [place for place, block in enumerate(blocks) if dig(block, "type") == "tool_result"]
        for place in places:
            block = blocks[place]
            self._answer(origin, block.get("tool_use_id"), result_at(message, place), bool(block.get("is_error")))
        if not places:
            self._response = None
            self.conversation.prompt(origin, None, flatten(message.get("content")))

    def _assistant(self, message: dict[str, Any], origin: Origin) -> None:
        conversation, content = self.conversation, message.get("content")
        response = self._response = conversation.respond(origin, None, text(message.get("model")) or self.model)
        response.usage = openai_usage(message.get("usage")) or usage_of(message.get("usage"))
        conversation.say(response, text(content) or text(message.get("refusal")))
        if thought := text(message.get("reasoning_content")):
            conversation.say(response, thought, thought=True)
        for block in objects(content):
            if block.get("type") == "tool_use":
                self._call(origin, block.get("id"), block.get("name"), block.get("input"))
            elif block.get("type") == "server_tool_use":
                conversation.hosted(origin, None, response, text(block.get("name")), block.get("input"))
            elif "input" in block or "args" in block:
                self.warn(DamageKind.UNREADABLE_CALL, origin)
            else:
                conversation.say(response, block.get("thinking") or block.get("text"), thought="thinking" in block)
        calls = message.get("tool_calls") or message.get("function_call") or []
        for call in calls if type(calls) is list else [calls]:
            function = mapping(dig(call, "function") or dig(call, "custom") or call)
            arguments = function.get("arguments", function.get("input", function.get("args")))
            self._call(origin, dig(call, "id"), function.get("name"), arguments, raw="input" in function)
        if conversation.operations[-1] is response:
            conversation.end("completed", response)

    def _call(self, origin: Origin, call_id: Any, name: Any, recorded: Any, *, raw: bool = False) -> None:
        if not text(name):
            self.warn(DamageKind.UNREADABLE_CALL, origin)
            return
        arguments, garbled = (recorded, False) if raw and text(recorded) else decoded(recorded)
        call = self.conversation.call(origin, None, self._response, text(call_id), name, arguments)
        call.garbled = garbled
        waiting = self._waiting.setdefault(call.call_id or name, [])
        if waiting and waiting[-1].issued_by != call.issued_by:  # ids are reused: a result is for the latest
            waiting.clear()
        waiting.append(call)

    def _answer(self, origin: Origin, key: Any, result: Any, failed: Any) -> None:
        self._response = None
        if not (waiting := self._waiting.get(text(key) or "")):
            self.warn(DamageKind.STRAY_RESULT, origin)
            return
        call = waiting.pop(0)
        self.conversation.answer(call, None, result)
        if failed or (failed is None and (text(result) or "").startswith("Error")):
            self.conversation.fail(call, result)
