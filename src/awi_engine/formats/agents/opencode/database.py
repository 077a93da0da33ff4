"""OpenCode's SQLite databases, of version 1 and 2."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Origin
from awi_engine.formats.agents.opencode.session import Session
from awi_engine.formats.agents.session_database import Catalogue, SessionDatabaseReader, object_in
from awi_engine.formats.fields import count, mapping, text
from awi_engine.sources.database import Database, Snapshot

# Through indexes alone, as the tables can hold gigabytes. A tool that ends changes only its part.
_LATEST_CHANGE = {
    1: """SELECT time_updated, (SELECT max(time_updated) FROM part WHERE message_id = message.id) FROM message
          WHERE session_id = ? ORDER BY time_created DESC, id DESC LIMIT 3""",
    2: "SELECT time_updated FROM session_message WHERE session_id = ? ORDER BY seq DESC LIMIT 3",
}


class DatabaseReader(SessionDatabaseReader):
    agent, tables = "opencode", ("session", "message", "part", "session_v2", "session_message", "session_part")

    @staticmethod
    def list_sessions(snapshot: Snapshot) -> Catalogue | None:
        """An upgraded database may keep the tables of version 1, out of date."""
        version = 2 if snapshot.tables >= {"session_v2", "session_message"} else 1
        if version == 1 and not snapshot.tables >= {"session", "message", "part"}:
            return None
        catalogue = Catalogue(version)
        listed = snapshot.rows("SELECT * FROM session_v2" if version == 2 else "SELECT * FROM session")
        for own, row in {row["id"]: row for row in listed if text(row.get("id"))}.items():
            times = [time for latest in snapshot.rows(_LATEST_CHANGE[version], own) for time in latest.values()]
            catalogue.add(own, row, max(count(time) or 0 for time in (row.get("time_updated"), *times)))
        return catalogue

    def read_sessions(
        self, database: Database, catalogue: Catalogue, wanted: list[str], origin: Origin
    ) -> Iterator[Session]:
        contents = database.read(self.tables, partial(_contents, catalogue.version, wanted))
        for own, messages in zip(wanted, contents, strict=True):
            session = Session(self.warn)
            session.writer = (
                "kilo-code" if database.name.startswith("kilo") or Path(database.file).parent.name == "kilo" else None
            )
            session.describe(_info(catalogue.rows[own], catalogue.version), origin)
            for message in messages:
                if message is None:
                    self.warn(DamageKind.UNREADABLE_MESSAGE, origin)
                else:
                    session.message(message, origin)
            yield session


def _info(row: dict[str, Any], version: int) -> dict[str, Any]:
    """A session's row as an export has it."""
    get = row.get
    tokens = {name: get(f"tokens_{name}") for name in ("input", "output", "reasoning")}
    return {
        **{name: get(name) for name in ("id", "version", "agent", "title")},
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
        parts.setdefault(row["message_id"], []).append(object_in(row["data"]))
    for row in snapshot.rows("SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id", own):
        info = object_in(row["data"])
        yield info and {"info": info | {"id": row["id"]}, "parts": parts.get(row["id"], [])}


def _messages_2(snapshot: Snapshot, own: str) -> Iterator[Any]:
    unfinished: dict[Any, list[Any]] = {}  # the parts of a reply that is still coming
    if "session_part" in snapshot.tables:
        for row in snapshot.rows("SELECT * FROM session_part WHERE session_id = ? ORDER BY message_id, ordinal", own):
            unfinished.setdefault(row["message_id"], []).append({"type": row["type"]} | mapping(object_in(row["data"])))
    for row in snapshot.rows("SELECT id, type, data FROM session_message WHERE session_id = ? ORDER BY seq", own):
        message = object_in(row["data"])
        content = mapping(message).get("content") or unfinished.get(row["id"])
        yield message and message | {"id": row["id"], "type": row["type"], "content": content}
