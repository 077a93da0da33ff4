"""What a task's history has only as text: calls in XML, results under a heading, and what the harness adds."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from awi_engine.core.jsontext import embedded
from awi_engine.formats.fields import dig, text

# A tool that is not here is known by the heading of its result.
_TOOLS = (
    "execute_command read_file write_to_file replace_in_file apply_diff insert_content search_and_replace edit_file "
    "search_files list_files list_code_definition_names codebase_search browser_action use_mcp_tool web_fetch "
    "access_mcp_resource ask_followup_question attempt_completion plan_mode_respond new_task switch_mode "
    "update_todo_list delete_file apply_patch use_subagents web_search act_mode_respond"
)
TOOLS = frozenset(_TOOLS.split())
_OPENING = re.compile(r"<([a-z][a-z_]{1,40})>")
_PATH = re.compile(r"<path>([^<]*)</path>")
_WHOLE_FILES = ("content", "diff", "args")  # these may hold their own closing tag
_HEADING = re.compile(r"\[([a-z][a-z_]{1,40})[ \]]")
_HEADING_END = re.compile(r"\] Result:\n?")
_INJECTED = re.compile(r"\s*(?:<environment_details>|# (?:task_progress|TODO LIST|Todo List)|<explicit_instructions)")
_TYPED = ("task", "user_message", "feedback")
_EXIT_CODE = re.compile(
    r"(?:Command failed with exit code|^Exit code:|^Command executed in .*Exit code:) (-?\d{1,10})", re.M
)
_FAILED = ("The tool execution failed", "Unable to apply diff", "Error executing", "Error reading file")
_DECLINED = re.compile(
    r"The user denied this|Skipping tool|Tool (?:\[\w+\] )?was (?:not executed|interrupted)|Access to .* is blocked"
)
_FOLDER = re.compile(r"# Current (?:Working|Workspace) Directory \((.{1,1000}?)\) Files")
_MODEL = re.compile(r"<model>([^<]{1,200})</model>")
_HEAD = 1000


class Outcome(NamedTuple):
    failed: bool
    declined: bool
    exit_code: int | None


def pieces(reply: str, tools: Collection[str]) -> Iterator[str | tuple[str, dict[str, Any]]]:
    """A reply's prose, and its calls with their arguments."""
    said = at = 0
    unclosed: set[str] = set()
    while opening := _OPENING.search(reply, at):
        name, at = opening[1], opening.end()
        if name not in tools or name in unclosed:
            continue
        if (end := reply.find(f"</{name}>", at)) < 0:
            unclosed.add(name)
            continue
        yield reply[said : opening.start()].strip()
        yield name, _arguments(reply[at:end])
        said = at = end + len(name) + 3
    yield reply[said:].strip()


def _arguments(body: str) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    at = 0
    while opening := _OPENING.search(body, at):
        name, closing = opening[1], f"</{opening[1]}>"
        end = (body.rfind if name in _WHOLE_FILES else body.find)(closing, opening.end())
        if end < 0:
            break
        value = body[opening.end() : end]
        arguments[name] = value.removeprefix("\n") if name in _WHOLE_FILES else value.strip()
        at = end + len(closing)
    if "args" in arguments and (paths := _PATH.findall(arguments["args"])):  # Roo's call on several files
        arguments["paths"] = [path.strip() for path in paths]
    return arguments


def headed(said: str) -> tuple[str, str] | None:
    """For a result: its tool, and what follows its heading."""
    opening = _HEADING.match(said)
    end = _HEADING_END.search(said) if opening else None
    return (opening[1], said[end.end() :]) if opening and end else None


def is_injected(said: str) -> bool:
    return _INJECTED.match(said) is not None


def typed(said: str) -> str | None:
    """The words of the user in a message."""
    for tag in _TYPED:
        inner, closed, _ = said.partition(f"<{tag}>")[2].partition(f"</{tag}>")
        if closed:
            return inner.strip()
    return None


def outcome(tool: str, result: str) -> Outcome:
    status = dig(embedded(result), "status") if result.startswith('{"status"') else None
    head = result[:_HEAD]
    exited = _EXIT_CODE.search(head.partition("Output:")[0]) if tool == "execute_command" else None
    return Outcome(
        status == "error" or head.startswith(_FAILED),
        status == "denied" or is_declined(head),
        int(exited[1]) if exited else None,
    )


def is_declined(said: str) -> bool:
    return _DECLINED.match(said[:_HEAD]) is not None


def folder_in(details: str) -> str | None:
    return found[1] if (found := _FOLDER.search(details)) else None


def model_in(details: str) -> str | None:
    return text(found[1]) if (found := _MODEL.search(details)) else None
