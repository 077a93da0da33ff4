"""The items that OpenAI's Responses API lists beside its messages: calls of every kind, and their outputs."""

from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Origin
from awi_engine.formats.chats.chat import Chat
from awi_engine.formats.content import flatten
from awi_engine.formats.fields import dig, exit_code, items, mapping, objects, text

_HOSTED = ("web_search", "file_search", "code_interpreter", "image_generation", "tool_search")
_NO_WORK = ("reasoning", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response", "tool_search_output")
_PATCH_VERBS: dict[str | None, str] = {"create_file": "Add", "update_file": "Update", "delete_file": "Delete"}


def add_item(chat: Chat, item: dict[str, Any], origin: Origin) -> None:
    kind = item["type"]
    if kind.endswith("_call"):
        _call(chat, kind.removesuffix("_call"), item, origin)
    elif kind.endswith("_call_output"):
        _output(chat, item, origin)
    elif kind == "compaction":
        chat.conversation.event(origin, None, "compaction", "compaction")
    elif kind not in _NO_WORK:
        chat.warn(DamageKind.UNREADABLE_MESSAGE, origin)


def _call(chat: Chat, tool: str, item: dict[str, Any], origin: Origin) -> None:
    response, call_id = chat.responding(origin), item.get("call_id") or item.get("id")
    if tool in _HOSTED:
        asked = item.get("action") or {key: item[key] for key in ("queries", "code", "arguments") if key in item}
        chat.conversation.hosted(origin, None, response, tool, asked)
    elif tool in ("function", "custom_tool"):
        asked = item.get("arguments", item.get("input"))
        chat.call(origin, call_id, item.get("name"), asked, raw="input" in item)
    elif tool == "mcp" and text(item.get("name")):  # the provider ran it, within the response
        chat.call(origin, call_id, f"mcp__{text(item.get('server_label'))}__{item['name']}", item.get("arguments"))
        if (error := item.get("error")) or item.get("output") is not None:
            chat.answer_within(origin, call_id, error or item["output"], bool(error))
    elif tool == "shell":
        commands = filter(text, items(dig(item, "action", "commands")))
        chat.call(origin, call_id, tool, {"command": "\n".join(commands)})
    elif tool == "apply_patch":
        get = mapping(item.get("operation")).get
        heading = f"*** {_PATCH_VERBS.get(text(get('type')), 'Update')} File: {text(get('path'))}"
        patch = ["*** Begin Patch", heading, *(text(get("diff")) or "").splitlines(), "*** End Patch"]
        chat.call(origin, call_id, tool, "\n".join(patch), raw=True)
    elif tool in ("local_shell", "computer"):
        chat.call(origin, call_id, tool, item.get("action") or {"actions": item.get("actions")})
    else:
        chat.warn(DamageKind.UNREADABLE_CALL, origin)


def _output(chat: Chat, item: dict[str, Any], origin: Origin) -> None:
    result, failed = flatten(item.get("output")), item.get("status") == "failed" or None
    if item["type"] == "shell_call_output":
        ran = objects(item.get("output"))
        result = "".join(text(each.get(stream)) or "" for each in ran for stream in ("stdout", "stderr"))
        failed = any(exit_code(dig(each, "outcome", "exit_code")) != 0 for each in ran)
    chat.answer(origin, item.get("call_id") or item.get("id"), result, failed)
