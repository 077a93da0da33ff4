"""OpenClaw's database, whose rows are the lines of pi's sessions."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.limits import INFLATED_BYTES, INFLATED_VALUES
from awi_engine.core.model import Origin
from awi_engine.formats.agents.pi import Session
from awi_engine.formats.agents.session_database import Catalogue, SessionDatabaseReader, object_in
from awi_engine.formats.agents.transcript import Transcript
from awi_engine.formats.fields import count, dig, text
from awi_engine.sources.compression import count_values, swollen
from awi_engine.sources.database import Database, Snapshot
from awi_engine.sources.records import Record

_EVENTS = "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq"
_LARGEST_EVENT = 2**22  # of the compressed ones, as its table demands


class OpenClawReader(SessionDatabaseReader):
    agent, tables = "openclaw", ("transcript_events", "session_windows")

    @staticmethod
    def list_sessions(snapshot: Snapshot) -> Catalogue | None:
        if "transcript_events" not in snapshot.tables:
            return None
        catalogue, kinship = Catalogue(), _kinship(snapshot)
        for row in snapshot.rows("SELECT DISTINCT session_id FROM transcript_events"):
            if own := text(row["session_id"]):
                first, last = (next(snapshot.rows(f"{_EVENTS} {end} LIMIT 1", own), {}) for end in ("ASC", "DESC"))
                directory = dig(object_in(first.get("event_json")), "cwd")
                catalogue.add(own, {"directory": directory} | kinship.get(own, {}), count(last.get("created_at")) or 0)
        return catalogue

    def read_sessions(
        self, database: Database, catalogue: Catalogue, wanted: list[str], origin: Origin
    ) -> Iterator[Transcript]:
        unpacked = _Unpacker(database)
        for own in wanted:
            session = Session(self.warn)
            session.id = own
            if (parent := catalogue.rows[own].get("parent_id")) in catalogue.rows:
                session.parent_id = parent
                session.enclose(origin, None, "subagent", own)
            for row in database.read(self.tables, partial(_rows, own)):
                if event := object_in(row.get("event_json") or unpacked(row.get("event_zstd"))):
                    session.add(Record(event, origin))
                else:
                    self.warn(DamageKind.UNREADABLE_MESSAGE, origin)
            session.writer = self.agent
            for child in catalogue.children.get(own, ()):
                if call := session.spawned.get(catalogue.rows[child]["key"]):
                    session.started[child] = call
            yield session


def _kinship(snapshot: Snapshot) -> dict[str, dict[str, Any]]:
    """Each subagent's `key` and `parent_id`. A key outlives a reset, so the parent is the session that had it then."""
    if "session_windows" not in snapshot.tables:
        return {}
    holders: dict[str | None, str] = {}
    kinship: dict[str, dict[str, Any]] = {}
    for row in sorted(
        snapshot.rows("SELECT * FROM session_windows"), key=lambda row: count(row.get("created_at")) or 0
    ):
        own, key = text(row.get("session_id")), text(row.get("session_key"))
        if own and key:
            if parent := holders.get(text(row.get("spawned_by"))):
                kinship[own] = {"key": key, "parent_id": parent}
            holders[key] = own
    return kinship


def _rows(own: str, snapshot: Snapshot) -> list[dict[str, Any]]:
    return list(snapshot.rows(_EVENTS, own))


class _Unpacker:
    """A large event is compressed. All of them together may swell as far as a file of the database's size."""

    def __init__(self, database: Database) -> None:
        self._file, size = database.file, sum(stamp[1] for stamp in database.stamp() if stamp)
        self._most_bytes, self._most_values = INFLATED_BYTES.for_size(size), INFLATED_VALUES.for_size(size)
        self._bytes = self._values = 0

    def __call__(self, cell: Any) -> bytes | None:
        import zstandard

        try:
            event = zstandard.ZstdDecompressor().stream_reader(cell).read(_LARGEST_EVENT)
        except (zstandard.ZstdError, TypeError):
            return None
        self._bytes += len(event)
        self._values += count_values(event)
        if self._bytes > self._most_bytes:
            raise swollen(self._file, f"{self._most_bytes >> 20:,} MiB")
        if self._values > self._most_values:
            raise swollen(self._file, f"{self._most_values:,} JSON values")
        return event
