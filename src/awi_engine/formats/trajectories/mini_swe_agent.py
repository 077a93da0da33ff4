"""mini-swe-agent trajectories. Its one tool is the shell, and a command's output may come back in the user's role."""

import re
from collections import deque
from itertools import pairwise
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Operation, Origin, Trace
from awi_engine.core.profiles import Profile
from awi_engine.core.times import SECOND, from_epoch
from awi_engine.formats.chats.chat import openai_usage
from awi_engine.formats.clock import time_of
from awi_engine.formats.content import flatten
from awi_engine.formats.conversation import Conversation
from awi_engine.formats.fields import content_id, dig, dollars, exit_code, items, mapping, objects, text
from awi_engine.formats.finish import finish_reason
from awi_engine.formats.reader import Reader
from awi_engine.formats.stated import Stated, reconciled
from awi_engine.sources.records import Record

_FENCE = re.compile(r"```(?:bash|mswea_bash_command)[ \t\r]*+\n")
_COMPLAINT = "Please always provide EXACTLY ONE action"
_RETURNED = re.compile(r"<returncode>(-?\d{1,10})</returncode>\s*", re.A)


class MiniSweAgentReader(Reader):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._traces: dict[str, Trace] = {}

    @staticmethod
    def recognises(value: Any) -> bool:
        return (text(dig(value, "trajectory_format")) or "").startswith("mini-swe-agent") and "messages" in value

    def traces(self) -> list[Trace]:
        return list(self._traces.values())

    def add(self, record: Record) -> None:
        if not self.recognises(record.value):
            self.warn(DamageKind.NOT_A_TRAJECTORY, record.origin)
            return
        info = mapping(record.value.get("info"))
        run = _Run(self, record.origin, text(dig(info, "config", "model", "model_name")))
        for message, following in pairwise([*objects(record.value["messages"]), {}]):
            run.add(message, following)
        run.keep_last_complaint()
        if (status := text(info.get("exit_status"))) == "Submitted":
            run.end("completed")
        elif status:
            run.stop(record.origin, None, "limit" if "Exceeded" in status else "error", status)
        trace_id = content_id(record.value)
        trace = Trace(
            trace_id,
            run.operations,
            name=text(record.value.get("instance_id")) or "mini-swe-agent",
            ordered=True,
            conversational=True,
            cwd=text(dig(info, "config", "environment", "cwd")),
            ending=run.ending,
            harness=f"mini-swe-agent {text(info.get('mini_version')) or ''}".rstrip(),
        )
        cost = dollars(dig(info, "model_stats", "instance_cost") or None)
        self._traces[trace_id] = reconciled(trace, [Stated(record.origin, cost=cost.amount)] if cost else [])


class _Run(Conversation):
    def __init__(self, reader: Reader, origin: Origin, model: str | None) -> None:
        super().__init__()
        self._warn, self._origin, self._model = reader.warn, origin, model
        self._instructions: str | None = None
        self._complaint: str | None = None
        self._waiting: deque[Operation] = deque()  # commands run, and are answered, in order

    def add(self, message: dict[str, Any], following: dict[str, Any]) -> None:
        role, extra = message.get("role"), mapping(message.get("extra"))
        content = flatten(message.get("content"))
        time = time_of(extra.get("timestamp"), self._origin, self._warn, lambda written: from_epoch(written, SECOND))
        if extra.get("interrupt_type") == "FormatError" and self.turn is not None:
            # Version 2 keeps a reply that it rejects only on its complaint, though the call was paid for.
            said = dig(extra, "response", "choices", 0, "message", "content") or extra.get("model_response")
            self._act({}, extra | {"actions": []}, text(said), time)
            self._complaint = text(content) or text(dig(message, "content", 0, "text"))
            self.tell("user", content)
        elif role == "assistant" or "actions" in extra:
            if "actions" not in extra:
                answer = text(flatten(following.get("content"))) or ""
                extra = extra | {"actions": _fenced(text(content) or "", answer)}
            self._act(message, extra, text(content), time)
        elif role == "exit":
            return
        elif self._waiting:
            self._observe(self._waiting.popleft(), extra, content or message.get("output"), time)
        elif role == "user" and self.turn is None:
            self.prompt(self._origin, time, content)
        else:  # the system prompt, or a complaint about the form of a reply
            self.tell(text(role) or "user", content)
            self._instructions = text(content) if role == "system" else self._instructions
            self._complaint = text(content) if role == "user" else None

    def keep_last_complaint(self) -> None:
        """The others are input to the model call that follows."""
        if self._complaint and self.operations[-1].type == "model":
            action = self.hosted(self._origin, None, self.operations[-1], "unrecorded action", None)
            self.answer(action, None, self._complaint)

    def _act(self, message: dict[str, Any], extra: dict[str, Any], said: str | None, time: int | None) -> None:
        recorded = mapping(extra.get("response")) or message
        response = self.respond(self._origin, time, text(recorded.get("model")) or self._model)
        response.usage, response.cost = openai_usage(recorded.get("usage")), dollars(extra.get("cost") or None)
        response.instructions = self._instructions
        response.finish_reason = finish_reason(dig(recorded, "choices", 0, "finish_reason"))
        self.say(response, said)
        self._waiting.clear()
        self._complaint = None
        for action in items(extra["actions"]):
            if command := text(dig(action, "command")):
                call_id = text(action.get("tool_call_id"))
                self._waiting.append(self.call(self._origin, time, response, call_id, "bash", {"command": command}))
            else:
                self._warn(DamageKind.UNREADABLE_CALL, self._origin)

    def _observe(self, call: Operation, extra: dict[str, Any], content: Any, time: int | None) -> None:
        call.exit_code = exit_code(extra.get("returncode"))
        if returned := _RETURNED.match(text(content) or ""):
            call.exit_code, content = int(returned[1]), content[returned.end() :]
        self.answer(call, time, extra.get("raw_output", content))
        if call.exit_code:
            self.fail(call, call.result)


def _fenced(reply: str, answer: str) -> list[dict[str, str]]:
    """Version 1 records no actions. It runs a reply's shell block, if there is exactly one and it is closed.

    Its releases and configs differ on what makes a block, so its answer decides where that tells.
    """
    blocks: list[str] = []
    rest = reply
    while len(blocks) < 2 and (opening := _FENCE.search(rest)):
        block, closed, rest = rest[opening.end() :].partition("\n```")
        blocks += [block.strip()] if closed else []
    ran = bool(_RETURNED.match(answer)) or (len(blocks) == 1 and not answer.startswith(_COMPLAINT))
    return [{"command": block} for block in blocks[:1]] if ran else []
