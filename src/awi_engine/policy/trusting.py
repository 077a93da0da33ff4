"""The entries under `trust` that would settle what could not be seen."""

import re
import shlex
from collections.abc import Iterable

from awi_engine.effects.families import SHELLS, family
from awi_engine.effects.programs import has_subcommands, runs_scripts
from awi_engine.effects.syntax import Command
from awi_engine.effects.words import is_literal
from awi_engine.policy.attempt import Attempt
from awi_engine.policy.gaps import Cause, Trust

_SUBCOMMAND = re.compile(r"[A-Za-z][\w:-]{0,40}")
_SETTLED = Cause.UNKNOWN_TOOL, Cause.SCRIPT, Cause.PROGRAM, Cause.FLAG, Cause.SEARCH


def trust_for(cause: Cause, calls: Iterable[tuple[Attempt, Command | None]]) -> Trust:
    """The narrowest that a person would write. None settles a command or a path that is computed."""
    tools, commands = [], []
    for attempt, command in calls if cause in _SETTLED else ():
        if command is None:
            tools += [attempt.operation.identity] if attempt.named else []
        elif (words := _start_of(command)) and all(map(is_literal, words)):
            commands.append(shlex.join(words))
    return Trust(tuple(dict.fromkeys(tools)), tuple(dict.fromkeys(commands)))


def _start_of(command: Command) -> list[str]:
    if not command.words:
        return []
    first, *rest = command.words
    start = [first if first.startswith(("./", "../")) and "/bin/" not in first else command.program]
    if runs_scripts(family(command.program)):
        # To trust a bare shell would be to trust whatever is piped into it.
        return [] if command.program in SHELLS and (not rest or rest[0].startswith("-")) else start + rest[:1]
    if has_subcommands(family(command.program)):
        for word in rest[: 2 if rest[:1] == ["run"] else 1]:
            if not _SUBCOMMAND.fullmatch(word):
                break
            start.append(word)
    return start
