"""One session's messages, in the shapes of version 1 and of version 2."""

import re
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import UNSET, Operation, Origin, Usage
from awi_engine.formats.agents.transcript import Totals, Transcript, Warn, instant, price, sum_of, usage_beside_cache
from awi_engine.formats.content import flatten
from awi_engine.formats.fields import count, dig, exit_code, items, mapping, objects, text
from awi_engine.sources.records import Record

_DECLINED = (
    "The user rejected permission",
    "The user has specified a rule",
    "The user dismissed",
    "Tool execution aborted",
)
_DECLINED_TYPES = ("permission.rejected", "permission.denied", "permission.blocked", "aborted")
_TIMED_OUT = "tool terminated command after exceeding timeout"
_OLD_VERSION = re.compile(r"0\.|1\.[0-3]\.")  # these count reasoning in `output` too, except for Google's models
_UNTITLED = re.compile(r"New session - \d{4}-")
_NO_WORK = ("patch", "snapshot", "file", "agent")


class Session(Transcript):
    delegating = ("task", "subagent")

    def __init__(self, warn: Warn) -> None:
        super().__init__(warn)
        self._created: int | None = None
        self._response: Operation | None = None  # the one that parts are added to
        self._titled = False

    def describe(self, info: dict[str, Any], origin: Origin) -> None:
        self.id, self.version = text(info.get("id")), text(info.get("version"))
        self.cwd = text(info.get("directory")) or text(dig(info, "location", "directory"))
        self._created = self.time(dig(info, "time", "created"), origin)
        if parent := text(info.get("parentID")):
            self.parent_id = parent
            self.enclose(origin, None, text(info.get("agent")) or "subagent", self.id or parent)
        elif title := text(info.get("title")):
            self._titled = not _UNTITLED.match(title)
        if "location" not in info and (usage := self._usage(info.get("tokens"))):  # version 2 adds calls for titles
            self.totals = Totals(origin, {None: usage}, with_subagents=False)

    def message(self, message: Any, origin: Origin) -> None:
        """Version 1 has `info` and `parts`. Version 2 has one object, with a `type`."""
        info = mapping(dig(message, "info") or message)
        role, parts = info.get("role") or info.get("type"), items(dig(message, "parts") or info.get("content"))
        time = self.time(dig(info, "time", "created"), origin)
        if time and self._created and time < self._created:  # a fork starts with copies of its parent's messages
            self.totals, self._titled = None, False
        elif role == "assistant":
            self._assistant(info, parts, origin, time)
        elif role == "user":
            self._user(info, objects(parts), origin, time)
        elif role == "compaction":
            if usage := self._usage(info.get("tokens")):
                self.spend(origin, time, "summary", dig(info, "model", "id"), usage).cost = price(info.get("cost"))
            if info.get("status") not in ("running", "failed"):
                self.compact(origin, time, text(info.get("summary")))
        elif role in ("synthetic", "system"):
            self.tell("system" if role == "system" else "user", info.get("text"))
        elif role == "idle":
            if info.get("outcome") == "interrupted" and not (self.ending and self.ending.kind == "interrupted"):
                self.interrupt(origin, time)
        elif role is None or parts:
            self.warn(DamageKind.UNREADABLE_MESSAGE, origin)
        else:
            self.pass_over(info, origin)

    def _user(self, info: dict[str, Any], parts: list[dict[str, Any]], origin: Origin, time: int | None) -> None:
        said = [part for part in parts if part.get("type") == "text"]
        typed = [part for part in said if not part.get("synthetic")]
        task = next((part.get("prompt") for part in parts if part.get("type") == "subtask"), None)
        if typed or task or "text" in info:
            self.prompt(origin, time, info.get("text") or flatten(typed) or task)
        for part in said:
            if part.get("synthetic"):
                self.tell("user", part.get("text"))

    def _assistant(self, info: dict[str, Any], parts: list[Any], origin: Origin, began: int | None) -> None:
        ended = self.time(dig(info, "time", "completed"), origin)
        answered = self.time(dig(info, "time", "streamed"), origin) or _first_call(parts) or ended or began
        model = info.get("modelID") or dig(info, "model", "id")
        if self._titled and self._response is None:  # unless the user gave the title, by a call that has no message
            self.spend(origin, began, "title", model, Usage(at_least=True, calls=0))
        response = self._response = self.reply(origin, answered, model, info.get("id"))
        response.provider = text(info.get("providerID") or dig(info, "model", "providerID"))
        if began and answered and began <= answered:
            response.start = began
        for part in parts:
            self.part(part, origin, None)
        if self._response is response or self._response.usage is None:  # else its steps have had theirs
            self._meter(self._response, info)
        self._end(self._response, info, origin, ended)

    def _end(self, response: Operation, info: dict[str, Any], origin: Origin, ended: int | None) -> None:
        error = mapping(info.get("error"))
        code = error.get("name") or error.get("type")
        if code in ("MessageAbortedError", "aborted"):
            self.cancel(response)
            self.interrupt(origin, ended)
        elif error:
            self.break_off(response, dig(error, "data", "message") or error.get("message"), code)
        elif info.get("summary") is True:
            self.compact(origin, ended, response.result)
        elif ended or info.get("finish"):
            self.conclude(response, info.get("finish"))
        self.tick(ended)

    def part(self, part: Any, origin: Origin, time: int | None) -> None:
        """Early versions put several model calls into one message, and a stream has no messages: steps part them."""
        kind, response = dig(part, "type"), self._response
        if response is None or (kind == "step-start" and (response.usage or response.finish_reason)):
            earlier, response = response, self.reply(origin, time or self.clock, response and response.model, None)
            self._response, response.provider = response, earlier.provider if earlier else None
        if kind == "tool":
            self._tool(part, response, origin)
        elif kind in ("text", "reasoning"):
            self.say(response, part.get("text"), thought=kind == "reasoning")
        elif kind == "step-finish":
            self._meter(response, part)
            self.conclude(response, part.get("reason"))
        elif kind == "retry":
            self.retry(origin, self.time(dig(part, "time", "created"), origin), dig(part, "error", "data", "message"))
        elif kind is None:
            self.warn(DamageKind.UNREADABLE_CALL, origin)
        elif kind not in _NO_WORK:
            self.pass_over(part, origin)

    def _meter(self, response: Operation, holder: dict[str, Any]) -> None:
        response.usage = self._usage(holder.get("tokens"), response.model) or response.usage
        response.cost = price(holder.get("cost")) or response.cost

    def _usage(self, tokens: Any, model: str | None = None) -> Usage | None:
        get, cache = mapping(tokens).get, mapping(dig(tokens, "cache"))
        usage = usage_beside_cache(get("input"), get("output"), cache.get("read"), cache.get("write"))
        reasoning, total = count(get("reasoning")), count(get("total"))
        if usage is None or not reasoning:
            return usage
        without = sum_of(usage.input, usage.output) or 0
        if total in (without, without + reasoning):
            inside = total == without
        else:
            old = _OLD_VERSION.match(self.version or "") is not None
            inside = old and "gemini" not in (model or "") and reasoning <= (usage.output or 0)
        usage.output = sum_of(usage.output, None if inside else reasoning)
        return usage

    def _tool(self, part: dict[str, Any], response: Operation, origin: Origin) -> None:
        state = mapping(part.get("state"))
        times, facts = mapping(state.get("time") or part.get("time")), mapping(state.get("metadata"))
        start = self.time(times.get("start") or times.get("ran") or times.get("created"), origin)
        call_id, name = part.get("callID") or part.get("id"), part.get("tool") or part.get("name")
        if (call := self.ask(Record(state, origin), start, response, call_id, name, "input")) is None:
            return
        if child := text(facts.get("sessionId") or facts.get("sessionID")):
            self.started.setdefault(child, call)
        end = self.time(times.get("end") or times.get("completed"), origin)
        if state.get("status") == "error":
            error = state.get("error")
            said, code = text(error) or text(dig(error, "message")) or "", dig(error, "type")
            declined = code in _DECLINED_TYPES or said.removeprefix("Error: ").startswith(_DECLINED)
            self.settle(call, end, said, failed=True, declined=declined, code=code)
        elif state.get("status") == "completed":
            result = state.get("output", flatten(state.get("content", UNSET)))
            notes = (text(result) or "")[-400:] if name in ("bash", "shell") and not facts.get("exit") else ""
            failed, declined = name == "invalid" or _TIMED_OUT in notes, "User aborted the command" in notes
            self.settle(call, end, result, failed=failed, declined=declined, exit_code=exit_code(facts.get("exit")))


def _first_call(parts: list[Any]) -> int | None:
    """A message is completed only when its tools are, so the model is taken to have answered when the first began."""
    return min(filter(None, (instant(dig(part, "state", "time", "start")) for part in parts)), default=None)
