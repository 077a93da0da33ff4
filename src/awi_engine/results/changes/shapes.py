"""The JSON result of `changes`."""

from typing import Literal

from msgspec import UNSET, UnsetType

from awi_engine.analysis.changes import Action
from awi_engine.core.result import Result


class ChangeValue(Result):
    """What one call did to a file. With --show-content, `hunks` has its rows, each after a `+`, `-` or space."""

    operation_id: str
    action: Action
    added: int | None
    removed: int | None
    hunks: list[str] | UnsetType = UNSET


class ChangedFileValue(Result):
    """`path` is an alias without --show-content. Counts are null where no call spells out its change."""

    path: str
    added: int | None
    removed: int | None
    counts_are_lower_bound: bool
    operation_ids: list[str]
    changes: list[ChangeValue]


class TraceChangesValue(Result):
    trace_id: str
    file: str
    files: list[ChangedFileValue]


class ChangesValue(Result):
    """Files are listed in the order in which they were first changed."""

    version: Literal[1]
    complete: bool
    traces: list[TraceChangesValue]
    warnings: list[str]
