"""Runs and their steps, written as the rows of AgentInspect's schema 0.1."""

import functools
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from types import TracebackType
from typing import TYPE_CHECKING, Any, ParamSpec, Self, TypeVar

from awi_engine.capture.journal import Journal, report
from awi_engine.capture.values import Masking, plain

if TYPE_CHECKING:
    from awi_engine.capture.breaker import Breaker

P = ParamSpec("P")
R = TypeVar("R")
Row = dict[str, Any]
StrPath = str | os.PathLike[str]

VERSION = 1  # of what our rows add to the schema

_current: "ContextVar[Step | None]" = ContextVar("awi_engine.capture", default=None)
_open_runs: "list[Run]" = []


class Stopped(Exception):
    """A call was not made, because it would go on with a loop or break the policy. The text is fit for the model."""


def current() -> "Step | None":
    """A new thread inherits no context, so it joins the process's open run, if there is just one."""
    if (step := _current.get()) is not None:
        return step if step._run and step._run.is_open else None
    runs = _open_runs[:2]
    return runs[0] if len(runs) == 1 and runs[0].thread != threading.get_ident() else None


def carry(function: Callable[P, R]) -> Callable[P, R]:
    """The function, tied to the current step in whatever thread it is called."""
    step = current()

    @functools.wraps(function)
    def carried(*args: P.args, **kwargs: P.kwargs) -> R:
        token = _current.set(step)
        try:
            return function(*args, **kwargs)
        finally:
            _current.reset(token)

    return carried


def _now() -> float:
    return time.time_ns() // 1000 / 1000  # milliseconds


class Step:
    """For `with` or `async with`. An exception that leaves it is recorded, and goes on its way."""

    def __init__(self, kind: str, name: str, facts: Mapping[str, Any] | None) -> None:
        self._kind, self._name, self._facts = kind, name, facts
        self._id = ""
        self._run: Run | None = None
        self._outer: Step | None = None
        self._closing: Row = {}
        self._start = 0.0
        self._is_handed_on = False

    @staticmethod
    def of_tool(name: str, arguments: Any) -> "Step":
        return Step("tool", name, {"toolName": name, "arguments": arguments})

    def usage(
        self,
        *,
        input: int | None = None,
        output: int | None = None,
        cache_read: int | None = None,
        cache_write: int | None = None,
    ) -> None:
        """A model call's tokens. `input` includes those read from the cache and written to it."""
        counts = {"input": input, "output": output, "cached": cache_read, "cacheWrite": cache_write}
        self._closing["tokens"] = {key: count for key, count in counts.items() if count is not None}

    def result(self, value: Any) -> None:
        """What a tool returned, or a model replied."""
        self._closing["result"] = value

    def __enter__(self) -> Self:
        self._run, self._closing = None, {}
        if (parent := current()) is None or (run := parent._run) is None:
            return self
        self._id, self._run, self._start = os.urandom(8).hex(), run, _now()
        head = {"stepId": self._id, "type": self._kind, "startTime": self._start}
        if parent is not run:
            head["parentId"] = parent._id
        if reason := run.add("step_started", self._start, head, {"name": self._name, "metadata": self._facts}):
            self._finish(stop := Stopped(reason), declined=True)
            raise stop
        self._enter()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if self._run is not None:
            _current.set(self._outer)  # not `reset`, which raises if a generator is closed from another task
            if not self._is_handed_on:
                self._finish(error)

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.__exit__(kind, error, traceback)

    def handed_on(self) -> "AbstractContextManager[Step]":
        """The step outlasts its block, and ends with the block that this is used for."""
        self._is_handed_on = True
        return self._ending()

    @contextmanager
    def _ending(self) -> Iterator["Step"]:
        try:
            yield self
        except BaseException as error:
            self._finish(error)
            raise
        self._finish(None)

    @contextmanager
    def as_current(self) -> Iterator[None]:
        self._enter()
        try:
            yield
        finally:
            _current.set(self._outer)

    def observe(self, name: str, passed: bool, told: Row) -> None:
        if run := self._run:
            head = {"outcomeId": os.urandom(8).hex(), "status": _status(passed)}
            run.add(
                "outcome_observed",
                _now(),
                head if self is run else head | {"parentId": self._id},
                told | {"name": name},
            )

    def _enter(self) -> None:
        self._outer = _current.get()
        _current.set(self)

    def _finish(self, error: BaseException | None, *, declined: bool = False) -> None:
        now, is_run = _now(), self is self._run
        if isinstance(error, GeneratorExit) or (isinstance(error, SystemExit) and error.code in (None, 0)):
            error = None
        head: Row = {} if is_run else {"stepId": self._id}
        head |= {"status": "success" if error is None else "error", "endTime": now}
        head["durationMs"] = round(now - self._start, 3)
        recorded: Row = {"metadata": self._closing} if self._closing else {}
        if error is not None:
            recorded["error"] = {"name": type(error).__name__, "message": _message(error)}
        if declined:
            head["declined"] = True
        if self._run:
            self._run.add("run_completed" if is_run else "step_completed", now, head, recorded)


def _status(passed: bool) -> str:
    try:
        return "passed" if passed else "failed"
    except Exception:  # such as an array
        return "unknown"


def _message(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return ""


class Run(Step):
    def __init__(
        self,
        name: str,
        metadata: Mapping[str, Any] | None,
        path: StrPath | None,
        guard: bool,
        policy: StrPath | None,
        config: StrPath | None,
    ) -> None:
        super().__init__("run", name, metadata)
        self._path, self._settings = path, (guard, policy, config)
        self._breaker: Breaker | None = None
        self._masking = Masking()
        self.is_open = False

    def __enter__(self) -> Self:
        self._id = f"run_{os.urandom(8).hex()}"
        self._run, self._start, self.thread = self, _now(), threading.get_ident()
        self._journal = Journal(self._path, self._id)
        if self._settings[0] or self._settings[1] is not None:
            from awi_engine.capture.breaker import Breaker

            self._breaker = Breaker(*self._settings)
        self.is_open = True
        head = {"startTime": self._start, "awiCapture": VERSION}
        self.add("run_started", self._start, head, {"name": self._name, "metadata": self._facts})
        _open_runs.append(self)
        self._enter()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        super().__exit__(kind, error, traceback)
        self.is_open = False
        _open_runs.remove(self)
        self._journal.close()

    def add(self, event: str, now: float, head: Row, recorded: Row) -> str | None:
        """Writes a row, of which `recorded` is the program's own. Returns the reason, if it starts a call to stop."""
        if not self._journal.is_open and self._breaker is None:
            return None
        given = {key: plain(value) for key, value in recorded.items() if value is not None}
        row = {"schemaVersion": "0.1", "event": event, "timestamp": now, "runId": self._id, **head}
        try:
            row |= {key: self._masking.value(value) for key, value in given.items()}
            self._journal.write(row)
        except Exception as error:  # a record with a hole in it would pass for whole, and one with no end does not
            self._journal.close()
            report("the run is recorded no further", error)
        return self._breaker.add(row, given) if self._breaker else None
