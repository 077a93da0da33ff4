"""A rollout's tool calls, with their outputs, their polls and the subagents that they start."""

import re
from collections.abc import Callable
from sys import intern
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.jsontext import embedded
from awi_engine.core.model import UNSET, Later, Operation, Origin, resolve
from awi_engine.formats.agents.codex.lines import CALLS, item_of
from awi_engine.formats.agents.codex.output import body_of, first_text, outcome_of, printed_exit_code
from awi_engine.formats.agents.codex.responses import Responses
from awi_engine.formats.content import decoded
from awi_engine.formats.conversation import Conversation
from awi_engine.formats.fields import dig, exit_code, mapping, text
from awi_engine.sources.records import Record

_POLLS = {"wait", "wait_agent"}
_SPAWNS = ("spawn_agent", "spawn_agents_on_csv")
_END_FACTS = ("type", "command", "cwd", "exit_code", "success", "status", "changes", "invocation", "server", "tool")
_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:")
_SCRIPT_CALL = re.compile(r"\btools\b(?:\.(\w+))?")
_SCRIPT_INPUT = re.compile(r"""\bchars\b(?!["']?\s*:\s*(?:""|''|``)\s*[,}])""")
_SCRIPT_SESSION = re.compile(r"""\bsession_id["']?\s*:\s*(\d+)""")
_LONGEST_POLL = 2000


class Calls:
    def __init__(
        self, conversation: Conversation, responses: Responses, warn: Callable[[DamageKind, Origin], None]
    ) -> None:
        self.spawns: list[tuple[Operation, str | None]] = []  # each with its child's id or path, where given
        self._conversation, self._responses, self._warn = conversation, responses, warn
        self._running: dict[str, str] = {}  # a process's or script's id -> its call's operation id
        self._script: Operation | None = None  # the latest
        self._escalated: set[str] = set()  # the operation ids of calls that had to be approved

    def add(self, record: Record, kind: str, time: int | None, cwd: str | None, home: str | None) -> None:
        """`cwd` is the turn's directory, and `home` the thread's."""
        item, key = item_of(record.value), CALLS[kind]
        call_id, recorded = text(item.get("call_id")) or text(item.get("id")), item.get(key)
        if (name := "local_shell" if kind == "local_shell_call" else _name(item)) is None:
            self._warn(DamageKind.UNREADABLE_CALL, record.origin)
            return
        arguments, garbled = (recorded, False) if key == "input" and recorded is not None else decoded(recorded)
        if (earlier := self._conversation.calls.get(call_id or "")) and resolve(earlier.arguments) == arguments:
            return
        response = self._responses.current(record.origin, time)
        kept = arguments if record.line is None or arguments is UNSET else record.keep(_arguments, key)
        call = self._conversation.call(record.origin, time, response, call_id, intern(name), kept)
        call.garbled, call.delegates = garbled, name in _SPAWNS
        fields = mapping(arguments)
        if (directory := _directory(fields, cwd)) != home:
            call.cwd = directory
        if fields.get("with_escalated_permissions"):
            self._escalated.add(call.id)
        self._link_poll(call, arguments)

    def _link_poll(self, call: Operation, arguments: Any) -> None:
        name, fields = call.name, mapping(arguments)
        polled = fields.get("session_id", fields.get("cell_id"))
        if name == "exec" and type(arguments) is str:
            self._script, call.poll = call, _only_polls(arguments)
            polled = found[1] if call.poll and (found := _SCRIPT_SESSION.search(arguments)) else None
        else:
            call.poll = name in _POLLS or (name == "write_stdin" and not call.garbled and not fields.get("chars"))
        if call.poll and type(polled) in (str, int):
            call.continues = self._running.get(f"{'cell' if name == 'wait' else ''}{polled}")

    def answer(self, record: Record, time: int | None) -> None:
        item = item_of(record.value)
        self._responses.answered()
        if (call := self._conversation.calls.get(text(item.get("call_id")) or "")) is None:
            self._warn(DamageKind.STRAY_RESULT, record.origin)
            return
        if call.result is not UNSET:
            return
        outcome, failed = outcome_of(item.get("output")), call.status == "error"
        at_hand = outcome.wrapped and record.line is None
        result = outcome.inside if at_hand else record.keep(_result, outcome.start, outcome.wrapped)
        self._conversation.answer(call, time, result)
        if call is self._script and call.extra is None and (code := printed_exit_code(item.get("output"))) is not None:
            outcome.exit_code, outcome.failed = code, outcome.failed or code != 0
        if outcome.exit_code is not None:
            call.exit_code = outcome.exit_code
        if failed or outcome.failed:
            self._conversation.fail(call, call.result, declined=outcome.declined or call.declined)
        if outcome.duration and call.start is not None and call.end is not None:
            call.start = min(call.start, call.end - outcome.duration)  # early versions write a call once it has run
        if (response := self._responses.written_late) and response.id == call.issued_by:
            _end_before(response, call, escalated=call.id in self._escalated)
        if outcome.running and not call.poll:
            self._running.setdefault(f"{'cell' if call is self._script else ''}{outcome.running}", call.id)
        if call.delegates:
            spawned = embedded(first_text(item.get("output")))
            self.spawns.append((call, text(dig(spawned, "agent_id")) or text(dig(spawned, "task_name"))))

    def ended(self, record: Record) -> None:
        """The end of a command, patch or MCP call: either a call's own, or one that a script made."""
        end = _end(record.value)
        call = self._conversation.calls.get(text(end.get("call_id")) or text(end.get("id")) or "")
        if call is None:
            if (script := self._script) is not None:
                script.extra = script.extra or Later(_metadata, ([],))
                script.extra.inputs[0].append(record.keep(_end_facts))
                if script.result is UNSET:  # as in a shell, the last thing that it ran decides
                    script.status, script.error, script.declined = "unknown", None, False
                    self._take_outcome(script, end)
        elif call.result is UNSET:  # the end of a process that outlived its call is reported by a poll
            self._take_outcome(call, end)

    def _take_outcome(self, call: Operation, end: dict[str, Any]) -> None:
        call.exit_code, status = exit_code(end.get("exit_code")), end.get("status")
        refused = dig(end, "result", "Err") or dig(end, "result", "Ok", "isError") or dig(end, "result", "isError")
        if status in ("declined", "failed") or refused or call.exit_code or end.get("success") is False:
            self._conversation.fail(call, None, declined=status == "declined")


def _end_before(response: Operation, call: Operation, *, escalated: bool) -> None:
    """A response that was written once its call had run ended earlier: before any wait for approval, too."""
    if escalated:
        response.end = None
    elif response.start is not None and response.end is not None and call.start is not None:
        response.end = max(response.start, min(response.end, call.start))


def _name(item: dict[str, Any]) -> str | None:
    name, namespace = text(item.get("name")), text(item.get("namespace"))
    if name and namespace and namespace.startswith("mcp__"):
        return f"{namespace.removesuffix('__')}__{name.lstrip('_')}"
    return name


def _directory(arguments: dict[str, Any], cwd: str | None) -> str | None:
    asked = text(arguments.get("workdir")) or text(arguments.get("working_directory"))
    if asked and cwd and not _ABSOLUTE.match(asked):
        return cwd if asked == "." else f"{cwd.rstrip('/')}/{asked}"
    return asked or cwd


def _only_polls(script: str) -> bool:
    if len(script) > _LONGEST_POLL or not (tools := set(_SCRIPT_CALL.findall(script))):
        return False
    return tools <= {"write_stdin", *_POLLS} and not _SCRIPT_INPUT.search(script)


def _arguments(line: Any, key: str) -> Any:
    value = item_of(line)[key]
    return value if key == "input" else decoded(value)[0]


def _result(line: Any, start: int, wrapped: bool) -> Any:
    return body_of(item_of(line).get("output"), start, wrapped)


def _end(line: Any) -> dict[str, Any]:
    """Newer versions wrap it in an `item_completed` event."""
    event: dict[str, Any] = item_of(line)
    return mapping(event.get("item")) or event


def _end_facts(line: Any) -> dict[str, Any]:
    end = _end(line)
    return {key: end[key] for key in _END_FACTS if key in end}


def _metadata(events: list[Any]) -> dict[str, Any]:
    return {"metadata": {"events": [resolve(event) for event in events]}}
