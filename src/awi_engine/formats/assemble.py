"""Pieces of traces to whole ones: merged by id, put in order, linked to their parents, and set right."""

from collections.abc import Iterable, Mapping
from itertools import chain, count
from operator import attrgetter

from msgspec.structs import replace

from awi_engine.core.errors import AwiError, LimitError
from awi_engine.core.limits import MAX_OPERATIONS
from awi_engine.core.model import Damage, Operation, Trace, in_text_order, text_order
from awi_engine.core.times import MILLISECOND
from awi_engine.sources.inputs import shown

ORPHAN = "an operation whose parent is not in the trace is shown at the top level"
_STRICT_FORMAT = "awi"


def assemble(pieces: Iterable[Trace], formats: Mapping[str, str]) -> list[Trace]:
    """`formats` gives each file's format. The pieces are left unchanged."""
    by_id: dict[str, list[Trace]] = {}
    for piece in pieces:
        by_id.setdefault(piece.id, []).append(piece)
    return [_Assembly(by_id[trace_id], formats).trace for trace_id in in_text_order(by_id)]


class _Assembly:
    def __init__(self, pieces: list[Trace], formats: Mapping[str, str]) -> None:
        self.formats = formats
        operations = list(chain.from_iterable(piece.operations for piece in pieces))
        files = sorted({operation.origin.file for operation in operations})
        if len(operations) > MAX_OPERATIONS:
            raise LimitError(f"{shown(files[0])}: a trace has more than the limit of {MAX_OPERATIONS:,} operations.")
        self.trace = replace(
            pieces[0],
            damage=[damage for piece in pieces for damage in piece.damage],
            files={file: formats[file] for file in files or formats},
        )
        places = self._sort(operations)
        if len(places) < len(operations):
            places = self._sort(self._unique(operations))
        self._order_times()
        self._link(places)

    def _sort(self, operations: list[Operation]) -> dict[str, int]:
        """Returns each id's place."""
        plain = "".join([operation.id for operation in operations]).isascii()
        ordered = sorted(operations, key=attrgetter("id") if plain else lambda operation: text_order(operation.id))
        self.operations = self.trace.operations = ordered
        return dict(zip([operation.id for operation in ordered], count()))

    def _repair(self, operation: Operation, fault: str, repair: str, *, lossy: bool = False) -> None:
        file = operation.origin.file
        if self.formats[file] == _STRICT_FORMAT:
            raise AwiError(f"{shown(file)}: not a valid AWI trace at operations[{operation.index}]: {fault}.")
        self.trace.damage.append(Damage(repair, operation.origin, lossy))

    def _unique(self, operations: list[Operation]) -> list[Operation]:
        by_id: dict[str, Operation] = {}
        for operation in operations:
            if (kept := by_id.get(operation.id)) is not None:
                apart = abs((kept.start or 0) - (operation.start or 0))  # containers round times differently
                differs = kept.name != operation.name or apart >= MILLISECOND
                repair = "two operations share an id, and one was" if differs else "an operation sent twice was"
                outcome = "left out" if differs else "counted once"
                self._repair(operation, "its id is used twice in the trace", f"{repair} {outcome}", lossy=differs)
            if kept is None or kept.end is None:
                by_id[operation.id] = operation
        return list(by_id.values())

    def _order_times(self) -> None:
        for index, operation in enumerate(self.operations):
            start, end = operation.start, operation.end
            if start is not None and end is not None and end < start:
                repair = "an operation that ends before it starts had its times swapped"
                self._repair(operation, "endTime is before startTime", repair)
                self.operations[index] = replace(operation, start=end, end=start)

    def _link(self, places: dict[str, int]) -> None:
        operations = self.operations
        parents = [places.get(operation.parent_id, -1) for operation in operations]  # type: ignore[arg-type]
        depths = [0] * len(parents)
        for index, parent in enumerate(parents):
            if parent < 0:
                depths[index] = 1
                if operations[index].parent_id is not None and operations[index].parent_id not in places:
                    self.trace.damage.append(Damage(ORPHAN, operations[index].origin))
            elif above := depths[parent]:
                depths[index] = above + 1
            else:
                self._climb(index, parents, depths)
        self.trace.parents, self.trace.depths = parents, depths

    def _climb(self, index: int, parents: list[int], depths: list[int]) -> None:
        """Gives a depth to an operation and to its ancestors that lack one, cutting a loop if it meets one."""
        path: dict[int, None] = {}
        while index >= 0 and not depths[index] and index not in path:
            path[index] = None
            index = parents[index]
        if index in path:
            last = next(reversed(path))
            repair = "an operation that is its own ancestor is shown at the top level"
            self._repair(self.operations[last], "its parentId leads back to itself", repair)
            self.operations[last] = replace(self.operations[last], parent_id=None)
            parents[last] = index = -1
        for depth, member in enumerate(reversed(path), depths[index] + 1 if index >= 0 else 1):
            depths[member] = depth
