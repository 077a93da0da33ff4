"""Prompts and replies, in any provider's or framework's shape, as the model's plain messages.

The shape is told from the value and not from the dialect, as every platform passes on whatever it was handed.
"""

import re
from typing import Any

from awi_engine.core.jsontext import dump, embedded
from awi_engine.core.model import UNSET, FinishReason, Request
from awi_engine.formats.fields import dig, items, mapping, objects, text
from awi_engine.formats.finish import finish_reason
from awi_engine.formats.spans.dialects import langchain
from awi_engine.formats.spans.dialects.payloads import joined, recorded, structured

Message = dict[str, Any]

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "developer": "system", "function": "tool"}
_ROLES |= {"tool-call": "assistant", "tool-response": "tool"}
_CALLS = ("tool_call", "tool-call", "tool_use", "function_call", "custom_tool_call")
_RESULTS = (
    "tool_call_response",
    "tool-result",
    "tool_result",
    "function_result",
    "function_call_output",
    "custom_tool_call_output",
)
_CALL_KEYS = ("toolUse", "function_call", "functionCall", "tool_call")
_RESULT_KEYS = ("toolResult", "function_response", "functionResponse")
_HOLDERS = ("messages", "contents", "choices", "candidates", "generations", "output", "input", "prompts", "prompt")
# Most shapes have no error flag. These are the words in which frameworks tell a model that its call went wrong.
_REFUSAL = re.compile(r"\w{0,80}(?:Error|Exception):|Invalid input for tool |Model tried to call unavailable tool ")
_SMOLAGENTS_RESULT = re.compile(r"Call id: (\S+)\n(?=Error:|Observation:)")


def prompt(value: Any, system: Any = None) -> list[Message]:
    value = embedded(value)
    request = mapping(value)
    system = system or request.get("system") or request.get("instructions")
    system = embedded(system or dig(request, "config", "system_instruction"))
    opening = _messages({"role": "system", "content": system}, "system") if system and recorded(system) else []
    return opening + [message for entry in _entries(value) for message in _messages(entry, "user")]


def instructions(value: Any, system: Any) -> str | None:
    said = [message["content"] for message in prompt(value, system) if message["role"] == "system"]
    return "\n\n".join(dict.fromkeys(filter(None, said))) or None


def reply(value: Any) -> tuple[Any, tuple[Request, ...], FinishReason | None]:
    """A reply as an operation's result, free of call ids; the calls that it asks for; and why it ended."""
    value = embedded(value)
    entries = _entries(value)
    messages = [message for entry in entries for message in _messages(entry, "assistant")]
    thought = "\n".join(message["reasoning"] for message in messages if "reasoning" in message)
    said = "\n".join(filter(None, (text(message["content"]) for message in messages)))
    calls = [call for message in messages for call in message.get("tool_calls", ())]
    reason = _finish(value) or _finish(dig(entries, 0))
    if not calls and not thought:
        return said or UNSET, (), reason
    asked = [{key: member for key, member in call.items() if key != "id"} for call in calls]
    requests = tuple(Request(call["name"], call.get("arguments", UNSET), call["id"]) for call in calls)
    fields = {"reasoning": thought, "content": said, "tool_calls": asked}
    return {key: member for key, member in fields.items() if member}, requests, reason


def _finish(value: Any) -> FinishReason | None:
    if type(value) is not dict:
        return None
    facts = (langchain.message(value.get("message")) or langchain.message(value)).get("response_metadata")
    for holder in map(mapping, (value, value.get("generation_info"), facts)):
        if reason := finish_reason(_first(holder, "finish_reason", "stop_reason", "finishReason", "stopReason")):
            return reason
    return finish_reason(dig(value, "incomplete_details", "reason"))


def _entries(value: Any) -> list[Any]:
    """The messages in a request or response, still in their own shape."""
    if type(value) is dict and "role" not in value:
        value = next((value[key] for key in _HOLDERS if value.get(key)), value)
    entries = value if type(value) is list else [value]
    return [entry for batch in entries for entry in (batch if type(batch) is list else [batch])]


def _messages(entry: Any, role: str) -> list[Message]:
    """One recorded message. It may be several of ours, as each tool result stands alone."""
    if type(entry) is not dict:
        return [{"role": role, "content": entry if type(entry) is str else dump(entry)}] if entry else []
    if type(entry.get("message")) is dict:  # a choice or a generation
        entry = entry["message"]
    elif "role" not in entry and "parts" in mapping(entry.get("content")):  # a Gemini candidate
        entry = entry["content"]
    elif "toolName" in entry and "type" not in entry:  # the AI SDK's calls, as a platform keeps them
        entry = entry | {"type": "tool-call"}
    entry = langchain.message(entry) or entry
    stated = text(entry.get("role")) or text(entry.get("type"))
    if "role" not in entry and stated not in langchain.TYPES:  # a bare part, as in OpenAI's Responses
        return _from_parts("assistant" if stated in (*_CALLS, "reasoning") else role, [entry], [])
    role = _ROLES.get(stated or role, stated or role)
    content = _first(entry, "parts", "content", "contents")
    if role == "tool" and dig(content, "type") == "function":  # Langfuse lists the tools on offer as messages
        return []
    if role == "tool" and not any(_result_in(part) for part in objects(content)):
        return [_tool_message(entry | {"id": None}, content)]
    listed = _first(entry, "tool_calls", "toolCalls") or dig(entry, "additional_kwargs", "tool_calls")
    calls = objects([*items(embedded(listed)), *items(entry.get("invalid_tool_calls")), entry.get("function_call")])
    parts = content if type(content) is list else [content]
    if "contents" in entry and "content" in entry:
        parts = parts + items(entry["contents"])
    return _from_parts(role, parts, calls)


def _from_parts(role: str, parts: list[Any], listed: list[dict[str, Any]]) -> list[Message]:
    texts: list[str] = []
    thoughts: list[str | None] = []
    calls: list[dict[str, Any]] = []
    results: list[Message] = []
    for part in parts:
        if type(part) is not dict:
            if part is not None and recorded(part):
                texts.append(part if type(part) is str else dump(part))
            continue
        part = mapping(part.get("message_content")) or part
        if result := _result_in(part):
            results.append(_tool_message(result, _first(result, "response", "result", "output", "content")))
        elif call := _member(part, _CALLS, _CALL_KEYS):
            calls.append(call)
        elif part.get("type") in ("reasoning", "thinking") or part.get("thought") is True:
            thoughts.append(text(_first(part, "thinking", "text", "content")) or text(joined(part.get("summary"))))
        elif (said := _first(part, "text", "content")) is not None and type(said) is str:
            texts += [said] if recorded(said) else []
        else:
            texts.append(f"[{part['type']}]" if text(part.get("type")) else dump(part))
    content = "\n".join(filter(None, texts))
    if role == "user" and _SMOLAGENTS_RESULT.match(content):
        return [_tool_message({}, content)]
    message: Message = {"role": role, "content": content}
    if thought := "\n".join(each for each in thoughts if each and recorded(each)):
        message["reasoning"] = thought
    # LangChain lists a call both among the parts and beside them.
    if asked := [call for call in map(_call, listed or calls) if call["name"]]:
        message["tool_calls"] = asked
    return [*results, message] if content or asked or not results else results


def _result_in(part: dict[str, Any]) -> dict[str, Any]:
    return _member(part, _RESULTS, _RESULT_KEYS)


def _member(part: dict[str, Any], types: tuple[str, ...], keys: tuple[str, ...]) -> dict[str, Any]:
    """A part says what it is either by its type or by the one key that holds it."""
    return mapping(_first(part, *keys)) or (part if part.get("type") in types else {})


def _call(call: dict[str, Any]) -> dict[str, Any]:
    call = mapping(call.get("tool_call")) or call
    function = mapping(call.get("function")) or call
    found: dict[str, Any] = {"id": _call_id(call), "name": text(_first(function, "name", "toolName", "tool.name"))}
    if recorded(arguments := _first(function, "arguments", "args", "input", "tool.args")):
        found["arguments"] = structured(arguments)
    return found


def _tool_message(holder: dict[str, Any], content: Any) -> Message:
    call_id = _call_id(holder)
    failed = holder.get("is_error") is True or holder.get("isError") is True or holder.get("status") == "error"
    if type(content) is dict and content.keys() == {"type", "value"}:  # Vercel's typed output
        failed, content = failed or content["type"] in ("error-text", "error-json"), content["value"]
    if type(content) is list:
        content = joined([mapping(block).get("message_content", block) for block in content])
    if type(content) is str and (smolagents := _SMOLAGENTS_RESULT.match(content)):
        call_id, content = smolagents[1], content[smolagents.end() :]
    failed = failed or bool(_REFUSAL.match(content) if type(content) is str else mapping(content).get("error"))
    content = content if type(content) is str else "" if content is None else dump(content)
    return {"role": "tool", "content": content, "tool_call_id": call_id, "is_error": failed}


def _call_id(holder: dict[str, Any]) -> str | None:
    return text(_first(holder, "tool_call_id", "call_id", "toolCallId", "toolUseId", "tool_use_id", "id"))


def _first(holder: dict[str, Any], *keys: str) -> Any:
    for key in keys:
        if (value := holder.get(key)) is not None:
            return value
    return None
