"""Builds the tree of a transcript: turns, and in them model calls and their tools."""

from typing import Any, Literal

from awi_engine.core.model import UNSET, Deferred, Ending, Failure, Mark, Operation, Origin
from awi_engine.formats.content import Heard, Reply, Said
from awi_engine.formats.fields import ID_DIGITS, minted_id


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
        self._spans: list[Operation] = []  # the agent and the turn, as far as there are any
        self._parent_id: str | None = None
        self._unheard: list[Said | Operation] = []  # what the next model call is given

    def enclose(self, origin: Origin, time: int | None, name: str, agent_id: str | None = None) -> Operation:
        """Puts all that follows beneath an agent operation."""
        self.agent = self.event(origin, time, name)
        self.agent.type, self.agent.call_id, self.agent.status = "agent", agent_id, "unknown"
        self._spans, self._parent_id = [self.agent], self.agent.id
        return self.agent

    def tick(self, time: int | None) -> None:
        """Stretches the turn and the agent to `time`."""
        if time is None:
            return
        self.clock = time
        for span in self._spans:
            if span.end is None or span.start is None:
                span.start = span.end = time
            elif time >= span.end:
                span.end = time
            elif time < span.start:
                span.start = time

    def tell(self, role: str, content: Any) -> Said:
        """Input to the next model call that is no prompt and no tool's result."""
        messages = Said(role, content)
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
        self._spans, self._parent_id = ([self.agent], self.agent.id) if self.agent else ([], None)
        turn = self.turn = self.event(origin, time, f"turn {self._turns}", "turn")
        turn.type, turn.status, turn.messages = "workflow", "unknown", messages
        self._spans.append(turn)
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
        heard = None
        if self._unheard:
            heard, self._unheard = Heard(self._unheard), []
        response = Operation(
            f"{len(operations)}".zfill(ID_DIGITS),
            "model",
            model or "model",
            origin,
            None,
            self._parent_id,
            "ok",
            start,
            time,
            result=Reply([], (), 0),
            model=model,
            provider=self.provider,
            messages=heard,
            unnamed=model is None,
        )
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
        id_, parent = f"{len(operations)}".zfill(ID_DIGITS), self._parent_id
        call = Operation(id_, "tool", name, origin, None, parent, "unknown", time, None, name, arguments)
        call.call_id = call_id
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

    def retry(self, origin: Origin, time: int | None, message: Any, code: str | None = None) -> Operation:
        """A model attempt that failed, and that the harness made again."""
        attempt = self.event(origin, time, "model retry", "retry")
        self.fail(attempt, message, code)
        return attempt

    def interrupt(self, origin: Origin, time: int | None) -> Operation:
        event = self.event(origin, time, "interrupted")
        self.end("interrupted", event)
        return event

    def end(self, kind: Literal["completed", "error", "limit", "interrupted"], at: Operation | None = None) -> None:
        """How things stand, unless more follows."""
        self.ending = Ending(kind, at.id if at else None)
        for span in self._spans:
            span.status = "ok" if kind == "completed" else "unknown"
