"""Where each payload lies in a line, so that it can be read back from disk."""

from typing import Any

from awi_engine.formats.anthropic_blocks import result_at, text_at
from awi_engine.formats.content import flatten
from awi_engine.formats.fields import dig, items, text


def own_line(line: Any) -> Any:
    """The line itself, or the subagent's that is embedded in it."""
    return line["data"]["message"] if line["type"] == "progress" else line


def _message(line: Any) -> Any:
    return own_line(line)["message"]


def content(line: Any) -> Any:
    return flatten(_message(line)["content"])


def said(line: Any, place: int, key: str) -> Any:
    return text_at(_message(line), place, key)


def arguments(line: Any, place: int) -> Any:
    return _message(line)["content"][place].get("input")


def result(line: Any, place: int = 0) -> Any:
    return result_at(_message(line), place)


def instructions(line: Any) -> str | None:
    return text(flatten(dig(line, "shape", "system") or dig(line, "attachment", "systemPrompt")))


def tools(line: Any) -> Any:
    from awi_engine.formats.toolset import tool_definitions

    return tool_definitions(dig(line, "shape", "tools"))


def tool_names(line: Any) -> Any:
    """A stream begins by naming the tools, and says no more of them."""
    from awi_engine.formats.toolset import tool_definitions

    return tool_definitions([{"name": name} for name in items(line.get("tools"))])
