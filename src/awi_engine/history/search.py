"""Calls and messages across runs. Only redacted content is searched, so no secret can be found by guessing."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from msgspec import Struct

from awi_engine.core.jsontext import dump
from awi_engine.core.messages import Message
from awi_engine.core.model import UNSET, Operation, Trace, resolve
from awi_engine.history.prefilter import Prefilter
from awi_engine.history.reading import Answer, read_each
from awi_engine.history.summary import RunSummary
from awi_engine.loading.survey import Mapper
from awi_engine.privacy.names import safe_name
from awi_engine.privacy.redact import MASK, Level, Redactor
from awi_engine.privacy.sanitize import sanitize

Part = Literal["prompt", "reply", "thinking", "arguments", "result", "name"]
_BEFORE, _WIDTH = 40, 160  # characters of a line that are shown


class Query(Struct, frozen=True):
    """An operation must meet all that is given."""

    text: str | None = None  # as it stands; in any letter case unless it has a capital
    edited: str | None = None  # a path or a pattern, at any depth
    read: str | None = None
    ran: str | None = None  # a command, with its flags in any order
    ignore_case: bool = False
    show: Level | None = None  # the level at which to give each match's line

    @property
    def of_deeds(self) -> bool:
        return any((self.edited, self.read, self.ran))


class Match(Struct):
    operation: int  # its index
    type: str
    name: str  # safe to show, as is the line
    time: int | None
    part: Part
    line: str | None


def search(runs: Iterable[RunSummary], query: Query, mapper: Mapper = map) -> Iterator[Answer[list[Match]]]:
    """An answer for each run that was opened. With the default mapper they come in order, one at a time."""
    prefilter = Prefilter(query.text or "")
    passed: dict[tuple[str, ...], bool] = {}

    def may_match(run: RunSummary) -> bool:
        if run.files not in passed:
            passed[run.files] = any(map(prefilter.passes, run.files))
        return passed[run.files]

    return read_each(filter(may_match, runs), _Job(query), mapper)


class _Job(Struct, frozen=True):
    query: Query

    def __call__(self, trace: Trace) -> list[Match]:
        return matches_in(trace, self.query)


def matches_in(trace: Trace, query: Query) -> list[Match]:
    """In the order in which they happened."""
    from awi_engine.analysis.conversation import Conversation
    from awi_engine.analysis.shape import Shape

    shape, text = Shape(trace), query.text or ""
    pattern = re.compile(re.escape(text), re.IGNORECASE if query.ignore_case or text == text.lower() else re.NOFLAG)
    candidates: Iterable[int] = shape.order
    if query.of_deeds:
        from awi_engine.history.deeds import calls_that

        candidates = calls_that(shape, edited=query.edited, read=query.read, ran=query.ran)
    conversation = Conversation(shape)
    steps = {} if query.of_deeds else {step.index: step for step in conversation.steps if step.kind != "call"}
    found = []
    for index in candidates:
        operation = trace.operations[index]
        parts = _recorded(operation)
        if index in steps:
            parts = _said(conversation.messages(steps[index]), operation)
        if hit := _first(parts, pattern) if text else ("arguments", _gist(operation, query)):
            line = _shown(*hit, operation, query, pattern)
            found.append(Match(index, operation.type, safe_name(operation.identity), operation.start, hit[0], line))
    return found


def _shown(part: Part, line: str, operation: Operation, query: Query, pattern: re.Pattern[str]) -> str | None:
    """Strict redaction leaves only a tool's name, and those of its arguments that are not prompts or messages."""
    if query.show is None:
        return None
    if query.show == "secrets" or not query.text or part == "name":
        return line
    left = _first([(part, resolve(operation.arguments))], pattern, "strict") if part == "arguments" else None
    return left[1] if left else MASK


def _recorded(operation: Operation) -> Iterator[tuple[Part, Any]]:
    yield "arguments", resolve(operation.arguments)
    yield "result", resolve(operation.result)
    if operation.error and operation.error.message is not operation.result:
        yield "result", resolve(operation.error.message)
    if operation.tool is not None:
        yield "name", operation.tool


def _said(messages: Iterable[Message], operation: Operation) -> Iterator[tuple[Part, Any]]:
    for message in messages:
        if message.role != "tool":
            yield "reply" if message.role == "assistant" else "prompt", message.text
            yield "thinking", message.thinking
    if operation.error:
        yield "result", resolve(operation.error.message)


def _first(
    parts: Iterable[tuple[Part, Any]], pattern: re.Pattern[str], level: Level = "secrets"
) -> tuple[Part, str] | None:
    for part, value in parts:
        if any(map(pattern.search, _texts(value))):  # few get past this, and redacting is slow
            for text in _texts(Redactor(level).value(value)):
                if found := pattern.search(text):
                    return part, _excerpt(text, found.start())
    return None


def _texts(value: Any) -> Iterator[str]:
    """The strings and numbers in a value, and each list of words as the command that it may be."""
    waiting = [value]
    while waiting:
        if type(value := waiting.pop()) is str:
            yield value
        elif type(value) is dict:
            if value.get("type") != "base64":
                waiting += reversed(value.values())
        elif type(value) is list:
            if value and all(type(member) is str for member in value):
                yield " ".join(value)
            else:
                waiting += reversed(value)
        elif type(value) in (int, float):
            yield str(value)


def _gist(call: Operation, query: Query) -> str:
    from msgspec.structs import replace

    from awi_engine.effects import gist

    if query.show is None or call.arguments is UNSET:
        return ""
    arguments = Redactor(query.show).value(resolve(call.arguments))
    return _excerpt(gist(replace(call, arguments=arguments)) or dump(arguments), 0)


def _excerpt(text: str, at: int) -> str:
    start, end = text.rfind("\n", 0, at) + 1, (text.find("\n", at) + 1 or len(text))
    first = start if end - start <= _WIDTH else max(start, at - _BEFORE)
    line = text[first : min(end, first + _WIDTH)].strip().replace("\t", " ")
    return sanitize("…" * (first > start) + line + "…" * (first + _WIDTH < end))
