"""The footprint of a call, for a policy: what it can be seen to do, and where it cannot be followed."""

import re

from msgspec.structs import replace

from awi_engine.core.model import UNSET, Operation
from awi_engine.core.values import mapping, text
from awi_engine.effects.calls import files_edited_by, shell_command
from awi_engine.effects.families import family
from awi_engine.effects.files import read_folders
from awi_engine.effects.footprint import Footprint
from awi_engine.effects.programs import observe_command
from awi_engine.effects.python_code import scripts_in
from awi_engine.effects.tools import KINDS, Call, calls_of
from awi_engine.effects.words import HOLE, Options, join_path, names
from awi_engine.effects.wrappers import commands

# Whoever recorded or exported the call hid this part of it, so it could be anything.
MASK = re.compile(r"[\[<](?:redacted(?::\d+)?|masked|scrubbed due to [^\]]{0,99})[\]>]|^redacted$", re.IGNORECASE)
_TERMINALS = names("bash_command terminal run_in_terminal run_terminal_cmd")  # one shell serves every call
_HARMLESS_KEYS = (None, "", "\n", "\3", "\4")


def footprint_of(operation: Operation) -> Footprint:
    """Paths are relative to the operation's working directory."""
    seen = Footprint()
    for call in calls_of(replace(operation, arguments=UNSET) if operation.garbled else operation):
        seen.cwd, seen.running = "", None
        if call.kind == "shell":
            applied = operation.cwd is not None and call.name == operation.identity  # by the reader
            _observe_shell(call, seen, "" if applied else _workdir(call))
        else:
            _observe(call, seen)
            _observe_spelled_out(call, seen)
        if "." in call.name and call.name not in KINDS and not call.name.startswith("functions."):
            seen.lose_sight("unknown-tool", "network")  # `github.create_file` is some server's
    return seen


def folder_after(operation: Operation) -> str:
    """Where a call leaves the shell that later calls use too, as seen from where it started."""
    script = shell_command(operation) if operation.identity in _TERMINALS else None
    return commands(f"{script}\n:")[-1].cwd if script and not operation.declined else ""


def _unmasked(paths: list[str]) -> list[str]:
    return [MASK.sub(HOLE, path) for path in paths]


def _observe(call: Call, seen: Footprint) -> None:
    readable = type(call.arguments) is dict
    if call.kind in ("search", "editor") and not readable:
        seen.lose_sight("unreadable-input", "reads")
    if call.edits:
        seen.write(_unmasked(files := files_edited_by(call)))
        if not files:
            seen.lose_sight("unreadable-input", "writes")
    elif call.kind in ("read", "editor"):
        seen.read(_unmasked(call.paths))
        if not call.paths:
            seen.lose_sight("unreadable-input", "reads")
    elif call.kind == "search" and readable:
        read_folders(
            seen,
            _unmasked(call.paths),
            [glob] if (glob := call.field("glob", "include", "include_pattern", "file_pattern")) else [],
        )
    elif call.kind == "web":
        seen.reach(_unmasked([call.field("url") or HOLE]))
    elif call.kind == "stdin" and not readable:
        seen.lose_sight("unreadable-input")
    elif call.kind == "code" or (call.kind == "stdin" and call.arguments.get("chars") not in _HARMLESS_KEYS):
        seen.lose_sight("opaque-script")
    elif call.kind in ("mcp", "unknown"):
        seen.reach([HOLE] if call.kind == "mcp" else ())
        seen.lose_sight("unknown-tool")


def _observe_spelled_out(call: Call, seen: Footprint) -> None:
    """What a call that cannot be followed says all the same: keys typed at a shell, or a server's own `read_file`."""
    if call.kind in ("mcp", "unknown"):
        kind = KINDS.get(call.name.rpartition("__")[2])
        if kind in ("read", "edit") and call.paths:
            (seen.read if kind == "read" else seen.write)(_unmasked(call.paths))
        scripts = [script] if type(call.arguments) is dict and " " in (script := call.command or "") else []
    elif call.kind == "code" and not call.name.lower().endswith(("bash", "powershell")):
        scripts = scripts_in(text(call.arguments) or call.field("code", "input") or "")
    else:
        scripts = [call.field("chars", "input", "command") or ""] if call.kind in ("code", "stdin") else []
    for script in filter(None, scripts):
        _observe_inner(script, seen, "")


def _observe_inner(script: str, seen: Footprint, cwd: str) -> None:
    """What holds it is unseen already, and to trust that is to trust this."""
    unseen = list(seen.unseen)
    for command in commands(MASK.sub("${_}", script)):
        observe_command(command, seen, cwd)
    seen.unseen, seen.running = unseen, None


def _workdir(call: Call) -> str:
    computed = mapping(call.arguments).get("workdir") is UNSET
    return (
        HOLE
        if computed
        else join_path("", call.field("workdir", "cwd", "directory", "dir_path", "working_directory") or "")
    )


def _observe_shell(call: Call, seen: Footprint, cwd: str) -> None:
    if (script := call.command) is None:
        seen.lose_sight("unreadable-input")
        return
    for command in commands(MASK.sub("${_}", script)):
        observe_command(command, seen, cwd)
        if family(command.program) == "python" and not command.remote:
            code = Options(command.words[1:], ("-c",), leading=True).values("-c") or [command.stdin or ""]
            for inner in scripts_in(code[0]):
                _observe_inner(inner, seen, join_path(cwd, command.cwd))
    seen.running = None
