"""Records a program's runs, steps, tool calls and model calls, and can stop a call that loops or breaks a policy.

Apart from `Stopped` it never raises into the program, and outside a run it does nothing.
"""

import os
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeVar, overload

from awi_engine.capture.functions import recording
from awi_engine.capture.steps import Run, Step, Stopped, carry, current

__all__ = ["Step", "Stopped", "agent", "carry", "model", "outcome", "run", "step", "tool", "tool_call"]

P = ParamSpec("P")
R = TypeVar("R")
StrPath = str | os.PathLike[str]


def run(
    name: str,
    *,
    path: StrPath | None = None,
    guard: bool = False,
    policy: StrPath | None = None,
    config: StrPath | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> Step:
    """One trace. It is appended to the file at `path`, or gets a file of its own if that is a folder.

    With `guard`, a call that goes on with a loop raises `Stopped`. With `policy`, so does one that breaks it.
    """
    return Run(name, metadata, path, guard, policy, config)


def step(name: str, *, metadata: Mapping[str, Any] | None = None) -> Step:
    """Groups the calls made inside it."""
    return Step("logic", name, metadata)


def agent(name: str, *, metadata: Mapping[str, Any] | None = None) -> Step:
    """A subagent. Its calls are compared only with each other."""
    return Step("agent", name, metadata)


def model(name: str, *, provider: str | None = None) -> Step:
    """One call of a model. Give its tokens to `usage`."""
    return Step("llm", name, {"model": name, "provider": provider} if provider else {"model": name})


def tool_call(name: str, arguments: Any) -> Step:
    """One call of a tool that is not a function of its own. Give what it returned to `result`."""
    return Step.of_tool(name, arguments)


def outcome(name: str, passed: bool, *, expected: Any = None, actual: Any = None) -> None:
    """Whether something that the run was meant to bring about is so."""
    if parent := current():
        parent.observe(name, passed, {"expectation": expected, "actual": actual})


@overload
def tool(function: Callable[P, R], /) -> Callable[P, R]: ...
@overload
def tool(*, name: str | None = None) -> Callable[[Callable[P, R]], Callable[P, R]]: ...
def tool(function: Callable[P, R] | None = None, /, *, name: str | None = None) -> Any:
    """Records each call of a function, sync or async: its arguments, and its result or error."""
    if function is None:
        return lambda function: recording(function, name)
    return recording(function, name)
