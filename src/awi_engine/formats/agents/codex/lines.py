"""What lies where in a rollout's lines."""

from typing import Any

from awi_engine.formats.content import flatten
from awi_engine.formats.fields import dig, objects, text

CALLS = {"function_call": "arguments", "custom_tool_call": "input", "local_shell_call": "action"}  # with their keys
OUTPUTS = {"function_call_output", "custom_tool_call_output", "local_shell_call_output"}


def item_of(line: Any) -> Any:
    """The earliest rollouts have no envelope."""
    return line.get("payload", line)


def text_at(line: Any, *path: str) -> Any:
    return flatten(dig(item_of(line), *path))


def tools_in(line: Any) -> Any:
    """Those that a client added to the thread. Codex does not record its own."""
    from awi_engine.formats.toolset import tool_definitions

    listed = objects(item_of(line).get("dynamic_tools"))
    return tool_definitions([tool for each in listed for tool in objects(each.get("tools")) or [each]])


def parent_of(header: Any) -> str | None:
    spawn = dig(header, "source", "subagent", "thread_spawn")
    return text(dig(spawn, "parent_thread_id")) or text(dig(header, "parent_thread_id"))
