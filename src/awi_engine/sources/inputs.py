"""From the paths that a user names to the files to read."""

import io
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from msgspec import Struct

from awi_engine.core.errors import AwiError, LimitError
from awi_engine.core.limits import MAX_DOCUMENT_BYTES

STDIN = "-"
SQLITE = b"SQLite format 3\0"
TRACE_NAME = re.compile(
    r"\.(?:jsonl?|ndjson|traj|binpb|eval)(?:\.(?:gz|zstd?|xz|bz2|br|lz[4o]?|lzma|sz|zip|z))*$", re.IGNORECASE
)


class Input(Struct, frozen=True):
    path: str  # absolute with links followed, or a label where `data` is set
    named: bool = True  # false for a file found in a folder
    data: bytes | None = None  # what a pipe held: it cannot be read twice
    runs: frozenset[str] = frozenset()  # if any, the ids of the only runs in it that are wanted

    def size(self) -> int:
        """In bytes, as stored."""
        return os.path.getsize(file_of(self.path)) if self.data is None else len(self.data)


class RunFile(str):
    """The path that a run's id stands for. Other runs in that file are left out."""

    run: str

    def __new__(cls, path: str, run: str = "") -> "RunFile":
        file = super().__new__(cls, path)
        file.run = run
        return file


def shown(path: str) -> str:
    """A path as its user would type it."""
    here = os.getcwd()
    return path.removeprefix(here + os.sep)


def file_of(path: str) -> str:
    """The file that holds what `path` names: `FILE#SESSION` is one session of a database."""
    file, mark, _ = path.rpartition("#")
    return file if mark and not os.path.exists(path) and first_bytes(file) == SQLITE else path


def first_bytes(path: str) -> bytes:
    """As many as tell a database. None of what is no regular file: opening a pipe could wait for ever."""
    try:
        if not os.path.isfile(path):
            return b""
        with open(path, "rb", buffering=0) as file:
            return file.read(len(SQLITE))
    except OSError:
        return b""


def unreadable(path: str, error: OSError) -> AwiError:
    return AwiError(f"{shown(path)}: cannot be read: {error.strerror or error}.")


def find_inputs(paths: Iterable[str | os.PathLike[str]], *, suffix: str = "") -> list[Input]:
    """Each file once, in an order that does not depend on the order of `paths`."""
    found: dict[str, Input] = {}
    for path in [os.fspath(path) for path in paths]:
        try:
            for entry in _expand(path, suffix):
                earlier = found.get(entry.path)
                if isinstance(path, RunFile) and (earlier is None or earlier.runs):
                    entry = Input(entry.path, runs=frozenset([path.run, *(earlier.runs if earlier else ())]))
                if entry.named or earlier is None or earlier.runs:
                    found[entry.path] = entry
        except OSError as error:
            raise unreadable(path, error) from None
    return [found[path] for path in sorted(found)]


def _expand(path: str, suffix: str) -> Iterator[Input]:
    if path == STDIN:
        yield _piped("<stdin>", sys.stdin.buffer if sys.stdin else io.BytesIO())
        return
    if not suffix and (file := file_of(path)) != path:
        yield Input(os.path.realpath(file) + path[len(file) :])
        return
    mode = os.stat(path).st_mode
    if stat.S_ISDIR(mode):
        yield from (Input(file, named=False) for file in _walk(path, suffix))
    elif not path.lower().endswith(suffix):
        raise AwiError(f"{path}: expected a {suffix} file or a folder.")
    elif stat.S_ISREG(mode):
        yield Input(os.path.realpath(path))
    else:
        with open(path, "rb") as pipe:
            yield _piped(path, pipe)


def _piped(label: str, pipe: BinaryIO) -> Input:
    """Read by lines, so that an endless one is refused before it fills the memory."""
    data = io.BytesIO()
    while line := pipe.readline(MAX_DOCUMENT_BYTES + 1):
        if len(line) > MAX_DOCUMENT_BYTES:
            raise LimitError(f"{label}: one line is larger than the limit of {MAX_DOCUMENT_BYTES // 2**20} MiB.")
        data.write(line)
    return Input(label, data=data.getvalue())


def _walk(top: str, suffix: str) -> Iterator[str]:
    waiting = [os.path.realpath(top)]
    seen = set(waiting)
    while waiting:
        folder = waiting.pop()
        try:
            entries = list(os.scandir(folder))
        except OSError:
            yield folder  # opening it fails in turn, so it is reported like any unreadable file
            continue
        for entry in entries:
            path = os.path.realpath(entry) if entry.is_symlink() else entry.path
            if not os.path.isdir(path):
                if entry.name.lower().endswith(suffix):
                    yield path
            elif path not in seen:
                seen.add(path)
                waiting.append(path)
