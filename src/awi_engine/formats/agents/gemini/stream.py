"""The output of `gemini -o stream-json`. It has tokens only for the whole run, and results as the screen shows them."""

from typing import Any

from awi_engine.core.model import UNSET, Later, Operation, Origin
from awi_engine.formats.agents.gemini import parts
from awi_engine.formats.agents.session_reader import SessionReader
from awi_engine.formats.agents.transcript import Totals, Transcript, Warn
from awi_engine.formats.fields import dig, mapping, text
from awi_engine.sources.records import Record


class _Stream(Transcript):
    delegating = ("invoke_agent", "delegate_to_agent")

    def __init__(self, warn: Warn) -> None:
        super().__init__(warn)
        self._model: Any = None
        self._response: Operation | None = None  # the latest, until something answers it
        self._pieces: list[str] = []  # of its text

    def add(self, record: Record) -> None:
        line, origin = record.value, record.origin
        kind, time = line.get("type"), self.time(line.get("timestamp"), origin)
        if kind == "init":
            self.id, self._model = _key(line), line.get("model")
            self.metadata = {"sessionId": line.get("session_id")}
        elif kind == "message" and line.get("role") == "user":
            self._response = None
            self.prompt(origin, time, line.get("content"))
        elif kind == "message":
            self._responding(origin, time)
            self._pieces.append(text(line.get("content")) or "")
        elif kind == "tool_use":
            response = self._responding(origin, time)
            self.ask(record, time, response, line.get("tool_id"), line.get("tool_name"), "parameters")
        elif kind == "tool_result":
            self._response = None
            self._result(line, origin, time)
        elif kind == "result":
            self._end(line, origin, time)
        elif kind == "error":
            self.event(origin, time, "warning").result = line.get("message", UNSET)
        else:
            self.pass_over(line, origin)

    def _responding(self, origin: Origin, time: int | None) -> Operation:
        if self._response is None:
            self._response, self._pieces = self.reply(origin, time, self._model, None), []
            self.say(self._response, Later("".join, (self._pieces,)))
        self.prolong(self._response, time)
        return self._response

    def _result(self, line: dict[str, Any], origin: Origin, time: int | None) -> None:
        if (call := self.call_for(line.get("tool_id"), origin)) is None:
            return
        code, failed = dig(line, "error", "type"), line.get("status") == "error"
        result = text(dig(line, "error", "message")) or text(line.get("output")) or UNSET
        self.settle(call, time, result, failed=failed, declined=code == "policy_violation", code=code)
        if call.name == parts.SHELL and not failed:  # whatever its exit code was
            call.status = "unknown"

    def _end(self, line: dict[str, Any], origin: Origin, time: int | None) -> None:
        stats, self.totals = mapping(line.get("stats")), Totals(origin)
        for model, counts in (mapping(stats.get("models")) or {text(self._model) or "": stats}).items():
            get = mapping(counts).get
            spent = parts.usage_of(get("input_tokens"), get("output_tokens"), None, get("cached"), get("total_tokens"))
            self.totals.add(model, spent)
        if line.get("status") == "success":
            self.end("completed", self._response)
        else:
            code = text(dig(line, "error", "type"))
            said = text(dig(line, "error", "message"))
            self.stop(origin, time, "limit" if "Limit" in (code or "") else "error", code, said)


class GeminiStreamReader(SessionReader[_Stream]):
    agent, transcript, opens_once = "gemini-cli", _Stream, True

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        return line.get("type") == "init" and text(line.get("session_id")) is not None

    @staticmethod
    def opens_session(line: dict[str, Any]) -> str | None:
        return _key(line) if line.get("type") == "init" else None


def _key(line: dict[str, Any]) -> str:
    """A resumed run has the session's id, and totals of its own."""
    return f"stream {text(line.get('session_id'))} {text(line.get('timestamp'))}"
