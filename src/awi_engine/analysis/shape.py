"""A trace's tree, order and lanes. Operations are named by their index, and each view is worked out once."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain
from operator import lt
from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct

from awi_engine.analysis.endings import ending_of
from awi_engine.core.model import Ending, Operation, TestRun, Trace

if TYPE_CHECKING:
    from awi_engine.effects.sifting import CommandIndex

TOP = -1  # stands for the trace itself, as a parent and as the owner of a lane
_OWNERS = ("agent", "tool")
_AFTER_ALL_TIMES = 2**80
T = TypeVar("T")


class _Census(Struct):
    """What one pass over a trace tells. A large one is far past the processor's cache, so each pass is dear."""

    starts: list[int] = []  # 0 where there is none
    tools: list[int] = []
    linked: list[int] = []
    models: list[int] = []
    with_requests: list[int] = []
    with_usage: list[int] = []
    with_cost: list[int] = []
    largest_cache_write: int = 0
    span: tuple[int, int] | None = None


def _census_of(operations: list[Operation]) -> _Census:
    census = _Census()
    earliest, latest = _AFTER_ALL_TIMES, -_AFTER_ALL_TIMES
    for index, each in enumerate(operations):
        if each.type == "tool":
            census.tools.append(index)
            if each.continues is not None or each.tests is not None:
                census.linked.append(index)
        elif each.type == "model":
            census.models.append(index)
            if each.requests:
                census.with_requests.append(index)
        if (usage := each.usage) is not None:
            census.with_usage.append(index)
            if usage.cache_write is not None and usage.cache_write > census.largest_cache_write:
                census.largest_cache_write = usage.cache_write
        if each.cost is not None:
            census.with_cost.append(index)
        census.starts.append(each.start or 0)
        if (first := each.end if each.start is None else each.start) is not None:
            last = first if each.end is None else each.end  # `assemble` has put the two in order
            earliest, latest = first if first < earliest else earliest, last if last > latest else latest
    census.span = (earliest, latest) if latest > -_AFTER_ALL_TIMES else None
    return census


class Shape:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.operations = trace.operations
        self.parents = trace.parents
        self.test_runs: dict[int, TestRun | None] = {}  # of the calls that `latest_test_runs` has read so far

    @cached_property
    def _census(self) -> _Census:
        return _census_of(self.operations)

    @property
    def tool_calls(self) -> list[int]:
        return self._census.tools

    @cached_property
    def commands(self) -> "CommandIndex":
        from awi_engine.effects.sifting import CommandIndex  # adding up spend does without `effects`

        return CommandIndex(self.operations, self.tool_calls)

    @property
    def linked_calls(self) -> list[int]:
        """The tool calls that read on from another, or of which an export kept how their tests came out."""
        return self._census.linked

    @cached_property
    def _is_in_order(self) -> bool:
        return self.trace.ordered or all(map(lt, chain([0], self._census.starts), self._census.starts))

    @cached_property
    def order(self) -> list[int]:
        """Every operation as it happened: by start, and where times tie or are missing, as recorded."""
        indices = range(len(self.operations))
        if self._is_in_order:
            return list(indices)
        starts = self._census.starts
        if len({0, *starts}) <= len(starts):
            starts = starts.copy()
            places = [(each.origin.file, each.origin.line, each.index or 0) for each in self.operations]
            recorded = sorted(indices, key=places.__getitem__)
            latest = next(filter(None, map(starts.__getitem__, recorded)), 0)
            for index in recorded:
                latest = starts[index] = starts[index] or self.operations[index].end or latest
            return sorted(recorded, key=starts.__getitem__)
        return sorted(indices, key=starts.__getitem__)

    @cached_property
    def positions(self) -> list[int]:
        """Each operation's place in `order`."""
        if self._is_in_order:
            return self.order
        return sorted(range(len(self.operations)), key=self.order.__getitem__)

    @cached_property
    def children(self) -> dict[int, list[int]]:
        """In order. Leaves have no entry; `TOP` has the roots."""
        return self._grouped(self.parents)

    @cached_property
    def owners(self) -> list[int]:
        """Each operation's nearest agent or tool ancestor, or `TOP`."""
        parents = self.parents
        owner_under = {TOP: TOP}
        for parent in sorted(set(parents) - {TOP}, key=self.trace.depths.__getitem__):
            owner_under[parent] = parent if self.operations[parent].type in _OWNERS else owner_under[parents[parent]]
        return list(map(owner_under.__getitem__, parents))

    @cached_property
    def lanes(self) -> dict[int, list[int]]:
        """One agent's operations, in order, by their owner."""
        return self._grouped(self.owners)

    @cached_property
    def places(self) -> dict[str, int]:
        """Index by recorded id."""
        return {operation.id: index for index, operation in enumerate(self.operations)}

    @cached_property
    def metered(self) -> set[int]:
        """The operations whose usage counts: the innermost that carry any, so that a roll-up is not added again."""
        census = self._census
        return self.model_calls if census.with_usage == census.models else self._innermost(census.with_usage)

    @cached_property
    def billed(self) -> set[int]:
        """Likewise for recorded costs."""
        return self._innermost(self._census.with_cost)

    @cached_property
    def model_calls(self) -> set[int]:
        """Model operations, less those that only wrap another."""
        return self._innermost(self._census.models)

    @cached_property
    def requesters(self) -> set[int]:
        """The model calls whose recorded reply asks for tools."""
        return self.model_calls.intersection(self._census.with_requests)

    @property
    def span(self) -> tuple[int, int] | None:
        """The earliest and latest time recorded."""
        return self._census.span

    @property
    def largest_cache_write(self) -> int:
        return self._census.largest_cache_write

    @cached_property
    def ending(self) -> Ending | None:
        return ending_of(self)

    def beneath(self, index: int) -> Iterator[int]:
        """Every descendant, each before its own."""
        waiting = self.children.get(index, [])[::-1]
        while waiting:
            yield (index := waiting.pop())
            waiting += self.children.get(index, [])[::-1]

    def fold(self, owner: int, known: dict[int, T], of_lane: Callable[[list[int], list[T]], T]) -> T:
        """Sums up all beneath an owner. `of_lane` is given a lane, and the sums of the lanes that its members own.

        `known` keeps each owner's sum, so that asking of one owner after another in a deep trace is not quadratic.
        """
        waiting = [owner]
        while owner not in known:
            lane = self.lanes[waiting[-1]]
            inner = [index for index in lane if index in self.lanes]
            if missing := [index for index in inner if index not in known]:
                waiting += missing
            else:
                known[waiting.pop()] = of_lane(lane, [known[index] for index in inner])
        return known[owner]

    def outermost(self, indices: set[int]) -> list[int]:
        """Those that do not run inside an agent or tool among them."""
        if len({self.owners[index] for index in indices}) < 2:
            return list(indices)
        inside = dict.fromkeys(indices, True) | {TOP: False}  # of an owner: whether its lane is inside one of them
        for index in indices:
            path = [self.owners[index]]
            while path[-1] not in inside:
                path.append(self.owners[path[-1]])
            inside.update(dict.fromkeys(path, inside[path[-1]]))
        return [index for index in indices if not inside[self.owners[index]]]

    def ancestors(self, index: int) -> Iterator[int]:
        while (index := self.parents[index]) != TOP:
            yield index

    def issuer(self, index: int) -> int | None:
        """The model call whose response asked for a tool call: as recorded, else the last one before it in its lane."""
        owner, stated = self.owners[index], self.operations[index].issued_by
        if stated:
            issuer = index - 1 if index and self.operations[index - 1].id == stated else self.places.get(stated)
            if issuer in self.model_calls and self.owners[issuer] == owner:
                return issuer
        if not self.requesters and (position := self.positions[index]):
            just_before = self.order[position - 1]
            if (
                just_before in self.model_calls
                and self.owners[just_before] == owner
                and self.operations[index].type == "tool"
            ):
                return just_before
        if owner not in self._issuers:
            self._issuers[owner] = dict(self._issued(self.lanes[owner]))
        return self._issuers[owner].get(index)

    @cached_property
    def _issuers(self) -> dict[int, dict[int, int]]:
        return {}

    def _issued(self, lane: list[int]) -> Iterator[tuple[int, int]]:
        latest = None
        asked: dict[str | None, int] = {}
        for index in lane:
            operation = self.operations[index]
            if operation.type == "model" and index in self.model_calls:
                latest = index
                for request in operation.requests:
                    asked[request.call_id or ""] = index
            elif operation.type == "tool":
                issuer = asked.get(operation.call_id, latest)
                if issuer is not None:
                    yield index, issuer

    def in_order(self, indices: Iterable[int]) -> list[int]:
        return sorted(indices, key=None if self._is_in_order else self.positions.__getitem__)

    def where(self, wanted: Callable[[Operation], object], among: Iterable[int] | None = None) -> list[int]:
        return [index for index in (self.order if among is None else among) if wanted(self.operations[index])]

    def _grouped(self, keys: list[int]) -> dict[int, list[int]]:
        if keys and keys.count(keys[0]) == len(keys):
            return {keys[0]: self.order.copy()}
        groups: dict[int, list[int]] = {key: [] for key in dict.fromkeys(map(keys.__getitem__, self.order))}
        for index in self.order:
            groups[keys[index]].append(index)
        return groups

    def _innermost(self, carriers: list[int]) -> set[int]:
        # A model call is no roll-up of what its tools went on to do, though some producers hang them beneath it.
        outer: set[int] = set()
        waiting = [(parent, False) for parent in set(map(self.parents.__getitem__, carriers))]
        seen = set(waiting)
        while waiting:
            index, past_tool = waiting.pop()
            if index != TOP:
                kind = self.operations[index].type
                if not (past_tool and kind == "model"):
                    outer.add(index)
                if (step := (self.parents[index], past_tool or kind == "tool")) not in seen:
                    seen.add(step)
                    waiting.append(step)
        innermost = set(carriers)
        innermost -= outer
        return innermost
