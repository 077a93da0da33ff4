"""Sequences of tool calls: what the rules look at, however a profile builds them."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from itertools import compress
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct

from awi_engine import effects
from awi_engine.analysis.likeness import texts_of
from awi_engine.analysis.noise import has_letters, without_noise
from awi_engine.core.canonical import canonical
from awi_engine.core.model import UNSET, Operation, resolve

T = TypeVar("T")

_BLANKS = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
_UNCHANGED = (
    r"(?i)(?:unchanged|not (?:been )?(?:changed|modified)) since (?:the |your? |it was )?(?:last|previous|earlier) read"
    r"|already (?:been )?read\b.{0,80}unchanged|\A\W*+(?:(?:file|contents?) (?:is )?)?unchanged\W*+\Z"
)
_FEW_LINES = 3
_LONGEST_STUB = 400
_SHORTEST_ECHO, _MOST_ECHOES = 4, 8


def is_blank(text: Any) -> bool:
    """By AWI's list of blank characters, which is not `str.strip`'s."""
    return type(text) is not str or not text.lstrip(_BLANKS)


class _Glance(NamedTuple):
    """Enough of a result to tell most others from it. Taking its noise out costs far more."""

    digest: int
    lines: int
    is_stub: bool = False  # it only says that the last result still holds


class Call(Struct, gc=False):
    index: int  # the operation that a finding names: the call, or the model call that asked for one that never ran
    operation: Operation
    place: int = 0  # among its lane's operations
    tool: str = ""  # the operation's identity
    key: Hashable = None  # equal for the same tool with equal arguments; None where that cannot be known
    literal: bool = False  # as AWI has it: results do not count, and errors are equal only to the letter
    polls: tuple[Operation, ...] = ()  # that read on from it
    _answered: "Call | None" = None  # an earlier call with the very same result, or for which its stub stands
    _glanced: _Glance | bool | None = False
    _result: int | None = None
    _error: int | None = None

    def result(self) -> int | None:
        """Equal for results that differ only in noise; None where none is recorded."""
        call = self._answered or self
        if call._result is None and (glance := call._glance()):
            call._result = glance.digest if call.operation.reading else hash(call._quiet_text())
        return call._result

    @property
    def has_result(self) -> bool:
        return self._glance() is not None

    def differs_from(self, other: "Call") -> bool:
        """Whether both results are recorded, and differ in more than noise."""
        mine, theirs = (self._answered or self)._glance(), (other._answered or other)._glance()
        if mine is None or theirs is None or mine.digest == theirs.digest:
            return False
        if mine.lines != theirs.lines:
            return True
        call, earlier = self._answered or self, other._answered or other
        return (mine.lines > _FEW_LINES and call._parts_at_once(earlier)) or self.result() != other.result()

    def _parts_at_once(self, other: "Call") -> bool:
        """Whether the first lines differ in more than noise, which spares taking it out of all the rest."""
        if self._result is not None and other._result is not None:
            return False
        mine, theirs = (_quiet_head(call._text() or "", call._all_ids_are_fresh()) for call in (self, other))
        return _diverge(mine, theirs)

    def answers_like(self, other: "Call") -> bool:
        """Whether both results are recorded, and the same but for noise and for quoting what each was asked."""
        mine, theirs = self._glance(), other._glance()
        if mine is None or theirs is None or mine.lines != theirs.lines:
            return False
        if not self.differs_from(other):
            return True
        said, heard = self._less_echo(), other._less_echo()
        return not _diverge(_quiet_head(said), _quiet_head(heard)) and without_noise(said) == without_noise(heard)

    def _less_echo(self) -> str:
        text = self._text() or ""
        for asked in sorted(texts_of(resolve(self.operation.arguments)), key=len, reverse=True)[:_MOST_ECHOES]:
            if len(asked) >= _SHORTEST_ECHO:
                text = text.replace(asked, "").replace(canonical(asked)[1:-1], "")
        return text

    def echoes(self, other: "Call") -> bool:
        """Whether both are known, without reading them again, to have failed with the very same text."""
        return (self._answered or self) is (other._answered or other) and self._fails_like(other)

    def follow(self, earlier: "Call") -> None:
        """Tells it of the equal call before it, whose result a stub that says "unchanged" stands for."""
        first = earlier._answered or earlier
        mine, theirs = self.operation, first.operation
        if mine.result is theirs.result and not (self.polls or first.polls or mine.reading or theirs.reading):
            self._glanced = first._glance()
        if (glance := self._glance()) and earlier.has_result and (glance.is_stub or glance == first._glance()):
            self._answered = first

    def error(self) -> int | None:
        """Equal for the same code with the same message; None where neither says anything."""
        operation = self.operation
        if operation.error is None:
            return None
        if operation.reading and not self.literal:
            return operation.reading.error
        call = self._answered if self._answered and self._fails_like(self._answered) else self
        if call._error is None:
            code, message = operation.error.code, resolve(operation.error.message)
            if not (is_blank(code) and is_blank(message)):
                as_it_stands = self.literal or type(message) is not str
                call._error = hash((code, message if as_it_stands else without_noise(message, any_id=True)))
        return call._error

    def _fails_like(self, other: "Call") -> bool:
        """Whether each has its result for its error, as in a transcript, which spares reading the text again."""
        mine, theirs = self.operation, other.operation
        if mine.error is None or theirs.error is None or mine.error.code != theirs.error.code or self.polls:
            return False
        return mine.error.message is mine.result and theirs.error.message is theirs.result

    def output(self) -> str:
        """Its result and error as plain text, with what its polls brought."""
        return "".join(map(effects.output_text, (self.operation, *self.polls)))

    def _text(self) -> str | None:
        result = UNSET if self.literal else resolve(self.operation.result)
        if self.polls and (result is UNSET or type(result) is str):
            return self.output()
        if result is UNSET:
            return None
        return (result if type(result) is str else canonical(result)) + "".join(map(effects.output_text, self.polls))

    def _glance(self) -> _Glance | None:
        if isinstance(self._glanced, bool):
            self._glanced = self._first_glance()
        return self._glanced

    def _first_glance(self) -> _Glance | None:
        if (reading := self.operation.reading) and not self.literal:
            return None if reading.result is None else _Glance(reading.result, 0)
        if (text := self._text()) is None:
            return None
        is_stub = len(text) < _LONGEST_STUB and ("changed" in text or "since" in text) and re.search(_UNCHANGED, text)
        return _Glance(hash(text), text.count("\n"), bool(is_stub))

    def _quiet_text(self) -> str:
        text = self._text() or ""
        if self._all_ids_are_fresh():
            return without_noise(text, any_id=True)
        quiet = without_noise(text)
        # Of a clock or a source of ids, the noise is the answer.
        return quiet if has_letters(quiet, 3) and not effects.asks_for_noise(self.operation) else text

    def _all_ids_are_fresh(self) -> bool:
        return self.operation.failed or effects.named_for_making(self.operation)


def _quiet_head(text: str, any_id: bool = False) -> str:
    return without_noise("\n".join(text.split("\n", _FEW_LINES)[:_FEW_LINES]), any_id=any_id)


def _diverge(start: str, other: str) -> bool:
    """Whether no two texts that begin so can be equal."""
    return not (start.startswith(other) or other.startswith(start))


class Segment(Struct):
    """Calls with nothing between them that would end a repeat or a cycle for all of them."""

    calls: list[Call]
    repeats: list[list[Call]]  # each: two or more equal calls, in order, that made no progress
    may_cycle: bool = True  # false where fewer than two calls recur


class Sequence(Struct):
    calls: list[Call]
    segments: list[Segment]


def equal_calls(calls: list[Call]) -> list[list[Call]]:
    """The groups of two or more calls with one key, by their first."""
    keys = [call.key for call in calls]
    if len(counts := Counter(keys)) == len(keys):
        return []
    groups: dict[Hashable, list[Call]] = {key: [] for key, times in counts.items() if times > 1}
    groups.pop(None, None)
    for call in compress(calls, map(groups.__contains__, keys)):
        groups[call.key].append(call)
    return list(groups.values())


def streaks(members: list[T], joined: Callable[[T, T], bool], least: int) -> Iterator[list[T]]:
    """The stretches of `least` or more, which is at least 2, in which each is `joined` to the one before.

    Most neighbours are never asked about, as the answer may mean reading a result from disk.
    """
    floor, probe = 0, least - 1
    while probe < len(members):
        if not joined(members[probe - 1], members[probe]):
            floor, probe = probe, probe + least - 1
            continue
        start, end = probe - 1, probe + 1
        while start > floor and joined(members[start - 1], members[start]):
            start -= 1
        while end < len(members) and joined(members[end - 1], members[end]):
            end += 1
        if end - start >= least:
            yield members[start:end]
        floor, probe = end, end + least - 1
