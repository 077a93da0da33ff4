"""The JSON of `ls`, `usage`, `grep` and `note`."""

from typing import Literal

from msgspec import UNSET, UnsetType

from awi_engine.core.result import Result
from awi_engine.results.stats.shapes import TotalsValue, Work


class RunValue(TotalsValue):
    """Its totals are those of `stats`. `title` needs --show-content, and `group` is the value of --by."""

    id: str
    file: str
    format: str
    agent: str | None
    name: str | None
    project: str | None
    start_time: str | None
    end_time: str | None
    duration_ms: float | None
    ending: str | None
    running: bool
    complete: bool
    worst_severity: str | None
    rule_ids: list[str]
    title: str | None
    group: str | UnsetType | None = UNSET


class ListValue(Result):
    """Runs, newest first. `complete` is false if a file or a record could not be read; `more` were cut by --limit."""

    version: Literal[1]
    complete: bool
    runs: list[RunValue]
    more: int
    warnings: list[str]


class UsageTotals(Work):
    runs: int
    cache_share: float | None


class UsageRow(UsageTotals):
    key: str


class UsageValue(Result):
    """Spend falls on the day of each call, and a response that several runs hold is counted once."""

    version: Literal[1]
    complete: bool
    by: str
    rows: list[UsageRow]
    totals: UsageTotals
    warnings: list[str]


class MatchValue(Result):
    """`line` needs --show-content."""

    run: str
    operation_id: str
    type: str
    name: str
    time: str | None
    part: Literal["prompt", "reply", "thinking", "arguments", "result", "name"]
    line: str | None


class MatchedRun(Result):
    id: str
    file: str
    agent: str | None
    project: str | None
    start_time: str | None
    matches: int


class GrepValue(Result):
    """One match for each operation: the newest run's first, and each run's in order."""

    version: Literal[1]
    complete: bool
    matches: list[MatchValue]
    runs: list[MatchedRun]
    searched: int
    warnings: list[str]


class NoteValue(Result):
    """`operationId` is null for a note on the whole run, or on an operation that is no longer in it."""

    number: int
    operation_id: str | None
    text: str
    time: str


class NotesValue(Result):
    """A run's notes, oldest first."""

    version: Literal[1]
    run: str
    notes: list[NoteValue]
