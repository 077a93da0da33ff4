"""Where a trace and its operations were recorded: for the way to a fault, and for `--show-names`."""

import os
import shlex
from collections.abc import Iterable, Sequence

from msgspec import Struct

from awi_engine.core.damage import Damage, nothing_lost
from awi_engine.core.model import Trace, operation_alias, trace_alias
from awi_engine.privacy.sanitize import sanitize
from awi_engine.sources.inputs import file_of, shown

StrPath = str | os.PathLike[str]
Faults = dict[int, int | None]  # by the number of a failing trace, the operation to look at first
Flags = dict[str, list[StrPath]]


class Named(Struct, frozen=True):
    """An operation's place, and its tool, with secrets masked."""

    file: str
    line: int
    tool: str | None


class Origins(Struct):
    files: list[str] = []  # those that open the trace; a transcript brings its subagents' along
    names: dict[int, Named] | None = None  # by operation, if names were asked for

    @property
    def file(self) -> str | None:
        """The first, if names were asked for."""
        return masked_path(self.files[0]) if self.names is not None and self.files else None

    def tools(self, operations: Iterable[int]) -> list[str]:
        named = (self.names[index].tool for index in operations) if self.names else ()
        return list(dict.fromkeys(filter(None, named)))

    def place(self, operations: Sequence[int]) -> tuple[str, int] | None:
        """Of the first operation or, with none, of the trace."""
        if self.names and operations:
            return self.names[operations[0]].file, self.names[operations[0]].line
        return (self.file, 1) if self.file else None

    def label(self, operations: Sequence[int]) -> str:
        """As in "Bash at runs/a.jsonl:12". Empty unless names were asked for."""
        place, tools = self.place(operations), self.tools(operations)
        more = f" and {len(tools) - 3} more" if len(tools) > 3 else ""
        return "" if place is None else f"{', '.join(tools[:3])}{more}{' at ' * bool(tools)}{place[0]}:{place[1]}"


def origins_of(trace: Trace, named: Iterable[int] | None) -> Origins:
    """`named` are the operations whose names are wanted."""
    files = [trace.main_file] if trace.conversational and trace.files else sorted(trace.files)
    if named is None:
        return Origins(files)
    from awi_engine.privacy.names import safe_name

    names = {}
    for index in named:
        each = trace.operations[index]
        tool = safe_name(each.identity) if each.type == "tool" or each.tool else None
        names[index] = Named(masked_path(each.origin.file), each.origin.line, tool)
    return Origins(files, names)


def masked_path(file: str) -> str:
    from awi_engine.privacy.redact import Redactor  # its patterns are slow to compile

    return sanitize(Redactor().text(shown(file)))


def with_lost(faults: Faults, origins: Sequence[Origins], damages: Iterable[list[Damage]]) -> Faults:
    """Adds a trace for each file that has lost a record, since that fails a gate too."""
    named, faults = {file for number in faults for file in origins[number].files}, dict(faults)
    for number, damage in enumerate(damages):
        if not named.issuperset(origins[number].files) and not nothing_lost(damage):
            faults[number] = None
            named.update(origins[number].files)
    return faults


def ways_to_faults(origins: Sequence[Origins], faults: Faults, flags: Flags, *, folders: bool = True) -> list[str]:
    """For each failing trace, a command that opens it at the operation. `flags` are those that the app needs too.

    Without `folders`, an absolute path is cut to its last part.
    """
    given = [word for flag, values in flags.items() for value in values for word in (flag, os.fspath(value))]
    held: dict[str, list[int]] = {}
    for number, each in enumerate(origins):
        for file in each.files:
            held.setdefault(file, []).append(number)
    lines = []
    for number, operation in sorted(faults.items()):
        files = origins[number].files
        beside = sorted({other for file in files for other in held[file]})  # opened alone, they are numbered anew
        at = [trace_alias(beside.index(number))] if len(beside) > 1 else []
        at += [] if operation is None else [operation_alias(operation)]
        paths = [f"./{path}" if path.startswith("-") else path for path in map(shown, files)]
        paths = [path if folders or not os.path.isabs(path) else f".../{os.path.basename(path)}" for path in paths]
        words = ["awi-tui", *paths, *given, *(["--at", ":".join(at)] if at else [])]
        way = shlex.join(words) if all(map(_can_be_read_again, files)) else " ".join(["read from a pipe", *at])
        lines.append(f"  {trace_alias(number)}  {way}")
    return ["To open each failing run:", *lines] if lines else []


def flags_of(**files: object) -> Flags:
    """By the flags' names. What is no path, such as a config given as a dict, cannot be passed on."""
    listed = {name: value if isinstance(value, list) else [value] for name, value in files.items()}
    return {
        f"--{name.replace('_', '-')}": [each for each in values if isinstance(each, str | os.PathLike)]
        for name, values in listed.items()
    }


def _can_be_read_again(path: str) -> bool:
    return not path.startswith(("/dev/", "/proc/")) and os.path.isfile(file_of(path))
