"""One agent's part of a session, with the steps that the logs of coding agents have in common."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from awi_engine.core.damage import DamageKind
from awi_engine.core.jsontext import dump
from awi_engine.core.model import UNSET, Cost, Operation, Origin, Usage
from awi_engine.core.times import MILLISECOND, from_epoch, parse_time
from awi_engine.formats.clock import time_of
from awi_engine.formats.content import decoded, flatten
from awi_engine.formats.conversation import Conversation
from awi_engine.formats.fields import count, dig, dollars, items, objects, text
from awi_engine.formats.finish import finish_reason
from awi_engine.formats.stated import unknown_record
from awi_engine.sources.records import Record

Warn = Callable[[DamageKind, Origin], None]
Step = str | int

_COUNTS = ("input", "output", "cache_read", "cache_write")
_CALL_KEYS = {"input", "args", "arguments", "toolCallId", "functionCall"}


class Totals(Struct):
    """What the producer says was spent."""

    origin: Origin
    by_model: dict[str | None, Usage] = {}
    with_subagents: bool = True
    explained: bool = False  # it counts calls that the log has no record of
    until: int | None = None  # the time at which it was written, if more may follow

    def add(self, model: Any, usage: Usage | None) -> None:
        if usage is not None:
            earlier = self.by_model.get(text(model))
            self.by_model[text(model)] = added([earlier, usage]) if earlier else usage


class Transcript(Conversation):
    """A session's own thread or, once it is enclosed, a subagent's."""

    delegating: tuple[str, ...] = ()  # the tools that start a subagent

    def __init__(self, warn: Warn) -> None:
        super().__init__()
        self.warn = warn
        self.id: str | None = None
        self.parent_id: str | None = None  # of the thread that started it, or else of its session
        self.asked_by: str | None = None  # the recorded id of the call that started it
        self.started: dict[str, Operation] = {}  # a subagent's id -> its call
        self.cwd: str | None = None
        self.version: str | None = None
        self.name: str | None = None  # of the run, where that is not the agent's
        self.writer: str | None = None  # the agent's id, where several share a format
        self.metadata: dict[str, Any] = {}
        self.totals: Totals | None = None
        self.instructions: Any = None  # the system prompt in force
        self.subagents: dict[str, Any] = {}  # the transcripts of those that share its file
        self._lines: set[int] = set()

    def add(self, record: Record) -> None:
        """Its value is an object."""
        raise NotImplementedError

    def is_repeat(self, record: Record) -> bool:
        """For a line with an id of its own: whether the very same line has come before."""
        digest = hash(dump(record.value))
        known = digest in self._lines
        self._lines.add(digest)
        return known

    def pass_over(self, value: Any, origin: Origin) -> None:
        """A record of a type that we do not know is bookkeeping, unless it looks like more."""
        if kind := unknown_record(value, self.calls):
            self.warn(kind, origin)
        elif dig(value, "message", "content"):
            self.warn(DamageKind.UNREADABLE_MESSAGE, origin)

    def time(self, written: Any, origin: Origin) -> int | None:
        return time_of(written, origin, self.warn, instant)

    def reply(self, origin: Origin, time: int | None, model: Any, response_id: Any) -> Operation:
        """`response_id` is the same wherever this response is copied to, and no other's."""
        response = self.respond(origin, time, text(model))
        response.call_id, response.instructions = text(response_id), self.instructions
        return response

    def name_models(self, model: str | None) -> None:
        """For a log that names its model once, apart from its replies."""
        for response in self.operations:
            if model and response.type == "model" and response.model is None:
                name_model(response, model)

    def instruct(self, payload: Any) -> None:
        self.instructions = payload
        self.tell("system", payload)

    def blocks(self, record: Record, time: int | None, response: Operation, *path: Step) -> None:
        """A reply's content, in Anthropic's blocks or their like."""
        content = dig(record.value, *path)
        if type(content) is str:
            self.say(response, record.keep(dig, *path))
        elif type(content) is not list:
            self.warn(DamageKind.UNREADABLE_MESSAGE, record.origin)
        for place, block in enumerate(items(content)):
            kind = dig(block, "type")
            if kind in ("tool_use", "toolCall"):
                key = "input" if kind == "tool_use" else "arguments"
                self.ask(record, time, response, block.get("id"), block.get("name"), *path, place, key)
            elif kind in ("text", "thinking", "reasoning"):
                said = record.keep(dig, *path, place, kind if kind in block else "text")
                self.say(response, said, thought=kind != "text")
            elif kind == "server_tool_use":
                self.hosted(record.origin, time, response, text(block.get("name")), block.get("input"))
            elif type(block) is not dict or looks_like_a_call(block):
                self.warn(DamageKind.UNREADABLE_CALL, record.origin)

    def ask(
        self, record: Record, time: int | None, response: Operation | None, call_id: Any, name: Any, *path: Step
    ) -> Operation | None:
        """A tool call whose arguments lie at `path`."""
        if not text(name):
            self.warn(DamageKind.UNREADABLE_CALL, record.origin)
            return None
        call = self.call(record.origin, time, response, text(call_id), name, UNSET)
        arguments = dig(record.value, *path)
        if type(arguments) is dict:
            call.arguments = record.keep(dig, *path)
        elif name == "apply_patch" and text(arguments):  # a bare patch
            call.arguments = arguments
        else:
            call.arguments, call.garbled = decoded(arguments)
        call.delegates = name in self.delegating
        return call

    def call_for(self, call_id: Any, origin: Origin) -> Operation | None:
        """The call that a result answers."""
        if (call := self.calls.get(text(call_id) or "")) is None:
            self.warn(DamageKind.STRAY_RESULT, origin)
        return call

    def settle(
        self,
        call: Operation,
        time: int | None,
        result: Any,
        *,
        failed: bool = False,
        declined: bool = False,
        exit_code: int | None = None,
        code: Any = None,
    ) -> None:
        """A command that exits with other than 0 has failed, whatever the log says."""
        self.answer(call, time, result)
        call.exit_code, call.error, call.declined = exit_code, None, False
        if failed or declined or exit_code:
            self.fail(call, result, text(code), declined=declined)

    def cancel(self, response: Operation) -> None:
        """The calls of a reply that was broken off never ran."""
        for part in response.result.parts:
            if type(part) is Operation and part.status == "unknown":
                self.fail(part, None, declined=True)

    def conclude(self, response: Operation, reason: Any = None) -> None:
        """A reply that asks for nothing ends the run, unless more follows."""
        response.finish_reason = finish_reason(reason)
        if self.operations[-1] is response and response.finish_reason != "tool_calls":
            self.end("limit" if response.finish_reason == "length" else "completed", response)

    def break_off(self, response: Operation, message: Any, code: Any = None) -> None:
        """The model call failed."""
        self.cancel(response)
        self.fail(response, message, text(code))
        self.end("error", response)

    def give_up(self, origin: Origin, time: int | None, message: Any, code: Any = None) -> None:
        """An attempt failed that left no reply."""
        attempt = self.retry(origin, time, message, text(code))
        attempt.name = "model error"
        self.end("error", attempt)

    def compact(self, origin: Origin, time: int | None, summary: Any = None, *, uncounted: bool = False) -> Operation:
        """`uncounted`: a model made the summary, and the log has no count of that call."""
        ending, event = self.ending, self.event(origin, time, "compaction", "compaction")
        event.result, self.ending = summary or UNSET, ending
        if uncounted:
            event.usage = Usage(at_least=True, calls=0)
            event.model = next((each.model for each in reversed(self.operations) if each.type == "model"), None)
        return event

    def spend(self, origin: Origin, time: int | None, name: str, model: Any, usage: Usage | None) -> Operation:
        """Tokens that the harness spent outside the conversation: on a summary or a title, say."""
        event = self.event(origin, time, name)
        event.model, event.usage = text(model), usage
        return event


def instant(written: Any) -> int | None:
    """An ISO time, or milliseconds since the epoch."""
    return parse_time(written) or from_epoch(written, MILLISECOND)


def looks_like_a_call(block: dict[str, Any]) -> bool:
    return not _CALL_KEYS.isdisjoint(block)


def name_model(response: Operation, model: str) -> None:
    response.name, response.model, response.unnamed = model, model, False


def content_at(value: Any, *path: Step) -> Any:
    return flatten(dig(value, *path))


def usage_with_cache(given: Any, output: Any, read: Any = None, written: Any = None) -> Usage | None:
    """From an input count that includes the cache. Zeros all through are what a call without counts is given."""
    usage = Usage(count(given), count(output), None, count(read), count(written))
    return usage if usage.input or usage.output else None


def usage_beside_cache(fresh: Any, output: Any, read: Any, written: Any) -> Usage | None:
    """From an input count that leaves the cache out."""
    given = None if count(fresh) is None else sum_of(fresh, read, written)
    return usage_with_cache(given, output, read, written)


def added(usages: list[Usage]) -> Usage:
    given, output, read, written = (sum_of(*(getattr(usage, name) for usage in usages)) for name in _COUNTS)
    return Usage(given, output, None, read, written)


def sum_of(*counts: Any) -> int | None:
    known = [number for number in map(count, counts) if number is not None]
    return sum(known) if known else None


def price(amount: Any) -> Cost | None:
    """Agents write 0 where they know no price, as under a subscription."""
    return dollars(amount) if amount else None


def results_in(content: Any) -> dict[int, dict[str, Any]]:
    """The `tool_result` blocks of a message's content, by their place."""
    return {place: block for place, block in enumerate(items(content)) if dig(block, "type") == "tool_result"}


def texts_of(holder: Any) -> list[str]:
    """Each piece of text in the content of a message or a result."""
    content = dig(holder, "content")
    return [
        each for each in (content, *(block.get("text") for block in objects(content))) if type(each) is str and each
    ]
