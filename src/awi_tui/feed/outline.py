"""A trace's tree, flattened once, so that folding and drawing never walk it."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate

from msgspec import Struct

from awi_engine.analysis.shape import TOP, Shape


class Outline(Struct):
    """An operation's *place* is its row with everything unfolded; its *index* is its rank by id, as in `op-N`."""

    indices: Sequence[int]  # by place
    places: Sequence[int]  # by index
    ends: Sequence[int]  # by place: the place after its last descendant
    branches: bytes  # by place: 1 if it has children

    def places_of(self, indices: Iterable[int]) -> Sequence[int]:
        """In order."""
        return _packed(sorted(map(self.places.__getitem__, indices)))


class Sums(Struct):
    """Amounts at some places, to be added up over any range of places at once."""

    places: Sequence[int] = ()
    running: Sequence[float] = (0,)
    short: Sequence[int] = ()  # the places whose amount is unknown, or only a lower bound

    def between(self, start: int, end: int) -> float:
        return self.running[bisect_left(self.places, end)] - self.running[bisect_left(self.places, start)]

    def is_floor(self, start: int, end: int) -> bool:
        return bool(count_between(self.short, start, end))


def sums_of(outline: Outline, amounts: dict[int, float], short: Iterable[int]) -> Sums:
    """Both go by index."""
    places = outline.places_of(amounts)
    in_order = map(amounts.__getitem__, map(outline.indices.__getitem__, places))
    return Sums(places, array("d", accumulate(in_order, initial=0)), outline.places_of(short))


def outline_of(shape: Shape) -> Outline:
    children = shape.children
    indices = []
    waiting = children.get(TOP, [])[::-1]
    while waiting:
        indices.append(index := waiting.pop())
        if index in children:
            waiting += children[index][::-1]
    places = [0] * len(indices)
    for place, index in enumerate(indices):
        places[index] = place
    ends = list(range(1, len(indices) + 1))
    branches = bytearray(len(indices))
    for parent in sorted(children.keys() - {TOP}, key=places.__getitem__, reverse=True):
        branches[places[parent]] = True
        ends[places[parent]] = ends[places[children[parent][-1]]]
    return Outline(_packed(indices), _packed(places), _packed(ends), bytes(branches))


def previous_call(shape: Shape, index: int) -> int | None:
    """The last call of the same tool, or model call of the same lane."""
    operations, earlier = shape.operations, reversed(shape.order[: shape.positions[index]])
    if operations[index].type == "tool":
        tool = operations[index].identity
        return next((at for at in earlier if operations[at].type == "tool" and operations[at].identity == tool), None)
    if index in shape.model_calls:
        return next((at for at in earlier if at in shape.model_calls and shape.owners[at] == shape.owners[index]), None)
    return None


def _packed(numbers: list[int]) -> Sequence[int]:
    return array("i", numbers)


def count_between(places: Sequence[int], start: int, end: int) -> int:
    """How many of the sorted `places` are in `range(start, end)`."""
    return bisect_left(places, end) - bisect_left(places, start)


def between(places: Sequence[int], start: int, end: int) -> Sequence[int]:
    return places[bisect_left(places, start) : bisect_left(places, end)]
