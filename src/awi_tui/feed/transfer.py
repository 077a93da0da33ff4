"""A long trace's operations on their way from the child process to the app.

Moving them takes longer than parsing them did. So the tree and the findings go ahead, and a batch that the app wants
sooner than its turn is sent at once.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from threading import Condition
from typing import Any, cast

from msgspec import Struct

from awi_engine.analysis.shape import Shape
from awi_engine.core.errors import AwiError
from awi_engine.core.model import Operation

BATCH = 250  # operations; larger pickles are slower

Key = tuple[int, int]  # a trace's place in its update, and the number of a batch


class ReaderLostError(AwiError):
    def __init__(self) -> None:
        super().__init__("The process that was reading the files ended early. It may have run out of memory.")


class Batch(Struct):
    key: Key
    operations: list[Operation]


def batches_of(trace: int, operations: list[Operation]) -> Iterator[Batch]:
    for number, start in enumerate(range(0, len(operations), BATCH)):
        yield Batch((trace, number), operations[start : start + BATCH])


class Arriving(Sequence[Operation]):
    """Stands in for a shape's list of operations until all have come. A look at one that has not waits for it."""

    def __init__(self, shape: Shape, ask: Callable[[int], object]) -> None:
        self._shape, self._ask = shape, ask
        self._numbers = range(len(range(0, len(shape.parents), BATCH)))
        self._batches: dict[int, list[Operation]] = {}
        self._changed, self._lost = Condition(), False
        shape.operations = shape.trace.operations = cast("list[Operation]", self)

    @property
    def whole(self) -> bool:
        return len(self._batches) == len(self._numbers)

    def take(self, number: int, operations: list[Operation]) -> None:
        with self._changed:
            self._batches[number] = operations
            self._changed.notify_all()
        if self.whole:
            self._shape.operations = self._shape.trace.operations = list(iter(self))

    def give_up(self) -> None:
        with self._changed:
            self._lost = True
            self._changed.notify_all()

    def __len__(self) -> int:
        return len(self._shape.parents)

    def __iter__(self) -> Iterator[Operation]:
        return chain.from_iterable(map(self._batch, self._numbers))

    def __getitem__(self, index: Any) -> Any:
        found = range(len(self))[index]
        if isinstance(found, range):
            return [self[each] for each in found]
        return self._batch(found // BATCH)[found % BATCH]

    def _batch(self, number: int) -> list[Operation]:
        if number not in self._batches:
            self._ask(number)
            with self._changed:
                self._changed.wait_for(lambda: number in self._batches or self._lost)
            if number not in self._batches:
                raise ReaderLostError
        return self._batches[number]
