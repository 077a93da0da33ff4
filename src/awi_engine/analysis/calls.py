"""Sequences of tool calls: what the rules look at, however a profile builds them."""

from collections.abc import Hashable
from typing import Any

from msgspec import Struct

from awi_engine.analysis.fingerprint import canonical
from awi_engine.model import UNSET, Operation, resolve


class Call(Struct, gc=False):
    index: int  # the operation that a finding names: the call, or the model call that asked for one that never ran
    operation: Operation
    place: int = 0  # among its lane's operations
    key: Hashable = None  # equal for the same tool with equal arguments; None where that cannot be known
    digest: Any = UNSET

    def result(self) -> int | None:
        """Equal for equal results; None where none is recorded. Reading one may mean going back to the disk."""
        if self.digest is UNSET:
            result = resolve(self.operation.result)
            self.digest = None if result is UNSET else hash(result if type(result) is str else canonical(result))
        digest: int | None = self.digest
        return digest


class Segment(Struct):
    """Calls with nothing between them that would end a repeat or a cycle for all of them."""

    calls: list[Call]
    repeats: list[list[Call]]  # each: two or more equal calls, in order, that made no progress


class Sequence(Struct):
    calls: list[Call]
    segments: list[Segment]


def equal_calls(calls: list[Call]) -> list[list[Call]]:
    """The groups of two or more calls with one key, by their first."""
    groups: dict[Hashable, list[Call]] = {}
    for call in calls:
        if call.key in groups:
            groups[call.key].append(call)
        else:
            groups[call.key] = [call]
    groups.pop(None, None)
    return [group for group in groups.values() if len(group) > 1]
