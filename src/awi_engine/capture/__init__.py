"""Records a program's runs, steps, tool calls and model calls, and can stop a call that loops or breaks a policy.

Apart from `Stopped` it never raises into the program, and outside a run it does nothing.
"""

import functools
import inspect
import os
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeVar, cast, overload

from awi_engine.capture.steps import Run, Step, Stopped, carry, current
from awi_engine.capture.values import Opaque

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
    return Step("tool", name, {"toolName": name, "arguments": arguments})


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
        return lambda function: _recording(function, name)
    return _recording(function, name)


def _recording(function: Callable[P, R], name: str | None) -> Callable[P, R]:
    called = name or getattr(function, "__name__", type(function).__name__)
    by_name = _namer(function)

    @functools.wraps(function)
    def plain(*args: P.args, **kwargs: P.kwargs) -> R:
        if current() is None:
            return function(*args, **kwargs)
        with tool_call(called, by_name(args, kwargs)) as call:
            call.result(result := function(*args, **kwargs))
        return result

    @functools.wraps(function)
    async def awaited(*args: P.args, **kwargs: P.kwargs) -> Any:
        with tool_call(called, by_name(args, kwargs)) as call:
            call.result(result := await cast(Any, function(*args, **kwargs)))
        return result

    is_async = inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)
    return cast(Callable[P, R], awaited) if is_async else plain


def _namer(function: Callable[..., Any]) -> Callable[[tuple[Any, ...], dict[str, Any]], dict[str, Any]]:
    """A parameter's name is what tells that its value is a password, a command or a path."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        parameters = []
    names = [each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
    rest = next((each.name for each in parameters if each.kind is each.VAR_POSITIONAL), "args")
    is_method = names[:1] in (["self"], ["cls"])

    def by_name(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        named = dict(zip(names, args, strict=False))
        if is_method and args:
            named[names[0]] = Opaque(args[0])
        if len(args) > len(names):
            named[rest] = args[len(names) :]
        return named | kwargs

    return by_name
