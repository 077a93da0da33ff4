"""Pieces of traces to whole ones: merged by id, put in order, linked to their parents, and set right."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from itertools import chain, compress, count, islice, repeat
from operator import attrgetter, lt

from msgspec.structs import replace

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.errors import AwiError, LimitError
from awi_engine.core.limits import MAX_OPERATIONS
from awi_engine.core.model import UNSET, Operation, Trace, in_text_order, resolve, text_order
from awi_engine.core.times import MILLISECOND
from awi_engine.sources.inputs import shown

_STRICT_FORMAT = "awi"
_FEW = 16
_COMPARED = 8  # of the operations with one id, so that a producer that gives them all the same takes linear time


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
        ids, parent_ids, any_reversed = _glance(operations)
        files = sorted(formats if len(formats) == 1 else {each.origin.file for each in operations})
        if len(operations) > MAX_OPERATIONS:
            raise LimitError(f"{shown(files[0])}: a trace has more than the limit of {MAX_OPERATIONS:,} operations.")
        self.trace = replace(
            pieces[0],
            damage=[damage for piece in pieces for damage in piece.damage],
            files={file: formats[file] for file in files or formats},
        )
        self.operations = self.trace.operations = operations
        plain = "".join(ids).isascii()
        if not (plain and all(map(lt, ids, islice(ids, 1, None)))):
            if len(set(ids)) < len(ids):
                operations[:] = self._unique(operations)
            operations.sort(key=attrgetter("id") if plain else lambda operation: text_order(operation.id))
            ids, parent_ids = [each.id for each in operations], [each.parent_id for each in operations]
        if any_reversed:
            self._order_times()
        self._link(ids, parent_ids, plain=plain)

    def _repair(self, operation: Operation, fault: str, repair: DamageKind) -> None:
        if self.formats[operation.origin.file] == _STRICT_FORMAT:
            raise _invalid(operation, fault)
        self.trace.damage.append(Damage(repair, operation.origin))

    def _unique(self, operations: list[Operation]) -> list[Operation]:
        """Two records are one only if their content agrees. Otherwise the later one gets an id of its own."""
        namesakes: dict[str, list[Operation]] = {}
        for operation in operations:
            namesakes.setdefault(operation.id, []).append(operation)
        unique = []
        for id_, (first, *others) in namesakes.items():
            kept = [first]
            for operation in others:
                self._refuse_native_namesakes(first, operation)
                recent = range(len(kept))[-_COMPARED:]
                if (place := next((at for at in recent if _agree(kept[at], operation)), None)) is None:
                    kept.append(operation)
                elif _detail(operation) > _detail(kept[place]):
                    kept[place] = operation
                kind = DamageKind.SHARED_ID if place is None else DamageKind.SENT_TWICE
                self.trace.damage.append(Damage(kind, operation.origin))
            unique.append(kept[0])
            free_ids = (new for number in count(2) if (new := f"{id_}#{number}") not in namesakes)
            unique += [replace(operation, id=next(free_ids)) for operation in kept[1:]]
        return unique

    def _refuse_native_namesakes(self, first: Operation, second: Operation) -> None:
        here, there = second.origin.file, first.origin.file
        if self.formats[here] == _STRICT_FORMAT:
            elsewhere = f", here and in {shown(there)}" if there != here else ""
            raise _invalid(second, f"its id is used twice in the trace{elsewhere}")

    def _order_times(self) -> None:
        for index, operation in enumerate(self.operations):
            start, end = operation.start, operation.end
            if start is not None and end is not None and end < start:
                repair = DamageKind.REVERSED_TIMES
                self._repair(operation, "endTime is before startTime", repair)
                self.operations[index] = replace(operation, start=end, end=start)

    def _link(self, ids: list[str], parent_ids: list[str | None], *, plain: bool) -> None:
        operations = self.operations
        places = _places_of(named := set(parent_ids), ids, in_order=plain)
        parents = list(map(places.get, parent_ids, repeat(-1)))
        if len(named - {None}) == len(places) and (under := _depths_under(places.values(), parents)):
            self.trace.parents, self.trace.depths = parents, list(map(under.__getitem__, parents))
            return
        depths = [0] * len(parents)
        for index, parent in enumerate(parents):
            if parent < 0:
                depths[index] = 1
                if operations[index].parent_id is not None and operations[index].parent_id not in places:
                    self.trace.damage.append(Damage(DamageKind.ORPHAN, operations[index].origin))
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
            repair = DamageKind.OWN_ANCESTOR
            self._repair(self.operations[last], "its parentId leads back to itself", repair)
            self.operations[last] = replace(self.operations[last], parent_id=None)
            parents[last] = index = -1
        for depth, member in enumerate(reversed(path), depths[index] + 1 if index >= 0 else 1):
            depths[member] = depth


def _places_of(wanted: set[str | None], ids: list[str], *, in_order: bool) -> dict[str | None, int]:
    """In the order of `ids`. A transcript has so few parents that looking them up beats hashing every id."""
    found: Iterable[int] = compress(count(), map(wanted.__contains__, ids))
    if in_order and len(wanted) * _FEW < len(ids):
        nearest = sorted({bisect_left(ids, each, hi=len(ids) - 1) for each in wanted if each is not None})
        found = [index for index in nearest if ids[index] in wanted]
    return {ids[index]: index for index in found}


def _depths_under(holders: Iterable[int], parents: list[int]) -> dict[int, int] | None:
    """The depth of each one's children, if each comes after its own parent, as in any log."""
    under = {-1: 1}
    for index in holders:
        if parents[index] not in under:
            return None
        under[index] = under[parents[index]] + 1
    return under


def _glance(operations: list[Operation]) -> tuple[list[str], list[str | None], bool]:
    """The ids, the parents' ids, and whether any ends before it starts: in one pass, as each is dear."""
    ids, parent_ids, any_reversed = [], [], False
    for each in operations:
        ids.append(each.id)
        parent_ids.append(each.parent_id)
        if each.start is not None and each.end is not None and each.end < each.start:
            any_reversed = True
    return ids, parent_ids, any_reversed


def _invalid(operation: Operation, fault: str) -> AwiError:
    return AwiError(f"{shown(operation.origin.file)}: not a valid AWI trace at operations[{operation.index}]: {fault}.")


def _agree(one: Operation, other: Operation) -> bool:
    """Whether nothing that both record differs. One of them may have been written before the operation ended."""
    if one.name != other.name or abs((one.start or 0) - (other.start or 0)) >= MILLISECOND:  # containers round times
        return False
    if {one.status, other.status} == {"ok", "error"}:
        return False
    if one.usage and other.usage and (one.usage.input, one.usage.output) != (other.usage.input, other.usage.output):
        return False
    pairs = ((one.arguments, other.arguments), (one.result, other.result))
    return all(ours is UNSET or theirs is UNSET or resolve(ours) == resolve(theirs) for ours, theirs in pairs)


def _detail(operation: Operation) -> tuple[bool, ...]:
    """Of two records that agree, the greater tells more."""
    return operation.arguments is not UNSET, operation.end is not None, operation.result is not UNSET
