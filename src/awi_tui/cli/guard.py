"""`awi-tui guard`. It runs before every tool call of an agent, so it does without Typer."""

import os
import sys
from types import SimpleNamespace
from typing import TYPE_CHECKING

from awi_engine.core.config import DEFAULTS, Config
from awi_engine.core.errors import AwiError
from awi_engine.core.gc_control import gc_paused
from awi_engine.core.jsontext import dump
from awi_engine.guard.event import Event, read_event
from awi_engine.guard.verdict import reason_to_stop
from awi_tui.cli import FOUND
from awi_tui.cli.output import complain, emit

if TYPE_CHECKING:
    from awi_engine.policy import Policy


def main(args: list[str]) -> int:
    given = SimpleNamespace(policy=None, role=None, config=None, fault=None)
    if args:  # the plain hook need not wait for a parser
        from awi_tui.cli.guard_options import parser_of_guard

        try:
            parser_of_guard().parse_args(args, given)
        except AwiError as error:
            if not (data := _standard_input()):
                raise
            return _judge(data, SimpleNamespace(fault=str(error)))  # a mistyped hook must not let every call through
        if given.help:
            emit(parser_of_guard().format_help())
            return 0
        if given.print_hook:
            return _print_hook(given)
    if (data := _standard_input()) is None:
        raise AwiError("guard reads a coding agent's event on standard input. To set it up: awi-tui guard --print-hook")
    with gc_paused(then_spare=True):
        return _judge(data, given)


def _standard_input() -> bytes | None:
    return None if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()


def _judge(data: bytes, given: SimpleNamespace) -> int:
    event, fault = None, given.fault
    try:
        if (event := read_event(data)) is None:
            return 0
        if fault is None:
            policy, config = _settings(given)
            reason = reason_to_stop(event, policy, config)
            return _stop(event, reason) if reason else 0
    except Exception as error:  # most agents take any other exit code for leave to go on
        fault = fault or (str(error) if isinstance(error, AwiError) else f"It failed with {type(error).__name__}.")
    if given.fault is None and given.policy is None:
        complain(f"awi-tui guard checked nothing. {fault}")
        return 0
    from awi_engine.guard.reasons import for_fault

    return _stop(event, for_fault(fault))


def _settings(given: SimpleNamespace) -> "tuple[Policy | None, Config]":
    policy, config = None, DEFAULTS
    if given.policy is not None:
        from awi_engine.policy import load_policy

        policy = load_policy(given.policy, given.role)
    elif given.role is not None:
        raise AwiError("--role needs --policy.")
    if given.config is not None:
        from awi_engine.config_file import read_config
        from awi_engine.core.profiles import DEFAULT

        config = read_config(given.config, DEFAULT)
    return policy, config


def _stop(event: Event | None, reason: str) -> int:
    complain(reason)
    if event and event.wants_json:
        emit(dump({"permissionDecision": "deny", "permissionDecisionReason": reason}) + "\n")
    return FOUND


def _print_hook(given: SimpleNamespace) -> int:
    """Every path is absolute: a hook runs in whatever folder the agent is in, and with its PATH."""
    import shlex

    from awi_engine.guard.hooks import hook_for

    _settings(given)
    is_installed = os.path.splitext(os.path.basename(sys.argv[0]))[0] == "awi-tui"
    words = [_absolute(sys.argv[0])] if is_installed else [_absolute(sys.executable), "-P", "-m", "awi_tui"]
    words.append("guard")
    for flag, path in (("--policy", given.policy), ("--config", given.config)):
        words += [flag, _absolute(path)] if path else []
    words += ["--role", given.role] if given.role else []
    hook = hook_for(given.agent, shlex.join(words), has_policy=given.policy is not None)
    emit(dump(hook.settings, indent=True) + "\n")
    complain(f"Add this to {hook.files}.")
    return 0


def _absolute(path: str) -> str:
    return os.path.abspath(path).replace(os.sep, "/")
