"""What a call can be seen to do on each channel, and where it cannot be seen."""

from collections.abc import Iterable, Sequence
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from awi_engine.effects.flags import flag_operands
from awi_engine.effects.syntax import Command
from awi_engine.effects.words import HOLE, is_literal, join_path

Channel = Literal["commands", "reads", "writes", "network"]
CHANNELS: tuple[Channel, ...] = ("commands", "reads", "writes", "network")
Blindness = Literal[
    "unknown-tool", "unreadable-input", "opaque-script", "opaque-program", "unknown-flag", "command-unresolvable"
]

_DEVICES = ("/dev/null", "/dev/std", "/dev/fd/", "/dev/tty", "/dev/zero", "/dev/random", "/dev/urandom")


def host_of(address: str) -> str:
    """In lower case; HOLE if it is not spelled out."""
    try:
        host = urlsplit(address if "://" in address else "//" + address).hostname
    except ValueError:
        return HOLE
    return host.rstrip(".") if host and is_literal(host) else HOLE


class Touch(Struct, frozen=True):
    """A path, as a word, relative to the call's working directory unless absolute."""

    path: str
    tree: bool = False  # if it is a folder, then anything in it
    sure: bool = True  # false where the path only bounds what may have been touched
    by: Command | None = None  # None for a tool that is no shell


class Unseen(Struct, frozen=True):
    """A part of a call that cannot be followed."""

    why: Blindness
    channels: tuple[Channel, ...]
    by: Command | None = None


class Footprint(Struct):
    commands: list[Command] = []
    reads: list[Touch] = []
    writes: list[Touch] = []
    hosts: list[str] = []  # HOLE for a destination that is not named
    unseen: list[Unseen] = []
    changes: bool = False  # it plainly changes state, whether or not we know where
    cwd: str = ""  # what the paths being added are relative to
    running: Command | None = None  # whose doings are being added

    @property
    def blind(self) -> dict[Channel, Blindness]:
        """The first cause, for each channel that has one."""
        return {channel: each.why for each in reversed(self.unseen) for channel in each.channels}

    def read(self, paths: Iterable[str], *, tree: bool = False, sure: bool = True) -> None:
        self.reads += [Touch(path, tree, sure, self.running) for path in self._files(paths)]

    def write(self, paths: Iterable[str], *, tree: bool = False, sure: bool = True) -> None:
        for path in self._files(paths):
            self.writes.append(Touch(path, tree, sure, self.running))
            self.changes = True

    def reach(self, addresses: Iterable[str]) -> None:
        """URLs, `user@host:path` or bare host names."""
        for address in addresses:
            if address.startswith("file://"):
                self.read([address.removeprefix("file://")])
            else:
                self.hosts.append(host_of(address))

    def follow_flags(self, program: str, arguments: Sequence[str], *, leading: bool = False) -> None:
        """A command that a flag runs is listed beside this one, and so needs nothing here."""
        for role, value in flag_operands(program, arguments, leading=leading):
            if role == "unknown":
                self.lose_sight("unknown-flag")
            elif role == "reads":
                self.read([value])
            elif role == "writes":
                self.write([value])
            elif role == "reaches":
                self.reach([value])

    def lose_sight(self, why: Blindness, *channels: Channel) -> None:
        """Of every channel, if none is named."""
        self.unseen.append(Unseen(why, channels or CHANNELS, self.running))

    def _files(self, paths: Iterable[str]) -> list[str]:
        files = []
        for path in paths:
            if path.startswith(("/dev/tcp/", "/dev/udp/")):
                self.reach([path.split("/")[3]])
            elif path not in ("", "-") and not path.startswith(_DEVICES):
                files.append(join_path(self.cwd, path))
        return files
