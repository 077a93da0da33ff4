"""What a coding agent tells its hook of a call that it is about to run."""

import os
import re
from typing import Any

from msgspec import Struct

from awi_engine.core.errors import AwiError, LimitError
from awi_engine.core.jsontext import embedded, parse
from awi_engine.core.model import UNSET, Operation, Origin
from awi_engine.formats.fields import dig, text

_BEFORE_A_CALL = (None, "PreToolUse", "preToolUse", "BeforeTool")
_SAFE_NAME = re.compile(r"[\w-]{1,128}", re.A)  # an id must not lead out of a folder


class Event(Struct, frozen=True):
    tool: str
    arguments: Any
    call_id: str | None = None
    cwd: str | None = None
    transcript: str | None = None  # the session's
    subagent: str | None = None
    wants_json: bool = False  # Copilot CLI tells the model nothing of standard error

    def call(self) -> Operation:
        call = Operation("", "tool", self.tool, Origin(self.transcript or ""), arguments=self.arguments)
        call.tool, call.call_id, call.cwd = self.tool, self.call_id, self.cwd
        return call

    def own_transcript(self) -> str | None:
        """That of the agent which makes the call. Claude Code names the session's for a subagent's calls too."""
        if self.subagent is None or self.transcript is None or os.path.basename(self.transcript).startswith("rollout-"):
            return self.transcript
        if not _SAFE_NAME.fullmatch(self.subagent):
            return None
        name = f"agent-{self.subagent}.jsonl"
        walk = os.walk(os.path.join(self.transcript.removesuffix(".jsonl"), "subagents"))
        return next((os.path.join(folder, name) for folder, _, files in walk if name in files), None)


def read_event(data: bytes) -> Event | None:
    """None for an event of another kind, at which exit 2 would mean something else."""
    try:
        given = parse(data)
    except (ValueError, LimitError):
        given = None
    if type(given) is not dict:
        raise AwiError("Standard input is not a hook's event: expected one JSON object.")
    if given.get("hook_event_name") not in _BEFORE_A_CALL:
        return None
    cwd = text(given.get("cwd"))
    if tool := text(given.get("toolName")):
        arguments = embedded(given.get("toolArgs", UNSET))  # older versions send JSON in a string
        return Event(tool, arguments, None, cwd, _copilot_transcript(given.get("sessionId")), wants_json=True)
    if not (tool := text(given.get("tool_name"))):
        raise AwiError("The hook's event names no tool.")
    arguments = given.get("tool_input", UNSET)
    if "transcript_path" not in given and "timestamp" in given:  # Copilot CLI runs Claude Code's hooks too
        return Event(tool, arguments, None, cwd, _copilot_transcript(given.get("session_id")), wants_json=True)
    transcript = _real_path(text(given.get("transcript_path")))
    call_id, subagent = text(given.get("tool_use_id")), text(given.get("agent_id"))
    if tool == "apply_patch":  # Codex hands its hooks the patch as a command
        arguments = text(dig(arguments, "command")) or arguments
    return Event(tool, arguments, call_id, cwd, transcript, subagent)


def _real_path(path: str | None) -> str | None:
    try:
        return os.path.realpath(os.path.expanduser(path)) if path and "\0" not in path else None
    except ValueError:  # no file can have that name
        return None


def _copilot_transcript(session: Any) -> str | None:
    from awi_engine.formats.homes import COPILOT
    from awi_engine.formats.sessions import folder_of

    folder = folder_of(COPILOT.homes[0])
    if folder is None or not _SAFE_NAME.fullmatch(text(session) or ""):
        return None
    return os.path.realpath(os.path.join(folder, "session-state", session, "events.jsonl"))
