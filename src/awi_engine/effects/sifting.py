"""Finds the few calls of a run whose commands may hold a word, without taking the others apart."""

import re
from itertools import compress

from awi_engine.core.model import Operation
from awi_engine.effects.tools import KINDS, is_known_to_run, plain_command

# As against `grep` or `read`, these are surely an agent's own tools, so their arguments need no look.
_NO_PROGRAMS = frozenset(name for name, kind in KINDS.items() if name[0].isupper() and kind not in ("shell", "script"))


class CommandIndex:
    """`may_run` for many calls at once. Calls are named by their place among `operations`."""

    def __init__(self, operations: list[Operation], calls: list[int]) -> None:
        self._unplain: list[int] = []
        self._plain: list[int] = []
        self._commands: list[str] = []  # of the plain ones
        self._found: dict[re.Pattern[str], frozenset[int]] = {}  # each lane asks
        for index in calls:
            if (call := operations[index]).tool not in _NO_PROGRAMS and (
                is_known_to_run(call.name if call.tool is None else call.tool)
                or type(call.arguments) is not dict
                or (len(call.arguments) == 1 and "command" in call.arguments)  # it may be named after its command
            ):
                if command := plain_command(call):
                    self._plain.append(index)
                    self._commands.append(command)
                elif command is None:
                    self._unplain.append(index)

    def may_run(self, hint: re.Pattern[str]) -> frozenset[int]:
        if hint not in self._found:
            self._found[hint] = frozenset([*self._unplain, *compress(self._plain, map(hint.search, self._commands))])
        return self._found[hint]
