"""A session so far: the end of its transcript, or all of it."""

import os

from awi_engine.core.errors import NotATraceError
from awi_engine.core.model import Trace
from awi_engine.loading.run import Options, Run
from awi_engine.sources.inputs import Input, unreadable

# The longest cycle that is a finding takes 48 calls, and agents write up to eight lines for each.
TAIL_LINES, TAIL_BYTES = 400, 16 * 2**20
_BLOCK = 2**18


def recent(path: str) -> Trace | None:
    """Without its subagents' files. None if nothing is recorded yet."""
    if not os.path.isfile(path):
        return None
    try:
        return _trace(Input("<transcript>", data=_tail(path)))
    except OSError as error:
        raise unreadable(path, error) from None


def whole(path: str) -> Trace | None:
    return _trace(Input(path)) if os.path.exists(path) else None


def _tail(path: str) -> bytes:
    """The last lines, after the first, which may be all that tells the format."""
    with open(path, "rb") as file:
        first = file.readline(TAIL_BYTES)
        at = end = file.seek(0, os.SEEK_END)
        blocks: list[bytes] = []
        lines, is_document = 0, first.strip() in (b"{", b"[")
        while at > len(first) and (lines <= TAIL_LINES or is_document) and end - at < TAIL_BYTES:
            size = min(_BLOCK, at - len(first))
            at = file.seek(at - size)
            blocks.append(file.read(size))
            lines += blocks[-1].count(b"\n")
    tail = b"".join(reversed(blocks))
    return first + (tail if at <= len(first) else tail.partition(b"\n")[2])


def _trace(source: Input) -> Trace | None:
    run = Run([source], Options(), growing=True)
    try:
        run.read()
    except NotATraceError:
        if any(cursor.damage or cursor.failure for cursor in run.cursors.values()):
            raise
        return None  # it holds only the agent's bookkeeping so far
    return next((trace for trace in reversed(run.traces()) if source.path in trace.files), None)
