"""One Codex rollout file: the conversation of one thread."""

import re
from collections.abc import Callable
from typing import Any

from awi_engine.formats.codex_output import body_of, first_text, outcome_of
from awi_engine.formats.conversation import STRAY_RESULT, UNREADABLE_CALL, Conversation, decoded, flatten
from awi_engine.formats.fields import count, dig, mapping, text
from awi_engine.jsontext import embedded
from awi_engine.model import UNSET, Later, Operation, Origin, Usage, resolve
from awi_engine.sources.records import Record
from awi_engine.times import SECOND, parse_time

_CALLS = {"function_call": "arguments", "custom_tool_call": "input", "local_shell_call": "action"}
_OUTPUTS = {"function_call_output", "custom_tool_call_output", "local_shell_call_output"}
_HOSTED = {"web_search_call", "tool_search_call", "image_generation_call"}  # the provider runs these
_INNER = {"exec_command_end", "patch_apply_end", "mcp_tool_call_end"}
_INNER_FACTS = ("type", "command", "cwd", "exit_code", "success", "changes", "invocation")
_POLLS = {"wait", "wait_agent"}
_INJECTED = re.compile(r"\s*(?:<[a-z_]+[ >]|# AGENTS\.md|Warning: )")
_LIMIT = re.compile(r"limit|context.?window|quota", re.I)
_FORK_NOTICE = "You are the newly spawned agent"
_UUID_7 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f-]{21}")
_COPY_PAUSE = SECOND // 2  # a fork's history is copied in one burst
_SCRIPT_CALL = re.compile(r"\btools\b(?:\.(\w+))?")
_SCRIPT_INPUT = re.compile(r"""\bchars\b(?!["']?\s*:\s*(?:""|''|``)\s*[,}])""")
_SCRIPT_SESSION = re.compile(r"""\bsession_id["']?\s*:\s*(\d+)""")
_LONGEST_POLL = 2000


def item_of(line: Any) -> Any:
    """The earliest rollouts have no envelope."""
    return line.get("payload", line)


def parent_of(header: Any) -> str | None:
    spawn = dig(header, "source", "subagent", "thread_spawn")
    return text(dig(spawn, "parent_thread_id")) or text(dig(header, "parent_thread_id"))


def _field(line: Any, key: str) -> Any:
    return flatten(item_of(line).get(key))


def _arguments(line: Any, key: str) -> Any:
    value = item_of(line)[key]
    return value if key == "input" else decoded(value)[0]


def _result(line: Any, start: int, wrapped: bool) -> Any:
    return body_of(item_of(line).get("output"), start, wrapped)


def _inner_facts(line: Any) -> dict[str, Any]:
    item = item_of(line)
    return {key: item[key] for key in _INNER_FACTS if key in item}


def _metadata(events: list[Any]) -> dict[str, Any]:
    return {"metadata": {"events": [resolve(event) for event in events]}}


def _only_polls(script: str) -> bool:
    if len(script) > _LONGEST_POLL or not (tools := set(_SCRIPT_CALL.findall(script))):
        return False
    return tools <= {"write_stdin", *_POLLS} and not _SCRIPT_INPUT.search(script)


def _usage(counts: dict[str, Any]) -> Usage | None:
    given, output = count(counts.get("input_tokens")), count(counts.get("output_tokens"))
    if not given and not output:  # after a compaction, only an estimate of the context's size
        return None
    return Usage(given, output, cache_read=count(counts.get("cached_input_tokens")))


class Rollout:
    def __init__(self, file: str, warn: Callable[[str, Origin], None]) -> None:
        self.file = file
        self.records = 0
        self.warn = warn
        self.header: dict[str, Any] = {}
        self.id: str | None = None
        self.cwd: str | None = None
        self.versions: list[str] = []
        self._model: str | None = None
        self._turn_cwd: str | None = None
        self._total: dict[str, Any] = {}
        self._forked = self._copying = self._has_prompt_events = False
        self._written: int | None = None
        self._origin = Origin(file)
        self._restart()

    def _restart(self) -> None:
        self.conversation = Conversation(text(self.header.get("model_provider")) or "openai")
        self.spawns: list[tuple[Operation, str | None]] = []  # each with its child's id or path, where given
        self._response: Operation | None = None  # the latest of this turn
        self._open = False  # further items belong to it
        self._early_usage = False  # early versions write a response's usage before its items
        self._requested = False  # a `turn_context` has come, and nothing of a response since
        self._guessed = False  # the turn was opened by a message that may be injected context
        self._said: Any = None
        self._running: dict[str, str] = {}  # a process's or script's id -> its call's operation id
        self._script: Operation | None = None
        source = self.header.get("source")
        if parent_of(self.header) or dig(source, "subagent"):
            role = self.header.get("agent_role") or dig(source, "subagent", "thread_spawn", "agent_role")
            name = text(role) or text(dig(source, "subagent")) or "subagent"
            self.conversation.enclose(self._origin, self._written, name, self.id)

    def add(self, record: Record) -> None:
        self.records += 1
        line = mapping(record.value)
        item, envelope = item_of(line), line.get("type")
        if type(item) is not dict:
            if envelope == "response_item":
                self.warn(UNREADABLE_CALL, record.origin)
            return
        time = parse_time(line.get("timestamp"))
        kind = text(item.get("type")) or ""
        if envelope == "session_meta" or (envelope is None and "id" in line and self.id is None):
            self._begin(record, item, time)
        elif envelope == "turn_context":
            self._model = text(item.get("model")) or self._model
            self._turn_cwd = text(item.get("cwd")) or self._turn_cwd
            self.cwd = self.cwd or self._turn_cwd
            self._requested, self._open = True, False
        elif self._forked and self._is_copied(kind, item, time):
            self._total = mapping(dig(item, "info", "total_token_usage")) or self._total
        elif envelope == "event_msg":
            self._event(record, kind, item, time)
        elif envelope == "compacted":
            compaction = self.conversation.event(record.origin, time, "compaction", "compaction")
            compaction.result = record.keep(_field, "message") if item.get("message") else UNSET
            self._open = False
        else:
            self._item(record, kind, item, time)

    def _begin(self, record: Record, header: dict[str, Any], time: int | None) -> None:
        if version := text(header.get("cli_version")):
            self.versions.append(version)
        if self.id is None and (thread_id := text(header.get("id"))):  # it recurs on resuming, and in a fork's copy
            self.id, self.header, self.cwd = thread_id, header, text(header.get("cwd"))
            self._origin, self._written = record.origin, time
            self._forked = self._copying = bool(header.get("forked_from_id"))
            if not self.conversation.operations:
                self._restart()

    def _is_copied(self, kind: str, item: dict[str, Any], time: int | None) -> bool:
        """A fork starts with its parent's history, calls and usage included."""
        if kind in _OUTPUTS and first_text(item.get("output")).startswith(_FORK_NOTICE):
            self._copying = False
            self._restart()
            return True
        turn_id = text(item.get("turn_id")) or ""
        if kind == "task_started" and _UUID_7.fullmatch(turn_id) and self.id and _UUID_7.fullmatch(self.id):
            self._copying = turn_id[:13] < self.id[:13]  # these ids begin with the time when they were made
        elif time is None or self._written is None or time - self._written > _COPY_PAUSE:
            self._copying = False
        self._written = time
        return self._copying

    def _event(self, record: Record, kind: str, item: dict[str, Any], time: int | None) -> None:
        """Most events mirror an item, and are passed over."""
        conversation = self.conversation
        if kind == "token_count":
            self._count(record.origin, mapping(item.get("info")), time)
        elif kind == "user_message":
            self._has_prompt_events = True
            self._prompt(record, "message", time)
        elif kind in _INNER:
            self._inner(record, item)
        elif kind == "exited_review_mode":  # the reviewer is a subagent, with a rollout of its own
            began = conversation.clock
            review = conversation.event(record.origin, time, "review")
            review.result, review.delegates = item.get("review_output") or UNSET, True
            review.start = min(began, time) if began and time else time
            self.spawns.append((review, None))
        elif kind == "stream_error":
            conversation.fail(conversation.event(record.origin, time, "model retry", "retry"), item.get("message"))
        elif kind == "turn_aborted":
            conversation.end("interrupted", conversation.event(record.origin, time, "interrupted"))
        elif kind in ("error", "task_complete", "turn_complete"):
            ended_badly = conversation.ending is not None and conversation.ending.kind != "completed"
            if (error := item if kind == "error" else item.get("error")) and not ended_badly:
                said = text(error) or text(dig(error, "message"))
                info = dig(error, "codex_error_info")
                code = text(info) or next(iter(mapping(info)), None)
                limit = _LIMIT.search(f"{code} {(said or '')[:300]}")
                conversation.stop(record.origin, time, "limit" if limit else "error", code, said)
            elif not ended_badly:
                conversation.tick(time)
                conversation.end("completed", self._response)

    def _prompt(self, record: Record, key: str, time: int | None) -> None:
        conversation = self.conversation
        said = _field(record.value, key)
        again = self._guessed or (said and said == self._said)
        self._said = said
        if again and conversation.operations[-1] is (conversation.turn or conversation.agent):
            conversation.reword(record.keep(_field, key))
        else:
            conversation.prompt(record.origin, time, record.keep(_field, key))
        self._guessed, self._response, self._open = key == "content", None, False

    def _count(self, origin: Origin, info: dict[str, Any], time: int | None) -> None:
        """The event is often sent again, and its running total can fall back: any change means a new call."""
        total, before = mapping(info.get("total_token_usage")), self._total
        if not total or total == before:
            return
        self._total = total
        last = mapping(info.get("last_token_usage")) or {
            key: (count(value) or 0) - (count(before.get(key)) or 0) for key, value in total.items()
        }
        if (usage := _usage(last)) is None:
            return
        if self._response is None or self._response.usage is not None:
            self._response = self.conversation.respond(origin, time, self._model)
            self._open = self._early_usage = self._requested
        else:
            self._open = False
        self._response.usage, self._requested = usage, False

    def _responding(self, origin: Origin, time: int | None) -> Operation:
        if self._response is None or not self._open:
            self._response = self.conversation.respond(origin, time, self._model)
            self._open, self._early_usage = True, False
        elif not self._early_usage:
            self.conversation.prolong(self._response, time)
        self._requested = False
        return self._response

    def _item(self, record: Record, kind: str, item: dict[str, Any], time: int | None) -> None:
        conversation = self.conversation
        if kind in _CALLS:
            self._call(record, kind, item, time)
        elif kind in _OUTPUTS:
            self._answer(record, item, time)
        elif kind == "reasoning":
            response = self._responding(record.origin, time)
            if item.get("summary"):
                conversation.say(response, record.keep(_field, "summary"), thought=True)
        elif kind == "message" and item.get("role") == "assistant":
            conversation.say(self._responding(record.origin, time), record.keep(_field, "content"))
        elif kind == "message" and item.get("role") == "user":
            if not self._has_prompt_events and not _INJECTED.match(first_text(item.get("content"))):
                self._prompt(record, "content", time)
        elif kind in _HOSTED:
            response, asked = self._responding(record.origin, time), item.get("action") or item.get("arguments")
            conversation.hosted(record.origin, time, response, kind.removesuffix("_call"), asked)
        elif kind.endswith("_call") or ("call_id" in item and kind != "tool_search_output"):
            self.warn(UNREADABLE_CALL, record.origin)

    def _call(self, record: Record, kind: str, item: dict[str, Any], time: int | None) -> None:
        name = "local_shell" if kind == "local_shell_call" else text(item.get("name"))
        call_id, key = text(item.get("call_id")) or text(item.get("id")), _CALLS[kind]
        if name is None:
            self.warn(UNREADABLE_CALL, record.origin)
            return
        if (namespace := text(item.get("namespace"))) and namespace.startswith("mcp__"):
            name = f"{namespace.removesuffix('__')}__{name.lstrip('_')}"
        recorded = item.get(key)
        arguments, garbled = (recorded, False) if key == "input" and recorded is not None else decoded(recorded)
        if (earlier := self.conversation.calls.get(call_id or "")) and resolve(earlier.arguments) == arguments:
            return
        response = self._responding(record.origin, time)
        kept = arguments if record.line is None or arguments is UNSET else record.keep(_arguments, key)
        call = self.conversation.call(record.origin, time, response, call_id, name, kept)
        fields = mapping(arguments)
        call.garbled, call.delegates = garbled, name in ("spawn_agent", "spawn_agents_on_csv")
        call.cwd = self._directory(text(fields.get("workdir")) or text(fields.get("working_directory")))
        polled = fields.get("session_id", fields.get("cell_id"))
        if name == "exec" and type(arguments) is str:
            self._script, call.poll = call, _only_polls(arguments)
            polled = found[1] if call.poll and (found := _SCRIPT_SESSION.search(arguments)) else None
        else:
            call.poll = name in _POLLS or (name == "write_stdin" and not garbled and not fields.get("chars"))
        if call.poll and type(polled) in (str, int):
            call.continues = self._running.get(f"{'cell' if name == 'wait' else ''}{polled}")

    def _directory(self, asked: str | None) -> str | None:
        here = self._turn_cwd or self.cwd
        if asked and here and not re.match(r"[/\\~]|[A-Za-z]:", asked):
            asked = here if asked == "." else f"{here.rstrip('/')}/{asked}"
        return None if (asked or here) == self.cwd else asked or here

    def _answer(self, record: Record, item: dict[str, Any], time: int | None) -> None:
        self._open = self._open and self._early_usage
        if (call := self.conversation.calls.get(text(item.get("call_id")) or "")) is None:
            self.warn(STRAY_RESULT, record.origin)
            return
        if call.result is not UNSET:
            return
        outcome, failed = outcome_of(item.get("output")), call.status == "error"
        result = record.keep(_result, outcome.start, outcome.wrapped)
        self.conversation.answer(call, time, result)
        if outcome.exit_code is not None:
            call.exit_code = outcome.exit_code
        if failed or outcome.failed:
            self.conversation.fail(call, result, declined=outcome.declined or call.declined)
        if outcome.duration and call.start is not None and call.end is not None:
            call.start = min(call.start, call.end - outcome.duration)  # early versions write a call once it has run
        if outcome.running and not call.poll:
            self._running.setdefault(f"{'cell' if call is self._script else ''}{outcome.running}", call.id)
        if call.delegates:
            spawned = embedded(first_text(item.get("output")))
            self.spawns.append((call, text(dig(spawned, "agent_id")) or text(dig(spawned, "task_name"))))

    def _inner(self, record: Record, item: dict[str, Any]) -> None:
        """The end of a command, patch or MCP call: either a call's own, or one that a script made."""
        call = self.conversation.calls.get(text(item.get("call_id")) or "")
        if call is None:
            if (script := self._script) is not None:
                script.extra = script.extra or Later(_metadata, ([],))
                script.extra.inputs[0].append(record.keep(_inner_facts))
        elif call.result is UNSET:  # the end of a process that outlived its call is reported by a poll
            if type(code := item.get("exit_code")) is int and abs(code) < 2**32:
                call.exit_code = code
            declined = item.get("status") == "declined"
            refused = dig(item, "result", "Err") or dig(item, "result", "Ok", "isError")
            if declined or refused or call.exit_code or item.get("success") is False:
                self.conversation.fail(call, None, declined=declined)
