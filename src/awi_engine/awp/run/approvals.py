"""Asks the person at the terminal, as the user that the system knows them to be."""

import asyncio
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress

from awi_engine.awp.bindings import Bindings
from awi_engine.awp.manifest.model import Approval, Approver
from awi_engine.privacy.sanitize import sanitize

_WIDEST_LABEL = 40  # cells; a longer one pushes only its own line aside


def login_name() -> str:
    """Not from $USER, which anyone can set."""
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return f"uid-{os.getuid()}"


def described(approvers: Iterable[Approver]) -> str:
    return " or ".join(f"role {each.role}" if each.role else f"user {each.user}" for each in approvers)


class Terminal:
    def __init__(self, bindings: Bindings, *, wait: bool) -> None:
        self.user = login_name()
        self._roles, self._wait = bindings.users.get(self.user, []), wait

    def obstacle(self, requirements: Iterable[Approval]) -> str | None:
        """Why this user cannot be asked."""
        if not self._wait:
            return "--no-wait was given"
        if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr)):
            return "there is no terminal to ask on"
        for approvers in (each.approvers for each in requirements if each.approvers):
            if not any(each.user == self.user or each.role in self._roles for each in approvers):
                return f"it is for {described(approvers)}, and the bindings' users give {self.user} no such role"
        return None

    async def ask(self, facts: Sequence[tuple[str, str]]) -> bool:
        """All is shown, however long: what is left out could be what matters."""
        import termios

        facts = [(sanitize(label), text) for label, text in facts]  # the model names a call's arguments
        width = min(max(len(label) for label, _ in facts) + 2, _WIDEST_LABEL)
        lines = [
            f"  {(f'{label}: ' if number == 0 else '').ljust(width)}{'| ' * bool(number)}{line}"
            for label, text in facts
            for number, line in enumerate(sanitize(text, multiline=True).rstrip("\n").split("\n"))
        ]
        termios.tcflush(sys.stdin, termios.TCIFLUSH)  # what was typed earlier answers nothing
        _say("\n".join(["", "Approval needed", *lines, f"Approve as {sanitize(self.user)}? [y/N] "]))
        try:
            answer = await _line()
        except asyncio.CancelledError:
            _say("\n")
            raise
        return answer.strip().lower() in (b"y", b"yes")


def _say(text: str) -> None:
    with suppress(OSError):  # the terminal has gone, which `_line` finds too
        print(text, end="", file=sys.stderr, flush=True)


async def _line() -> bytes:
    loop, descriptor, ready = asyncio.get_running_loop(), sys.stdin.fileno(), asyncio.Event()
    loop.add_reader(descriptor, ready.set)
    try:
        await ready.wait()
        with suppress(OSError):
            if (line := os.read(descriptor, 4096)) or os.isatty(descriptor):
                return line
        raise asyncio.CancelledError  # the terminal has gone, and nobody said no
    finally:
        loop.remove_reader(descriptor)
