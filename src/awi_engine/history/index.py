"""The SQLite cache of summaries. It is rebuilt when damaged, and done without when it cannot be used."""

import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from functools import cache
from typing import TypeVar

from msgspec import MsgspecError, Struct, msgpack

from awi_engine.analysis import price_list
from awi_engine.core.config import Config
from awi_engine.core.storage import cache_folder, digest
from awi_engine.history.summary import RunSummary

T = TypeVar("T")
Stamp = tuple[int, ...]
Sources = tuple[str, ...]

_PATIENCE = 5  # seconds to wait for another command's write
_EDITIONS_KEPT = 3  # so that two configs, or two installations, do not undo each other's work
_TABLE = """
    CREATE TABLE IF NOT EXISTS entries (
        edition TEXT, sources BLOB, at_home INTEGER, run_ids TEXT, checksum INTEGER, entry BLOB,
        PRIMARY KEY (edition, sources)
    )"""
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class Entry(Struct, array_like=True):
    """What some files came to when they were last read."""

    sources: Sources
    files: list[str]
    stamps: dict[str, Stamp]  # of the files, and of the folders in which more of them may appear
    runs: list[RunSummary]
    at_home: bool = False


_decode = msgpack.Decoder(Entry).decode


@cache
def _code_edition() -> str:
    """Changes with any file of the engine, and so with every release."""
    stamps = []
    waiting = [os.path.dirname(os.path.dirname(__file__))]
    for folder in waiting:
        for entry in os.scandir(folder):
            if entry.name.endswith(".py"):
                status = entry.stat()
                stamps.append((entry.path, status.st_size, status.st_mtime_ns))
            elif entry.name != "__pycache__" and entry.is_dir():
                waiting.append(entry.path)
    return digest(sorted(stamps))


class Index:
    """A connection lasts for one question, so none is open when workers are forked."""

    def __init__(self, config: Config, log_config: object = None) -> None:
        self._path = cache_folder() / "history.sqlite"
        self._edition = digest([_code_edition(), price_list.edition(), config, log_config])

    def entries(self, *, at_home: bool = False) -> dict[Sources, Entry]:
        """Those made by this version, with these prices and settings."""
        rows = self._ask(
            "SELECT checksum, entry FROM entries WHERE edition = ? AND at_home >= ?", self._edition, at_home
        )
        return {entry.sources: entry for entry in _sound(rows)}

    def sources_of(self, run_id: str) -> set[Sources]:
        """Where any version has seen a run."""
        rows = self._ask("SELECT sources FROM entries WHERE instr(run_ids, ?)", run_id)
        return {tuple(map(os.fsdecode, key.split(b"\0"))) for (key,) in rows if type(key) is bytes}

    def update(self, entries: Iterable[Entry], gone: Iterable[Sources] = ()) -> None:
        rows = []
        for entry in entries:
            with suppress(UnicodeEncodeError, OverflowError):  # a name or a count that it cannot hold: read each time
                packed, ids = msgpack.encode(entry), " ".join(run.id for run in entry.runs)
                rows.append((self._edition, _key(entry.sources), entry.at_home, ids, zlib.crc32(packed), packed))
        keys = [(_key(sources),) for sources in gone]

        def write(database: sqlite3.Connection) -> None:
            database.execute("PRAGMA synchronous = OFF")  # a crash costs only the time to read the logs again
            database.execute("PRAGMA secure_delete = FAST")
            with database:
                database.executemany("DELETE FROM entries WHERE sources = ?", keys)
                database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?)", rows)
                database.execute(
                    """DELETE FROM entries WHERE edition IN (
                           SELECT edition FROM entries GROUP BY edition ORDER BY max(rowid) DESC LIMIT -1 OFFSET ?)""",
                    (_EDITIONS_KEPT,),
                )

        if rows or keys:
            self._use(write)

    def _ask(self, query: str, *values: object) -> list[tuple[object, ...]]:
        if not os.path.exists(self._path):
            return []
        return self._use(lambda database: database.execute(query, values).fetchall()) or []

    def _use(self, work: Callable[[sqlite3.Connection], T]) -> T | None:
        for _ in range(2):
            try:
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with suppress(FileExistsError):  # closing a file that another thread has open would drop its locks
                    self._path.touch(mode=0o600, exist_ok=False)
                with closing(sqlite3.connect(self._path, timeout=_PATIENCE)) as database:
                    database.execute(_TABLE)
                    return work(database)
            except (sqlite3.Error, UnicodeDecodeError) as error:
                if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF not in _DAMAGED:
                    break
                with suppress(OSError):
                    self._path.unlink()
            except OSError:
                break
        return None


def _key(sources: Sources) -> bytes:
    return b"\0".join(map(os.fsencode, sources))


def _sound(rows: Iterable[tuple[object, ...]]) -> Iterator[Entry]:
    """SQLite does not notice damage inside a value."""
    for checksum, packed in rows:
        if type(packed) is bytes and zlib.crc32(packed) == checksum:
            with suppress(MsgspecError):
                yield _decode(packed)
