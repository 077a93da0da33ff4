"""GitHub Copilot CLI's `events.jsonl`, which holds its subagents' events too, and its `--output-format json`."""

import re
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import UNSET, Operation, Origin, Usage, resolve
from awi_engine.formats.agents.session_reader import SessionReader
from awi_engine.formats.agents.transcript import Totals, Transcript, Warn, name_model, sum_of, usage_with_cache
from awi_engine.formats.fields import dig, exit_code, items, mapping, text
from awi_engine.formats.stated import unknown_record
from awi_engine.sources.peek import peek
from awi_engine.sources.records import Record

_EXITED = re.compile(r"<(?:shellId: \S{1,200} completed|exited) with exit code (-?\d{1,10})>\s*\Z", re.A)
_SHELLS = ("bash", "powershell", "read_bash", "read_powershell", "write_bash", "write_powershell")
_RUNNING = re.compile(r"<command (?:started in \w+ (?:\w+ )?)?with shellId: ([^\s>]{1,200})")
_ASIDES = ("conversation-sampling", "conversation-background", "conversation-compaction")
_DECLINED = ("denied", "rejected", "cancelled")
# Events that name calls and tokens which are recorded elsewhere; and those that do so only with tokens.
_REPEATS = ("hook.", "permission.", "external_tool.", "model.", "assistant.fusion_")
_REPEAT_TOKENS = ("assistant.", "tool.execution_", "subagent.", "session.")


class _Thread(Transcript):
    delegating = ("task",)

    def __init__(self, warn: Warn) -> None:
        super().__init__(warn)
        self.model: str | None = None
        self._response: Operation | None = None  # that of the turn, which here means one model call
        self.compaction_itemised = False  # the one under way has usage records
        self._api_call: Any = None
        self._finish: Any = None
        self._approved: dict[str, int] = {}  # when, by call
        self._shells: dict[str, str] = {}  # the call that left a command running in each
        self._refused: set[str] = set()  # calls, by id
        self._users_own: set[str] = set()  # likewise: commands that the user typed

    def take(self, record: Record, kind: str, data: dict[str, Any], time: int | None) -> None:
        origin, call_id = record.origin, text(data.get("toolCallId")) or ""
        if kind == "user.message":
            self._user(record, data, time)
        elif kind == "system.message":
            self.instruct(record.keep(dig, "data", "content"))
        elif kind == "assistant.turn_start":
            self._response = None
            self.tick(time)
        elif kind == "assistant.message":
            self._message(record, data, time)
        elif kind == "session.usage_record":
            self._usage(origin, mapping(data.get("usage")), time)
        elif kind == "tool.user_requested":
            self._users_own.add(call_id)
        elif call_id in self._users_own:
            return
        elif kind == "tool.execution_start":
            self._start(record, data, time)
        elif kind == "tool.execution_complete":
            self._complete(record, data, time)
        elif kind == "permission.completed":
            if (text(dig(data, "result", "kind")) or "").startswith(_DECLINED):
                self._refused.add(call_id)
            elif time:
                self._approved[call_id] = time
        elif kind in ("session.truncation", "session.context_cleared"):
            self.compact(origin, time)
        elif kind == "session.model_change":
            self.model = text(data.get("newModel"))
        elif kind == "abort":
            self.interrupt(origin, time)
        elif kind == "session.error":
            self.give_up(origin, time, data.get("message"), data.get("errorType"))
        elif kind == "subagent.failed":
            self.stop(origin, time, "error", None, text(data.get("error")))
        elif kind.startswith(_REPEATS):
            return
        elif not kind.startswith(_REPEAT_TOKENS):
            self.pass_over(record.value, origin)
        elif unknown_record(data, self.calls) is DamageKind.UNREADABLE_CALL:
            self.warn(DamageKind.UNREADABLE_CALL, origin)

    def _user(self, record: Record, data: dict[str, Any], time: int | None) -> None:
        self._response = None
        said = record.keep(dig, "data", "content")
        if data.get("isAutopilotContinuation") or (not self.agent and data.get("source") not in (None, "user")):
            self.tell("user", said)
        else:
            self.prompt(record.origin, time, said)

    def _responding(self, origin: Origin, data: dict[str, Any], time: int | None) -> Operation:
        """Its usage and the chunks of its reply come as events of their own."""
        api_call = data.get("apiCallId")
        if self._response is None or (api_call and self._api_call and api_call != self._api_call):
            self.model = text(data.get("model")) or self.model
            self._response = self.reply(origin, time, self.model, time and f"{api_call} {time}")
            self._api_call = self._finish = None
        self._api_call = api_call or self._api_call
        return self._response

    def _usage(self, origin: Origin, recorded: dict[str, Any], time: int | None) -> None:
        if (kind := recorded.get("interactionType")) in _ASIDES:
            self.compaction_itemised |= kind == "conversation-compaction"
            self.spend(origin, time, "background call", recorded.get("model"), _usage_of(recorded))
        else:
            self._responding(origin, recorded, time).usage = _usage_of(recorded)
            self._finish = recorded.get("finishReason")

    def _message(self, record: Record, data: dict[str, Any], time: int | None) -> None:
        response = self._responding(record.origin, data, time)
        if response.usage is None or response.usage.input is None:
            response.usage = usage_with_cache(None, data.get("outputTokens")) or response.usage
        if text(data.get("reasoningText")):
            self.say(response, record.keep(dig, "data", "reasoningText"), thought=True)
        self.say(response, record.keep(dig, "data", "content"))
        for place, request in enumerate(map(mapping, items(data.get("toolRequests")))):
            path = ("data", "toolRequests", place, "arguments")
            self.ask(record, time, response, request.get("toolCallId"), request.get("name"), *path)
        self.conclude(response, self._finish)

    def _start(self, record: Record, data: dict[str, Any], time: int | None) -> None:
        call = self.calls.get(text(data.get("toolCallId")) or "")
        if call is None or call.status != "unknown":
            self.ask(record, time, self._response, data.get("toolCallId"), data.get("toolName"), "data", "arguments")
        elif type(data.get("arguments")) is dict:  # a hook may have changed them
            call.arguments, call.garbled = record.keep(dig, "data", "arguments"), False

    def _complete(self, record: Record, data: dict[str, Any], time: int | None) -> None:
        if (call := self.call_for(data.get("toolCallId"), record.origin)) is None:
            return
        if (model := text(data.get("model"))) and self._response and self._response.model is None:
            self.model = model  # older versions name it nowhere else
            name_model(self._response, model)
        status = exit_code(dig(data, "shellExecution", "exitCode"))
        said = text(dig(data, "result", "content")) or ""
        if status is None and call.name in _SHELLS and (exited := _EXITED.search(said[-300:])):
            status = int(exited[1])
        failed, code = data.get("success") is False, dig(data, "error", "code")
        declined = failed and (code in _DECLINED or call.call_id in self._refused)
        result = record.keep(_result, call.name in _SHELLS)
        self.settle(call, time, result, failed=failed, declined=declined, exit_code=status, code=code)
        if time and (approved := self._approved.pop(call.call_id or "", None)):
            call.worked = max(time - approved, 0)
        if call.name.startswith("read_") and call.name in _SHELLS:
            call.poll, call.continues = True, self._shells.get(text(dig(resolve(call.arguments), "shellId")) or "")
        elif call.name in _SHELLS and (running := _RUNNING.search(said[-500:])):
            self._shells[running[1]] = call.id


class _Session(_Thread):
    def __init__(self, warn: Warn) -> None:
        super().__init__(warn)
        self.subagents: dict[str, _Thread] = {}
        self._by_call: dict[str, _Thread] = {}  # older events name only the call that started their subagent
        self._holders: dict[str, _Thread] = {}  # the thread that made each call
        self._itemised = False  # every model call has a usage record
        self._replies = 0  # since the latest shutdown
        self._stated: dict[str | None, Usage] = {}  # by the shutdowns so far
        self._summaries: list[Operation] = []  # whose tokens are in no usage record, and so in no shutdown's totals

    def add(self, record: Record) -> None:
        line, origin = record.value, record.origin
        if "id" in line and self.is_repeat(record):
            return
        kind, data = text(line.get("type")) or "", mapping(line.get("data"))
        time = self.time(line.get("timestamp"), origin)
        self._itemised = self._itemised or kind == "session.usage_record"
        self._replies += kind == "assistant.turn_start"
        if self.id is None and kind not in ("session.start", "session.resume"):
            self.id = f"stream {text(line.get('id'))}"
        if kind == "result":
            self.metadata = {"sessionId": line.get("sessionId")}
        elif kind in ("session.start", "session.resume"):
            self.id, self.cwd = self.id or text(data.get("sessionId")), self.cwd or text(dig(data, "context", "cwd"))
            self.version = text(data.get("copilotVersion")) or self.version
            self.model = text(data.get("selectedModel")) or self.model
        elif kind == "session.shutdown":
            self._shutdown(data, origin, time)
        elif kind == "subagent.started":
            self._begin(line, data, origin, time)
        elif kind == "session.compaction_complete":
            self._compacted(self._thread(line, data, origin), record, data, time)
        else:
            thread = self._thread(line, data, origin)
            thread.take(record, kind, data, time)
            if kind == "tool.execution_start" and (call_id := text(data.get("toolCallId"))):
                self._holders[call_id] = thread

    def _compacted(self, thread: _Thread, record: Record, data: dict[str, Any], time: int | None) -> None:
        """One that failed or was cancelled is paid for too."""
        used = mapping(data.get("compactionTokensUsed"))
        if not thread.compaction_itemised and (usage := _usage_of(used)):
            spent = thread.spend(record.origin, time, "summary", used.get("model") or thread.model, usage)
            self._summaries += [spent] if self._itemised else []
        counted, thread.compaction_itemised = thread.compaction_itemised or bool(used), False
        if data.get("success") is not False:
            thread.compact(record.origin, time, record.keep(dig, "data", "summaryContent"), uncounted=not counted)

    def _thread(self, line: dict[str, Any], data: dict[str, Any], origin: Origin) -> _Thread:
        call_id = text(data.get("parentToolCallId"))
        if line.get("type") == "subagent.failed":
            call_id = text(data.get("toolCallId"))
        key = text(line.get("agentId")) or call_id
        if key is None:
            return self
        return self.subagents.get(key) or self._by_call.get(call_id or key) or self._subagent(key, call_id, origin)

    def _subagent(self, key: str, call_id: str | None, origin: Origin) -> _Thread:
        thread = self.subagents[key] = _Thread(self.warn)
        thread.id, thread.asked_by = f"{self.id} {key}", call_id
        thread.parent_id = self._holders.get(call_id or "", self).id
        thread.enclose(origin, None, "subagent", key)
        self._by_call[call_id or key] = thread
        return thread

    def _begin(self, line: dict[str, Any], data: dict[str, Any], origin: Origin, time: int | None) -> None:
        call_id = text(data.get("toolCallId"))
        if key := text(line.get("agentId")) or call_id:
            thread = self.subagents.get(key) or self._subagent(key, call_id, origin)
            thread.operations[0].name = text(data.get("agentName")) or "subagent"
            thread.model = text(data.get("model"))
            thread.tick(time)

    def _shutdown(self, data: dict[str, Any], origin: Origin, time: int | None) -> None:
        """After a resume its totals go on from the last ones in some versions, and start from zero in others."""
        metrics = mapping(data.get("modelMetrics"))
        totals = {model: usage for model in metrics if (usage := _usage_of(mapping(dig(metrics, model, "usage"))))}
        requests = sum_of(*(dig(metrics, model, "requests", "count") for model in metrics)) or 0
        before = self._stated
        goes_on = requests > self._replies and all(_at_least(totals.get(name or ""), before[name]) for name in before)
        self.totals = Totals(origin, {} if goes_on else before, explained=not self._itemised, until=time and time + 1)
        for model, usage in totals.items():
            self.totals.add(model, usage)
        self._stated = dict(self.totals.by_model)
        for summary in self._summaries:
            self.totals.add(summary.model, summary.usage)
        self._replies = 0
        if data.get("shutdownType") == "error":
            self.stop(origin, time, "error", None, text(data.get("errorReason")))


class CopilotReader(SessionReader[_Session]):
    agent, transcript = "copilot-cli", _Session

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        telling = line.get("type") in ("session.start", "session.resume", "assistant.turn_start")
        return telling and type(line.get("data")) is dict

    @staticmethod
    def opens_session(line: dict[str, Any]) -> str | None:
        return text(dig(line, "data", "sessionId")) if line.get("type") == "session.start" else None

    @staticmethod
    def project_of(path: str) -> str | None:
        return text(dig(next(peek(path), None), "data", "context", "cwd"))


def _usage_of(recorded: dict[str, Any]) -> Usage | None:
    return usage_with_cache(*map(recorded.get, ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")))


def _at_least(later: Usage | None, earlier: Usage) -> bool:
    return later is not None and (later.input or 0) >= (earlier.input or 0)


def _result(line: Any, of_a_shell: bool) -> Any:
    """Without the last line of a shell's, whose id differs on every call."""
    data = line["data"]
    said = dig(data, "result", "content")
    if type(said) is not str:
        return text(dig(data, "error", "message")) or data.get("result", UNSET)
    exited = _EXITED.search(said, max(0, len(said) - 300)) if of_a_shell else None
    return said[: exited.start()].removesuffix("\n") if exited else said
