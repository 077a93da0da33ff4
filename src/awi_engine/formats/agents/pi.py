"""The sessions of pi, and of OpenClaw, which is built on it; and the output of `pi --mode json`."""

import re
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Origin, Usage
from awi_engine.formats.agents.session_reader import SessionReader
from awi_engine.formats.agents.transcript import Transcript, Warn, content_at, instant, price, usage_beside_cache
from awi_engine.formats.fields import dig, mapping, text
from awi_engine.formats.toolset import tool_definitions
from awi_engine.sources.records import Record

_EXITED = re.compile(r"Command exited with code (-?\d{1,10})\Z", re.A)
_ABORTED = ("Command aborted", "Operation aborted")
_NOT_RUN = ("Skipped due to queued user message", "Tool execution was blocked")
_TOLD = ("system", "custom", "hookMessage", "bashExecution", "branchSummary", "compactionSummary")
# A stream's events, which repeat what `message_end` has.
_REPEATS = ("message_start", "message_update", "tool_execution_", "turn_", "agent_")


class _Session(Transcript):
    """Entries form a tree. Branches that were given up stay in it, as they were run and paid for."""

    def __init__(self, warn: Warn) -> None:
        super().__init__(warn)
        self._forked: int | None = None  # entries before this time are copies of another session's
        self._model: Any = None
        self._tools: Any = None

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
                self.compact(origin, time, text(entry.get("summary")))
        elif kind in ("usage", "branch_summary"):
            self._aside(line, origin, time, kind.replace("_", " "))
        elif kind == "custom_message":
            self.tell("user", record.keep(content_at, "content"))
        elif kind != "custom" and not kind.startswith(_REPEATS):  # the first is an extension's own state
            self.pass_over(line, origin)

    def _aside(self, entry: dict[str, Any], origin: Origin, time: int | None, name: str) -> None:
        if usage := _usage(entry):
            spent = self.spend(origin, time, name, entry.get("model") or self._model, usage)
            spent.cost = price(dig(entry, "usage", "cost", "total"))

    def _message(self, record: Record, written: int | None) -> None:
        message, origin = mapping(record.value.get("message")), record.origin
        role, time = message.get("role"), written or instant(message.get("timestamp"))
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
        response.usage, response.cost = _usage(message), price(dig(message, "usage", "cost", "total"))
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
        if (call := self.call_for(message.get("toolCallId"), record.origin)) is None:
            return
        failed = bool(message.get("isError"))
        said = (text(content_at(message, "content")) or "") if failed else ""
        exited = _EXITED.search(said[-50:])
        self.settle(
            call,
            time,
            record.keep(content_at, "message", "content"),
            failed=failed,
            declined=said.endswith(_ABORTED) or said.startswith(_NOT_RUN),
            exit_code=int(exited[1]) if exited else None,
        )


class PiReader(SessionReader[_Session]):
    agent, transcript = "pi", _Session

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        return line.get("type") == "session" and text(line.get("id")) is not None

    @staticmethod
    def opens_session(line: dict[str, Any]) -> str | None:
        return text(line.get("id")) if line.get("type") == "session" else None


def _usage(holder: dict[str, Any]) -> Usage | None:
    return usage_beside_cache(*map(mapping(holder.get("usage")).get, ("input", "output", "cacheRead", "cacheWrite")))


def _offered(line: Any) -> Any:
    return tool_definitions(line["message"]["toolsAdded"])


def _told(line: Any) -> Any:
    message = line["message"]
    if message["role"] == "bashExecution":
        return f"$ {text(message.get('command')) or ''}\n{text(message.get('output')) or ''}"
    sections = "\n\n".join(filter(text, mapping(message.get("sections")).values()))
    return content_at(message, "content") or text(message.get("summary")) or sections
