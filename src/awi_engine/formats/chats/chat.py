"""One conversation. It takes any chat API's way of writing calls and results, as gateways and converters mix them."""

from collections.abc import Callable
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.messages import text_of
from awi_engine.core.model import Operation, Origin, Trace, Usage
from awi_engine.formats.content import decoded, flatten
from awi_engine.formats.conversation import Conversation
from awi_engine.formats.fields import count, dig, items, mapping, objects, text
from awi_engine.formats.finish import finish_reason
from awi_engine.formats.toolset import tool_definitions

_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_FACTS = ("task_id", "trial", "reward")
_USAGE_KEYS = ("usage", "metrics", "tokens", "usageMetadata", "usage_metadata")
_SYSTEM = ("system", "instructions", "systemInstruction", "system_instruction")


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


class Chat:
    """`wrapper` is the request or the record that holds the messages. A framework's dump has a subclass."""

    def __init__(self, warn: Callable[[DamageKind, Origin], None], trace_id: str, wrapper: dict[str, Any]) -> None:
        self.warn, self.id, self._wrapper = warn, trace_id, wrapper
        self.model = text(wrapper.get("model")) or text(wrapper.get("modelId"))
        self.digest = ""
        self.conversation = Conversation()
        self._opening: list[str] | None = []  # the system messages, until the first reply
        self._instructions: str | None = None
        self._tools = tool_definitions(wrapper.get("tools") or dig(wrapper, "toolConfig", "tools"))
        self._response: Operation | None = None  # the latest, until something answers it
        self._waiting: dict[str, list[Operation]] = {}  # by id, or else by name
        if system := next(filter(None, map(wrapper.get, _SYSTEM)), None):
            self.instruct(dig(system, "parts") or system)

    @staticmethod
    def is_message(value: Any) -> bool:
        return type(value) is dict and value.get("role") in _ROLES and ("content" in value or "tool_calls" in value)

    def trace(self, origin: Origin) -> Trace:
        conversation, wrapper = self.conversation, self._wrapper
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
        role = dig(message, "role")
        if role == "assistant":
            self._assistant(message, origin)
        elif role in ("user", "tool") and self._results(message, origin):
            return
        elif role in ("tool", "function"):
            flag = message.get("is_error", message.get("status") == "error" or None)
            key = message.get("tool_call_id") or dig(message, "tool_call_ids", 0) or message.get("name")
            self.answer(origin, key, flatten(message.get("content")), flag)
        elif role == "user":
            self.prompt(origin, message.get("content"))
        elif role in ("system", "developer"):
            self.instruct(message.get("content"))
        else:
            self.warn(DamageKind.UNREADABLE_MESSAGE, origin)

    def _results(self, message: dict[str, Any], origin: Origin) -> bool:
        """Those that are blocks of a message, if there are any."""
        found = False
        for block in objects(message.get("content")):
            if block.get("type") == "tool_result" and message["role"] == "user":
                result, failed = flatten(block.get("content", "")), bool(block.get("is_error"))
                self.answer(origin, block.get("tool_use_id"), result, failed)
            elif answer := mapping(block.get("toolResult")):  # Bedrock
                content, status = answer.get("content"), answer.get("status")
                result = dig(content, 0, "json") if len(items(content)) == 1 else None
                failed = status == "error"
                self.answer(origin, answer.get("toolUseId"), result or flatten(content), failed if status else None)
            elif block.get("type") == "tool-result":
                self._sdk_result(block, origin)
            elif block.get("type") != "tool-approval-response":
                continue
            found = True
        return found

    def _sdk_result(self, block: dict[str, Any], origin: Origin) -> None:
        """Of Vercel's AI SDK, which from version 5 wraps a result in its kind."""
        output = mapping(block.get("output"))
        kind, result = output.get("type"), block.get("result", output.get("value", output.get("reason")))
        failed = kind in ("error-text", "error-json") or bool(block.get("isError"))
        self.answer(origin, block.get("toolCallId"), result, failed, declined=kind == "execution-denied")

    def _assistant(self, message: dict[str, Any], origin: Origin) -> None:
        response = self.respond(
            origin, message.get("model"), message.get("stop_reason") or message.get("finish_reason")
        )
        if recorded := message.get("usage"):
            from awi_engine.formats.anthropic_blocks import usage_of  # few lists have any

            response.usage = openai_usage(recorded) or usage_of(recorded)
        if response.usage is None and any(mapping(message.get(key)) for key in _USAGE_KEYS):
            self.warn(DamageKind.UNKNOWN_USAGE, origin)  # as in the messages of a coding agent, cut from its log
        self.conversation.say(response, text(message.get("content")) or text(message.get("refusal")))
        if thought := text(message.get("reasoning_content")):
            self.conversation.say(response, thought, thought=True)
        for block in objects(message.get("content")):
            self.block(block, origin, response)
        self.listed_calls(message, origin)
        self.conclude(response)

    def block(self, block: dict[str, Any], origin: Origin, response: Operation) -> None:
        kind = block.get("type")
        if kind == "tool_use":
            self.call(origin, block.get("id"), block.get("name"), block.get("input"))
        elif kind == "mcp_tool_use" and text(block.get("name")):
            name = f"mcp__{text(block.get('server_name'))}__{block['name']}"
            self.call(origin, block.get("id"), name, block.get("input"))
        elif kind == "mcp_tool_result":
            result, failed = flatten(block.get("content", "")), bool(block.get("is_error"))
            self.answer_within(origin, block.get("tool_use_id"), result, failed)
        elif "toolUse" in block:
            self.call(origin, *(dig(block, "toolUse", key) for key in ("toolUseId", "name", "input")))
        elif kind == "tool-call":
            self.call(origin, block.get("toolCallId"), block.get("toolName"), block.get("input", block.get("args")))
        elif kind == "tool-result":  # of a tool that the provider ran
            self._sdk_result(block, origin)
            self._response = response
        elif kind in ("server_tool_use", "server_tool_call"):
            asked = block.get("input", block.get("args"))
            self.conversation.hosted(origin, None, response, text(block.get("name")), asked)
        elif "input" in block or "args" in block:
            self.warn(DamageKind.UNREADABLE_CALL, origin)
        elif kind in ("thinking", "reasoning") or "reasoningContent" in block:
            thought = dig(block, "reasoningContent", "reasoningText", "text") or block.get(text(kind) or "")
            self.conversation.say(response, thought or block.get("text"), thought=True)
        else:
            self.conversation.say(response, block.get("text"))

    def listed_calls(self, holder: dict[str, Any], origin: Origin) -> None:
        calls = holder.get("tool_calls") or holder.get("function_call") or []
        for call in calls if type(calls) is list else [calls]:
            function = mapping(dig(call, "function") or dig(call, "custom") or call)
            arguments = function.get("arguments", function.get("input", function.get("args")))
            self.call(origin, dig(call, "id"), function.get("name"), arguments, raw="input" in function)

    def instruct(self, content: Any) -> None:
        """What comes before the first reply is the system prompt."""
        self.conversation.tell("system", flatten(content))
        if self._opening is not None:
            self._opening.append(text_of(flatten(content)))

    def prompt(self, origin: Origin, content: Any, time: int | None = None) -> None:
        self._response = None
        self.conversation.prompt(origin, time, flatten(content))

    def respond(self, origin: Origin, model: Any = None, reason: Any = None, time: int | None = None) -> Operation:
        if self._opening is not None:
            self._instructions, self._opening = "\n\n".join(filter(None, self._opening)) or None, None
        response = self._response = self.conversation.respond(origin, time, text(model) or self.model)
        response.instructions, response.tool_definitions = self._instructions, self._tools
        response.finish_reason = finish_reason(reason)
        return response

    def responding(self, origin: Origin) -> Operation:
        return self._response or self.respond(origin)

    def conclude(self, response: Operation) -> None:
        if self.conversation.operations[-1] is response:
            self.conversation.end("completed", response)

    def call(self, origin: Origin, call_id: Any, name: Any, recorded: Any, *, raw: bool = False) -> None:
        if not text(name):
            self.warn(DamageKind.UNREADABLE_CALL, origin)
            return
        arguments, garbled = (recorded, False) if raw and text(recorded) else decoded(recorded)
        time = self._response.end if self._response else None
        call = self.conversation.call(origin, time, self._response, text(call_id), name, arguments)
        call.garbled = garbled
        waiting = self._waiting.setdefault(call.call_id or name, [])
        if waiting and waiting[-1].issued_by != call.issued_by:  # ids are reused: a result is for the latest
            waiting.clear()
        waiting.append(call)

    def awaits(self, key: Any) -> bool:
        return bool(self._waiting.get(text(key) or ""))

    def answer(
        self, origin: Origin, key: Any, result: Any, failed: Any, time: int | None = None, *, declined: bool = False
    ) -> None:
        """Where `failed` is None the format has no flag, and the result's first word tells."""
        self._response = None
        if not self.awaits(key):
            self.warn(DamageKind.STRAY_RESULT, origin)
            return
        call = self._waiting[key].pop(0)
        self.conversation.answer(call, time, result)
        if failed or declined or (failed is None and (text(result) or "").startswith("Error")):
            self.conversation.fail(call, result, declined=declined)

    def answer_within(self, origin: Origin, key: Any, result: Any, failed: bool) -> None:
        """For a tool that the provider ran, after which the same response goes on."""
        response = self._response
        self.answer(origin, key, result, failed)
        self._response = response
