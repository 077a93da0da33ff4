"""The settings that make each coding agent call `guard`."""

from typing import Any, NamedTuple

SECONDS = 60  # past its time, every agent lets the call go on


class Hook(NamedTuple):
    files: str  # where the settings go
    settings: dict[str, Any]


AGENTS = ("claude-code", "codex", "gemini-cli", "copilot-cli")


def hook_for(agent: str, command: str, *, has_policy: bool) -> Hook:
    entry: dict[str, Any] = {"type": "command", "command": command}
    if agent == "copilot-cli":
        settings = {"version": 1, "hooks": {"preToolUse": [entry | {"timeoutSec": SECONDS}]}}
        return Hook(".github/hooks/awi-tui.json, or ~/.copilot/hooks/awi-tui.json", settings)
    if agent == "gemini-cli":
        entry |= {"name": "awi-tui guard", "timeout": SECONDS * 1000}
        return Hook(".gemini/settings.json, or ~/.gemini/settings.json", _before("BeforeTool", entry))
    entry["timeout"] = SECONDS
    if agent == "codex":
        return Hook(".codex/hooks.json, or ~/.codex/hooks.json, and trust it with /hooks", _before("PreToolUse", entry))
    if has_policy:
        entry["onFailure"] = "block"
    return Hook(".claude/settings.local.json, or ~/.claude/settings.json", _before("PreToolUse", entry))


def _before(event: str, entry: dict[str, Any]) -> dict[str, Any]:
    return {"hooks": {event: [{"hooks": [entry]}]}}
