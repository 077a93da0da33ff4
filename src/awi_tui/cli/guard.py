"""`awi-tui guard`. It runs before every tool call of an agent, so it does without Typer."""

import argparse
import os
import sys
from typing import TYPE_CHECKING, NoReturn

from awi_engine.core.config import DEFAULTS, Config
from awi_engine.core.errors import AwiError
from awi_engine.core.gc_control import gc_paused
from awi_engine.core.jsontext import dump
from awi_engine.guard.event import Event, read_event
from awi_engine.guard.hooks import AGENTS, hook_for
from awi_engine.guard.verdict import reason_to_stop
from awi_tui.cli import FOUND
from awi_tui.cli.output import complain, emit

if TYPE_CHECKING:
    from awi_engine.policy import Policy

_ABOUT = """\
A coding agent's hook: stop a call that breaks a policy, or goes on with a loop.

Reads the agent's event on standard input. Exits 2, with the reason on standard error, to stop the call, and otherwise
0. It never answers "allow", so the agent's own permission prompts stay."""
_EXAMPLES = """\
Examples:
  awi-tui guard --print-hook
  awi-tui guard --print-hook --agent codex --policy policy.yaml"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise AwiError(f"{message.capitalize()}.\nSee `awi-tui guard --help`.")


def _parser() -> _Parser:
    parser = _Parser(
        "awi-tui guard",
        description=_ABOUT,
        epilog=_EXAMPLES,
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=110),
        add_help=False,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--policy", metavar="FILE", help="Also stop calls that break this policy, in YAML.")
    add("--role", metavar="NAME", help="The role in the policy that the agent plays.")
    add("--config", metavar="FILE", help="Thresholds and tool lists, in JSON.")
    add("--print-hook", action="store_true", help="Print the settings that install the hook, with these options.")
    agents = f"With --print-hook: {', '.join(AGENTS)}. Default: the first."
    add("--agent", metavar="NAME", type=str.lower, choices=AGENTS, default=AGENTS[0], help=agents)
    add("-h", "--help", action="store_true", help="Show this message and exit.")
    return parser


def main(args: list[str]) -> int:
    try:
        given = _parser().parse_args(args)
    except AwiError as error:
        if not (data := _standard_input()):
            raise
        return _judge(data, argparse.Namespace(fault=str(error)))  # a mistyped hook must not let every call through
    if given.help:
        emit(_parser().format_help())
        return 0
    if given.print_hook:
        return _print_hook(given)
    if (data := _standard_input()) is None:
        raise AwiError("guard reads a coding agent's event on standard input. To set it up: awi-tui guard --print-hook")
    with gc_paused(then_spare=True):
        return _judge(data, argparse.Namespace(**vars(given), fault=None))


def _standard_input() -> bytes | None:
    return None if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()


def _judge(data: bytes, given: argparse.Namespace) -> int:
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


def _settings(given: argparse.Namespace) -> "tuple[Policy | None, Config]":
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


def _print_hook(given: argparse.Namespace) -> int:
    """Every path is absolute: a hook runs in whatever folder the agent is in, and with its PATH."""
    import shlex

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
