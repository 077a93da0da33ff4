"""A run's cost, added up by one thing or another. Names here are recorded text, unredacted."""

import re
from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import Struct

from awi_engine.analysis.cost.model import Costs
from awi_engine.analysis.paths import RunFolder
from awi_engine.analysis.shape import TOP, Shape
from awi_engine.analysis.tally import UNKNOWN_MODEL
from awi_engine.core.model import Operation, Usage
from awi_engine.effects import shell_command
from awi_engine.effects.observing import footprint_of
from awi_engine.effects.words import Options, is_literal, names
from awi_engine.effects.wrappers import GIT_VALUED, commands

Grouping = Literal["tool", "file", "command", "turn", "agent", "model", "token"]
GROUPINGS: tuple[Grouping, ...] = ("tool", "file", "command", "turn", "agent", "model", "token")
NEEDS_CONTENT: tuple[Grouping, ...] = ("file", "command")  # their names come from calls' arguments

_PREPARING = names("cd pushd popd export set unset source . true : sleep echo printf mkdir")
_WITH_SUBCOMMANDS = names(
    "git gh glab npm pnpm yarn bun deno cargo go docker podman kubectl helm terraform pip uv poetry make just dotnet "
    "mvn gradle gradlew bundle rails rake composer brew apt apt-get aws gcloud az systemctl ruff swift flutter mix"
)
_SUBCOMMAND = re.compile(r"[a-z][a-z:_-]{0,30}")


class Group(Struct):
    name: str
    carried: int = 0
    cost: float | None = None
    operation: int | None = None  # the turn or agent that it is
    members: list[int] = []  # the operations in it; tool calls dearest first, model calls in order

    def add(self, index: int, carried: int, cost: float | None) -> None:
        self.members.append(index)
        self.carried += carried
        if cost is not None:
            self.cost = (self.cost or 0.0) + cost


def groups_of(shape: Shape, costs: Costs, by: Grouping) -> list[Group]:
    """Dearest first. Tools, files and commands group results; the rest group all that was spent."""
    if by == "token":
        groups = _by_token(shape, costs)
    elif by in ("turn", "agent", "model"):
        groups = _by_spender(shape, costs, by)
    else:
        folder = RunFolder(shape.trace.cwd)
        namers: dict[str, Callable[[Operation], str | None]] = {
            "tool": lambda call: call.identity,
            "file": lambda call: file_name(call, folder),
            "command": command_name,
        }
        groups = _by_result(shape, costs, namers[by])
    return sorted(groups, key=lambda group: (-(group.cost or 0), -group.carried, group.name))


def file_name(call: Operation, folder: RunFolder) -> str | None:
    """The one file that a call read or wrote."""
    seen = footprint_of(call)
    touched = [touch for touch in (*seen.reads, *seen.writes) if touch.sure]
    paths = {folder.relative(touch.path, call.cwd) for touch in touched}
    whole = len(paths) == 1 and all(is_literal(touch.path) and not touch.tree for touch in touched)
    return paths.pop() if whole else None


def command_name(call: Operation) -> str | None:
    """The program and subcommand of the first command that does more than prepare: `git diff`."""
    if (script := shell_command(call)) is None:
        return None
    run = [command for command in commands(script) if command.words and not command.wraps]
    command = next((each for each in run if each.program not in _PREPARING), run[0] if run else None)
    if command is None or not is_literal(command.program):
        return None
    operands = Options(command.words[1:], GIT_VALUED, leading=True).operands
    named = command.program in _WITH_SUBCOMMANDS and operands and _SUBCOMMAND.fullmatch(operands[0])
    return f"{command.program} {operands[0]}" if named else command.program


def _by_result(shape: Shape, costs: Costs, name_of: Callable[[Operation], str | None]) -> Iterable[Group]:
    groups: dict[str, Group] = {}
    for index, source in costs.by_operation.items():
        if (name := name_of(shape.operations[index])) is not None:
            groups.setdefault(name, Group(name)).add(index, source.carried, source.cost)
    return groups.values()


def _by_spender(shape: Shape, costs: Costs, by: Grouping) -> Iterable[Group]:
    operations, groups = shape.operations, dict[int | str, Group]()
    if by == "turn":  # a subagent's work falls in the turn that started it
        heads = _heads(shape, lambda operation, above: operation.mark == "turn" and above == TOP)
    else:
        heads = _heads(shape, lambda operation, _: operation.type == "agent")
    for index in shape.order:
        usage = operations[index].usage if index in shape.metered else None
        if (usage is None and index not in costs.prices) or index in costs.copied:
            continue
        key = (operations[index].model or UNKNOWN_MODEL) if by == "model" else heads[index]
        if key not in groups:
            if isinstance(key, str) or key == TOP:
                groups[key] = Group(key if isinstance(key, str) else "main" if by == "agent" else "(no turn)")
            else:
                groups[key] = Group(operations[key].name, operation=key)
        price = costs.prices.get(index)
        groups[key].add(index, (usage and usage.input) or 0, price.total if price else None)
    return groups.values()


def _heads(shape: Shape, heads_a_group: Callable[[Operation, int], bool]) -> dict[int, int]:
    heads = {TOP: TOP}
    for index in shape.beneath(TOP):
        above = heads[shape.parents[index]]
        heads[index] = index if heads_a_group(shape.operations[index], above) else above
    return heads


def _by_token(shape: Shape, costs: Costs) -> Iterable[Group]:
    groups = {name: Group(name) for name in ("input", "cacheRead", "cacheWrite", "output", "other")}
    for index in sorted((shape.metered | costs.prices.keys()) - costs.copied):
        usage = (shape.operations[index].usage if index in shape.metered else None) or Usage()
        price, read, written = costs.prices.get(index), usage.cache_read or 0, usage.cache_write or 0
        counts = (max((usage.input or 0) - read - written, 0), read, written, usage.output or 0, 0)
        split = price is not None and (price.fees < price.total or not price.fees)
        amounts = (price.input, price.cache_read, price.cache_write, price.output) if price and split else (None,) * 4
        for group, tokens, cost in zip(groups.values(), counts, (*amounts, price.fees if price else None), strict=True):
            if tokens or cost:
                group.add(index, tokens, cost)
    return [group for group in groups.values() if group.members]
