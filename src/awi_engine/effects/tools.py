"""Which kind of tool a call is of, from its name and arguments, and where that kind keeps its command or path."""

import re
import shlex
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct

from awi_engine.core.model import UNSET, Operation, resolve
from awi_engine.core.patterns import lazy
from awi_engine.core.values import items, mapping, objects, text
from awi_engine.effects.scripts import script_calls
from awi_engine.effects.words import names

Kind = Literal[
    "shell",
    "script",  # JavaScript that can only call other tools
    "code",  # a program that is run as it stands
    "stdin",  # typing into a running process
    "poll",
    "read",
    "search",  # reads the files under a folder
    "edit",
    "editor",  # reads or edits, as its `command` says
    "patch",
    "web",
    "inert",  # plans, questions, listings, delegation: no command, no file's content, no connection
    "mcp",
    "unknown",
]

_NAMES: dict[Kind, str] = {
    "shell": "Bash bash shell Shell sh exec_command shell_command local_shell container.exec execute_bash bash_command "
    "run_shell_command run_terminal_cmd run_in_terminal run_command execute_command run_shell run_bash terminal "
    "run_commands",
    "script": "exec",
    "code": "execute_ipython_cell run_ipython python_interpreter python_repl code_interpreter js_repl PowerShell "
    "powershell write_bash write_powershell",
    "stdin": "write_stdin",
    "poll": "BashOutput TaskOutput AgentOutputTool bash_output wait wait_agent sleep command_status read_bash "
    "read_powershell read_agent read_background_output read_command_output",
    "read": "Read NotebookRead read read_file read_text_file view_file view_image open_file read_files "
    "ReadFile zoom_image",
    "search": "Grep grep grep_files grep_search search_file_content search_files search_codebase codebase_search "
    "SemanticSearch read_many_files list_code_definition_names rg",
    "edit": "Edit Write MultiEdit NotebookEdit edit write multiedit edit_file write_file create_file delete_file "
    "write_to_file replace_in_file replace_string_in_file insert_edit_into_file search_replace str_replace apply_diff "
    "StrReplace EditNotebook notebook_edit insert_content search_and_replace undo_edit format_file",
    "editor": "str_replace_editor str_replace_based_edit_tool text_editor file_editor",
    "patch": "apply_patch applypatch ApplyPatch",
    "web": "WebFetch WebSearch webfetch websearch web_fetch web_search web.run web__run google_web_search fetch_url "
    "visit_webpage visit_page fetch_web_content read_web_page FetchUrl codesearch",
    "inert": "Task Agent TodoWrite TodoRead TaskCreate TaskUpdate TaskList TaskGet TaskStop KillShell KillBash Glob LS "
    "AskUserQuestion EnterPlanMode ExitPlanMode exit_plan_mode Skill ToolSearch SendMessage TeamCreate TeamDelete "
    "StructuredOutput update_plan create_goal update_goal get_goal spawn_agent send_input close_agent resume_agent "
    "list_agents followup_task request_user_input tool_search think finish final_answer task_tracker todowrite "
    "todoread todo_write write_todos update_todo_list manage_todo_list glob list_dir list_directory list_files "
    "attempt_completion ask_followup_question mark_task_complete complete_task submit_and_exit report_intent "
    "update_topic activate_skill enter_plan_mode ask_user ask_user_question ask_question AskUser AskQuestion todo_read "
    "update_todo task_complete plan_mode_respond act_mode_respond switch_mode SwitchMode CreatePlan ExitSpecMode "
    "list_bash stop_bash list_powershell stop_powershell list_background_processes task_create task_update task_list "
    "task_stop skill report_findings get_internal_docs fetch_copilot_cli_documentation ReadLints get_diagnostics",
    "mcp": "use_mcp_tool access_mcp_resource read_mcp_resource CallMcpTool FetchMcpResource",
}
KINDS: dict[str, Kind] = {name: kind for kind, listed in _NAMES.items() for name in listed.split()}
EDIT_TOOLS = frozenset(name for name, kind in KINDS.items() if kind in ("edit", "patch"))

# Coding agents' tools whose names any application may use too, each with the argument that tells it.
COMMON_WORDS: dict[str, tuple[Kind, str]] = {
    **dict.fromkeys(("Execute", "monitor"), ("shell", "command")),
    **dict.fromkeys(("replace", "Create"), ("edit", "file_path")),
    "skills": ("inert", "skill"),
    "create": ("edit", "file_text"),
    "editor": ("edit", "new_text"),
    "Delete": ("edit", "path"),
    "view": ("read", "path"),
    "python": ("code", "code"),
    "find": ("inert", "pattern"),
    "ls": ("inert", "path"),
    "list": ("inert", "path"),
    "question": ("inert", "questions"),
    "submit": ("inert", "answer"),
    "invalid": ("inert", "error"),  # OpenCode's stand-in for a call that it refused
}

# SWE-agent's own commands, which are typed like a shell's but are not programs.
_TYPED_TOOLS: dict[str, Kind] = {
    **dict.fromkeys(("edit", "insert", "append", "create"), "edit"),
    **dict.fromkeys(("goto", "scroll_up", "scroll_down", "find_file", "submit"), "inert"),
    **dict.fromkeys(("search_dir", "search_file"), "search"),
    "open": "read",
    "str_replace_editor": "editor",
}
COMMAND_KEYS = ("command", "cmd", "keystrokes")
_PATH_KEYS = ("file_path", "path", "notebook_path", "filePath", "target_file", "absolute_path", "filename", "file")
_PATH_LISTS = ("paths", "files", "file_paths")
_URL = lazy(r"""https?://[^\s"'<>)]+""")
_WRITING_VERBS = names(
    "write edit update create delete remove insert append replace modify patch rename move save set put add upsert "
    "upload commit push merge cancel book send submit apply install deploy drop exchange"
)
_GESTURES = names("click navigate press fill drag scroll swipe tap")  # of browser and desktop tools
_READING_VERBS = names("get list read search find fetch show view check query lookup describe is has count validate")
_BOOKKEEPING = names("todo todos plan thought thoughts scratchpad")


class Call(Struct, frozen=True):
    kind: Kind
    name: str
    arguments: Any

    def field(self, *keys: str) -> str | None:
        """The first of these arguments that is text."""
        fields = mapping(self.arguments)
        return next((fields[key] for key in keys if text(fields.get(key))), None)

    @property
    def paths(self) -> list[str]:
        fields = mapping(self.arguments)
        if path := self.field(*_PATH_KEYS, "dir_path", "target_notebook", *_PATH_LISTS):
            return [path]
        if listed := next((fields[key] for key in _PATH_LISTS if type(fields.get(key)) is list), None):
            named = (text(each) or Call(self.kind, self.name, each).field(*_PATH_KEYS) for each in listed)
            return list(filter(None, named))
        return [path for edit in objects(fields.get("edits")) if (path := text(edit.get("file_path")))]

    @property
    def command(self) -> str | None:
        """A shell call's text. An argv list is quoted, so that it parses back to the same words."""
        value = self.arguments
        if type(value) is dict:
            value = next((value[key] for key in COMMAND_KEYS if key in value), None)
        if type(value) is list and all(type(word) is str for word in value):
            return shlex.join(value)
        return value if type(value) is str else None

    @property
    def patch(self) -> str | None:
        return text(self.arguments) or self.field("input", "patch", "patchText", "diff")

    @property
    def edits(self) -> bool:
        return self.kind in ("edit", "patch") or (self.kind == "editor" and self.field("command") != "view")


@lru_cache(maxsize=4096)
def _kind(name: str) -> Kind:
    return KINDS.get(name) or ("mcp" if name.startswith("mcp_") else KINDS.get(name.rpartition(".")[2], "unknown"))


@lru_cache(maxsize=4096)
def is_test_tool(name: str) -> bool:
    """One that an application or an editor offers for just that."""
    return re.search(r"(?i)(?:\A|__|[./:])(?:run|execute)_?(?:unit_?)?(?:tests?|pytest)\Z", name) is not None


@lru_cache(maxsize=4096)
def is_known_to_run(name: str) -> bool:
    """Whether the name alone says that its calls may run commands."""
    return _kind(name) in ("shell", "script") or name in COMMON_WORDS or is_test_tool(name)


def plain_command(operation: Operation) -> str | None:
    """Text that holds all that a call runs. Empty if it plainly runs nothing; None if it must be taken apart."""
    arguments, name = operation.arguments, operation.name if operation.tool is None else operation.tool
    if (kind := KINDS.get(name)) is None and (kind := _kind(name)) in ("unknown", "mcp") and is_test_tool(name):
        return None
    if type(arguments) is not dict:
        return None if kind in ("shell", "script", "unknown") else ""
    if kind == "script":
        return None
    if type(command := arguments.get("command") or arguments.get("cmd")) is str and command:
        return command
    if kind != "shell":
        return ""
    if type(command) is list and command[:-1] == ["bash", "-lc"] and type(command[2]) is str:
        return command[2] or None
    return None


def may_run(operation: Operation, hint: re.Pattern[str]) -> bool:
    """False if it plainly runs no command that has `hint` in it, which spares taking most calls of a run apart."""
    command = plain_command(operation)
    return command is None or (command != "" and hint.search(command) is not None)


def call_of(operation: Operation) -> Call:
    name, arguments = operation.identity, resolve(operation.arguments)
    typed = arguments.get("command") if type(arguments) is dict and len(arguments) == 1 else None
    kind = _kind(name)
    if type(arguments) is dict and arguments.keys() == {"command", "open_file"}:
        return Call("edit", name, {"path": arguments["open_file"]})
    if type(typed) is str and kind != "shell" and typed.split(None, 1)[:1] == [name]:
        return _typed_call(name, typed)
    if kind == "script" and type(arguments) is dict:
        code = text(arguments.get("input")) or text(arguments.get("code"))
        return Call("script", name, code) if code else Call("shell", name, arguments)
    if name in COMMON_WORDS and COMMON_WORDS[name][1] in mapping(arguments):
        kind = COMMON_WORDS[name][0]
    return Call("inert" if operation.delegates and kind == "unknown" else kind, name, arguments)


def _typed_call(name: str, typed: str) -> Call:
    """A call whose tool is named after the first word of its command."""
    if name not in _TYPED_TOOLS:
        return Call("shell", name, typed)
    words = [word.strip("'\"") for word in re.findall(r""""[^"]*"|'[^']*'|\S+""", typed.partition("\n")[0])]
    place = {"create": 1, "open": 1, "search_dir": 2, "search_file": 2, "str_replace_editor": 2}.get(name, len(words))
    fields = {"command": "".join(words[1:2]), "path": "".join(words[place : place + 1])}
    return Call(_TYPED_TOOLS[name], name, fields)


def _commands(arguments: Any) -> list[Any]:
    """Cline runs each in a shell of its own. One may be text, or a program with its `args`."""
    listed = mapping(arguments).get("commands", arguments)
    return [
        [each.get("command"), *each["args"]] if type(mapping(each).get("args")) is list else each
        for each in (listed if type(listed) is list else [listed])
    ]


def _addresses(arguments: Any) -> list[Any]:
    """Gemini CLI fetches those that its prompt names."""
    prompt = None if "url" in mapping(arguments) else text(mapping(arguments).get("prompt"))
    return [arguments | {"url": url} for url in _URL.findall(prompt or "")]


_BATCHES: dict[str, Callable[[Any], list[Any]]] = {
    "run_commands": _commands,
    "fetch_web_content": lambda arguments: items(mapping(arguments).get("requests")),
    "web_fetch": _addresses,
}


def calls_of(operation: Operation) -> list[Call]:
    """The call itself or, for a script or a batch, the calls that it makes."""
    call = call_of(operation)
    if call.name in _BATCHES:
        return [Call(call.kind, call.name, each) for each in _BATCHES[call.name](call.arguments)] or [call]
    if call.kind != "script":
        return [call]
    if not text(call.arguments):
        return [Call("shell", call.name, UNSET)]
    return [Call(_kind(name), name, arguments) for name, arguments in script_calls(call.arguments)]


@lru_cache(maxsize=4096)
def named_for_writing(name: str) -> bool:
    """`createIssue`, `file_write` and `browser_click` are; `get_update` and `update_plan` are not."""
    last_part = re.split(r"__|[./:]", name)[-1]
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", last_part)]
    if not words or words[0] in _READING_VERBS or not _BOOKKEEPING.isdisjoint(words):
        return False
    if words[0] == "add" and (len(words) == 1 or words[-1] in ("numbers", "integers", "tool")):  # arithmetic
        return False
    if not _GESTURES.isdisjoint(words) or words[-2:] == ["browser", "type"]:
        return True
    return words[0] in _WRITING_VERBS or (words[-1] in _WRITING_VERBS and words[-1] not in ("book", "set", "exchange"))
