"""Makes each call of a function a step, for as long as its work lasts."""

import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from contextlib import AbstractContextManager, suppress
from types import CoroutineType
from typing import Any

from awi_engine.capture.steps import Step, current
from awi_engine.capture.values import Opaque


def recording(function: Any, name: str | None) -> Any:
    if isinstance(function, staticmethod | classmethod):
        return type(function)(recording(function.__func__, name))
    called = name or getattr(function, "__name__", type(function).__name__)
    by_name = _namer(function)

    @functools.wraps(function)
    def plain(*args: Any, **kwargs: Any) -> Any:
        if current() is None:
            return function(*args, **kwargs)
        with Step.of_tool(called, by_name(args, kwargs)) as call:
            result = function(*args, **kwargs)
            if type(result) is CoroutineType:  # as from an async function behind a plain decorator
                return _awaited(call.handed_on(), result)
            call.result(result)
        return result

    @functools.wraps(function)
    async def awaited(*args: Any, **kwargs: Any) -> Any:
        with Step.of_tool(called, by_name(args, kwargs)) as call:
            call.result(result := await function(*args, **kwargs))
        return result

    # A generator's items are not kept, so its result is its identity. Its caller runs in between, outside the step.
    @functools.wraps(function)
    def iterated(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        with Step.of_tool(called, by_name(args, kwargs)) as call:
            call.result(items := function(*args, **kwargs))
            ending = call.handed_on()
        with ending:
            return (yield from items)

    @functools.wraps(function)
    async def streamed(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        with Step.of_tool(called, by_name(args, kwargs)) as call:
            call.result(items := function(*args, **kwargs))
            ending = call.handed_on()
        with ending, suppress(StopAsyncIteration):
            following = items.asend(None)
            while True:
                item = await following
                try:
                    following = items.asend((yield item))
                except GeneratorExit:
                    await items.aclose()
                    raise
                except BaseException as error:
                    following = items.athrow(error)

    if inspect.isgeneratorfunction(function):
        return iterated
    if inspect.isasyncgenfunction(function):
        return streamed
    is_async = inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)
    return awaited if is_async else plain


async def _awaited(ending: AbstractContextManager[Step], work: Coroutine[Any, Any, Any]) -> Any:
    with ending as call, call.as_current():
        call.result(result := await work)
    return result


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
