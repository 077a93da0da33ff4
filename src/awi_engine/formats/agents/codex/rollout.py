"""One rollout file: the conversation of one thread."""

import re
from collections.abc import Callable
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import UNSET, Origin
from awi_engine.core.times import parse_time
from awi_engine.formats.agents.codex.calls import Calls
from awi_engine.formats.agents.codex.forks import Fork
from awi_engine.formats.agents.codex.lines import CALLS, OUTPUTS, parent_of, text_at, tools_in
from awi_engine.formats.agents.codex.output import first_text, stop
from awi_engine.formats.agents.codex.responses import Responses
from awi_engine.formats.clock import time_of
from awi_engine.formats.conversation import Conversation
from awi_engine.formats.fields import dig, mapping, text
from awi_engine.formats.stated import unknown_record
from awi_engine.sources.records import Record

_HOSTED = {"web_search_call", "tool_search_call", "image_generation_call"}  # the provider runs these
_ENDS = {"exec_command_end", "patch_apply_end", "mcp_tool_call_end", "CommandExecution", "FileChange", "McpToolCall"}
_MIRRORS = {"agent_message", "agent_reasoning", "agent_reasoning_raw_content", "task_started", "item_started"}
_KNOWN = {"message", "ghost_snapshot", "tool_search_output", "compaction"}
_INJECTED = re.compile(r"\s*(?:<[a-z_]+[ >]|# AGENTS\.md|Warning: )")


class Rollout:
    def __init__(self, file: str, warn: Callable[[DamageKind, Origin], None]) -> None:
        self.file = file
        self.records = 0
        self.header: dict[str, Any] = {}
        self.id: str | None = None
        self.cwd: str | None = None
        self.versions: list[str] = []
        self._warn = warn
        self._instructions: Any = None
        self._tools: Any = None
        self._fork: Fork | None = None
        self._turn_cwd: str | None = None
        self._has_prompt_events = False
        self._start(Origin(file), None, None, {})

    def _start(self, origin: Origin, time: int | None, model: str | None, total: dict[str, Any]) -> None:
        self.conversation = Conversation(text(self.header.get("model_provider")) or "openai")
        self.responses = Responses(self.conversation, model, total)
        self.responses.instructions, self.responses.tools = self._instructions, self._tools
        self.calls = Calls(self.conversation, self.responses, self._warn)
        self._guessed = False  # the turn was opened by a message that may be injected context
        self._said: Any = None
        source = self.header.get("source")
        if parent_of(self.header) or dig(source, "subagent"):
            role = self.header.get("agent_role") or dig(source, "subagent", "thread_spawn", "agent_role")
            name = text(role) or text(dig(source, "subagent")) or "subagent"
            self.conversation.enclose(origin, time, name, self.id)

    def add(self, record: Record) -> None:
        self.records += 1
        line, responses = record.value, self.responses
        item, envelope = line.get("payload", line), line.get("type")
        if type(item) is not dict:
            if envelope == "response_item":
                self._warn(DamageKind.UNREADABLE_CALL, record.origin)
            return
        if type(kind := item.get("type")) is not str:
            kind = ""
        own_event = envelope == "event_msg" and self._fork is None
        if own_event and (kind in _MIRRORS or (kind == "token_count" and responses.has_counted(item.get("info")))):
            return  # half of all lines tell nothing new
        if (time := parse_time(written := line.get("timestamp"))) is None:
            time_of(written, record.origin, self._warn)
        if envelope == "response_item" and self._fork is None:
            self._item(record, kind, item, time)
        elif envelope == "session_meta" or (envelope is None and "id" in line and self.id is None):
            self._begin(record, item, time)
        elif envelope == "turn_context":
            responses.requested(text(item.get("model")))
            if "service_tier" in item:
                responses.configured(item)
            self._turn_cwd = text(item.get("cwd")) or self._turn_cwd
            self.cwd = self.cwd or self._turn_cwd
        elif self._fork and self._fork.hands_over(kind, item):
            self._start(record.origin, time, responses.model, responses.total)
        elif self._fork and self._fork.copied(line, kind, item, time):
            responses.total = mapping(dig(item, "info", "total_token_usage")) or responses.total
        elif envelope == "event_msg":
            self._event(record, kind, item, time)
        elif envelope == "token_usage_record":
            if item.get("thread_id", self.id) == self.id or self.id is None:  # else it is in that thread's rollout
                responses.record(record.origin, time, item)
        elif envelope == "compacted":
            compaction = self.conversation.event(record.origin, time, "compaction", "compaction")
            compaction.result = record.keep(text_at, "message") if item.get("message") else UNSET
            responses.compacted()
        else:
            self._item(record, kind, item, time)

    def _begin(self, record: Record, header: dict[str, Any], time: int | None) -> None:
        if version := text(header.get("cli_version")):
            self.versions.append(version)
        if self.id is None and (thread_id := text(header.get("id"))):  # it recurs on resuming, and in a fork's copy
            self.id, self.header, self.cwd = thread_id, header, text(header.get("cwd"))
            self._fork = Fork(header, time) if Fork.begins(header) else None
            if text(dig(header, "base_instructions", "text")):
                self._instructions = record.keep(text_at, "base_instructions", "text")
            elif text(header.get("instructions")):  # early versions record only the project's
                self._instructions = record.keep(text_at, "instructions")
            self._tools = record.keep(tools_in) if header.get("dynamic_tools") else None
            if not self.conversation.operations:
                self._start(record.origin, time, self.responses.model, self.responses.total)

    def _event(self, record: Record, kind: str, item: dict[str, Any], time: int | None) -> None:
        """Most events mirror an item, and are passed over."""
        conversation, origin = self.conversation, record.origin
        if kind == "item_completed":
            kind = text(dig(item, "item", "type")) or ""
        if kind == "token_count":
            self.responses.count(origin, time, mapping(item.get("info")))
        elif kind in ("user_message", "UserMessage"):
            self._has_prompt_events = True
            self._prompt(record, time, ("message",) if kind == "user_message" else ("item", "content"))
        elif kind == "thread_settings_applied":
            self.responses.configured(mapping(item.get("thread_settings")))
        elif kind in _ENDS:
            self.calls.ended(record)
        elif kind == "exited_review_mode":  # the reviewer is a subagent, with a rollout of its own
            began = conversation.clock
            review = conversation.event(origin, time, "review")
            review.result, review.delegates = item.get("review_output") or UNSET, True
            review.start = min(began, time) if began and time else time
            self.calls.spawns.append((review, None))
        elif kind == "stream_error":
            conversation.retry(origin, time, item.get("message"))
        elif kind == "turn_aborted":
            conversation.interrupt(origin, time)
        elif kind in ("error", "task_complete", "turn_complete"):
            self._finish(origin, time, item if kind == "error" else item.get("error"))

    def _finish(self, origin: Origin, time: int | None, error: Any) -> None:
        conversation = self.conversation
        if conversation.ending is not None and conversation.ending.kind != "completed":
            return  # a turn that failed is reported complete too
        if error:
            stop(conversation, origin, time, error)
        else:
            conversation.tick(time)
            conversation.end("completed", self.responses.latest)

    def _prompt(self, record: Record, time: int | None, path: tuple[str, ...]) -> None:
        """A prompt is written as an item and then as an event, which is the surer of the two."""
        conversation, said = self.conversation, text_at(record.value, *path)
        again = self._guessed or (said and said == self._said)
        if again and conversation.operations[-1] is (conversation.turn or conversation.agent):
            conversation.reword(record.keep(text_at, *path))
        else:
            conversation.prompt(record.origin, time, record.keep(text_at, *path))
        self._said, self._guessed = said, not self._has_prompt_events
        self.responses.prompted()

    def _item(self, record: Record, kind: str, item: dict[str, Any], time: int | None) -> None:
        conversation, origin, current = self.conversation, record.origin, self.responses.current
        if kind in CALLS:
            self.calls.add(record, kind, time, self._turn_cwd or self.cwd, self.cwd)
        elif kind in OUTPUTS:
            self.calls.answer(record, time)
        elif kind == "reasoning":
            response = current(origin, time)
            if item.get("summary"):
                conversation.say(response, record.keep(text_at, "summary"), thought=True)
        elif kind == "message" and item.get("role") == "assistant":
            conversation.say(current(origin, time), record.keep(text_at, "content"))
        elif kind == "message" and item.get("role") == "user":
            if not self._has_prompt_events and not _INJECTED.match(first_text(item.get("content"))):
                self._prompt(record, time, ("content",))
        elif kind in _HOSTED:
            asked = item.get("action") or item.get("arguments")
            conversation.hosted(origin, time, current(origin, time), kind.removesuffix("_call"), asked)
        elif kind.endswith("_call") or ("call_id" in item and kind != "tool_search_output"):
            self._warn(DamageKind.UNREADABLE_CALL, origin)
        elif kind not in _KNOWN and (damage := unknown_record(item, conversation.calls)):
            self._warn(damage, origin)
