"""What the index keeps of one run: counts, times, names, rule ids and digests."""

import time
from array import array
from collections.abc import Sequence
from typing import Any

from msgspec import Raw, Struct, msgpack

from awi_engine.analysis.charges import Charge
from awi_engine.analysis.totals import Totals
from awi_engine.core.times import MINUTE
from awi_engine.sources.inputs import RunFile

SLOT = 15 * MINUTE  # every time zone's days begin on one of these
_QUIET_IN_A_TURN = 10 * MINUTE  # a tool can run this long and write nothing
_QUIET_AFTER_A_TURN = MINUTE
_NOTHING = Raw(msgpack.encode(None))
_CHARGES = msgpack.Decoder(list[Charge])


class RunSummary(Struct, array_like=True):
    """Names are safe to show. Paths, the project among them, are as they are."""

    id: str
    file: str  # the main one
    format: str
    agent: str | None  # a key of `formats.AGENTS`
    name: str | None
    project: str | None
    start: int | None
    end: int | None
    complete: bool
    totals: Totals
    slots: list[Charge]  # its charges, added up by quarter of an hour and model
    packed_marks: bytes  # a checksum of each receipt, which tells quickly that most runs share none
    packed_charges: Raw  # what is packed is decoded only when asked for
    lacks_subagents: bool  # their records may yet come
    diagnosed: bool = False  # else it was only counted, and the next seven tell nothing
    ending: str | None = None
    closed: bool = False  # its ending is final, as a conversation's is not
    findings: int = 0
    severity: str | None = None  # the worst
    rule_ids: list[str] = []
    packed_failures: Raw = _NOTHING
    packed_tally: Raw = _NOTHING
    sources: tuple[str, ...] = ()  # the files to open; they bring the others
    files: tuple[str, ...] = ()  # all of them
    modified: int = 0  # when one of those last changed
    log_config: Any = None  # by which they were read, if they may be an application's logs

    @property
    def paths(self) -> list[str]:
        """To open this run, and no other that shares its files."""
        return [RunFile(source, self.id) for source in self.sources]

    @property
    def time(self) -> int:
        """By which runs are put in order."""
        return self.start or self.modified

    @property
    def running(self) -> bool:
        """A guess: no log says that its program is alive."""
        if not self.ending:
            return time.time_ns() - self.modified < _QUIET_IN_A_TURN
        active = min(self.modified, self.end or self.modified)  # a file is also new if it is copied or shared
        return not self.closed and time.time_ns() - active < _QUIET_AFTER_A_TURN

    def marks(self) -> Sequence[int]:
        return array("I", self.packed_marks)

    def charges(self) -> list[Charge]:
        return _CHARGES.decode(self.packed_charges)
