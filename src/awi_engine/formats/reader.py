"""What every format implements."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.model import Origin, Trace
from awi_engine.core.profiles import Profile
from awi_engine.formats.fields import dig, objects, text
from awi_engine.sources.peek import peek
from awi_engine.sources.records import Record

EXPORT_KEY = "awi.trace"  # marks a trace that we exported, in its metadata or resource: see exported.py
_OPENING_LINES = 50


class Sketch:
    """A trace that still grows. Its rows can be shown from `rough`, before the slow work on the whole of it."""

    def __init__(self, rough: Trace, finish: Callable[[], Trace] | None = None) -> None:
        """`finish` may be called from another thread, while the reader goes on."""
        self.rough = rough
        self.finished: Callable[[], Trace] = cache(finish) if finish else lambda: rough


class Reader(ABC):
    """Is fed the records of one run: one file, or several that share a trace, in any order of files.

    While a file is followed, `add` and `traces` take turns, so `traces` must leave the reader able to go on.
    A record may hold any JSON at all. Read around what does not fit, and say so with `warn`.
    """

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.damage: list[Damage] = []

    @staticmethod
    @abstractmethod
    def recognises(value: Any) -> bool:
        """Whether a file with this record is ours. The records before it are then fed too."""

    @staticmethod
    def typed(text: bytes) -> Any:
        """For a format with a fixed shape: the document, without building all its dicts first. Else None."""
        return None

    @staticmethod
    def line_shape() -> Callable[[bytes], Any] | None:
        """For a log of which much can be passed over: decodes a line as a struct, or raises `ValidationError`.

        A record made so has its `text`. Any line may still come as plain JSON.
        """
        return None

    @classmethod
    def sessions_in(cls, file: str) -> Iterator[tuple[str, int, int]]:
        """For a file in an agent's home folder: the path, time of last change and size of each session in it."""
        status = os.stat(file)
        yield file, status.st_mtime_ns, status.st_size

    @staticmethod
    def is_subagent(file: str) -> bool:
        return False

    @staticmethod
    def project_of(path: str) -> str | None:
        """The folder in which a session was run, learnt without reading all of it."""
        return next(filter(None, (text(dig(line, "cwd")) for line in peek(path, _OPENING_LINES))), None)

    @abstractmethod
    def add(self, record: Record) -> None: ...

    @abstractmethod
    def traces(self) -> list[Trace]:
        """What the records so far come to. Operations may be in any order; pieces with one id are merged later."""

    def sketches(self) -> list[Sketch]:
        """The same, for one who cannot wait. Of a trace that has not changed, `rough` is the same object."""
        return list(map(Sketch, self.traces()))

    def companions(self) -> Iterable[str]:
        """Further files of this run, such as a subagent's. Asked again after they have been fed."""
        return ()

    def sidecars(self) -> Iterable[str]:
        """Like `companions`, but files that nothing in them marks as this format's, such as a session's settings."""
        return ()

    def warn(self, kind: DamageKind, origin: Origin, detail: str | None = None) -> None:
        self.damage.append(Damage(kind, origin, detail))


class LogReader(Reader):
    """For a log of one object a line. It may also come as one array, as `jq --slurp` makes of it."""

    @staticmethod
    @abstractmethod
    def recognises_line(line: dict[str, Any]) -> bool: ...

    @abstractmethod
    def add_line(self, record: Record) -> None:
        """Its value is an object."""

    @classmethod
    def recognises(cls, value: Any) -> bool:
        return any(map(cls.recognises_line, objects(value[:100] if type(value) is list else [value])))

    def add(self, record: Record) -> None:
        if type(record.value) is dict:
            self.add_line(record)
        else:
            for line in objects(record.value):
                self.add_line(Record(line, record.origin))
