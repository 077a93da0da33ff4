"""Which step of one lane answers to which of another."""

from bisect import bisect_left
from collections import deque
from collections.abc import Container, Hashable, Iterator

from awi_engine.analysis.diff.align import matches, stretches
from awi_engine.analysis.diff.steps import Step

Couple = tuple[Step | None, Step | None]


def couples(first: list[Step], second: list[Step]) -> list[Couple]:
    """Every step of both lanes once, in order, with its partner if it has one."""
    best = _Pairing(first, second, (0, 1, 2))
    if best.differences > abs(len(first) - len(second)):
        # One chance equal outcome, far out of place, can part many calls whose results alone have changed.
        best = min(best, _Pairing(first, second, (1, 2)), key=lambda pairing: pairing.differences)
    return list(best.couples())


class _Pairing:
    """Pairs by one key, then by the next, looser one within the gaps that are left."""

    def __init__(self, first: list[Step], second: list[Step], levels: tuple[int, ...]) -> None:
        self.first, self.second = first, second
        self.anchors: list[tuple[int, int]] = []  # the pairs that are in order on both sides
        self.partners: dict[int, int] = {}
        self.taken: set[int] = set()
        for level in levels:
            if len(self.partners) < min(len(first), len(second)):
                self._pair_in_order(level)
            if len(self.partners) < min(len(first), len(second)):
                self._pair_within_batches(level)
        equal = sum(first[a].keys[0] == second[b].keys[0] for a, b in self.partners.items())
        self.differences = len(first) + len(second) - len(self.partners) - equal

    def _pair(self, a: int, b: int) -> None:
        self.partners[a] = b
        self.taken.add(b)

    def _pair_in_order(self, level: int) -> None:
        found = []
        for gap_a, gap_b in stretches(self.anchors, len(self.first), len(self.second)):
            if gap_a and gap_b:
                left, right = [a for a in gap_a if a not in self.partners], [b for b in gap_b if b not in self.taken]
                keys = [self.first[a].keys[level] for a in left], [self.second[b].keys[level] for b in right]
                found += [(left[a], right[b]) for a, b in matches(*keys)]
        for a, b in found:
            self._pair(a, b)
        self.anchors = sorted(self.anchors + found)

    def _pair_within_batches(self, level: int) -> None:
        """A step may stand anywhere in its batch, so two pair if there is a gap that both can reach."""
        waiting: dict[Hashable, deque[tuple[int, int, int]]] = {}
        for reach in _reaches(self.first, self.partners, [a for a, _ in self.anchors]):
            waiting.setdefault(self.first[reach[0]].keys[level], deque()).append(reach)
        for b, low, high in list(_reaches(self.second, self.taken, [b for _, b in self.anchors])):
            queue = waiting.get(self.second[b].keys[level])
            while queue and queue[0][2] < low:
                queue.popleft()
            if queue and queue[0][1] <= high:
                self._pair(queue.popleft()[0], b)

    def couples(self) -> Iterator[Couple]:
        first, second = self.first, self.second
        for gap_a, gap_b in stretches(self.anchors, len(first), len(second)):
            yield from ((first[a], second[self.partners[a]] if a in self.partners else None) for a in gap_a)
            yield from ((None, second[b]) for b in gap_b if b not in self.taken)
            if gap_a.stop < len(first):
                yield first[gap_a.stop], second[gap_b.stop]


def _reaches(lane: list[Step], paired: Container[int], anchored: list[int]) -> Iterator[tuple[int, int, int]]:
    """Each unpaired step's place, with the first and the last gap between anchors that its batch touches."""
    batches = [step.batch for step in lane]
    for place, batch in enumerate(batches):
        if place not in paired:
            start, stop = bisect_left(batches, batch), bisect_left(batches, batch + 1)
            yield place, bisect_left(anchored, start), bisect_left(anchored, stop)
