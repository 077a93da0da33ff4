"""What the list of formats knows of each one without importing its reader."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

_MEMBERS_LOOKED_AT = 100


class Home(Struct, frozen=True):
    """Where an agent keeps its sessions."""

    folder: str  # choices parted by `|`, of which the first holds whose `$VARIABLE` is set
    files: str  # a glob beneath it, or nothing where `folder` is the file
    format: str | None = None  # of those files, unless it is the first that the agent is listed with


class Agent(Struct, frozen=True):
    id: str  # as `--agent` takes it
    name: str
    homes: tuple[Home, ...]  # those of every system: the others' folders are simply not there


class Format:
    """`reader` is `module:Class`, beneath `formats`.

    `signature` holds sets of keys, parted by `|`. A record matches if it has all the keys of one set. Only then is the
    reader imported and asked, so a signature may be too wide and must not be too narrow. A look-alike has the keys of
    a commoner format: its `hint` is shown the record, or an array's first member, to spare that format the import.
    """

    def __init__(
        self, reader: str, signature: str, *agents: Agent, hint: Callable[[dict[str, Any]], bool] | None = None
    ) -> None:
        self.reader, self._hint = reader, hint
        self.signature = [frozenset(keys.split()) for keys in signature.split("|")]
        self.agents = agents  # the first wrote a trace, unless its reader says otherwise

    def matches(self, keys: set[str]) -> bool:
        return any(map(keys.issuperset, self.signature))

    def hinted_by(self, value: Any) -> bool:
        if self._hint is None:
            return True
        first = _first(_first(value))
        return type(first) is dict and self._hint(first)


def _first(value: Any) -> Any:
    return value[0] if type(value) is list and value else value


def keys_of(value: Any) -> set[str]:
    """What a signature is held against: an object's keys, those of an array's first members, or else a type's name."""
    if type(value) is not list:
        return set(value) if type(value) is dict else {type(value).__name__}
    return {key for member in map(_first, value[:_MEMBERS_LOOKED_AT]) if type(member) is dict for key in member}
