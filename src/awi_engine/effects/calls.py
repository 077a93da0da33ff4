"""The questions that rules, the policy and the app ask about one call."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from awi_engine.core.model import UNSET, Operation, resolve
from awi_engine.core.patterns import lazy
from awi_engine.core.values import mapping, objects, text
from awi_engine.effects.families import SHELLS
from awi_engine.effects.patches import BEGIN, patched_files
from awi_engine.effects.tools import COMMON_WORDS, KINDS, Call, call_of, calls_of, may_run
from awi_engine.effects.words import names

if TYPE_CHECKING:
    from awi_engine.effects.syntax import Command

_ABOUT_THE_CALL = names(
    "description explanation justification thought security_risk timeout timeout_ms yield_time_ms max_output_tokens "
    "initial_wait wait_for_previous task_progress requires_approval riskLevel riskLevelReason"
)
_DESCRIBING = {
    **{name: _ABOUT_THE_CALL for name, kind in KINDS.items() if kind not in ("inert", "web")},
    **{name: _ABOUT_THE_CALL for name, (kind, _) in COMMON_WORDS.items() if kind == "shell"},
    "replace": names("instruction wait_for_previous"),
    "list_files": names("task_progress"),
    "bash_command": _ABOUT_THE_CALL | {"duration"},
    "Task": names("description"),
    "Agent": names("description"),
}
_MAY_POLL = {name: kind for name, kind in KINDS.items() if kind in ("poll", "stdin", "shell", "script")}
MAY_WAIT = lazy(r"\A\s*+(?:sleep|wait|\Z)")
_ONLY_WAITS = lazy(r"(?:(?:sleep|wait)\b[ \t\w.$!%]*+[\s;&]*+)*+")
_SHELL_ARGV = lazy(rf"(?:\S*/)?(?:{'|'.join(SHELLS)})")


def comparable_arguments(operation: Operation) -> Any:
    """The arguments without the fields that only describe the call. UNSET if unrecorded."""
    arguments = resolve(operation.arguments)
    dropped = _DESCRIBING.get(operation.identity)
    if dropped is None or type(arguments) is not dict or dropped.isdisjoint(arguments):
        return arguments
    return {key: value for key, value in arguments.items() if key not in dropped}


def describing_fields(tool: str) -> frozenset[str]:
    return _DESCRIBING.get(tool, frozenset())


def may_poll(tool: str) -> bool:
    """False for the tools whose calls are polls only where their reader says so."""
    return tool in _MAY_POLL


def polls_by_command(tool: str) -> bool:
    """Whether its calls are polls only if `MAY_WAIT` is found in their commands, or their reader says so."""
    return _MAY_POLL.get(tool) == "shell"


def is_poll(operation: Operation) -> bool:
    """Whether it only waits for, or reads on from, earlier work."""
    if operation.poll or (kind := _MAY_POLL.get(operation.identity)) is None:
        return operation.poll
    if kind == "poll":
        return True
    if kind == "shell" and not may_run(operation, MAY_WAIT):
        return False
    calls = calls_of(operation)
    return bool(calls) and all(map(_polls, calls))


def _polls(call: Call) -> bool:
    if call.kind == "stdin":
        return type(call.arguments) is dict and call.arguments.get("chars") in (None, "")
    if call.kind == "shell":
        script = script_of(call)
        return script is not None and bool(_ONLY_WAITS.fullmatch(script.strip()))
    return call.kind == "poll"


def script_of(call: Call) -> str | None:
    """A shell call's text, without the `bash -lc` of an argv list."""
    argv = mapping(call.arguments).get("command") or mapping(call.arguments).get("cmd")
    if type(argv) is list and len(argv) == 3 and argv[1] in ("-c", "-lc") and _SHELL_ARGV.fullmatch(str(argv[0])):
        return argv[2] if type(argv[2]) is str else None
    return call.command


def shell_command(operation: Operation) -> str | None:
    """The text of a shell call; for a script, that of the shell calls in it."""
    scripts = [
        script for call in calls_of(operation) if call.kind == "shell" and (script := script_of(call)) is not None
    ]
    return "\n".join(scripts) if scripts else None


def commands_of(operation: Operation, hint: re.Pattern[str]) -> Iterator["Command"]:
    """The commands of a call. Text in which `hint` is not found is not parsed."""
    for call in calls_of(operation):
        if call.kind == "shell" and (script := script_of(call)) and hint.search(script):
            yield from (command for command in _parsed(script) if not command.alternative)


def _parsed(script: str) -> tuple["Command", ...]:
    from awi_engine.effects.wrappers import commands  # many runs have no command that a rule asks about

    return commands(script)


def patches_of(call: Call) -> list[str]:
    if call.kind == "patch":
        return [call.patch] if call.patch else []
    script = script_of(call) if call.kind == "shell" else None
    if not script or BEGIN not in script:
        return []
    applied = [command for command in _parsed(script) if command.program in ("apply_patch", "applypatch")]
    return [command.stdin or "\n".join(command.words[1:]) for command in applied]


def patch_text(operation: Operation) -> str | None:
    """The patch that a call applies, also through a shell or a script."""
    return "\n".join(patch for call in calls_of(operation) for patch in patches_of(call)) or None


def files_edited_by(call: Call) -> list[str]:
    if call.edits and call.kind != "patch":
        return call.paths
    if call.kind == "patch" and not call.patch:  # only its files are recorded
        return [
            path for change in objects(mapping(call.arguments).get("changes")) if (path := text(change.get("path")))
        ]
    return [file for patch in patches_of(call) for file in patched_files(patch)]


def edited_files(operation: Operation) -> list[str]:
    """The files that an edit tool or a patch names, as written."""
    return list(dict.fromkeys(file for call in calls_of(operation) for file in files_edited_by(call)))


def is_edit(operation: Operation) -> bool:
    return any(call.edits or patches_of(call) for call in calls_of(operation))


def gist(operation: Operation) -> str | None:
    """The command, path, pattern or URL that says most about a call. Neither redacted nor cut."""
    if operation.arguments is UNSET:
        return None
    call = call_of(operation)
    if files := edited_files(operation):
        return ", ".join(files)
    if call.kind in ("shell", "script") and (script := shell_command(operation)):
        return script
    return (
        call.field("pattern", "url", "query")
        or ", ".join(call.paths)
        or call.field("command", "description", "skill", "subject", "code", "chars", "q", "message", "prompt")
        or text(call.arguments)
        or next(filter(text, mapping(call.arguments).values()), None)
    )
