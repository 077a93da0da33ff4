"""Factory Droid's sessions. The model and the tokens, of the whole session, are in a settings file beside each."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Operation
from awi_engine.core.profiles import Profile
from awi_engine.formats.agents.session_reader import SessionReader, beside, inside
from awi_engine.formats.agents.transcript import Totals, Transcript, content_at, results_in, usage_beside_cache
from awi_engine.formats.content import flatten
from awi_engine.formats.fields import dig, mapping, text
from awi_engine.sources.peek import peek
from awi_engine.sources.records import Record

_SETTINGS = ".settings.json"
_COUNTS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheCreationTokens")
_EXITED = re.compile(
    r"\A(?:Error: )?Command failed \(exit code: (\d{1,10})\)|\[Process exited with code (\d{1,10})\]\Z"
)
_DECLINED = re.compile(r"(?:Error: )?(?:Tool execution|Request) (?:was )?(?:cancelled|interrupted) by user")
_DONE, _STOPPED = ("completed", "spec_handoff"), ("cancelled", "permission_rejected", "process_exit")


class _Session(Transcript):
    delegating = ("Task",)

    def add(self, record: Record) -> None:
        line, origin = record.value, record.origin
        if "id" in line and self.is_repeat(record):
            return
        kind, role = line.get("type"), dig(line, "message", "role")
        time = self.time(line.get("timestamp"), origin)
        if kind == "session_start":
            self.id, self.cwd = text(line.get("id")), text(line.get("cwd"))
            if caller := text(line.get("callingSessionId")):
                self.parent_id, self.asked_by = caller, text(line.get("callingToolUseId"))
                self.enclose(origin, None, "subagent", self.id or caller)
        elif kind == "agent_turn_outcome":
            if (reason := text(line.get("reason"))) in _STOPPED:
                self.end("interrupted")
            elif reason and reason not in _DONE:
                self.stop(origin, time, "error", reason)
        elif kind == "compaction_state":
            self.compact(origin, time, text(line.get("summaryText")))
        elif kind == "message" and role == "assistant":
            response = self.reply(origin, time, line["message"].get("modelId"), line.get("id"))
            self.blocks(record, time, response, "message", "content")
            self.conclude(response)
        elif kind == "message" and role == "user":
            self._user(record, time)
        elif kind == "message":
            self.warn(DamageKind.UNREADABLE_MESSAGE, origin)
        else:
            self.pass_over(line, origin)

    def _user(self, record: Record, time: int | None) -> None:
        results = results_in(record.value["message"].get("content"))
        for place, block in results.items():
            if call := self.call_for(block.get("tool_use_id"), record.origin):
                self._result(call, record, place, time)
        if results:
            return
        if not (said := _typed(record.value)):
            self.tell("user", record.keep(content_at, "message", "content"))
        elif type(said) is str and _DECLINED.match(said):
            self.interrupt(record.origin, time)
        else:
            self.prompt(record.origin, time, record.keep(_typed))

    def _result(self, call: Operation, record: Record, place: int, time: int | None) -> None:
        block = record.value["message"]["content"][place]
        said = (text(flatten(block.get("content"))) or "").rstrip()
        exited = _EXITED.search(said) if call.name == "Execute" else None
        self.settle(
            call,
            time,
            record.keep(content_at, "message", "content", place, "content"),
            failed=bool(block.get("is_error")) or said.startswith('{"success":false'),
            declined=_DECLINED.match(said) is not None,
            exit_code=int(exited[1] or exited[2]) if exited else None,
        )


class DroidReader(SessionReader[_Session]):
    agent, transcript = "droid", _Session

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._settings: dict[str, Record] = {}  # by the session's file less its ending

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        return line.get("type") == "session_start" and text(line.get("id")) is not None

    @staticmethod
    def opens_session(line: dict[str, Any]) -> str | None:
        return text(line.get("id")) if line.get("type") == "session_start" else None

    @staticmethod
    def is_subagent(file: str) -> bool:
        return _caller(file) is not None

    def companions(self) -> Iterator[str]:
        """A subagent's file lies beside its caller's, and only its first line tells whose it is."""
        for file, session in self.files.items():
            if session.id and os.path.isabs(file) and any(each.delegates for each in session.operations):
                yield from (path for path in inside(os.path.dirname(file), ".jsonl") if _caller(path) == session.id)

    def add_line(self, record: Record) -> None:
        if record.origin.file.endswith(_SETTINGS) and "type" not in record.value:
            self._settings[record.origin.file.removesuffix(_SETTINGS)] = record
        else:
            super().add_line(record)

    def sidecars(self) -> Iterator[str]:
        for file in self.files:
            yield from beside(file, os.path.basename(_stem(file)) + _SETTINGS)

    def transcripts(self) -> Iterable[Transcript]:
        for file, session in self.files.items():
            if settings := self._settings.get(_stem(file)):
                counts = map(mapping(settings.value.get("tokenUsage")).get, _COUNTS)
                model = text(settings.value.get("model"))
                session.totals = Totals(settings.origin, with_subagents=False)
                session.totals.add(model, usage_beside_cache(*counts))
                session.name_models(model)
        return super().transcripts()


def _caller(file: str) -> str | None:
    try:
        return _caller_in(file, os.path.getsize(file))
    except OSError:
        return None


@lru_cache(maxsize=4096)
def _caller_in(file: str, _size: int) -> str | None:
    return text(dig(next(peek(file), None), "callingSessionId"))


def _stem(file: str) -> str:
    return file.rpartition(".jsonl")[0] or file


def _typed(line: Any) -> Any:
    """A prompt without the context that the harness put in."""
    content = line["message"].get("content")
    if type(content) is not list:
        return content
    return flatten([each for each in content if not (text(dig(each, "text")) or "").startswith("<system-reminder>")])
