"""Sequences of tool calls: what the rules look at, however a profile builds them."""

import re
from collections import Counter
from collections.abc import Hashable
from itertools import compress
from typing import Any

from msgspec import Struct

from awi_engine.analysis.fingerprint import canonical
from awi_engine.core.model import UNSET, Operation, resolve

_BLANK = re.compile("[\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff]*")


def is_blank(text: Any) -> bool:
    """By AWI's list of blank characters, which is not `str.strip`'s."""
    return type(text) is not str or _BLANK.fullmatch(text) is not None


class Call(Struct, gc=False):
    index: int  # the operation that a finding names: the call, or the model call that asked for one that never ran
    operation: Operation
    place: int = 0  # among its lane's operations
    key: Hashable = None  # equal for the same tool with equal arguments; None where that cannot be known
    compares_result: bool = True
    _digests: tuple[int | None, int | None] | None = None

    def result(self) -> int | None:
        """Equal for equal results; None where none is recorded."""
        return (self._digests or self._read())[0]

    def error(self) -> int | None:
        """Equal for the same code with the same message; None where neither says anything."""
        return (self._digests or self._read())[1]

    def _read(self) -> tuple[int | None, int | None]:
        """Both at once, since either may mean going back to the same line on disk."""
        result, error = resolve(self.operation.result) if self.compares_result else UNSET, self.operation.error
        said = (error.code, resolve(error.message)) if error else ()
        self._digests = (
            None if result is UNSET else hash(result if type(result) is str else canonical(result)),
            None if all(map(is_blank, said)) else hash(said),
        )
        return self._digests


class Segment(Struct):
    """Calls with nothing between them that would end a repeat or a cycle for all of them."""

    calls: list[Call]
    repeats: list[list[Call]]  # each: two or more equal calls, in order, that made no progress


class Sequence(Struct):
    calls: list[Call]
    segments: list[Segment]


def equal_calls(calls: list[Call]) -> list[list[Call]]:
    """The groups of two or more calls with one key, by their first."""
    keys = [call.key for call in calls]
    groups: dict[Hashable, list[Call]] = {key: [] for key, times in Counter(keys).items() if times > 1}
    groups.pop(None, None)
    for call in compress(calls, map(groups.__contains__, keys)):
        groups[call.key].append(call)
    return list(groups.values())
