"""The default profile's sequences: each agent's calls, with progress, polls and declined calls understood."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Hashable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

from awi_engine import effects
from awi_engine.analysis.blind_spots import BlindSpot
from awi_engine.analysis.calls import Call, Segment, Sequence, equal_calls
from awi_engine.analysis.fingerprint import rough_hash, without
from awi_engine.analysis.replies import bare_replies, was_rejected
from awi_engine.analysis.requests import unanswered
from awi_engine.analysis.shape import Shape
from awi_engine.analysis.siblings import has_identity
from awi_engine.core.canonical import canonical
from awi_engine.core.config import Config, is_listed
from awi_engine.core.model import UNSET, Operation
from awi_engine.privacy.masks import REDACTED

_MOST_UNDONE = 4  # edits between two calls; more are taken for progress unread


class Lane:
    """`members` are all its operations, in order; `calls` the tool calls among them, other than `polls`.

    `failures` are the calls that failed, less the declined and the exempt.
    """

    def __init__(
        self, shape: Shape, members: list[int], config: Config, blind: set[BlindSpot], changed_beneath: dict[int, bool]
    ) -> None:
        self._changed_beneath = changed_beneath  # shared by a trace's lanes
        self.shape, self.members, self._config, self._blind = shape, members, config, blind
        self.calls: list[Call] = []
        self.polls: list[Call] = []
        self.marked: list[Call] = []  # turns, compactions and retries
        self.attempts: list[int] = []  # model calls and retries
        self.failed_attempts = 0
        self._stand_ins = unanswered(shape, members)
        self._unchanged_until: dict[int, int] = {}
        self._changes: set[int] = set()
        self.equal_calls: list[list[Call]] = []  # groups of two or more; `sequence` finds them
        self.by_tool: dict[str, Call] = {}  # one call or poll of each
        self._set_polls_apart(unusual := self._sort_members())
        apart = set(map(id, self.polls))
        errors = (call for call in unusual if call.operation.status == "error" and id(call) not in apart)
        self.failures = list(filter(self._at_fault, errors))

    def _sort_members(self) -> list[Call]:
        """Returns the calls that may have failed, or that their reader marked as polls."""
        operations, model_calls = self.shape.operations, self.shape.model_calls
        calls, attempts, stand_ins, by_tool, unusual = self.calls, self.attempts, self._stand_ins, self.by_tool, []
        for place, index in enumerate(self.members):
            operation = operations[index]
            if operation.type == "tool":
                tool = operation.name if operation.tool is None else operation.tool
                call = by_tool[tool] = Call(index, operation, place, tool)
                calls.append(call)
                if operation.status == "error" or operation.poll:
                    unusual.append(call)
            elif operation.mark:
                self.marked.append(Call(index, operation, place))
                if operation.mark == "retry":
                    attempts.append(index)
                    self.failed_attempts += operation.status == "error"
            elif index in model_calls:
                attempts.append(index)
                if operation.status == "error":
                    self.failed_attempts += 1
                if index in stand_ins:
                    asked = [Call(index, stand_in, place, stand_in.identity) for stand_in in stand_ins[index]]
                    calls += asked
                    unusual += asked
                    by_tool.update({call.tool: call for call in asked})
        return unusual

    def _set_polls_apart(self, unusual: list[Call]) -> None:
        listed = {tool for tool in self.by_tool if is_listed(tool, self._config.polling_tools)}
        suspect = listed.union(filter(effects.may_poll, self.by_tool))
        shells = set(filter(effects.polls_by_command, suspect - listed))
        waiting, suspect = self._may_run(effects.MAY_WAIT) if shells else (), suspect - shells
        if not (suspect or waiting or any(call.operation.poll for call in unusual)):
            return
        suspects = [call for call in self.calls if call.tool in suspect or call.operation.poll or call.index in waiting]
        self.polls = [call for call in suspects if call.tool in listed or effects.is_poll(call.operation)]
        if self.polls:
            apart = set(map(id, self.polls))
            self.calls = [call for call in self.calls if id(call) not in apart]
            self._join_polls()

    def _may_run(self, hint: re.Pattern[str]) -> Collection[int]:
        """Has the index of each call that may, and those of other lanes."""
        return range(len(self.shape.operations)) if self._stand_ins else self.shape.commands.may_run(hint)

    def _join_polls(self) -> None:
        polls: dict[str, list[Operation]] = {}
        for poll in self.polls:
            if poll.operation.continues is not None:
                polls.setdefault(poll.operation.continues, []).append(poll.operation)
        for call in self.calls if polls else ():
            call.polls = tuple(polls.get(call.operation.id, ()))

    def exempt(self, call: Call) -> bool:
        return is_listed(call.tool, self._config.exempt_tools)

    def _at_fault(self, call: Call) -> bool:
        return not call.operation.declined and not self.exempt(call)

    @cached_property
    def turns(self) -> list[int]:
        """The places at which a user spoke."""
        return [mark.place for mark in self.marked if mark.operation.mark == "turn"]

    @cached_property
    def stashes(self) -> list[int]:
        """The places of `git stash` and its like."""
        possible = self._may_run(effects.MAY_STASH)
        calls = self.calls if possible else ()
        return [call.place for call in calls if call.index in possible and effects.stashes(call.operation)]

    @cached_property
    def bare_replies(self) -> dict[int, int]:
        """The model calls after which no tool ran, each with its place."""
        return bare_replies(self.shape, self.members) if self.attempts else {}

    @cached_property
    def rejected_replies(self) -> list[int]:
        return [index for index, place in self.bare_replies.items() if was_rejected(self.shape, self.members, place)]

    def responses(self, calls: list[Call]) -> int:
        """How many model responses the calls came from. A call whose response is unknown counts as its own."""
        issuers = [(self.shape.issuer(call.index), call.index) for call in calls]
        return len({index if issuer is None else issuer for issuer, index in issuers})

    def sequence(self) -> Sequence:
        self._set_keys()
        stops = [mark.place for mark in self.marked if mark.operation.mark in ("turn", "compaction")]
        segments = []
        for calls in cut_at(self.calls, stops) if self.equal_calls else ():
            groups = equal_calls([call for call in calls if type(call.key) is tuple]) if stops else self.equal_calls
            repeats = [repeat for group in groups for repeat in self._without_progress(group)]
            segments.append(Segment(calls, repeats, may_cycle=len(groups) > 1))
        return Sequence(self.calls, segments)

    def arguments(self, call: Call) -> Any:
        return without(effects.comparable_arguments(call.operation), self._config.ignore_paths)

    def _set_keys(self) -> None:
        """A call's key is a rough hash until another shares it, and then exact."""
        paths = self._config.ignore_paths
        exempt = {tool for tool in self.by_tool if is_listed(tool, self._config.exempt_tools)}
        describing = {tool: effects.describing_fields(tool) for tool in self.by_tool}
        for call in [call for call in self.calls if call.tool not in exempt] if exempt else self.calls:
            arguments = call.operation.arguments
            if arguments is UNSET:
                self._blind.add(BlindSpot.NO_ARGUMENTS)
            elif call.operation.unnamed and not has_identity(call.operation):
                self._blind.add(BlindSpot.NO_IDENTITY)
            elif type(arguments) is dict and not paths and describing[call.tool].isdisjoint(arguments):
                call.key = rough_hash(arguments) ^ hash(call.tool)
            elif (
                arguments := self.arguments(call) if paths else effects.comparable_arguments(call.operation)
            ) is not UNSET:
                call.key = rough_hash(arguments) ^ hash(call.tool)
        if len(self.calls) > 1:
            alike = [call for group in equal_calls(self.calls) for call in group]
            for call in alike:
                call.key = self.exact_key(call)
            self.equal_calls = equal_calls(alike)
        for group in self.equal_calls:
            for before, call in pairwise(group):
                call.follow(before)

    def exact_key(self, call: Call) -> Hashable:
        text = canonical(self.arguments(call))
        if REDACTED.search(text):
            self._blind.add(BlindSpot.REDACTED_ARGUMENTS)
            return None
        return call.tool, hash(text)

    def _without_progress(self, group: list[Call]) -> Iterator[list[Call]]:
        repeat = group[:1]
        answered = group[0]  # the first of the repeat that has a result
        for before, call in pairwise(group):
            between = before.place, call.place
            if self._edited_between(*between) or call.differs_from(answered) or self.changed_between(*between):
                if len(repeat) > 1:
                    yield repeat
                repeat, answered = [], call
            repeat.append(call)
            answered = answered if answered.has_result else call
        if len(repeat) > 1:
            yield repeat

    def changed_between(self, after: int, before: int) -> bool:
        """Whether what lies strictly between two places changed state. An edit and its reverse did not."""
        if self._edited_between(after, before):
            return True
        changes: list[int] = []
        while len(changes) <= _MOST_UNDONE and (after := self._next_change(after, before)) < before:
            changes.append(after)
            if not effects.is_edit(self.shape.operations[self.members[after]]):
                return True
        return len(changes) > _MOST_UNDONE or not self._cancel_out(changes)

    def _edited_between(self, after: int, before: int) -> bool:
        """A quick yes, from the edit tools alone."""
        start, end = bisect_right(self._edits, after), bisect_left(self._edits, before)
        return end - start > _MOST_UNDONE or not self._cancel_out(self._edits[start:end])

    def _cancel_out(self, places: list[int]) -> bool:
        """Whether these edits leave every file as it was."""
        if len(places) < 2:
            return not places
        from awi_engine.effects.edits import cancel_out  # most runs have no repeat that needs it

        return cancel_out([self.shape.operations[self.members[place]] for place in places])

    def _next_change(self, after: int, before: int) -> int:
        """Its place, or one at or past `before`.

        Each operation is looked at once, and only when it is asked about: the answer may take parsing a command.
        """
        place, passed = after + 1, []
        while place < before and place not in self._changes:
            if place not in self._unchanged_until and self._changed_state(self.members[place]):
                self._changes.add(place)
            else:
                passed.append(place)
                place = self._unchanged_until.get(place, place + 1)
        self._unchanged_until.update(dict.fromkeys(passed, place))
        return place

    @cached_property
    def _edits(self) -> list[int]:
        """The places of the edit tools' successes. One of them between two calls spares parsing the commands there."""
        tools = effects.EDIT_TOOLS
        return [call.place for call in self.calls if call.tool in tools and call.operation.status != "error"]

    def _changed_state(self, index: int) -> bool:
        shape = self.shape
        if index in shape.lanes and shape.fold(index, self._changed_beneath, self._lane_writes):
            return True
        return any(map(self._writes, self._stand_ins.get(index, [shape.operations[index]])))

    def _lane_writes(self, lane: list[int], inner: list[bool]) -> bool:
        return any(inner) or any(self._writes(self.shape.operations[index]) for index in lane)

    def _writes(self, operation: Operation) -> bool:
        if operation.type != "tool" or operation.status == "error":
            return False
        return is_listed(operation.identity, self._config.state_changing_tools) or effects.changes_state(operation)


def lanes_of(shape: Shape, config: Config, blind: set[BlindSpot]) -> Iterator[Lane]:
    """What the lanes cannot compare is added to `blind`."""
    changed_beneath: dict[int, bool] = {}
    return (Lane(shape, members, config, blind, changed_beneath) for members in shape.lanes.values())


def cut_at(calls: list[Call], stops: list[int]) -> Iterator[list[Call]]:
    """The stretches of two or more calls between the given places."""
    if calls:
        stops = stops[bisect_right(stops, calls[0].place) : bisect_right(stops, calls[-1].place)]
    edges = [bisect_left(calls, stop, key=lambda call: call.place) for stop in stops]
    return (calls[start:end] for start, end in pairwise([0, *edges, len(calls)]) if end - start > 1)
