"""The options of `guard`."""

import argparse
from typing import NoReturn

from awi_engine.core.errors import AwiError
from awi_engine.guard.hooks import AGENTS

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


def parser_of_guard() -> _Parser:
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
