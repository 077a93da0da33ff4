"""Users' own rules: the decorator that makes one, what it is shown and yields, and the loading of a file of them."""

import inspect
import os
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import Any, Literal, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from awi_engine.analysis.needs import Need
from awi_engine.analysis.shape import Shape
from awi_engine.core.content import operation_content
from awi_engine.core.errors import AwiError, RuleError
from awi_engine.core.messages import reply_of
from awi_engine.core.model import Operation
from awi_engine.core.storage import digest
from awi_engine.privacy.names import safe_name
from awi_engine.privacy.redact import Redactor
from awi_engine.privacy.sanitize import sanitize
from awi_engine.rules import rule as rules
from awi_engine.sources.inputs import shown

_MARK = "awi_rule"  # the attribute that the decorator leaves on a function
_NEEDS = {need.name.lower(): need for need in Need}


@dataclass(frozen=True)
class Hit:
    """What a rule of your own found. Its words go into every report, so keep recorded content out of them."""

    title: str
    operations: Iterable[Operation] = ()
    description: str = ""


class RuleTrace:
    """What a rule of your own is given. Its `operations` are in the order in which they happened."""

    def __init__(self, shape: Shape) -> None:
        self._trace = shape.trace
        self.id, self.name = shape.trace.id, shape.trace.name
        self.operations: Sequence[Operation] = tuple(shape.operations[index] for index in shape.order)

    def content(self, operation: Operation) -> dict[str, Any]:
        """What was recorded of an operation, with secrets masked."""
        redacted: dict[str, Any] = Redactor().value(operation_content(operation, self._trace))
        return redacted

    def reply(self, operation: Operation) -> str | None:
        """What a model call said, in any format, with secrets masked. None if it is no such call, or not recorded."""
        reply = reply_of(operation) if operation.type == "model" else None
        return None if reply is None else Redactor().text(reply.text)


Find = Callable[[RuleTrace], Iterable[Hit] | None]
_Find = TypeVar("_Find", bound=Find)


def rule(
    id: str, *, severity: Literal["low", "medium", "high"] = "medium", needs: str | Iterable[str] = ()
) -> Callable[[_Find], _Find]:
    """Makes a rule of a function that takes a trace and yields `Hit`s. Its docstring is the rule's text.

    On a trace that lacks one of its `needs`, `no_findings` is unverifiable.
    """
    needed = [needs] if isinstance(needs, str) else list(needs)
    if not isinstance(id, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", id):
        raise ValueError('expected an id of letters, digits, - and _, as in @awi.rule("ACME1")')
    if re.fullmatch(r"(?i)AWI\d+", id):
        raise ValueError(f"{id} is kept for the built-in rules: choose an id that does not start with AWI")
    if severity not in rules.SEVERITY_RANK:
        raise ValueError(f"severity is {severity!r}: expected low, medium or high")
    if unknown := [need for need in needed if need not in _NEEDS]:
        raise ValueError(f"needs has {unknown[0]!r}: expected some of {', '.join(_NEEDS)}")

    def marked(find: _Find) -> _Find:
        scope, wants = rules.WholeTrace(_Runner(find)), tuple(_NEEDS[need] for need in needed)
        doc = sanitize(inspect.getdoc(find) or "", multiline=True)
        setattr(find, _MARK, rules.Rule(id, doc, scope, severity, needs=wants))
        return find

    return marked


def own_rules(given: Iterable[str | os.PathLike[str] | Find]) -> list[rules.Rule]:
    """Those of files, which are run, and of decorated functions."""
    found: list[rules.Rule] = []
    for each in given:
        if not callable(each):
            found += _from_file(os.fspath(each))
        elif hasattr(each, _MARK):
            found.append(getattr(each, _MARK))
        else:
            raise TypeError("Expected the path of a file of rules, or a function under @awi.rule.")
    return found


class _Runner(Struct, frozen=True):
    find: Find

    def __call__(self, shape: Shape, context: rules.Context) -> list[rules.Hit]:
        places = {id(operation): index for index, operation in enumerate(shape.operations)}
        try:
            with _printing_to_stderr():
                return [_checked(hit, places) for hit in self.find(RuleTrace(shape)) or ()]
        except (Exception, SystemExit) as error:
            code = inspect.unwrap(self.find).__code__
            said = _described(error, code.co_filename, code.co_firstlineno)
            raise RuleError(f"The rule {context.rule.id} failed on {shown(shape.trace.main_file)}:\n{said}") from error


class _Stored(Struct, frozen=True):
    """A rule by its file's text, since a worker process could not import its function."""

    path: str
    source: bytes

    def __call__(self, shape: Shape, context: rules.Context) -> Iterable[rules.Hit]:
        find: Any = _defined(self.path, self.source)[context.rule.id].scope.find
        return list(find(shape, context))


def _checked(hit: object, places: dict[int, int]) -> rules.Hit:
    if not isinstance(hit, Hit) or not isinstance(hit.title, str) or not hit.title.strip():
        raise TypeError("a rule yields awi.Hit(title, operations), with a title that is text")
    operations = [hit.operations] if isinstance(hit.operations, Operation) else list(hit.operations)
    if not all(id(operation) in places for operation in operations):
        raise TypeError("the operations of a Hit are members of trace.operations")
    indices = list(dict.fromkeys(places[id(operation)] for operation in operations))
    title = safe_name(hit.title)
    return rules.Hit(title, sanitize(Redactor().text(hit.description)) or f"{title.rstrip('.')}.", indices, {})


def _from_file(path: str) -> list[rules.Rule]:
    try:
        with open(path, "rb") as file:
            source = file.read()
    except OSError as error:
        raise AwiError(f"{shown(path)}: could not be read: {error.strerror}.") from None
    scope = rules.WholeTrace(_Stored(path, source))
    return [replace(each, scope=scope) for each in _defined(path, source).values()]


@cache
def _defined(path: str, source: bytes) -> dict[str, rules.Rule]:
    """Runs the file, once in each process."""
    module = ModuleType(f"awi_rules_{digest([path, source])}")
    module.__file__ = path
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        with _printing_to_stderr():
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise AwiError(f"{shown(path)}: not a valid file of rules:\n{_described(error, path, 1)}") from None
    found: dict[str, rules.Rule] = {}
    for find in _marked(vars(module).values()):
        defined = getattr(find, _MARK)
        if found.setdefault(defined.id, defined) is not defined:
            line = inspect.unwrap(find).__code__.co_firstlineno
            raise AwiError(f"{shown(path)}: not a valid file of rules:\n  line {line}: {defined.id} is already used")
    if not found:
        raise AwiError(f'{shown(path)}: defines no rule. Put @awi.rule("ID") above a function.')
    return found


def _marked(values: Iterable[Any]) -> Iterator[Any]:
    return (value for value in values if inspect.isfunction(value) and hasattr(value, _MARK))


def _described(error: BaseException, path: str, fallback: int) -> str:
    """The last line of the user's file that ran, and the error, which may quote a trace."""
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == path]
    if isinstance(error, SyntaxError) and error.filename == path:
        return f"  line {error.lineno or fallback}: {safe_name(error.msg)}"
    return f"  {shown(path)}, line {lines[-1] if lines else fallback}: {type(error).__name__}: {safe_name(str(error))}"


def _printing_to_stderr() -> Any:
    """A rule's `print` must not end up in a report. The swap is not safe among threads."""
    return redirect_stdout(sys.stderr) if threading.current_thread() is threading.main_thread() else nullcontext()
