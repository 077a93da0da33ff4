"""Runs a command on our terminal, and outlives it."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence

from awi_engine.core.errors import AwiError

_FROM_KEYS = ("SIGINT", "SIGQUIT")
_PASSED_ON = (*_FROM_KEYS, "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")


def run(words: Sequence[str], environment: Mapping[str, str], *, spare_stdout: bool) -> int:
    """Its exit code, or minus the signal that ended it. With `spare_stdout` it prints to standard error."""
    child: subprocess.Popen[bytes] | None = None
    early: list[int] = []

    def pass_on(number: int, _: object) -> None:
        if child is None:
            early.append(number)
        elif signal.Signals(number).name not in _FROM_KEYS or not _in_foreground():  # else the terminal has told it
            child.send_signal(number)

    numbers = [getattr(signal, name) for name in _PASSED_ON if hasattr(signal, name)]
    # What is ignored, as under nohup, stays so for the child.
    usual = {each: signal.signal(each, pass_on) for each in numbers if signal.getsignal(each) is not signal.SIG_IGN}
    try:
        program = shutil.which(words[0]) or words[0]  # Windows would not find a .cmd by itself
        try:
            child = subprocess.Popen(
                [program, *words[1:]], env=environment, stdout=sys.stderr if spare_stdout else None
            )
        except OSError as error:
            raise AwiError(f"{words[0]}: could not be run: {error.strerror}.") from None
        for number in early:
            child.send_signal(number)
        return child.wait()
    finally:
        for each, handler in usual.items():
            signal.signal(each, handler)


def _in_foreground() -> bool:
    if sys.platform == "win32":
        return True
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
