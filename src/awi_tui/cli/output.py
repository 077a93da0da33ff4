"""Results go to standard output or a new file; progress and errors to standard error."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from awi_engine.core.errors import AwiError
from awi_engine.privacy.sanitize import sanitize

STDOUT = "-"


def complain(message: str) -> None:
    if sys.stderr is not None:
        with suppress(OSError):
            print(sanitize(message, multiline=True), file=sys.stderr, flush=True)


def color_allowed(no_color: bool) -> bool:
    return not no_color and not os.environ.get("NO_COLOR")


def wants_color(no_color: bool, output: str | None) -> bool:
    return color_allowed(no_color) and output is None and on_terminal()


def on_terminal() -> bool:
    return sys.stdout is not None and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


@contextmanager
def fitted(*, to_file: bool) -> Iterator[None]:
    """Text that is laid out meanwhile fits the terminal, if that is where it goes."""
    if to_file or not on_terminal():
        yield
        return
    from shutil import get_terminal_size

    from awi_engine.results.layout import TERMINAL_WIDTH, WIDTH

    token = TERMINAL_WIDTH.set(get_terminal_size((WIDTH, 0)).columns)
    try:
        yield
    finally:
        TERMINAL_WIDTH.reset(token)


def check_output(path: str | None) -> str | None:
    """Asked before the work is done, and again after it."""
    if path is None or path == STDOUT:
        return path
    if not path:
        raise AwiError("--output needs a file's name, and was given an empty one.")
    if os.path.lexists(path):
        raise AwiError(f"{path}: already exists, and --output never overwrites.")
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise AwiError(f"{path}: could not be written: its folder does not exist.")
    return path


def emit(result: str | bytes, output: str | None = None) -> bool:
    """Returns false if whoever read standard output has gone, which is no error."""
    data = result.encode(errors="backslashreplace") if isinstance(result, str) else result
    if output is not None and output != STDOUT:
        from awi_engine.core.storage import write_new

        check_output(output)
        write_new(output, data)
        return True
    if sys.stdout is None:
        raise AwiError("Standard output is closed.")
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except OSError as error:
        abandon_stdout()
        if isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL):
            return False
        raise AwiError(f"Standard output could not be written: {error.strerror}.") from None
    return True


def abandon_stdout() -> None:
    """After a failed write, which Python would otherwise try, and report, again on exit."""
    if sys.stdout is not None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def progress_line() -> Iterator[Any]:
    """A `progress` for `survey` that shows on a terminal, once the work has taken a moment."""
    began = shown = time.monotonic()

    def progress(done: int, total: int, _: object) -> None:
        nonlocal shown
        if (now := time.monotonic()) - shown > 0.2:
            shown = now
            print(f"\r\x1b[K{done:,} of {total:,} files", end="", file=sys.stderr, flush=True)

    try:
        yield progress if sys.stderr is not None and sys.stderr.isatty() else None
    finally:
        if shown != began:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
