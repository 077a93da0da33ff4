"""Claude Code: session transcripts with their subagents' files, and the output of `--output-format stream-json`."""

import glob
import os
import re
from collections.abc import Iterator
from typing import Any

from awi_engine.formats.anthropic_blocks import result_at, result_head, text_at, usage_of
from awi_engine.formats.conversation import (
    STRAY_RESULT,
    UNREADABLE_CALL,
    UNREADABLE_MESSAGE,
    Conversation,
    decoded,
    family,
    flatten,
)
from awi_engine.formats.fields import count, dig, dollars, mapping, objects, text
from awi_engine.formats.reader import Reader
from awi_engine.model import UNSET, Damage, Later, Operation, Origin, Trace, resolve
from awi_engine.profiles import Profile
from awi_engine.sources.records import Record
from awi_engine.times import parse_time

_KNOWN_MAJORS = ("0", "1", "2")
_DELEGATING = {"Task", "Agent"}
_POLLS = {"BashOutput", "TaskOutput", "AgentOutputTool"}
_DECLINED = re.compile(
    r"(?:<tool_use_error>|Error: )?(?:The user doesn't want|\[Request interrupted by user|Sibling tool call errored"
    r"|Cancelled: parallel tool call|Claude requested permissions to|Permission (?:to use|for this)\b.*denied"
    r"|User rejected|PreToolUse:\w+ hook (?:blocking )?error|(?:This|The following) .*requires? approval"
    r"|.*(?:was blocked\. For security|requires? (?:explicit |manual )?approval))",
    re.S,
)
_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\b", re.A)
_POLLED_EXIT = re.compile(r"<exit_code>(-?\d{1,10})</exit_code>", re.A)
_POLL_TIME = re.compile(r"\s*<timestamp>[^<]*</timestamp>\s*\Z")
_AGENT_TRAILER = re.compile(r"(?:\A|\n)agentId: ([\w-]+)[^\n]*(?:\s*<usage>[^<]*</usage>)?\s*\Z", re.A)
_LIMIT = re.compile(r"\blimit\b|too long|balance is too low|token maximum", re.I)
_SAFE_NAME = re.compile(r"[\w-]{1,128}", re.A)
_AGENT_FILE = re.compile(r"agent-(.+?)\.(?:meta\.json|jsonl)")
_INJECTED = (
    "<local-command-",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "<bash-notification>",
    "<agent-notification>",
    "<system-reminder>",
    "<user-prompt-submit-hook>",
    "Stop hook feedback:",
)
_LOCAL = ("<command-name>", "<bash-input>")
_CALL_SIZE = 200  # characters that even the smallest tool call stands for
_CHARACTERS_PER_TOKEN = 20  # at the very most: a count below that is a placeholder


def _message(line: Any) -> Any:
    return line["data"]["message"]["message"] if line["type"] == "progress" else line["message"]


def _content(line: Any) -> Any:
    return flatten(_message(line)["content"])


def _text(line: Any, place: int, key: str) -> Any:
    return text_at(_message(line), place, key)


def _input(line: Any, place: int) -> Any:
    return _message(line)["content"][place].get("input")


def _result(line: Any, place: int) -> Any:
    return result_at(_message(line), place)


def _without(result: Any, volatile: re.Pattern[str]) -> Any:
    return volatile.sub("", result) if type(result) is str else result


class _Thread(Conversation):
    """The session or one subagent, with what tells a repeated line from a new one."""

    def __init__(self) -> None:
        super().__init__()
        self.responses: dict[str, Operation] = {}  # by message id
        self.lines: dict[str, Operation | None] = {}  # by uuid: those whose text would otherwise be added twice
        self.early: dict[str, tuple[Record, Any, int, int | None]] = {}  # results whose call has not come
        self.background: dict[str, str] = {}  # a background task's id -> its call's operation id
        self.task: Any = None

    def is_new(self, line: dict[str, Any]) -> bool:
        if (uuid := text(line.get("uuid"))) is None:
            return True
        known = uuid in self.lines
        self.lines.setdefault(uuid)
        return not known

    def note(self, line: dict[str, Any], operation: Operation) -> Operation:
        if (uuid := text(line.get("uuid"))) and operation is not self.agent:
            self.lines[uuid] = operation
        return operation


class ClaudeCodeReader(Reader):
    """All its files are one trace: a resumed session goes on under a new id, in the same file."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._main = _Thread()
        self._subagents: dict[str, _Thread] = {}
        self._chains: dict[str, str] = {}  # line uuid -> subagent, in versions that give subagents no id
        self._started_by: dict[str, str] = {}  # subagent -> recorded id of its call
        self._types: dict[str, str] = {}
        self._delegations: list[tuple[_Thread, Operation]] = []
        self._sessions: dict[str, list[str]] = {}  # file -> the session ids in it
        self._session_files: set[str] = set()
        self._versions: dict[str, None] = {}
        self._cwd: str | None = None
        self._header: tuple[Any, ...] = ()
        self._metadata: dict[str, Any] = {}

    @staticmethod
    def recognises(value: Any) -> bool:
        line = mapping(dig(value, 0) if type(value) is list else value)
        if "uuid" in line and "sessionId" in line:
            return type(line["sessionId"]) is str
        if "session_id" in line:
            return line.get("type") in ("system", "assistant", "user") and ("uuid" in line or "subtype" in line)
        return "agentType" in line and "type" not in line and len(line) < 12

    def add(self, record: Record) -> None:
        line = record.value
        if type(line) is not dict:
            for member in objects(line):
                self.add(Record(member, record.origin))
            return
        get = line.get
        header = (record.origin.file, get("sessionId"), get("version"), get("isSidechain"))
        if header != self._header:
            self._identify(record, header)
        kind = get("type")
        if kind == "assistant":
            self._assistant(self._thread(record) if header[3] or not header[1] else self._main, record, line)
        elif kind == "user":
            self._user(self._thread(record) if header[3] or not header[1] else self._main, record, line)
        elif kind == "progress":
            self._progress(record, mapping(get("data")))
        elif kind in ("system", "attachment", "result"):
            self._system(self._thread(record), record, line)
        elif kind is None and "agentType" in line:
            self._describe(record.origin.file, line)
        elif any(block.get("type") == "tool_use" for block in objects(dig(line, "message", "content"))):
            self.warn(UNREADABLE_CALL, record.origin)

    def _identify(self, record: Record, header: tuple[Any, ...]) -> None:
        line = record.value
        file, session, version, sidechain = header
        if session := text(session) or text(line.get("session_id")):
            sessions = self._sessions.setdefault(file, [])
            if ("uuid" in line and session not in sessions) or not sessions:
                sessions.append(session)
            if "uuid" in line and not sidechain:
                self._session_files.add(file)
        if version := text(version) or text(line.get("claude_code_version")):
            self._versions[version] = None
        if self._cwd is None:
            self._cwd = text(line.get("cwd"))
        self._header = header if header[1] and "uuid" in line and self._cwd else ()

    def _thread(self, record: Record) -> _Thread:
        line = record.value
        if call_id := text(line.get("parent_tool_use_id")):
            self._started_by[call_id] = call_id
            return self._subagent(call_id, record.origin)
        if not line.get("isSidechain"):
            return self._main
        if not (name := text(line.get("agentId"))):
            uuid = text(line.get("uuid")) or "subagent"
            name = self._chains[uuid] = self._chains.get(text(line.get("parentUuid")) or "", uuid)
        return self._subagent(name, record.origin)

    def _subagent(self, name: str, origin: Origin) -> _Thread:
        if (thread := self._subagents.get(name)) is None:
            thread = self._subagents[name] = _Thread()
            thread.enclose(origin, None, "subagent", name)
        return thread

    def _describe(self, file: str, description: dict[str, Any]) -> None:
        if found := _AGENT_FILE.match(os.path.basename(file)):
            if kind := text(description.get("agentType")):
                self._types[found[1]] = kind
            if call_id := text(description.get("toolUseId")):
                self._started_by[found[1]] = call_id

    def _progress(self, record: Record, data: dict[str, Any]) -> None:
        """A subagent's line, embedded in its parent's file."""
        line = mapping(data.get("message"))
        call_id = text(record.value.get("parentToolUseID"))
        name = text(data.get("agentId")) or call_id
        if name is None or line.get("type") not in ("assistant", "user"):
            return
        if call_id:
            self._started_by.setdefault(name, call_id)
        read = self._assistant if line["type"] == "assistant" else self._user
        read(self._subagent(name, record.origin), record, line)

    def _assistant(self, thread: _Thread, record: Record, line: dict[str, Any]) -> None:
        message = line.get("message")
        blocks = message.get("content") if type(message) is dict else None
        if type(blocks) is str:
            blocks = [{"type": "text", "text": blocks}]
        if type(blocks) is not list or type(message) is not dict:
            self.warn(UNREADABLE_MESSAGE, record.origin)
            return
        time = parse_time(line.get("timestamp"))
        model = text(message.get("model"))
        if line.get("isApiErrorMessage"):
            self._gave_up(thread, record, line, time)
            return
        response = None if model == "<synthetic>" else self._response(thread, record, line, time, model)
        called = False
        for place, block in enumerate(blocks):
            kind = block.get("type") if type(block) is dict else None
            if kind == "tool_use":
                called = True
                self._call(thread, record, line, time, response, place, block)
            elif kind == "text" or kind == "thinking":
                if response and (said := text(block.get(kind))) and thread.is_new({"uuid": _part(line, place)}):
                    thread.say(response, record.keep(_text, place, kind), thought=kind == "thinking")
                    response.result.size += len(said)
            elif kind == "server_tool_use":
                if thread.is_new({"uuid": block.get("id")}):
                    search = thread.event(record.origin, time, text(block.get("name")) or "server tool")
                    search.tool, search.arguments = search.name, record.keep(_input, place)
            elif kind is None or "input" in block:
                self.warn(UNREADABLE_CALL, record.origin)
        if response is None:
            return
        stop = message.get("stop_reason")
        if usage := usage_of(message.get("usage"), response.usage):
            response.usage = usage
            usage.at_least = stop is None and (usage.output or 0) * _CHARACTERS_PER_TOKEN < response.result.size
        if not called and thread.operations[-1] is response and stop != "tool_use":
            thread.end("limit" if stop == "max_tokens" else "completed", response)

    @staticmethod
    def _response(thread: _Thread, record: Record, line: Any, time: int | None, model: str | None) -> Operation:
        key = text(line["message"].get("id")) or text(line.get("requestId")) or text(line.get("uuid"))
        if key in thread.responses:
            response = thread.responses[key]
            if response.parent_id == thread.operations[-1].parent_id:  # else an earlier turn's line, sent again
                thread.prolong(response, time)
            return response
        response = thread.respond(record.origin, time, model)
        if model is not None and model.startswith("claude"):
            response.provider = "anthropic"
        if "costUSD" in line:
            response.cost = dollars(line["costUSD"])
        if key is not None:
            thread.responses[key] = response
        return response

    def _call(
        self,
        thread: _Thread,
        record: Record,
        line: dict[str, Any],
        time: int | None,
        response: Operation | None,
        place: int,
        block: dict[str, Any],
    ) -> None:
        call_id, name, arguments = text(block.get("id")), text(block.get("name")), block.get("input")
        if name is None:
            self.warn(UNREADABLE_CALL, record.origin)
            return
        # Some gateways number each response's calls afresh, so an id alone does not make a repeat.
        if call_id in thread.calls and thread.calls[call_id].issued_by == (response and response.id):
            return
        call = thread.call(record.origin, time, response, call_id, name, UNSET)
        if type(arguments) is dict:
            call.arguments = arguments if record.line is None else record.keep(_input, place)
        else:
            call.arguments, call.garbled = decoded(arguments)
        if response is not None:
            response.result.size += _CALL_SIZE
        if (cwd := record.value.get("cwd")) != self._cwd:
            call.cwd = text(cwd)
        if name in _DELEGATING:
            call.delegates = True
            self._delegations.append((thread, call))
        elif name in _POLLS:
            task = next(filter(None, (text(dig(arguments, key)) for key in ("task_id", "bash_id", "agentId"))), "")
            call.poll, call.continues = True, thread.background.get(task)
        if call_id in thread.early:
            self._answer(thread, call, *thread.early.pop(call_id))

    def _user(self, thread: _Thread, record: Record, line: dict[str, Any]) -> None:
        message = line.get("message")
        content = message.get("content") if type(message) is dict else None
        time = parse_time(line.get("timestamp"))
        answered = False
        if type(content) is list:
            for place, block in enumerate(content):
                if type(block) is dict and block.get("type") == "tool_result":
                    answered = True
                    call_id = text(block.get("tool_use_id")) or ""
                    if (call := thread.calls.get(call_id)) is None:
                        thread.early[call_id] = record, line, place, time
                    elif call.status == "unknown":
                        self._answer(thread, call, record, line, place, time)
        elif type(content) is not str:
            self.warn(UNREADABLE_MESSAGE, record.origin)
            return
        if not answered and thread.is_new(line):
            self._prompt(thread, record, line, time)

    def _answer(
        self, thread: _Thread, call: Operation, record: Record, line: Any, place: int, time: int | None
    ) -> None:
        block = line["message"]["content"][place]
        result = record.keep(_result, place)
        thread.answer(call, time, result)
        details = line.get("toolUseResult")
        if type(details) is dict and (task := text(details.get("backgroundTaskId")) or text(details.get("agentId"))):
            thread.background[task] = call.id
            if "agentId" in details and call.call_id and not call.poll:
                self._started_by.setdefault(task, call.call_id)
                if not call.delegates:  # a skill can run in a subagent too
                    call.delegates = True
                    self._delegations.append((thread, call))
        if block.get("is_error"):
            head = result_head(block)
            if exited := _EXIT.match(head):
                call.exit_code = int(exited[1])
            thread.fail(call, result, declined=not exited and _DECLINED.match(head.partition("\n")[0]) is not None)
            if call.declined and head.startswith(("[Request interrupted", "The user doesn't want")):
                thread.end("interrupted", call)
        elif call.poll:
            call.result = Later(_without, (result, _POLL_TIME))
            if exited := _POLLED_EXIT.search(result_head(block)):
                call.exit_code = int(exited[1])
        elif call.delegates:
            call.result = Later(_without, (result, _AGENT_TRAILER))
            last = text(dig(block, "content", -1, "text")) or text(block.get("content")) or ""
            if call.call_id and (named := _AGENT_TRAILER.search(last[-1000:])) and call.call_id not in self._subagents:
                self._started_by.setdefault(named[1], call.call_id)

    @staticmethod
    def _prompt(thread: _Thread, record: Record, line: dict[str, Any], time: int | None) -> None:
        content = line["message"]["content"]
        last = (text(content) or text(dig(content, -1, "text")) or "")[:100].lstrip()
        payload = record.keep(_content)
        if last.startswith("[Request interrupted by user"):
            thread.end("interrupted", thread.note(line, thread.event(record.origin, time, "interrupted")))
        elif (
            line.get("isMeta") or line.get("isCompactSummary") or line.get("isSynthetic") or last.startswith(_INJECTED)
        ):
            thread.tell("user", payload)
            thread.clock = time or thread.clock
            if line.get("isCompactSummary") and thread.operations and thread.operations[-1].mark == "compaction":
                thread.operations[-1].result = payload
        elif (
            thread.task is None or len(thread.operations) > 1 or thread.agent is None
        ):  # else embedded, and in its file
            if thread.task is not None and thread.agent and line.get("parentUuid", "") is None:
                return
            ending = thread.ending
            thread.note(line, thread.prompt(record.origin, time, payload))
            thread.task = thread.task or payload
            if last.startswith(_LOCAL):  # `/exit` after a failure does not undo it
                thread.ending = ending

    @staticmethod
    def _gave_up(thread: _Thread, record: Record, line: dict[str, Any], time: int | None) -> None:
        if thread.is_new(line):
            said = text(flatten(line["message"]["content"]))
            attempt = thread.note(line, thread.event(record.origin, time, "model error", "retry"))
            thread.fail(attempt, said, text(line.get("error")) if line.get("error") != "unknown" else None)
            thread.end("limit" if _LIMIT.search((said or "")[:300]) else "error", attempt)

    def _system(self, thread: _Thread, record: Record, line: dict[str, Any]) -> None:
        attachment = mapping(line.get("attachment"))
        kind = text(line.get("subtype")) or text(attachment.get("type")) or ""
        origin, time = record.origin, parse_time(line.get("timestamp"))
        if kind in ("compact_boundary", "microcompact_boundary") and thread.is_new(line):
            event = thread.note(line, thread.event(origin, time, kind.replace("_boundary", "ion"), "compaction"))
            facts = line.get("compactMetadata") or line.get("microcompactMetadata") or line.get("compact_metadata")
            event.extra = {"metadata": facts} if type(facts) is dict else None
        elif kind in ("api_error", "api_retry") and thread.is_new(line):
            error = line.get("error")
            detail = dig(error, "error", "error") or dig(error, "error") or error
            status = count(dig(error, "status") or line.get("error_status"))
            code = (
                text(dig(detail, "type")) or text(dig(error, "connection", "code")) or text(dig(line, "cause", "code"))
            )
            said = text(dig(error, "formatted")) or text(dig(detail, "message")) or text(error)
            event = thread.note(line, thread.event(origin, time, "model retry", "retry"))
            thread.fail(event, said, code or (str(status) if status else None))
            event.extra = {"metadata": {key: line[key] for key in ("retryAttempt", "maxRetries") if key in line}}
        elif kind == "queued_command" and attachment.get("commandMode") == "prompt" and thread.is_new(line):
            thread.note(line, thread.prompt(origin, time, flatten(attachment.get("prompt"))))
        elif kind.startswith(("max_turns", "error_")) and thread.is_new(line):
            event = thread.event(origin, time, "stopped")
            thread.fail(event, text(flatten(line.get("errors"))), kind)
            thread.end("limit" if "max_" in kind else "error", event)
        elif line["type"] == "result" and line.get("is_error") and thread.is_new(line):
            event = thread.event(origin, time, "stopped")
            thread.fail(event, text(line.get("result")))
            thread.end("error", event)

    def companions(self) -> Iterator[str]:
        for file, sessions in self._sessions.items():
            if not os.path.isabs(file):
                continue
            folder, name = os.path.split(file)
            stem = name.partition(".jsonl")[0]
            if file not in self._session_files:
                paths = [os.path.join(folder, f"{stem}.meta.json")]
            else:
                paths = [
                    os.path.join(folder, f"agent-{agent}.jsonl")
                    for agent in self._started_by
                    if _SAFE_NAME.fullmatch(agent)
                ]
                for own in {stem, *filter(_SAFE_NAME.fullmatch, sessions)}:
                    if os.path.isdir(top := os.path.join(folder, own, "subagents")):
                        paths += glob.glob(os.path.join(glob.escape(top), "**", "agent-*.json*"), recursive=True)
            yield from filter(os.path.isfile, paths)

    def traces(self) -> list[Trace]:
        firsts = [(file not in self._session_files, sessions[0]) for file, sessions in self._sessions.items()]
        if not firsts:
            return []
        subagents = [self._subagents[name] for name in sorted(self._subagents)]
        threads = [self._main, *subagents]
        trace = Trace(
            min(firsts)[1],
            family(self._main, subagents, self._starters(threads), _copied(threads)),  # type: ignore[arg-type]
            name="Claude Code",
            ordered=True,
            conversational=True,
            cwd=self._cwd,
            ending=self._main.ending,
            harness=" ".join(["Claude Code", *list(self._versions)[-1:]]),
            harness_known=all(version.partition(".")[0] in _KNOWN_MAJORS for version in self._versions),
        )
        if early := [(call_id, held[0].origin) for thread in threads for call_id, held in thread.early.items()]:
            known = {call_id for thread in threads for call_id in thread.calls}
            trace.damage = [Damage(STRAY_RESULT, origin) for call_id, origin in early if call_id not in known]
        return [trace]

    def _starters(self, threads: list[_Thread]) -> dict[Conversation, tuple[Conversation, Operation]]:
        """Links by recorded id. One that is still running, or was interrupted, is known only by its prompt."""
        if not self._subagents:
            return {}
        calls = {call_id: (thread, call) for thread in reversed(threads) for call_id, call in thread.calls.items()}
        taken = {self._started_by.get(name) for name in self._subagents}
        by_prompt: dict[str | None, list[tuple[_Thread, Operation]]] = {}
        for thread, call in reversed(self._delegations):
            if call.call_id not in taken and (prompt := text(dig(resolve(call.arguments), "prompt"))):
                by_prompt.setdefault(prompt, []).append((thread, call))
        starters: dict[Conversation, tuple[Conversation, Operation]] = {}
        for name, thread in sorted(
            self._subagents.items(), key=lambda item: (item[1].operations[0].start or 0, item[0])
        ):
            starter = calls.get(self._started_by.get(name, ""))
            if starter is None and by_prompt and (same := by_prompt.get(text(resolve(thread.task)))):
                starter = same.pop()
            asked = None
            if starter is not None and starter[0] is not thread:
                starters[thread] = starter
                starter[1].delegates = True
                asked = None if name in self._types else text(dig(resolve(starter[1].arguments), "subagent_type"))
            thread.operations[0].name = self._types.get(name) or asked or "subagent"
        return starters


def _part(line: dict[str, Any], place: int) -> str | None:
    return f"{uuid} {place}" if (uuid := text(line.get("uuid"))) else None


def _copied(threads: list[_Thread]) -> dict[_Thread, set[str]]:
    """A forked subagent's file starts with its parent's lines. They count for the first thread that has them."""
    copied: dict[_Thread, set[str]] = {}
    seen: set[str] = set()
    for thread in threads if len(threads) > 1 else ():
        keyed = {**thread.lines, **thread.responses}
        ids = copied[thread] = {operation.id for key, operation in keyed.items() if operation and key in seen}
        ids.update([call.id for key, call in thread.calls.items() if key in seen and call.issued_by in ids])
        seen.update(keyed, thread.calls)
    return copied
