"""Load an AI agent's traces, find what went wrong in them, and judge them by a policy.

The names in `__all__`, `awi_engine.testing` and `awi_engine.capture` are the public API. Every other module is private
and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from awi_engine.api import (
        AwiError,
        Check,
        Finding,
        Hit,
        Operation,
        Report,
        Trace,
        Traces,
        Verdict,
        analyze,
        check,
        load,
        render,
        rule,
        suggest,
    )

__all__ = [
    "AwiError",
    "Check",
    "Finding",
    "Hit",
    "Operation",
    "Report",
    "Trace",
    "Traces",
    "Verdict",
    "analyze",
    "check",
    "load",
    "render",
    "rule",
    "suggest",
]


def __getattr__(name: str) -> Any:
    # Late, because each command imports this package and needs only a part of it.
    if name in __all__:
        return getattr(import_module("awi_engine.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
