"""A run as it was said: prompts, replies and calls in order, with subagents nested."""

from functools import cached_property
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from awi_engine.analysis.shape import TOP, Shape
from awi_engine.core.messages import Message, NewInput, given, newly_given, reply_of
from awi_engine.core.model import UNSET

StepKind = Literal["prompt", "reply", "call", "agent", "event"]


class Step(Struct, frozen=True, gc=False):
    index: int  # of its operation
    kind: StepKind
    depth: int  # how many calls it runs inside


class Conversation:
    """`steps` reads no content, so that a long run opens at once. `messages` reads that of one step."""

    def __init__(self, shape: Shape) -> None:
        self._shape = shape

    @cached_property
    def steps(self) -> list[Step]:
        """Operations that only group others are left out."""
        children, steps = self._shape.children, []
        waiting = [(index, 0) for index in reversed(children.get(TOP, []))]
        while waiting:
            index, depth = waiting.pop()
            if kind := self._kind(index):
                steps.append(Step(index, kind, depth))
            waiting += [(child, depth + (kind == "call")) for child in reversed(children.get(index, []))]
        return steps

    @cached_property
    def recorded(self) -> bool:
        """Whether any prompt or reply is."""
        speakers = (self._shape.operations[step.index] for step in self.steps if step.kind not in ("call", "event"))
        return any(each.messages is not None or each.result is not UNSET for each in speakers)

    def messages(self, step: Step) -> list[Message]:
        """What is new at a step, unredacted. A call has none: its operation holds its arguments and result."""
        operation = self._shape.operations[step.index]
        if step.kind == "call" or (step.kind == "event" and operation.mark != "compaction"):
            return []
        if step.kind == "event":
            return [replace(summary, role="system")] if (summary := reply_of(operation)) else []
        shown = self._prompts_above(step.index)
        heard = [message for message in self._heard(step) if message.text and message.text not in shown]
        answers = step.kind == "reply" or (step.kind == "agent" and not self._has_reply(step.index))
        reply = reply_of(operation) if answers else None
        return [*heard, reply] if reply else heard

    def answer(self) -> Message | None:
        """The main agent's last reply that has words."""
        for step in reversed(self.steps):
            if step.depth == 0 and step.kind in ("reply", "agent"):
                reply = reply_of(self._shape.operations[step.index])
                if reply and reply.text:
                    return reply
        return None

    def _kind(self, index: int) -> StepKind | None:
        shape = self._shape
        operation = shape.operations[index]
        if index in shape.model_calls:
            return "reply"
        if operation.type == "tool" or (operation.tool is not None and operation.type == "generic"):
            return "call"
        if operation.type == "agent":
            return "agent"
        if operation.mark == "turn":
            return "prompt"
        return "event" if operation.mark or (operation.type == "generic" and self._stands_out(index)) else None

    def _stands_out(self, index: int) -> bool:
        """An interruption or a stop, as against a framework's own bookkeeping."""
        shape = self._shape
        return index not in shape.children and (shape.trace.conversational or shape.operations[index].failed)

    def _heard(self, step: Step) -> list[Message]:
        operation = self._shape.operations[step.index]
        if step.index == self._first_reply and not isinstance(operation.messages, NewInput):
            return given(operation)  # a conversation that began before the trace did
        heard = newly_given(operation)
        if step.kind == "reply" and step.index not in self._openings and not self._shape.trace.conversational:
            return [message for message in heard if message.role != "system"]
        return heard

    @cached_property
    def _first_reply(self) -> int | None:
        return next((step.index for step in self.steps if step.kind == "reply"), None)

    @cached_property
    def _openings(self) -> set[int]:
        """Each agent's first model call."""
        calls, owners = self._shape.model_calls, self._shape.owners
        return set({owners[index]: index for index in reversed(self._shape.order) if index in calls}.values())

    def _prompts_above(self, index: int) -> set[str]:
        """A prompt shows on its turn or agent, and not again on the model call that is given it."""
        above = self._nearest_prompt[index]
        return set() if above == TOP else {message.text for message in given(self._shape.operations[above])}

    @cached_property
    def _nearest_prompt(self) -> dict[int, int]:
        shape, nearest = self._shape, {TOP: TOP}
        for index in sorted(range(len(shape.operations)), key=shape.trace.depths.__getitem__):
            parent = shape.parents[index]
            prompts = parent != TOP and shape.operations[parent].messages is not None
            nearest[index] = parent if prompts and self._kind(parent) in ("prompt", "agent") else nearest[parent]
        return nearest

    def _has_reply(self, agent: int) -> bool:
        shape = self._shape
        inside = (index for index in shape.beneath(agent) if index in shape.model_calls)
        return any(shape.operations[index].result is not UNSET for index in inside)
