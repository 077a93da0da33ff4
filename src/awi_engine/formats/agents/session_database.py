"""A database of sessions. It holds credentials too, in tables that are never read."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import Any, ClassVar

from msgspec import Struct

from awi_engine.core.errors import AwiError, LimitError, NotATraceError
from awi_engine.core.jsontext import parse
from awi_engine.core.model import Origin
from awi_engine.core.profiles import Profile
from awi_engine.core.times import MILLISECOND
from awi_engine.formats.agents.session_reader import SessionReader
from awi_engine.formats.agents.transcript import Transcript
from awi_engine.formats.fields import mapping, text
from awi_engine.sources.database import Database, Snapshot, Stamp, session_path
from awi_engine.sources.inputs import shown
from awi_engine.sources.records import Record


class Catalogue(Struct):
    """What can be told of every session without reading its messages."""

    version: int = 1  # of the tables
    rows: dict[str, dict[str, Any]] = {}  # by session, with its `directory` and `parent_id`
    children: dict[str, list[str]] = {}
    changed: dict[str, int] = {}  # in milliseconds

    def add(self, own: str, row: dict[str, Any], changed: int) -> None:
        self.rows[own], self.changed[own] = row, changed
        if parent := text(row.get("parent_id")):
            self.children.setdefault(parent, []).append(own)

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


class SessionDatabaseReader(SessionReader[Transcript]):
    tables: ClassVar[tuple[str, ...]]  # the only ones that it can read

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._sessions: list[Transcript] = []

    @staticmethod
    @abstractmethod
    def list_sessions(snapshot: Snapshot) -> Catalogue | None:
        """None for another program's database."""

    @abstractmethod
    def read_sessions(
        self, database: Database, catalogue: Catalogue, wanted: list[str], origin: Origin
    ) -> Iterable[Transcript]: ...

    @classmethod
    def catalogue(cls, database: Database) -> Catalogue | None:
        return _catalogue_at(cls, database.file, database.stamp())

    @classmethod
    def recognises(cls, value: Any) -> bool:
        return type(value) is Database and cls.catalogue(value) is not None

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        return False

    @classmethod
    def sessions_in(cls, file: str) -> Iterator[tuple[str, int, int]]:
        try:
            catalogue = cls.catalogue(Database(file))
        except AwiError:  # listed whole, so that opening it says what is wrong
            yield from super().sessions_in(file)
            return
        if catalogue:
            yield from ((session_path(file, top), catalogue.modified(top), 0) for top in catalogue.tops())

    @classmethod
    def project_of(cls, path: str) -> str | None:
        database = Database(path)
        catalogue = cls.catalogue(database) if database.session else None
        return text(catalogue.rows.get(database.session or "", {}).get("directory")) if catalogue else None

    @classmethod
    def holds(cls, file: str, session: str) -> bool:
        try:
            catalogue = cls.catalogue(Database(file))
        except AwiError:
            return False
        return catalogue is not None and session in catalogue.rows

    def add(self, record: Record) -> None:
        database, origin = record.value, record.origin
        if (catalogue := self.catalogue(database)) is None:
            raise NotATraceError(f"{shown(database.file)}: is no longer a database of sessions.")
        if database.session and database.session not in catalogue.rows:
            raise AwiError(f"{shown(origin.file)}: the database has no such session.")
        wanted = catalogue.family(database.session) if database.session else list(catalogue.rows)
        if database.session:
            database.watch(partial(self._modified, database, database.session))
        self._sessions += self.read_sessions(database, catalogue, wanted, origin)

    @classmethod
    def _modified(cls, database: Database, top: str) -> int | None:
        catalogue = cls.catalogue(database)
        return catalogue.modified(top) if catalogue else None

    def transcripts(self) -> Iterable[Transcript]:
        return self._sessions


@lru_cache(maxsize=8)
def _catalogue_at(reader: type[SessionDatabaseReader], file: str, _stamp: Stamp) -> Catalogue | None:
    return Database(file).read(reader.tables, reader.list_sessions)


def object_in(cell: Any) -> dict[str, Any] | None:
    try:
        return mapping(parse(cell)) or None if type(cell) is str or type(cell) is bytes else None
    except (ValueError, LimitError):
        return None
