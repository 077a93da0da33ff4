"""The sessions of pi, and of OpenClaw, which is built on it; and the output of `pi --mode json`."""

import re
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import UNSET, Cost, Operation, Origin, Usage
from awi_engine.formats.agents.session_reader import SessionReader
from awi_engine.formats.agents.transcript import Step, Transcript, Warn, content_at, instant, price, usage_beside_cache
from awi_engine.formats.fields import dig, exit_code, mapping, text
from awi_engine.formats.toolset import tool_definitions
from awi_engine.sources.records import Record

_EXITED = re.compile(r"Command exited with code (-?\d{1,10})\Z", re.A)
_ABORTED = ("Command aborted", "Operation aborted")
_NOT_RUN = ("Skipped due to queued user message", "Tool execution was blocked")
_TOLD = ("system", "custom", "hookMessage", "bashExecution", "branchSummary", "compactionSummary")
_NO_MODEL = ("delivery-mirror", "gateway-injected")  # OpenClaw speaking in the model's role
# A stream's events, which repeat what `message_end` has.
_REPEATS = ("message_start", "message_update", "tool_execution_", "turn_", "agent_")


class Session(Transcript):
    """Entries form a tree. Branches that were given up stay in it, as they were run and paid for."""

    delegating = ("sessions_spawn",)  # OpenClaw's

    def __init__(self, warn: Warn) -> None:
        super().__init__(warn)
        self._forked: int | None = None  # entries before this time are copies of another session's
        self._model: Any = None
        self._tools: Any = None
        self.spawned: dict[str, Operation] = {}  # OpenClaw's key for a subagent's session -> its call

    def add(self, record: Record) -> None:
        line, origin = record.value, record.origin
        kind, time = text(line.get("type")) or "", self.time(line.get("timestamp"), origin)
        if kind == "session":
            self.id, self.cwd = self.id or text(line.get("id")), text(line.get("cwd"))
            self._forked = time if line.get("parentSession") or line.get("branchedFrom") else None
            self.writer = "openclaw" if ".openclaw" in origin.file else None
        elif (time and self._forked and time < self._forked) or ("id" in line and self.is_repeat(record)):
            return
        elif kind in ("message", "message_end"):
            self._message(record, time)
        elif kind in ("compaction", "compaction_end", "auto_compaction_end"):
            entry = line if kind == "compaction" else mapping(line.get("result"))
            self._aside(entry, origin, time, "summary")
            if entry:
                self.compact(
                    origin, time, text(entry.get("summary")), uncounted=not (_usage(entry) or entry.get("fromHook"))
                )
        elif kind in ("usage", "branch_summary"):
            self._aside(line, origin, time, kind.replace("_", " "))
        elif kind == "custom_message":
            self.tell("user", record.keep(content_at, "content"))
        elif kind != "custom" and not kind.startswith(_REPEATS):  # the first is an extension's own state
            self.pass_over(line, origin)

    def ask(
        self, record: Record, time: int | None, response: Operation | None, call_id: Any, name: Any, *path: Step
    ) -> Operation | None:
        """OpenClaw calls the tools that it loads on demand through one, by their name or `SOURCE:PROVIDER:NAME`."""
        if name == "tool_call" and (inner := text(dig(record.value, *path, "id"))):
            name, path = inner.rpartition(":")[2], (*path, "args")
        return super().ask(record, time, response, call_id, name, *path)

    def _aside(self, entry: dict[str, Any], origin: Origin, time: int | None, name: str) -> None:
        if usage := _usage(entry):
            spent = self.spend(origin, time, name, entry.get("model") or self._model, usage)
            spent.cost = _cost(entry)

    def _message(self, record: Record, written: int | None) -> None:
        message, origin = mapping(record.value.get("message")), record.origin
        role, time = message.get("role"), written or instant(message.get("timestamp"))
        if "__openclaw" in message:
            self.writer = "openclaw"
        if role == "assistant" and message.get("provider") == "openclaw" and message.get("model") in _NO_MODEL:
            return
        if role == "assistant":
            self._reply(record, message, time)
        elif role == "toolResult":
            self._result(record, message, time)
        elif role == "user":
            self.prompt(origin, time, record.keep(content_at, "message", "content"))
        elif role == "system" and self.instructions is None:  # later ones hold only what has changed
            self.instruct(record.keep(_told))
            self._tools = record.keep(_offered) if message.get("toolsAdded") else None
        elif role in _TOLD:  # a command that the user ran is not the agent's doing
            if not message.get("excludeFromContext"):
                self.tell("system" if role == "system" else "user", record.keep(_told))
        else:
            self.warn(DamageKind.UNREADABLE_MESSAGE, origin)

    def _reply(self, record: Record, message: dict[str, Any], time: int | None) -> None:
        began, self._model = instant(message.get("timestamp")), message.get("model")
        key = began and f"{began} {text(message.get('responseId')) or text(self._model)}"
        response = self.reply(record.origin, time, self._model, key)
        if began and time and began < time:
            response.start = began
        response.provider, response.tool_definitions = text(message.get("provider")), self._tools
        response.usage, response.cost = _usage(message), _cost(message)
        self.blocks(record, time, response, "message", "content")
        reason = message.get("stopReason")
        if reason == "aborted":
            self.cancel(response)
            self.interrupt(record.origin, time)
        elif reason == "error":
            self.break_off(response, message.get("errorMessage"))
        else:
            self.conclude(response, reason)

    def _result(self, record: Record, message: dict[str, Any], time: int | None) -> None:
        call_id, name = text(message.get("toolCallId")), text(message.get("toolName"))
        if self.writer == "openclaw" and name and call_id not in self.calls:  # it drops a call of an unknown tool
            self.call(record.origin, time, self.reply(record.origin, time, self._model, None), call_id, name, UNSET)
        if (call := self.call_for(call_id, record.origin)) is None:
            return
        details = mapping(
            dig(message, "details", "result", "details") if name == "tool_call" else message.get("details")
        )
        if call.delegates and (child := text(details.get("childSessionKey"))):
            self.spawned[child] = call
        elif details or message.get("isError"):
            call.delegates = False  # it was refused
        facts = details if call.name == "exec" else {}  # OpenClaw's shell flags no exit code
        failed = bool(message.get("isError")) or facts.get("status") == "failed"
        said = (text(content_at(message, "content")) or "") if failed else ""
        exited = _EXITED.search(said[-50:])
        self.settle(
            call,
            time,
            record.keep(content_at, "message", "content"),
            failed=failed,
            declined=said.endswith(_ABORTED)
            or said.startswith(_NOT_RUN)
            or facts.get("status") == "approval-unavailable",
            exit_code=int(exited[1]) if exited else exit_code(facts.get("exitCode")),
        )


class PiReader(SessionReader[Session]):
    agent, transcript, opens_once = "pi", Session, True

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        return line.get("type") == "session" and text(line.get("id")) is not None

    @staticmethod
    def opens_session(line: dict[str, Any]) -> str | None:
        return text(line.get("id")) if line.get("type") == "session" else None


def _usage(holder: dict[str, Any]) -> Usage | None:
    return usage_beside_cache(*map(mapping(holder.get("usage")).get, ("input", "output", "cacheRead", "cacheWrite")))


def _cost(holder: dict[str, Any]) -> Cost | None:
    """Its split serves for models that the price list lacks."""
    whole, *split = (
        price(dig(holder, "usage", "cost", key)) for key in ("total", "input", "cacheRead", "cacheWrite", "output")
    )
    if whole is None or not any(split):
        return whole
    given, read, written, made = (part.amount if part else 0.0 for part in split)
    return Cost(whole.amount, parts=(given, read, written, made, 0.0))


def _offered(line: Any) -> Any:
    return tool_definitions(line["message"]["toolsAdded"])


def _told(line: Any) -> Any:
    message = line["message"]
    if message["role"] == "bashExecution":
        return f"$ {text(message.get('command')) or ''}\n{text(message.get('output')) or ''}"
    sections = "\n\n".join(filter(text, mapping(message.get("sections")).values()))
    return content_at(message, "content") or text(message.get("summary")) or sections
