"""The errors that recur in a project, from the index."""

from collections.abc import Iterable

from msgspec import msgpack

from awi_engine.analysis.recurring import FailedCall, RecurringError, recurring_errors
from awi_engine.history.summary import RunSummary

_FAILURES = msgpack.Decoder(list[FailedCall])


def recurring_errors_of(runs: Iterable[RunSummary]) -> list[RecurringError[RunSummary]]:
    return recurring_errors((run, run.project, _FAILURES.decode(run.packed_failures)) for run in runs)
