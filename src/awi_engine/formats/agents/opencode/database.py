"""OpenCode's SQLite databases, of version 1 and 2. They hold credentials too, in tables that are never read."""

from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import Any

from msgspec import Struct

from awi_engine.core.damage import DamageKind
from awi_engine.core.errors import AwiError, LimitError, NotATraceError
from awi_engine.core.jsontext import parse
from awi_engine.core.profiles import Profile
from awi_engine.core.times import MILLISECOND
from awi_engine.formats.agents.opencode.session import Session
from awi_engine.formats.agents.session_reader import SessionReader
from awi_engine.formats.agents.transcript import Transcript
from awi_engine.formats.fields import count, mapping, text
from awi_engine.sources.database import Database, Snapshot, Stamp, session_path
from awi_engine.sources.inputs import shown
from awi_engine.sources.records import Record

_TABLES = ("session", "message", "part", "session_v2", "session_message", "session_part")
# Through indexes alone, as the tables can hold gigabytes. A tool that ends changes only its part.
_LATEST_CHANGE = {
    1: """SELECT time_updated, (SELECT max(time_updated) FROM part WHERE message_id = message.id) FROM message
          WHERE session_id = ? ORDER BY time_created DESC, id DESC LIMIT 3""",
    2: "SELECT time_updated FROM session_message WHERE session_id = ? ORDER BY seq DESC LIMIT 3",
}


class _Catalogue(Struct):
    version: int
    rows: dict[str, dict[str, Any]]  # by session
    children: dict[str, list[str]]
    changed: dict[str, int]  # in milliseconds

    def family(self, top: str) -> list[str]:
        members = [top]
        for member in members:
            members += [child for child in self.children.get(member, ()) if child != top]
        return members

    def tops(self) -> list[str]:
        tops = [own for own, row in self.rows.items() if row.get("parent_id") not in self.rows]
        reached = {member for top in tops for member in self.family(top)}
        return tops + [own for own in self.rows if own not in reached]  # which claim to descend from each other

    def modified(self, top: str) -> int:
        return max(self.changed.get(member, 0) for member in self.family(top)) * MILLISECOND


class DatabaseReader(SessionReader[Session]):
    agent = "opencode"

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._sessions: list[Session] = []

    @classmethod
    def recognises(cls, value: Any) -> bool:
        return type(value) is Database and _catalogue(value) is not None

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        return False

    @classmethod
    def sessions_in(cls, file: str) -> Iterator[tuple[str, int, int]]:
        try:
            catalogue = _catalogue(Database(file))
        except AwiError:  # listed whole, so that opening it says what is wrong
            yield from super().sessions_in(file)
            return
        if catalogue:
            yield from ((session_path(file, top), catalogue.modified(top), 0) for top in catalogue.tops())

    @staticmethod
    def project_of(path: str) -> str | None:
        database = Database(path)
        catalogue = _catalogue(database) if database.session else None
        return text(catalogue.rows.get(database.session or "", {}).get("directory")) if catalogue else None

    def add(self, record: Record) -> None:
        database, origin = record.value, record.origin
        if (catalogue := _catalogue(database)) is None:
            raise NotATraceError(f"{shown(database.file)}: is no longer a database of OpenCode.")
        if database.session and database.session not in catalogue.rows:
            raise AwiError(f"{shown(origin.file)}: the database has no such session.")
        wanted = catalogue.family(database.session) if database.session else list(catalogue.rows)
        if database.session:
            database.watch(partial(_modified, database, database.session))
        contents = database.read(_TABLES, partial(_contents, catalogue.version, wanted))
        for own, messages in zip(wanted, contents, strict=True):
            session = Session(self.warn)
            session.writer = "kilo-code" if database.name.startswith("kilo") else None
            session.describe(_info(catalogue.rows[own], catalogue.version), origin)
            for message in messages:
                if message is None:
                    self.warn(DamageKind.UNREADABLE_MESSAGE, origin)
                else:
                    session.message(message, origin)
            self._sessions.append(session)

    def transcripts(self) -> Iterable[Transcript]:
        return self._sessions


def holds(file: str, session: str) -> bool:
    try:
        catalogue = _catalogue(Database(file))
    except AwiError:
        return False
    return catalogue is not None and session in catalogue.rows


def _modified(database: Database, top: str) -> int | None:
    catalogue = _catalogue(database)
    return catalogue.modified(top) if catalogue else None


def _catalogue(database: Database) -> _Catalogue | None:
    return _catalogue_at(database.file, database.stamp())


@lru_cache(maxsize=8)
def _catalogue_at(file: str, _stamp: Stamp) -> _Catalogue | None:
    return Database(file).read(_TABLES, _list_sessions)


def _list_sessions(snapshot: Snapshot) -> _Catalogue | None:
    """An upgraded database may keep the tables of version 1, out of date."""
    version = 2 if snapshot.tables >= {"session_v2", "session_message"} else 1
    if version == 1 and not snapshot.tables >= {"session", "message", "part"}:
        return None
    listed = snapshot.rows("SELECT * FROM session_v2" if version == 2 else "SELECT * FROM session")
    catalogue = _Catalogue(version, {row["id"]: row for row in listed if text(row.get("id"))}, {}, {})
    for own, row in catalogue.rows.items():
        if parent := text(row.get("parent_id")):
            catalogue.children.setdefault(parent, []).append(own)
        times = [time for latest in snapshot.rows(_LATEST_CHANGE[version], own) for time in latest.values()]
        catalogue.changed[own] = max(count(time) or 0 for time in (row.get("time_updated"), *times))
    return catalogue


def _info(row: dict[str, Any], version: int) -> dict[str, Any]:
    """A session's row as an export has it."""
    get = row.get
    tokens = {name: get(f"tokens_{name}") for name in ("input", "output", "reasoning")}
    return {
        **{name: get(name) for name in ("id", "version", "agent")},
        **({"location": {"directory": get("directory")}} if version == 2 else {"directory": get("directory")}),
        "parentID": get("parent_id"),
        "time": {"created": get("time_created")},
        "tokens": tokens | {"cache": {"read": get("tokens_cache_read"), "write": get("tokens_cache_write")}},
    }


def _contents(version: int, sessions: list[str], snapshot: Snapshot) -> list[list[Any]]:
    """Each session's messages as an export has them, with None for one that cannot be read."""
    return [list((_messages_2 if version == 2 else _messages_1)(snapshot, own)) for own in sessions]


def _messages_1(snapshot: Snapshot, own: str) -> Iterator[Any]:
    parts: dict[Any, list[Any]] = {}
    for row in snapshot.rows("SELECT message_id, data FROM part WHERE session_id = ? ORDER BY id", own):
        parts.setdefault(row["message_id"], []).append(_object(row["data"]))
    for row in snapshot.rows("SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id", own):
        info = _object(row["data"])
        yield info and {"info": info | {"id": row["id"]}, "parts": parts.get(row["id"], [])}


def _messages_2(snapshot: Snapshot, own: str) -> Iterator[Any]:
    unfinished: dict[Any, list[Any]] = {}  # the parts of a reply that is still coming
    if "session_part" in snapshot.tables:
        for row in snapshot.rows("SELECT * FROM session_part WHERE session_id = ? ORDER BY message_id, ordinal", own):
            unfinished.setdefault(row["message_id"], []).append({"type": row["type"]} | mapping(_object(row["data"])))
    for row in snapshot.rows("SELECT id, type, data FROM session_message WHERE session_id = ? ORDER BY seq", own):
        message = _object(row["data"])
        content = mapping(message).get("content") or unfinished.get(row["id"])
        yield message and message | {"id": row["id"], "type": row["type"], "content": content}


def _object(data: Any) -> dict[str, Any] | None:
    try:
        return mapping(parse(data)) or None if type(data) is str or type(data) is bytes else None
    except (ValueError, LimitError):
        return None
