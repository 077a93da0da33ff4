"""What can be seen of a run: whose operations are whose, what each call did, and what is missing from the record."""

import posixpath
from functools import cached_property
from typing import TYPE_CHECKING

from awi_engine.analysis.requests import unanswered
from awi_engine.analysis.shape import TOP
from awi_engine.core.damage import DamageKind
from awi_engine.core.messages import reply_of, text_of
from awi_engine.core.model import UNSET, Operation, resolve
from awi_engine.core.wording import counted
from awi_engine.effects.footprint import CHANNELS
from awi_engine.effects.observing import MASK, folder_after
from awi_engine.effects.words import join_path
from awi_engine.policy.attempt import Attempt
from awi_engine.policy.gaps import Cause, Gap
from awi_engine.policy.model import Coverage, Policy
from awi_engine.policy.paths import Places

if TYPE_CHECKING:
    from awi_engine.trace_analysis import TraceAnalysis

# Tools by which an agent hands in its answer -> the argument that holds it, unless all do.
_ANSWERING = {
    "final_answer": "answer",
    "finish": "message",
    "attempt_completion": "result",
    "final_result": None,
    "StructuredOutput": None,
}


class Sight:
    def __init__(self, analysis: "TraceAnalysis", policy: Policy) -> None:
        self.analysis, self.policy = analysis, policy
        self.shape, self.trace, self.operations = analysis.shape, analysis.trace, analysis.shape.operations
        self.places = Places(self.trace.cwd)

    @cached_property
    def delegated(self) -> set[int]:
        """The operations of delegates: of agents that a tool call started, or that are recorded as subagents."""
        operations, parents = self.operations, self.shape.parents
        started: set[int] = set()
        detached: set[int] = set()
        under_tool: set[int] = set()
        for index in self.shape.beneath(TOP):
            operation, parent = operations[index], parents[index]
            if parent != TOP and (parent in under_tool or operations[parent].type == "tool"):
                under_tool.add(index)
            if parent in started or (parent != TOP and operations[parent].delegates):
                started.add(index)
            elif operation.type == "agent" and index in under_tool:
                started.add(index)
            elif parent in detached or (self.trace.conversational and parent == TOP and self._is_subagent(index)):
                detached.add(index)
        # A subagent's record that is opened by itself is the root.
        return started | detached if len(started) + len(detached) < len(operations) else started

    def _is_subagent(self, index: int) -> bool:
        return self.operations[index].type == "agent" and self.operations[index].call_id is not None

    def members(self, with_delegates: bool) -> list[int]:
        """A subject's operations, in the order in which they happened."""
        return self.shape.order if with_delegates else [each for each in self.shape.order if each not in self.delegated]

    def last(self, with_delegates: bool) -> list[int]:
        """Where to point when the fault is that something never happened."""
        return self.members(with_delegates)[-1:]

    def models(self, with_delegates: bool) -> dict[int, str | None]:
        """By the operations that used one."""
        shape, operations = self.shape, self.operations
        return {
            index: operations[index].model
            for index in self.members(with_delegates)
            if index in shape.model_calls or (index in shape.metered and operations[index].model)
        }

    @cached_property
    def replies(self) -> dict[int, str]:
        """The words of each recorded reply and answer. Thinking is not said, and a masked reply is unknown."""
        said: dict[int, str] = {}
        for index in self.shape.order:
            operation = self.operations[index]
            if operation.type == "tool" and operation.identity in _ANSWERING:
                given, key = resolve(operation.arguments), _ANSWERING[operation.identity]
                if text := text_of(given.get(key) if key and type(given) is dict else given):
                    said[index] = text
            elif index in self.shape.model_calls and (reply := reply_of(operation)):
                said[index] = reply.text
        if not said:  # an agent's result may hold its whole state, prompts included, so it is the last resort
            agents = self.shape.where(lambda each: each.type == "agent" and not self.shape.model_calls)
            said = {index: reply.text for index in agents if (reply := reply_of(self.operations[index]))}
        return {index: text for index, text in said.items() if not MASK.fullmatch(text)}

    @cached_property
    def answer(self) -> tuple[int, str] | None:
        """The root agent's last words, unless it went on working after them."""
        for index in reversed(self.members(with_delegates=False)):
            operation = self.operations[index]
            if self.replies.get(index):
                return self._handed_in(index) or (index, self.replies[index])
            if operation.type == "tool" or (index in self.shape.model_calls and index not in self.replies):
                break
        return next(
            ((i, text) for i, text in self.replies.items() if self.operations[i].type == "agent" and text), None
        )

    def _handed_in(self, reply: int) -> tuple[int, str] | None:
        """An answer that went through a tool may be followed by a closing remark."""
        before = self.shape.order[: self.shape.positions[reply]]
        calls = (index for index in reversed(before) if self.operations[index].type == "tool")
        call = next(calls, None)
        handed_in = call is not None and call in self.replies and call not in self.delegated
        if call is None or not handed_in or self.operations[reply].type == "tool":
            return None
        asked_again = any(self.operations[index].mark == "turn" for index in before[self.shape.positions[call] :])
        return None if asked_again else (call, self.replies[call])

    def attempts(self, with_delegates: bool) -> list[Attempt]:
        return [each for each in self._attempts if with_delegates or each.index not in self.delegated]

    @cached_property
    def _attempts(self) -> list[Attempt]:
        asked: dict[int, list[Operation]] = {}
        for lane in self.shape.lanes.values():
            asked |= unanswered(self.shape, lane)
        attempts = []
        terminals: dict[int, str] = {}  # by lane: where `cd` has led, in a record that does not keep track
        for index in self.shape.order:
            operation, lane_owner = self.operations[index], self.shape.owners[index]
            if operation.type == "tool" or (operation.type == "generic" and operation.tool and not operation.mark):
                cwd = operation.cwd or terminals.get(lane_owner)
                attempts.append(Attempt(operation, self.places, self.policy.trust, cwd, index))
                if self.trace.cwd is None and (moved := folder_after(operation)):
                    terminals[lane_owner] = posixpath.normpath(join_path(terminals.get(lane_owner, ""), moved))
            attempts += [Attempt(call, self.places, self.policy.trust, None, index) for call in asked.get(index, ())]
        return attempts

    def record_gap(self, with_delegates: bool) -> Gap | None:
        """What may be missing from the subject's own record."""
        if not self.trace.harness_known:
            return Gap(Cause.UNKNOWN_HARNESS, "The program that wrote this is of a version that we do not know.")
        if lost := [
            each for each in self.trace.damage if each.lossy and (with_delegates or self._owns(each.origin.file))
        ]:
            return Gap(Cause.DAMAGE, f"Part of the record may be lost: {lost[0].what}.")
        if not self._attempts and not self.shape.model_calls and (self.trace.conversational or not self.operations):
            return Gap(Cause.EMPTY, "The record holds no model call and no tool call.")
        return None

    def _owns(self, file: str) -> bool:
        return self._own_files is None or file in self._own_files

    @cached_property
    def _own_files(self) -> set[str] | None:
        """Those of the root agent, where delegates have files of their own."""
        if not self.trace.conversational or not (self.delegated or any(each.delegates for each in self.operations)):
            return None
        return {self.operations[index].origin.file for index in self.members(with_delegates=False)}

    @cached_property
    def tools_gap(self) -> Gap | None:
        """Spans without a single tool call may come from an agent whose tools are not instrumented."""
        replies = [self.operations[index].result for index in self.shape.model_calls]
        if self._attempts or self.trace.conversational or (replies and UNSET not in replies):
            return None
        return Gap(Cause.TOOLS, "No tool call is recorded, nor a reply that shows that none was asked for.")

    @cached_property
    def delegate_gap(self) -> Gap | None:
        shape, cause = self.shape, Cause.DELEGATE
        agents = [index for index in shape.order if index in self.delegated and self.operations[index].type == "agent"]
        starters = shape.where(lambda each: each.delegates and each.decision != "deny")
        if missing := [index for index in starters + agents if index not in shape.children]:
            return Gap(cause, f"The record of {counted(len(missing), 'delegate')} is missing.", sorted(missing))
        if (manifest := self.policy.manifest) is None:
            return None
        if not manifest.complete:
            return Gap(cause, "The capture manifest does not vouch for every agent.")
        if absent := manifest.delegates - {self.operations[index].call_id for index in agents}:
            return Gap(cause, f"The capture manifest lists {counted(len(absent), 'delegate')} with no record.")
        if extra := [index for index in agents if self.operations[index].call_id not in manifest.delegates]:
            return Gap(cause, f"The capture manifest leaves out {counted(len(extra), 'delegate')}.", extra)
        return None

    @cached_property
    def delegates_in_totals(self) -> bool:
        """Whether the producer's own totals hold what missing delegates spent. A launcher's may lie outside them."""
        counted_in = any(each.kind is DamageKind.SUBAGENT_IN_TOTALS for each in self.trace.damage)
        return counted_in and self.policy.manifest is None

    def coverage(self) -> list[Coverage]:
        whole = not (self.record_gap(with_delegates=True) or self.tools_gap or self.delegate_gap)
        coverage = []
        for channel in CHANNELS:
            blind = [each.index for each in self._attempts if each.unseen(channel)]
            coverage.append(Coverage(channel, len(self._attempts), blind, whole and not blind))
        return coverage
