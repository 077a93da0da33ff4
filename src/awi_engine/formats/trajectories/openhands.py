"""OpenHands 0.x event lists: a saved trajectory, or the `history` of each line of an evaluation's output."""

import re
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.jsontext import embedded
from awi_engine.core.model import UNSET, Operation, Origin, Trace, Usage
from awi_engine.core.profiles import Profile
from awi_engine.formats.chats.chat import openai_usage
from awi_engine.formats.clock import time_of
from awi_engine.formats.content import decoded
from awi_engine.formats.conversation import Conversation
from awi_engine.formats.fields import content_id, count, dig, dollars, exit_code, items, mapping, objects, text
from awi_engine.formats.finish import finish_reason
from awi_engine.formats.reader import Reader
from awi_engine.formats.stated import Stated, reconciled
from awi_engine.formats.toolset import tool_definitions
from awi_engine.sources.records import Record

_BOOKKEEPING = {"null", "change_agent_state", "recall", "condensation_request"}
_TOOLS = {"run": "execute_bash", "run_ipython": "execute_ipython_cell", "browse_interactive": "browser"}
_STILL_RUNNING = -1
_LIMIT = re.compile(r"maximum (?:iteration|budget)|limit|context window", re.I)


def _events(value: Any) -> list[Any]:
    return items(value) or items(dig(value, "history")) or items(dig(value, "trajectory"))


class OpenHandsReader(Reader):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._traces: dict[str, Trace] = {}

    @staticmethod
    def recognises(value: Any) -> bool:
        first = mapping(dig(_events(value), 0))
        return "id" in first and "source" in first and ("action" in first or "observation" in first)

    def traces(self) -> list[Trace]:
        return list(self._traces.values())

    def add(self, record: Record) -> None:
        if not (events := _events(record.value)):
            self.warn(DamageKind.EMPTY_RUN, record.origin)
            return
        run = _Run(self, record.origin)
        for event in events:
            run.add(mapping(event))
        trace_id = content_id(events)
        trace = Trace(
            trace_id,
            run.conversation.operations,
            name=text(dig(record.value, "instance_id")) or "OpenHands",
            ordered=True,
            conversational=True,
            cwd=run.cwd,
            ending=run.conversation.ending,
            harness="OpenHands",
        )
        totals = mapping(dig(record.value, "metrics")) or run.totals
        self._traces[trace_id] = reconciled(trace, _stated(totals, record.origin))


def _stated(totals: dict[str, Any], origin: Origin) -> list[Stated]:
    """They also cover replies that called no tool, and the condenser's calls, which no event has the counts of."""
    tokens = mapping(totals.get("accumulated_token_usage"))
    given, output, read, written = (
        count(tokens.get(f"{kind}_tokens")) for kind in ("prompt", "completion", "cache_read", "cache_write")
    )
    cost = dollars(totals.get("accumulated_cost") or None)
    usage = Usage(given, output, None, read, written) if given else None
    return [Stated(origin, usage, cost.amount if cost else None, explained=True)] if usage or cost else []


def _went_wrong(event: dict[str, Any]) -> bool:
    kind, content = event["observation"], text(event.get("content")) or ""
    if kind == "mcp":
        return dig(embedded(content), "isError") is True
    if kind in ("edit", "read"):  # the editor has no flag
        return content.startswith("ERROR:")
    return kind in ("error", "user_rejected") or (kind == "browse" and bool(dig(event, "extras", "error")))


class _Run:
    def __init__(self, reader: Reader, origin: Origin) -> None:
        self.warn, self.origin = reader.warn, origin
        self.conversation = Conversation()
        self.cwd: str | None = None
        self._here: str | None = None  # the shell's directory, which lasts from call to call
        self._model: str | None = None
        self._responses: dict[str, Operation] = {}
        self._calls: dict[int | None, Operation] = {}  # by event id
        self._running: str | None = None
        self._instructions: str | None = None
        self._tools: list[dict[str, Any]] | None = None
        self.totals: dict[str, Any] = {}  # so far, as the latest event has them

    def add(self, event: dict[str, Any]) -> None:
        conversation, time = self.conversation, time_of(event.get("timestamp"), self.origin, self.warn)
        action, arguments = text(event.get("action")), mapping(event.get("args"))
        self.totals = mapping(event.get("llm_metrics")) or self.totals
        if action is None:
            self._observe(event, time)
        elif event.get("source") not in ("agent", "user", "environment"):
            self.warn(DamageKind.UNREADABLE_CALL, self.origin)
        elif action == "system":
            self._instructions, self._tools = text(arguments.get("content")), tool_definitions(arguments.get("tools"))
        elif action == "condensation":
            conversation.event(self.origin, time, "compaction", "compaction").result = arguments.get("summary") or UNSET
        elif event.get("source") == "user" and action == "message":
            conversation.prompt(self.origin, time, arguments.get("content"))
        elif event.get("source") == "agent" and action not in _BOOKKEEPING:
            response = self._respond(event, time)
            if action == "message":
                conversation.say(response, arguments.get("content"))
            elif action != "finish" or event.get("tool_call_metadata"):
                self._call(event, action, response, time)
            if action in ("message", "finish"):
                conversation.end("completed", response)

    def _respond(self, event: dict[str, Any], time: int | None) -> Operation:
        """Each action of a response repeats that response whole."""
        recorded = mapping(dig(event, "tool_call_metadata", "model_response"))
        if (key := text(recorded.get("id"))) in self._responses:
            return self._responses[key]
        self._model = text(recorded.get("model")) or self._model
        response = self.conversation.respond(self.origin, time, self._model)
        response.usage = openai_usage(recorded.get("usage"))
        response.instructions, response.tool_definitions = self._instructions, self._tools
        response.finish_reason = finish_reason(dig(recorded, "choices", 0, "finish_reason"))
        self.conversation.say(response, dig(event, "args", "thought"))
        if key is not None:
            self._responses[key] = response
        return response

    def _call(self, event: dict[str, Any], action: str, response: Operation, time: int | None) -> None:
        facts, given = mapping(event.get("tool_call_metadata")), mapping(event.get("args"))
        call_id = text(facts.get("tool_call_id"))
        asked = objects(dig(facts, "model_response", "choices", 0, "message", "tool_calls"))
        written = next((dig(entry, "function", "arguments") for entry in asked if entry.get("id") == call_id), None)
        arguments, garbled = decoded(written or {key: value for key, value in given.items() if key != "thought"})
        name = text(facts.get("function_name")) or _TOOLS.get(action, action)
        call = self.conversation.call(self.origin, time, response, call_id, name, arguments)
        call.garbled, call.cwd = garbled, None if self._here == self.cwd else self._here
        if action == "run" and given.get("command") == "":
            call.poll, call.continues = True, self._running
        self._calls[count(event.get("id"))] = call

    def _observe(self, event: dict[str, Any], time: int | None) -> None:
        conversation, kind, content = self.conversation, event.get("observation"), event.get("content")
        cause = count(event.get("cause"))
        call = None if cause is None else self._calls.get(cause)
        if not text(kind):
            self.warn(DamageKind.UNREADABLE_CALL, self.origin)
        elif kind == "agent_state_changed":
            state, reason = dig(event, "extras", "agent_state"), text(dig(event, "extras", "reason"))
            if state in ("error", "rate_limited"):
                limit = state == "rate_limited" or _LIMIT.search(reason or "")
                conversation.stop(self.origin, time, "limit" if limit else "error", None, reason)
            elif state == "stopped" and conversation.ending is None:
                conversation.end("interrupted")
        elif call is not None and kind != "null":
            self._answer(call, event, time)
        elif kind == "error":
            conversation.fail(conversation.event(self.origin, time, "error"), content)
        elif kind != "null" and event.get("tool_call_metadata"):
            self.warn(DamageKind.STRAY_RESULT, self.origin)

    def _answer(self, call: Operation, event: dict[str, Any], time: int | None) -> None:
        kind, content = event["observation"], event.get("content")
        self.conversation.answer(call, time, content)
        facts = mapping(dig(event, "extras", "metadata")) or mapping(event.get("extras"))
        self._here = text(facts.get("working_dir")) or self._here
        self.cwd = self.cwd or self._here
        if (code := exit_code(facts.get("exit_code"))) == _STILL_RUNNING:
            self._running = self._running if call.poll else call.id
        else:
            call.exit_code = code
        if call.exit_code or _went_wrong(event):
            self.conversation.fail(call, content, declined=kind == "user_rejected")
