"""What every format implements."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

from awi_engine.model import Damage, Origin, Trace
from awi_engine.profiles import Profile
from awi_engine.sources.records import Record

EXPORT_KEY = "awi.trace"  # marks a trace that we exported, in its metadata or resource: see exported.py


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

    @abstractmethod
    def add(self, record: Record) -> None: ...

    @abstractmethod
    def traces(self) -> list[Trace]:
        """What the records so far come to. Operations may be in any order; pieces with one id are merged later."""

    def companions(self) -> Iterable[str]:
        """Further files of this run, such as a subagent's. Asked again after they have been fed."""
        return ()

    def warn(self, what: str, origin: Origin, *, lossy: bool = True) -> None:
        self.damage.append(Damage(what, origin, lossy))
