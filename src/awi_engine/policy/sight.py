"""What can be seen of a run: whose operations are whose, what each call did, and what is missing from the record."""

import posixpath
from functools import cached_property

from msgspec import Struct

from awi_engine.analysis.requests import unanswered
from awi_engine.analysis.shape import TOP, Shape
from awi_engine.analysis.totals import Meter
from awi_engine.core.config import Config, is_listed
from awi_engine.core.model import UNSET, Operation
from awi_engine.core.wording import counted
from awi_engine.effects.footprint import CHANNELS, Footprint
from awi_engine.effects.observing import folder_after, footprint_of
from awi_engine.effects.syntax import Command
from awi_engine.effects.words import join_path
from awi_engine.policy.commands import command_is
from awi_engine.policy.model import Coverage, Policy
from awi_engine.policy.paths import Places
from awi_engine.rules.diagnose import diagnose
from awi_engine.rules.findings import Diagnosis


class Gap(Struct):
    """Why a clean answer cannot be given."""

    reason: str
    message: str
    operations: list[int] = []


class Attempt(Struct):
    """A tool call, whether or not it ran."""

    index: int  # for a call that left no operation, that of the model call that asked for it
    operation: Operation
    cwd: str | None = None  # where it differs from the trace's
    seen: Footprint | None = None


class Sight:
    def __init__(self, shape: Shape, policy: Policy, config: Config) -> None:
        self.shape, self.policy, self.config = shape, policy, config
        self.trace, self.operations = shape.trace, shape.operations
        self.places = Places(self.trace.cwd)
        self.meter = Meter(shape, priced=False)  # prices are loaded only if its costs are asked for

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
                attempts.append(Attempt(index, operation, operation.cwd or terminals.get(lane_owner)))
                if self.trace.cwd is None and (moved := folder_after(operation)):
                    terminals[lane_owner] = posixpath.normpath(join_path(terminals.get(lane_owner, ""), moved))
            attempts += [Attempt(index, call) for call in asked.get(index, ())]
        return attempts

    def footprint(self, attempt: Attempt) -> Footprint:
        if attempt.seen is None:
            seen = footprint_of(attempt.operation, self._trusts if self.policy.trusted_commands else None)
            if seen.blind and is_listed(attempt.operation.identity, self.policy.trusted_tools):
                if "unknown-tool" in seen.blind.values():
                    seen.hosts.clear()  # an MCP call is only presumed to leave the machine
                seen.blind.clear()
            attempt.seen = seen
        return attempt.seen

    def _trusts(self, command: Command) -> bool:
        return any(command_is(pattern, command) for pattern in self.policy.trusted_commands)

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return diagnose(self.shape, self.config)

    def record_gap(self, with_delegates: bool) -> Gap | None:
        """What may be missing from the subject's own record."""
        if not self.trace.harness_known:
            return Gap(
                "harness-version-unrecognized", "The program that wrote this is of a version that we do not know."
            )
        if lost := [
            each for each in self.trace.damage if each.lossy and (with_delegates or self._owns(each.origin.file))
        ]:
            return Gap("session-parse-suspect", f"Part of the record may be lost: {lost[0].what}.")
        if not self._attempts and not self.shape.model_calls and (self.trace.conversational or not self.operations):
            return Gap("session-parse-suspect", "The record holds no model call and no tool call.")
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
        return Gap("tools-unrecorded", "No tool call is recorded, nor a reply that shows that none was asked for.")

    @cached_property
    def delegate_gap(self) -> Gap | None:
        shape, reason = self.shape, "delegate-coverage-incomplete"
        agents = [index for index in shape.order if index in self.delegated and self.operations[index].type == "agent"]
        starters = shape.where(lambda each: each.delegates and each.decision != "deny")
        if missing := [index for index in starters + agents if index not in shape.children]:
            return Gap(reason, f"The record of {counted(len(missing), 'delegate')} is missing.", sorted(missing))
        if (manifest := self.policy.manifest) is None:
            return None
        if not manifest.complete:
            return Gap(reason, "The capture manifest does not vouch for every agent.")
        if absent := manifest.delegates - {self.operations[index].call_id for index in agents}:
            return Gap(reason, f"The capture manifest lists {counted(len(absent), 'delegate')} with no record.")
        if extra := [index for index in agents if self.operations[index].call_id not in manifest.delegates]:
            return Gap(reason, f"The capture manifest leaves out {counted(len(extra), 'delegate')}.", extra)
        return None

    def coverage(self) -> list[Coverage]:
        whole = not (self.record_gap(with_delegates=True) or self.tools_gap or self.delegate_gap)
        coverage = []
        for channel in CHANNELS:
            blind = [each.index for each in self._attempts if channel in self.footprint(each).blind]
            coverage.append(Coverage(channel, len(self._attempts), blind, whole and not blind))
        return coverage
