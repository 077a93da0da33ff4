"""The output of `codex exec --json`. It has no times, prompts or model calls, and usage only for a whole turn."""

from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import UNSET, Operation, Origin, Trace
from awi_engine.core.profiles import Profile
from awi_engine.formats.agents.codex.output import stop
from awi_engine.formats.agents.codex.responses import growth, usage_of
from awi_engine.formats.content import flatten
from awi_engine.formats.conversation import Conversation
from awi_engine.formats.fields import dig, exit_code, mapping, text
from awi_engine.formats.reader import LogReader
from awi_engine.sources.records import Record

_NOTES = {"agent_message": "message", "reasoning": "reasoning", "plan": "plan", "todo_list": "plan", "error": "warning"}
_HINT = "`codex exec --json` leaves out what a patch says; open the session's rollout instead."


class CodexExecReader(LogReader):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._threads: dict[str, _Thread] = {}
        self._current: dict[str, _Thread] = {}  # by file

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        return line.get("type") == "thread.started" and text(line.get("thread_id")) is not None

    def add_line(self, record: Record) -> None:
        if self.recognises_line(record.value):
            thread = self._threads.setdefault(record.value["thread_id"], _Thread())
            self._current[record.origin.file] = thread
        elif record.origin.file in self._current and not self._current[record.origin.file].add(record):
            self.warn(DamageKind.UNREADABLE_CALL, record.origin)

    def traces(self) -> list[Trace]:
        return [
            Trace(
                f"exec {thread_id}",  # not the id of the thread's rollout, which holds the same calls
                list(thread.operations),
                name="Codex",
                ordered=True,
                conversational=True,
                ending=thread.ending,
                harness="Codex",
                capture_hint=_HINT,
            )
            for thread_id, thread in self._threads.items()
        ]


class _Thread(Conversation):
    def __init__(self) -> None:
        super().__init__("openai")
        self._total: dict[str, Any] = {}
        self._open: dict[str | None, Operation] = {}

    def add(self, record: Record) -> bool:
        """False for an item that cannot be understood."""
        line, origin = record.value, record.origin
        kind = line.get("type")
        if kind in ("item.started", "item.completed"):
            return self._item(record, mapping(line.get("item")), done=kind == "item.completed")
        if kind == "turn.started":
            self.prompt(origin, None, None).messages = None
            self._open.clear()  # each process numbers its items afresh
        elif kind == "turn.completed" and self.turn:
            total = mapping(line.get("usage"))  # of the whole thread so far
            self.turn.usage, self._total = usage_of(growth(total, self._total)) or usage_of(total), total
            self.end("completed")
        elif kind == "turn.failed":
            stop(self, origin, None, line.get("error"))
        elif kind == "error":
            self.retry(origin, None, line.get("message"))
        return True

    def _item(self, record: Record, item: dict[str, Any], *, done: bool) -> bool:
        kind, key = text(item.get("type")), text(item.get("id"))
        if kind is None:
            return False
        if kind in _NOTES:
            if done:
                said = item.get("text") or item.get("items") or item.get("message") or UNSET
                self.event(record.origin, None, _NOTES[kind]).result = said
        elif kind == "web_search":
            if done:
                self.hosted(record.origin, None, None, kind, {"query": item.get("query")} | mapping(item.get("action")))
        elif call := self._open.pop(key, None) or self._call(record.origin, item):
            if done:
                self._finish(call, record, item)
            else:
                self._open[key] = call
        else:
            return False
        return True

    def _call(self, origin: Origin, item: dict[str, Any]) -> Operation | None:
        kind, tool = item.get("type"), text(item.get("tool"))
        name: str
        arguments: Any = UNSET
        if kind == "command_execution" and text(item.get("command")):
            name, arguments = "shell", {"command": item["command"]}
        elif kind == "file_change":
            # What it changed in them is not recorded, so its number keeps it from passing for a repeat.
            name, arguments = "apply_patch", {"changes": item.get("changes"), "number": len(self.operations)}
        elif kind == "mcp_tool_call" and tool:
            name, arguments = f"mcp__{text(item.get('server'))}__{tool}", item.get("arguments", UNSET)
        elif kind == "collab_tool_call" and tool:
            name, arguments = tool, {key: item.get(key) for key in ("prompt", "receiver_thread_ids")}
        else:
            return None
        call = self.call(origin, None, None, text(item.get("id")), name, arguments)
        call.poll, call.delegates = name == "wait", name == "spawn_agent"
        return call

    def _finish(self, call: Operation, record: Record, item: dict[str, Any]) -> None:
        self.answer(call, None, record.keep(_result))
        call.exit_code, status = exit_code(item.get("exit_code")), item.get("status")
        if call.exit_code or status in ("failed", "declined"):
            self.fail(call, dig(item, "error", "message") or call.result, declined=status == "declined")


def _result(line: Any) -> Any:
    item = line["item"]
    said, structured = flatten(dig(item, "result", "content")), dig(item, "result", "structured_content")
    if structured is not None:
        return {"content": said, "structured_content": structured} if said else structured
    found = (item.get("aggregated_output"), item.get("changes"), said)
    return next((result for result in found if result is not None), UNSET)
