"""Cursors for files that are not JSON text: a database, and an evaluation's archive."""

import io
from collections.abc import Iterator
from typing import BinaryIO, Literal

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.errors import AwiError
from awi_engine.core.model import Origin
from awi_engine.sources.cursor import Cursor
from awi_engine.sources.database import Database
from awi_engine.sources.inputs import Input, file_of, unreadable
from awi_engine.sources.records import Record


class DatabaseCursor(Cursor):
    """Its one record is the database, of which a reader asks what it needs."""

    _database: Database | None = None

    def change(self) -> Literal["none", "grew", "replaced"]:
        return "replaced" if self._database and self._database.changed() else "none"

    def head(self) -> bytes:
        return Cursor(Input(file_of(self.source.path), data=self.source.data)).head()

    def records(self, *, growing: bool = False) -> Iterator[Record | None]:
        if self.source.data is not None:
            raise AwiError(f"{self.source.path}: a database cannot be read from a pipe. Name its file.")
        self._database = Database(self.source.path)
        yield Record(self._database, Origin(self.source.path))


class EvaluationCursor(Cursor):
    """Its records are the header, and then the samples."""

    def records(self, *, growing: bool = False) -> Iterator[Record | None]:
        from awi_engine.sources.archive import evaluation

        origin = Origin(self.source.path)
        try:
            self._stamp = self._stat()
            with _raw(self.source) as file:
                for member in evaluation(file, self.source):
                    if member is None:
                        self.damage.append(Damage(DamageKind.UNREADABLE_MEMBER, origin))
                    yield None if member is None else Record(member, origin)
        except OSError as error:
            raise unreadable(self.source.path, error) from None

    def head(self) -> bytes:
        return b"PK"


def holds_evaluation(source: Input) -> bool:
    """A zip that is named as one and cannot be opened is a damaged evaluation, and no stray archive."""
    from awi_engine.sources.archive import is_evaluation

    with _raw(source) as file:
        return source.path.lower().endswith(".eval") or is_evaluation(file)


def _raw(source: Input) -> BinaryIO:
    return open(source.path, "rb") if source.data is None else io.BytesIO(source.data)
