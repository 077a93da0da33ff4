"""The tools on offer to a model, from any provider's way of listing them."""

from typing import Any

from awi_engine.core.jsontext import embedded
from awi_engine.formats.fields import dig, items, mapping, text

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema")


def tool_definitions(listed: Any, prompt: Any = None) -> list[dict[str, Any]] | None:
    """Those that are listed, or else those in the request, where that was recorded whole."""
    if listed is None:
        request = embedded(prompt)
        listed = dig(request, "tools") or dig(request, "config", "tools")
    tools = []
    for entry in map(embedded, items(embedded(listed))):
        entry = mapping(embedded(dig(entry, "tool", "json_schema") or entry))
        for tool in items(entry.get("functionDeclarations") or entry.get("function_declarations")) or [entry]:
            tool = mapping(dig(tool, "function") or dig(tool, "toolSpec") or tool)
            if name := text(tool.get("name")):
                schema = next((embedded(tool[key]) for key in _SCHEMA_KEYS if key in tool), None)
                tools.append({"name": name, "description": text(tool.get("description")), "parameters": schema})
    return tools or None
