"""An agent's SQLite database, read without writing to it, making files beside it, or holding up the agent."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from awi_engine.core.errors import AwiError
from awi_engine.sources.inputs import file_of, shown, unreadable

if TYPE_CHECKING:
    import sqlite3

T = TypeVar("T")
Stamp = tuple[tuple[int, int, int] | None, ...]
_ATTEMPTS = 3


def session_path(file: str, session: str) -> str:
    """Names one session of a database wherever a path is taken."""
    return f"{file}#{session}"


class Snapshot:
    """The database as it stood at one moment."""

    def __init__(self, connection: "sqlite3.Connection", wanted: Collection[str]) -> None:
        self._connection = connection
        connection.text_factory = partial(bytes.decode, errors="replace")
        # `trusted_schema` stays on: no function of ours is there to be called, and with it off an older SQLite
        # refuses a whole database for one index over JSON.
        connection.execute("BEGIN")
        # A view or a virtual table could run any query of the file's author.
        plain = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0")
        self.tables = {name for (name,) in plain if name in wanted}
        connection.set_authorizer(self._authorize)

    def rows(self, query: str, *values: Any) -> Iterator[dict[str, Any]]:
        cursor = self._connection.execute(query, values)
        names = [column[0] for column in cursor.description]
        return (dict(zip(names, row, strict=True)) for row in cursor)

    def _authorize(self, action: int, table: str | None, *_: str | None) -> int:
        import sqlite3

        reads = action == sqlite3.SQLITE_READ and table in self.tables
        allowed = reads or action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION)
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


class Database:
    """The one record of such a file. Its reader asks it for rows."""

    def __init__(self, path: str) -> None:
        self.file = file_of(path)
        self.name = os.path.basename(self.file)
        self.session = path[len(self.file) + 1 :] or None
        self._version: Callable[[], object] = self.stamp
        self._seen: object = self._version()

    def stamp(self) -> Stamp:
        """A running agent writes to the log beside the file, and only now and then to the file."""
        return _stamp(self.file), _stamp(f"{self.file}-wal")

    def watch(self, version: Callable[[], object]) -> None:
        """From now on it counts as changed only when `version` gives something else."""
        self._version, self._seen = version, version()

    def changed(self) -> bool:
        return os.path.exists(self.file) and self._version() != self._seen

    def read(self, tables: Collection[str], work: Callable[[Snapshot], T]) -> T:
        """What `work` makes of `tables`. It can read no others."""
        import sqlite3

        for _ in range(_ATTEMPTS):
            before = self.stamp()
            # With no log, nobody has it open. SQLite would then make a log even to read, and leave it behind.
            at_rest = before[1] is None and not os.path.exists(f"{self.file}-journal")
            address = f"{Path(self.file).absolute().as_uri()}?mode=ro{'&immutable=1' if at_rest else ''}"
            try:
                with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as connection:
                    found = work(Snapshot(connection, tables))
            except (sqlite3.Error, UnicodeError, KeyError) as error:
                if at_rest and self.stamp() != before:
                    continue
                raise self._unreadable(error) from None
            if not at_rest or self.stamp() == before:
                return found
        raise AwiError(f"{shown(self.file)}: changed each time that it was read. Try again.")

    def _unreadable(self, error: Exception) -> AwiError:
        """SQLite's own words may quote the file."""
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY")):
            return unreadable(self.file, OSError("it, or the log beside it, is missing or may not be opened"))
        if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            return AwiError(f"{shown(self.file)}: another program has locked the database. Try again.")
        return AwiError(f"{shown(self.file)}: the database is damaged, or its tables are not as we know them.")


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
