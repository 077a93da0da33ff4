"""Builds the tree of a transcript: turns, and in them model calls and their tools, with subagents hung beneath."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from msgspec.structs import replace

from awi_engine.formats.fields import minted_id
from awi_engine.jsontext import embedded
from awi_engine.model import UNSET, Damage, Deferred, Ending, Failure, Later, Mark, Operation, Origin, resolve

UNREADABLE_CALL = "a tool call that could not be understood was skipped"
UNREADABLE_MESSAGE = "a message that could not be understood was skipped"
STRAY_RESULT = "a tool result whose call is not recorded was skipped"
_LONGEST_ID = 500  # a subagent's ids grow with its depth


def flatten(content: Any) -> Any:
    """The text of a message's content. Content that holds more than text stays as it is."""
    if type(content) is not list:
        return content
    texts: list[Any] = [block.get("text") if type(block) is dict else block for block in content]
    return "\n".join(texts) if all(type(piece) is str for piece in texts) else content


def decoded(arguments: Any) -> tuple[Any, bool]:
    """Arguments that may be JSON text, and whether that text is garbled."""
    if type(arguments) is not str:
        return UNSET if arguments is None else arguments, False
    if not arguments.strip():
        return {}, False
    value = embedded(arguments)
    return value, value is arguments


class Reply(Deferred, gc=False):
    """What a model said and asked for. It grows, as a response can be spread over many records."""

    parts: list[Any]  # text payloads and tool calls
    thoughts: tuple[Any, ...] | list[Any] = ()
    size: int = 0  # in characters, roughly

    def load(self) -> Any:
        said = _paragraphs(part for part in self.parts if type(part) is not Operation)
        calls = [
            {"id": part.call_id, "name": part.name, "arguments": _or_none(part.arguments)}
            for part in self.parts
            if type(part) is Operation
        ]
        fields = {"reasoning": _paragraphs(self.thoughts), "content": said, "tool_calls": calls}
        return {key: value for key, value in fields.items() if value} if calls or self.thoughts else said


def _paragraphs(payloads: Iterable[Any]) -> str:
    return "\n\n".join(piece for piece in map(resolve, payloads) if type(piece) is str and piece)


def _or_none(payload: Any) -> Any:
    return None if payload is UNSET else resolve(payload)


def _message(role: str, content: Any) -> list[dict[str, Any]]:
    return [{"role": role, "content": content}]


def _inputs(*sources: Any) -> list[Any]:
    """Messages from answered calls and from lists of messages."""
    messages = []
    for source in sources:
        if type(source) is Operation:
            answer = {"role": "tool", "content": _or_none(source.result), "tool_call_id": source.call_id}
            messages.append(answer | {"is_error": source.status == "error"})
        else:
            messages += source
    return messages


class Conversation:
    """One agent's operations, in recorded order. Its ids are its own until `family` gives it a place."""

    def __init__(self, provider: str | None = None) -> None:
        self.provider = provider
        self.operations: list[Operation] = []
        self.calls: dict[str, Operation] = {}  # the latest with each recorded id
        self.agent: Operation | None = None
        self.turn: Operation | None = None
        self.ending: Ending | None = None
        self.clock: int | None = None  # when the latest thing happened
        self._turns = 0
        self._parent_id: str | None = None
        self._unheard: list[Any] = []  # what the next model call is given

    def enclose(self, origin: Origin, time: int | None, name: str, agent_id: str | None = None) -> Operation:
        """Puts all that follows beneath an agent operation."""
        self.agent = self.event(origin, time, name)
        self.agent.type, self.agent.call_id, self.agent.status = "agent", agent_id, "unknown"
        self._parent_id = self.agent.id
        return self.agent

    def tick(self, time: int | None) -> None:
        """Stretches the turn and the agent to `time`."""
        if time is None:
            return
        self.clock = time
        for span in (self.turn, self.agent):
            if span is None:
                continue
            if span.end is None or span.start is None:
                span.start = span.end = time
            elif time > span.end:
                span.end = time
            elif time < span.start:
                span.start = time

    def tell(self, role: str, content: Any) -> Later:
        """Input to the next model call that is no prompt and no tool's result."""
        messages = Later(_message, (role, content))
        self._unheard.append(messages)
        return messages

    def prompt(self, origin: Origin, time: int | None, content: Any) -> Operation:
        """Starts a turn. A subagent's first prompt is its task, and goes on its agent operation."""
        messages = self.tell("user", content)
        self.ending = None
        if self.agent and self.agent.call_id and self.agent.messages is None and len(self.operations) == 1:
            self.agent.messages = messages
            self.tick(time)
            return self.agent
        self._turns += 1
        self.turn, self._parent_id = None, self.agent.id if self.agent else None
        turn = self.turn = self.event(origin, time, f"turn {self._turns}", "turn")
        turn.type, turn.status, turn.messages = "workflow", "unknown", messages
        self._parent_id = turn.id
        return turn

    def reword(self, content: Any) -> None:
        """Replaces the prompt that was just given."""
        self._unheard.pop()
        self.operations[-1].messages = self.tell("user", content)

    def respond(self, origin: Origin, time: int | None, model: str | None) -> Operation:
        """A model call that answered at `time`. Logs do not say when it began: when its input was ready, we take it."""
        operations, clock = self.operations, self.clock
        start = clock if clock is not None and time is not None and clock < time else time
        response = Operation(
            minted_id(len(operations)), "model", model or "model", origin, None, self._parent_id, "ok", start, time
        )
        response.model, response.provider, response.unnamed = model, self.provider, model is None
        response.result = Reply([])
        if self._unheard:
            response.messages = Later(_inputs, tuple(self._unheard))
            self._unheard.clear()
        operations.append(response)
        self.ending = None
        self.tick(time)
        return response

    def prolong(self, response: Operation, time: int | None) -> None:
        """A further piece of a response came at `time`."""
        if time is not None and response.end is not None and time > response.end:
            response.end = time
        self.tick(time)

    @staticmethod
    def say(response: Operation, content: Any, *, thought: bool = False) -> None:
        reply = response.result
        if not thought:
            reply.parts.append(content)
        elif reply.thoughts:
            reply.thoughts.append(content)
        else:
            reply.thoughts = [content]

    def call(
        self,
        origin: Origin,
        time: int | None,
        response: Operation | None,
        call_id: str | None,
        name: str,
        arguments: Any,
    ) -> Operation:
        operations = self.operations
        call = Operation(minted_id(len(operations)), "tool", name, origin, None, self._parent_id, "unknown", time)
        call.tool, call.arguments, call.call_id = name, arguments, call_id
        if response is not None:
            call.issued_by = response.id
            response.result.parts.append(call)
        if call_id is not None:
            self.calls[call_id] = call
        operations.append(call)
        self.ending = None
        return call

    def answer(self, call: Operation, time: int | None, result: Any) -> None:
        call.status, call.result = "ok", result
        call.end = call.start if time is not None and call.start is not None and time < call.start else time
        self._unheard.append(call)
        self.tick(time)

    @staticmethod
    def fail(operation: Operation, message: Any, code: str | None = None, *, declined: bool = False) -> None:
        operation.status, operation.declined = "error", declined
        operation.error = Failure(code, message if isinstance(message, str | Deferred) else None)

    def event(self, origin: Origin, time: int | None, name: str, mark: Mark | None = None) -> Operation:
        event = Operation(
            minted_id(len(self.operations)), "generic", name, origin, None, self._parent_id, "ok", time, time, mark=mark
        )
        self.operations.append(event)
        self.tick(time)
        return event

    def hosted(
        self, origin: Origin, time: int | None, response: Operation | None, tool: str | None, arguments: Any
    ) -> Operation:
        """An action that a policy must see, but that is not counted as a tool call: a provider's web search, say."""
        action = self.event(origin, time, tool or "server tool")
        action.tool, action.issued_by = action.name, response.id if response else None
        action.arguments = UNSET if arguments is None else arguments
        return action

    def outcome(self, origin: Origin, name: str, held: bool) -> Operation:
        outcome = self.event(origin, None, name, "outcome")
        outcome.status, outcome.parent_id = "ok" if held else "error", None
        return outcome

    def stop(
        self,
        origin: Origin,
        time: int | None,
        kind: Literal["error", "limit"],
        code: str | None,
        message: str | None = None,
    ) -> None:
        """The harness ended the run."""
        event = self.event(origin, time, "stopped")
        self.fail(event, message, code)
        self.end(kind, event)

    def end(self, kind: Literal["completed", "error", "limit", "interrupted"], at: Operation | None = None) -> None:
        """How things stand, unless more follows."""
        self.ending = Ending(kind, at.id if at else None)
        for span in (self.turn, self.agent):
            if span is not None:
                span.status = "ok" if kind == "completed" else "unknown"


def family(
    root: Conversation | None,
    subagents: Iterable[Conversation],
    starters: Mapping[Conversation, tuple[Conversation, Operation]],
    copied: Mapping[Conversation, set[str]] | None = None,
) -> list[Operation]:
    """All operations of a run. A subagent hangs beneath the call that `starters` gives for it, else at the top.

    Its ids extend that call's, so they sort next to it however the files were read. `copied` lists ids to leave out.
    """
    subagents = list(subagents)
    children: dict[Conversation | None, list[Conversation]] = {}
    for subagent in subagents:
        children.setdefault(starters[subagent][0] if subagent in starters else None, []).append(subagent)
    operations = list(root.operations) if root else []
    prefixes = {root: ""} if root else {}
    siblings: dict[str, int] = {}
    # The last of these are reached here only if they claim to have started each other.
    waiting = [*reversed(subagents), *reversed(children.get(None, ())), *reversed(children.get(root, ()))]
    while waiting:
        if (subagent := waiting.pop()) in prefixes:
            continue
        parent, call = starters.get(subagent, (None, None))
        call_id = prefixes[parent] + call.id if call and parent in prefixes else None
        stem = call_id if call_id and len(call_id) < _LONGEST_ID else "~"
        siblings[stem] = siblings.get(stem, 0) + 1
        prefix = prefixes[subagent] = f"{stem}.{siblings[stem]:04d}."
        operations += _placed(subagent, prefix, call_id, (copied or {}).get(subagent, set()))
        waiting += reversed(children.get(subagent, ()))
    return operations


def missing_subagents(operations: list[Operation]) -> list[Damage]:
    """Not lossy: what the agent itself did is all there, and `delegates` tells a policy of the rest."""
    parents = {operation.parent_id for operation in operations if operation.type == "agent"}
    return [
        Damage("a subagent's record was not found, so its calls and tokens are not counted", call.origin, lossy=False)
        for call in operations
        if call.delegates and call.status == "ok" and call.id not in parents
    ]


def _placed(subagent: Conversation, prefix: str, call_id: str | None, copied: set[str]) -> list[Operation]:
    def placed(local: str | None) -> str | None:
        return None if local is None or local in copied else prefix + local

    top = placed(subagent.agent.id) if subagent.agent else call_id
    return [
        replace(
            operation,
            id=prefix + operation.id,
            parent_id=call_id if operation is subagent.agent else placed(operation.parent_id) or top,
            issued_by=placed(operation.issued_by),
            continues=placed(operation.continues),
        )
        for operation in subagent.operations
        if operation.id not in copied
    ]
