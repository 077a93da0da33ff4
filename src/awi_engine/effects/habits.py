"""Kinds of call that the rules must tell from the rest: those that change state, look, wait or hand over."""

import re
from functools import lru_cache

from awi_engine.core.model import Operation, resolve
from awi_engine.core.patterns import lazy
from awi_engine.core.values import mapping, text
from awi_engine.effects.calls import commands_of, is_edit, script_of, shell_command
from awi_engine.effects.tools import KINDS, Call, Kind, call_of, calls_of, may_run, named_for_writing
from awi_engine.effects.words import names

_ANY = lazy("")
_STARTS_WAITING = lazy(r"\A\s*+(?:cd [^;&\n]++[;&\s]++)?sleep ")
MAY_STASH = lazy("stash")
_LISTINGS = names("Glob LS ToolSearch tool_search glob list_dir list_directory list_files find_file")
_SEARCHING_VERBS = names("search find query retrieve retriever grep")
_LOOKING_VERBS = _SEARCHING_VERBS | names("get list read fetch lookup browse")
_QUERY_KEYS = ("query", "q", "pattern", "keywords", "keyword", "question", "search_query", "search_term")
_SEARCHERS = names("grep egrep fgrep rg ag ack find fd ls which locate tree")
_LOOKERS = _SEARCHERS | names("cat head tail sed awk jq wc sort uniq curl")
_GIT_LOOKERS = names("grep log show ls-files diff blame")
_SETTING_UP = names("export cd source . set unset alias clear")
_STATUS_CHECKS = names("TaskList TaskGet list_agents get_goal")
_TERMINALS = names("bash_command execute_bash write_stdin write_bash")
_NEW_SHELLS = names("Bash exec_command shell_command local_shell run_shell_command")
_TERMINAL_WORDS = names("terminal tmux pty tty keys keystrokes")
_TELLING_VERBS = names("post notify message reply email publish comment schedule")
_CLOCKS = names("time date datetime clock now timestamp uuid random nonce benchmark")
_MEASURES = lazy(r"(?:\A|[;&|(\n])\s*+(?:date|uptime|uuidgen|time|hyperfine)\b")
_RUNNING_WORDS = names("run exec execute python test tests pytest")
_LINTERS = names("pylint flake8 ruff mypy pyright eslint biome tsc shellcheck rubocop golangci-lint sqlfluff")
_INTERPRETERS = names("node deno R lua luajit mongo mongosh js qjs")  # their own prompt is `>`
_REWRITERS = names("sed perl patch tee cp mv python python3 ed")
_GIT_REWRITERS = names("apply checkout restore revert stash reset")
_NO_CODE = (".txt", ".log", ".patch", ".diff", ".out", "/dev/null")


def changes_state(operation: Operation) -> bool:
    """Whether it plainly would, if it succeeded. Tests, builds and opaque programs do not count."""
    return any(map(_changes, calls_of(operation)))


def _changes(call: Call) -> bool:
    if call.kind in ("shell", "code"):
        return _program_changes(call.kind, _source(call) or "")
    return named_for_writing(call.name) if call.kind in ("mcp", "unknown") else call.edits


def _source(call: Call) -> str | None:
    return script_of(call) if call.kind == "shell" else text(call.arguments) or call.field("code", "input")


@lru_cache(maxsize=8192)
def _program_changes(kind: Kind, source: str) -> bool:
    from awi_engine.effects import programs  # most runs have no repeat that needs it

    return programs.script_changes(source) if kind == "shell" else programs.code_writes(source)


def is_handoff(tool: str) -> bool:
    """As OpenAI Agents, ADK, LangGraph, AutoGen, CrewAI, LlamaIndex and Strands name the tool that gives up control."""
    return re.match(r"(?i)(?:transfer(?:_back)?|delegate(?: work)?|hand_?(?:off|over))(?:\Z|[ _]?to)", tool) is not None


def named_for_making(operation: Operation) -> bool:
    """Whether it is a tool, other than a shell or an editor, whose name says that it sends or creates something."""
    tool = operation.identity
    if tool in KINDS:
        return tool == "SendMessage"
    return named_for_writing(tool) or not _TELLING_VERBS.isdisjoint(_name_words(tool)[:1])


@lru_cache(maxsize=4096)
def _name_words(tool: str) -> list[str]:
    """Less the name of its server."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", re.split(r"__|[./:]", tool)[-1])]


def asks_for_noise(operation: Operation) -> bool:
    """Whether a time, a duration or a random value is what it was called for."""
    if may_run(operation, _MEASURES) and _MEASURES.search(shell_command(operation) or ""):
        return True
    return not _CLOCKS.isdisjoint(_name_words(operation.identity))


def _runs_code(operation: Operation) -> bool:
    return any(call.kind in ("shell", "code", "stdin") for call in calls_of(operation))


def may_run_code(operation: Operation) -> bool:
    """An application's own tool must say so by its name."""
    return _runs_code(operation) or not _RUNNING_WORDS.isdisjoint(_name_words(operation.identity))


def types_into_terminal(operation: Operation) -> bool:
    """Whether its result is the screen of a shell that stays open."""
    arguments = operation.arguments
    if operation.identity in _TERMINALS or (type(arguments) is dict and "keystrokes" in arguments):
        return True
    return not _TERMINAL_WORDS.isdisjoint(_name_words(operation.identity))


def may_show_screen(operation: Operation) -> bool:
    """False for the tools that are known to start a new shell each time, which spares reading their results."""
    if KINDS.get(operation.identity) == "shell":
        return operation.identity not in _NEW_SHELLS
    return types_into_terminal(operation)


def starts_interpreter(operation: Operation) -> bool:
    typed = [word for word in (shell_command(operation) or "").split() if not word.startswith("-")]
    return bool(typed) and typed[-1] in _INTERPRETERS


@lru_cache(maxsize=4096)
def may_only_look(tool: str) -> bool:
    """False for the tools of which no call does, which spares taking their calls apart."""
    if tool in KINDS:
        return tool in _LISTINGS or KINDS[tool] in ("read", "search", "web", "shell", "script", "editor")
    return not named_for_writing(tool)


def only_looks(operation: Operation) -> bool:
    """Whether it plainly just searches or reads. An unknown tool must say so, by its name or by taking a query."""
    call = call_of(operation)
    if call.kind in ("shell", "script"):
        commands = [each for each in commands_of(operation, _ANY) if not each.wraps and each.program not in _SETTING_UP]
        return (
            bool(commands)
            and all(each.program in _LOOKERS or _git(each.words, _GIT_LOOKERS) for each in commands)
            and not changes_state(operation)
        )
    if call.kind in ("mcp", "unknown"):
        asks = not _LOOKING_VERBS.isdisjoint(_name_words(call.name)) or call.field(*_QUERY_KEYS) is not None
        return asks and not named_for_writing(call.name)
    return call.name in _LISTINGS or (call.kind in ("read", "search", "web", "editor") and not call.edits)


def searches(operation: Operation) -> bool:
    """Of a call that only looks: whether it seeks something, as against fetching one thing that it names."""
    call = call_of(operation)
    if call.kind in ("shell", "script"):
        commands = commands_of(operation, _ANY)
        return any(each.program in _SEARCHERS or _git(each.words, ("grep", "log")) for each in commands)
    if call.kind == "search" or call.name in _LISTINGS or call.field(*_QUERY_KEYS):
        return True
    in_words = call.kind != "read" and any(" " in (text(each) or "") for each in mapping(call.arguments).values())
    return in_words or not _SEARCHING_VERBS.isdisjoint(_name_words(call.name))


def is_unknown_tool(operation: Operation) -> bool:
    return call_of(operation).kind in ("mcp", "unknown")


def only_sets_up(operation: Operation) -> bool:
    """`export` or `cd`, which an agent rightly says again when each command gets a new shell."""
    commands = list(commands_of(operation, _ANY))
    return bool(commands) and all(command.program in _SETTING_UP for command in commands)


def checks_on_work(operation: Operation) -> bool:
    """Whether it waits before it looks, or asks after other agents."""
    if operation.identity in _STATUS_CHECKS:
        return True
    return may_run(operation, _STARTS_WAITING) and bool(_STARTS_WAITING.match(shell_command(operation) or ""))


def runs_linter(operation: Operation) -> bool:
    return any(command.program in _LINTERS for command in commands_of(operation, _ANY))


def stashes(operation: Operation) -> bool:
    """Whether it puts the work aside or brings it back, as around a run against the baseline."""
    if not may_run(operation, MAY_STASH):
        return False
    return any(_git(command.words, ("stash",)) for command in commands_of(operation, MAY_STASH))


def changes_code(operation: Operation) -> bool:
    """Narrower than `changes_state`: committing, tidying up and saving a log do not count."""
    if is_edit(operation):
        return True
    if not changes_state(operation):
        return False
    if call_of(operation).kind not in ("shell", "script"):
        return _runs_code(operation)
    return any(
        command.program in _REWRITERS
        or _git(command.words, _GIT_REWRITERS)
        or any(not output.endswith(_NO_CODE) for output in command.outputs)
        for command in commands_of(operation, _ANY)
    )


def process_polled(operation: Operation) -> str | None:
    """Which piece of work a poll waits for. None for one that just lets time pass."""
    if operation.continues is not None:
        return operation.continues
    arguments = mapping(resolve(operation.arguments))
    named = [str(value) for key, value in arguments.items() if key.lower().endswith(("id", "ids"))]
    return " ".join([operation.identity, *named]) if named else None


def _git(words: tuple[str, ...], subcommands: frozenset[str] | tuple[str, ...]) -> bool:
    return words[:1] == ("git",) and any(word in subcommands for word in words[1:4])
