"""The parts of Gemini's messages, and what the tools say in them only in words."""

import re
from typing import Any

from awi_engine.core.model import UNSET, Operation, Usage
from awi_engine.formats.agents.transcript import Step, Transcript, sum_of, usage_with_cache
from awi_engine.formats.fields import count, dig, mapping, text
from awi_engine.sources.records import Record

SHELL = "run_shell_command"
_HEADER = re.compile(r"(?:Command: .*?\nDirectory: [^\n]*\n)?Output: ", re.DOTALL)
_TRAILER = re.compile(r"(Exit Code|Signal|Background PIDs|Process Group PGID|Error): (.*)")
_EXIT_CODE = re.compile(r"-?\d{1,10}", re.A)
_TIMED_OUT = ("Command was automatically cancelled", "Command timed out")
_CANCELLED = ("[Operation Cancelled]", "Command was cancelled by user")
_DENIED = re.compile(r"Tool execution (?:for \S+ )?(?:denied by policy|blocked)")


def text_of(parts: Any) -> str:
    """What is said in a string, a part or a list of them, less any thinking."""
    listed = parts if type(parts) is list else [parts]
    said = (part if type(part) is str else dig(part, "text") for part in listed if not dig(part, "thought"))
    return "\n".join(filter(text, said))


def text_at(value: Any, *path: Step) -> str:
    return text_of(dig(value, *path))


def usage_of(given: Any, output: Any, thoughts: Any, cached: Any, total: Any, tools: Any = None) -> Usage | None:
    """`output` holds the thoughts with some providers and not with others, so the total decides."""
    given, total = sum_of(given, tools), count(total)
    spent = total - given if total and given is not None and total >= given else sum_of(output, thoughts)
    return usage_with_cache(given, spent, cached)


def settle(
    transcript: Transcript,
    call: Operation,
    record: Record,
    time: int | None,
    path: tuple[Step, ...],
    status: Any,
    code: Any = None,
) -> None:
    """`path` leads to the `response` of a `functionResponse`."""
    response = mapping(dig(record.value, *path))
    said = _unwrapped(text(response.get("error")) or text(response.get("output")) or "")
    facts = _shell_parts(said)[1] if call.name == SHELL else {}
    exited = _EXIT_CODE.fullmatch(facts.get("Exit Code", ""))
    failed = status == "error" or "error" in response
    killed = facts.get("Signal", "0") != "0" or (call.name == SHELL and said.startswith(_TIMED_OUT))
    stopped = (failed or call.name == SHELL) and (said.startswith(_CANCELLED) or _DENIED.match(said) is not None)
    transcript.settle(
        call,
        time,
        record.keep(_result, call.name, *path) if response else UNSET,
        failed=failed or killed,
        declined=status == "cancelled" or code == "execution_denied" or stopped,
        exit_code=int(exited[0]) if exited else None,
        code=code,
    )


def _result(value: Any, tool: str, *path: Step) -> Any:
    response = dig(value, *path)
    said = response.get("error", response.get("output", response))
    if type(said) is not str:
        return said
    return _shell_parts(_unwrapped(said))[0] if tool == SHELL else _unwrapped(said)


def _unwrapped(said: str) -> str:
    inner = said.removeprefix("<untrusted_context>\n")
    return said if inner == said else inner.removesuffix("\n</untrusted_context>")


def _shell_parts(said: str) -> tuple[str, dict[str, str]]:
    """What a command printed, and the lines of facts after it. Some of those differ on every run."""
    if not (header := _HEADER.match(said)) and "\nProcess Group PGID: " not in said[-50:]:
        return said, {}
    printed, facts = said[header.end() if header else 0 :], dict[str, str]()
    while True:
        before, _, last = printed.rpartition("\n")
        found = _TRAILER.fullmatch(last)
        if not before or not found or found[1] in facts or (found[1] == "Error" and found[2] != "(none)"):
            return printed, {key: value for key, value in facts.items() if value != "(none)"}
        printed, facts[found[1]] = before, found[2]
