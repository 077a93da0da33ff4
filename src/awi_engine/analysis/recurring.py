"""Calls that fail alike in several runs of one project. No rule on a single run sees those."""

import re
from collections.abc import Iterable
from typing import Generic, TypeVar

from msgspec import Struct

from awi_engine.analysis.shape import Shape
from awi_engine.core.jsontext import dump
from awi_engine.core.messages import text_of
from awi_engine.core.model import UNSET, Operation, resolve
from awi_engine.core.storage import digest
from awi_engine.effects import comparable_arguments, is_edit, is_poll, shell_command
from awi_engine.privacy.names import safe_name

R = TypeVar("R")
FEWEST_RUNS = 3
_SHORTEST, _LONGEST = 20, 400  # a shorter error is too common to tell anything, and a longer one is a program's output
_EXIT_LINE = re.compile(r"\A\s*(?:Error: )?Exit code:? -?\d+\s*", re.I | re.A)
_DIGITS = re.compile(r"\d+")
_MASKED = re.compile(r"[\[<]redacted", re.I)
_CHANGE_OF_FOLDER = re.compile(r"""\A\s*cd\s+(?:"[^"]*"|'[^']*'|\S+?)\s*(?:&&|;)""")


class FailedCall(Struct, array_like=True):
    """It holds no content."""

    kind: str  # a digest of the call and its error
    event: str  # a digest that only a copy of this very call shares
    tool: str  # safe to show
    operation: int


class RecurringError(Struct, Generic[R]):
    project: str
    tool: str
    calls: int
    places: list[tuple[R, int]]  # each run that has it, with its first such operation


def failed_calls(shape: Shape) -> list[FailedCall]:
    found = []
    for index in shape.where(lambda each: each.status == "error" and each.type == "tool" and not each.declined):
        call = shape.operations[index]
        if (error := _error(call)) and (asked := _asked(call)):
            copy = (call.call_id, call.start) if call.call_id and call.start else (shape.trace.id, index)
            found.append(
                FailedCall(digest((call.identity, asked, error)), digest(copy), safe_name(call.identity), index)
            )
    return found


def recurring_errors(runs: Iterable[tuple[R, str | None, list[FailedCall]]]) -> list[RecurringError[R]]:
    """Of runs with their projects and failures. The most widespread comes first."""
    groups: dict[tuple[str, str], RecurringError[R]] = {}
    seen: set[tuple[str, str]] = set()
    for run, project, failures in runs:
        for failure in failures:
            if project is None or (failure.kind, failure.event) in seen:
                continue
            seen.add((failure.kind, failure.event))
            group = groups.setdefault((project, failure.kind), RecurringError(project, failure.tool, 0, []))
            group.calls += 1
            if not group.places or group.places[-1][0] != run:
                group.places.append((run, failure.operation))
    found = [group for group in groups.values() if len(group.places) >= FEWEST_RUNS]
    return sorted(found, key=lambda group: (-len(group.places), -group.calls, group.project, group.tool))


def _error(call: Operation) -> str | None:
    said = text_of(resolve(call.error.message if call.error and call.error.message else call.result))
    if len(said) > 10 * _LONGEST:
        return None
    rest = _EXIT_LINE.sub("", said)
    if len(_DIGITS.sub("", rest[: _LONGEST * 3 // 2]).strip()) > _LONGEST:  # most are told by their start
        return None
    plain = _DIGITS.sub("", rest).strip()
    return plain if _SHORTEST <= len(plain) <= _LONGEST and not _MASKED.search(said) else None


def _asked(call: Operation) -> str | None:
    if call.arguments is UNSET or is_edit(call) or is_poll(call):
        return None
    if (command := shell_command(call)) is not None:
        asked = " ".join(_CHANGE_OF_FOLDER.sub("", command).split()[:2])
    else:
        arguments = comparable_arguments(call)
        asked = dump(sorted(arguments.items()) if type(arguments) is dict else arguments)
    return None if _MASKED.search(asked) else asked
