"""The order of a workflow's steps. Nothing here recurses, as a chain may be thousands of steps long."""

import heapq
from collections.abc import Iterator, Sequence
from functools import cached_property

from awi_engine.awp.manifest.model import Step


class Graph:
    """Steps are known by their place in the manifest. An id stands for the first step that has it."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.places: dict[str, int] = {}
        for place, step in enumerate(steps):
            self.places.setdefault(step.id, place)
        self._needs = [
            [self.places[name] for name in dict.fromkeys(step.depends_on) if name in self.places] for step in steps
        ]
        self.order = self._sorted()  # without the steps that are in or behind a cycle

    def _sorted(self) -> list[int]:
        """Of the steps that are ready, the first in the manifest goes first."""
        waiting = [len(needs) for needs in self._needs]
        dependants: list[list[int]] = [[] for _ in waiting]
        for place, needs in enumerate(self._needs):
            for needed in needs:
                dependants[needed].append(place)
        ready, order = [place for place, left in enumerate(waiting) if not left], []
        while ready:
            order.append(place := heapq.heappop(ready))
            for dependant in dependants[place]:
                waiting[dependant] -= 1
                if not waiting[dependant]:
                    heapq.heappush(ready, dependant)
        return order

    def cycles(self) -> Iterator[list[int]]:
        """Cycles that share no step. In each, a step depends on the next, and the last on the first."""
        stuck = set(range(len(self._needs))).difference(self.order)
        seen: set[int] = set()
        for place in sorted(stuck):
            walk = []
            while place not in seen:
                seen.add(place)
                walk.append(place)
                place = next(needed for needed in self._needs[place] if needed in stuck)
            if place in walk:
                yield walk[walk.index(place) :]

    def reaches(self, place: int, needed: int) -> bool | None:
        """Whether a step depends on another, however indirectly. None behind a cycle."""
        if place not in self._ancestors:
            return None
        return bool(self._ancestors[place] >> needed & 1)

    @cached_property
    def _ancestors(self) -> dict[int, int]:
        """A bit for each step."""
        found: dict[int, int] = {}
        for place in self.order:
            found[place] = 0
            for needed in self._needs[place]:
                found[place] |= found[needed] | 1 << needed
        return found
