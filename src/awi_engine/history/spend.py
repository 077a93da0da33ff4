"""Spend across runs. It falls on the day of each call, and a response that several runs hold is counted once."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import timedelta, tzinfo
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from awi_engine.analysis.charges import Charge, receipts_of, seniority, totals_of, unseen
from awi_engine.analysis.tally import UNKNOWN_MODEL
from awi_engine.analysis.totals import Totals
from awi_engine.history.dates import local
from awi_engine.history.selection import Selection
from awi_engine.history.summary import SLOT, RunSummary

PERIODS = ("day", "week", "month")
GROUPINGS = (*PERIODS, "project", "agent", "model")
UNKNOWN = UNKNOWN_MODEL
_ALL = Selection()
_NOTHING = Totals()


class Row(Struct):
    key: str
    runs: int
    totals: Totals


class Spend(Struct):
    rows: list[Row]  # periods in order, and anything else dearest first
    runs: int
    totals: Totals


def spend(
    runs: Iterable[RunSummary],
    by: str | Mapping[str, str | None] = "day",
    zone: tzinfo | None = None,
    within: Selection = _ALL,
) -> Spend:
    """`by` is one of `GROUPINGS`, or gives each run's key by its id. Of `within`, only the period counts."""
    key_of = _key_function(by, zone)
    groups: dict[str, tuple[set[str], list[Charge]]] = {}
    for run, charges in _counted_once(runs, within):
        for charge in charges:
            ids, group = groups.setdefault(key_of(run, charge) or UNKNOWN, (set(), []))
            ids.add(run.id)
            group.append(charge)
    rows = [Row(key, len(ids), totals_of(group)) for key, (ids, group) in groups.items()]
    rows = [row for row in rows if row.key != UNKNOWN or replace(row.totals, unmetered=0) != _NOTHING]
    if by in PERIODS:
        rows.sort(key=lambda row: (row.key == UNKNOWN, row.key))
    else:
        rows.sort(key=lambda row: (-(row.totals.cost or 0), -(row.totals.tokens or 0), row.key))
    everything = [charge for _, group in groups.values() for charge in group]
    return Spend(rows, len(set().union(*(ids for ids, _ in groups.values()))), totals_of(everything))


def _counted_once(runs: Iterable[RunSummary], within: Selection) -> Iterator[tuple[RunSummary, list[Charge]]]:
    ordered = sorted(runs, key=lambda run: (seniority(run.time, run.lacks_subagents, len(run.files), run.end), run.id))
    shared = _shared_marks(ordered)
    seen: set[str | None] = set()
    for run in ordered:
        receipts = receipts_of(run.charges()) if shared and not shared.isdisjoint(run.marks()) else []
        if seen.isdisjoint(receipts) and within.covers(run.time) and within.covers(run.end or run.time):
            yield run, run.slots
        else:
            yield run, [each for each in unseen(run.charges(), seen) if within.covers(each.time or run.time)]
        seen.update(receipts)


def _shared_marks(runs: list[RunSummary]) -> set[int]:
    met: set[int] = set()
    shared: set[int] = set()
    for run in runs:
        marks = set(run.marks())
        shared |= marks & met
        met |= marks
    return shared


def _key_function(
    by: str | Mapping[str, str | None], zone: tzinfo | None
) -> Callable[[RunSummary, Charge], str | None]:
    @cache
    def period(slot: int) -> str:
        day = local(slot * SLOT, zone).date()
        return str(day - timedelta(days=day.weekday()) if by == "week" else day)[: 7 if by == "month" else 10]

    if not isinstance(by, str):
        return lambda run, _: by.get(run.id)
    if by in PERIODS:
        return lambda _, charge: period(charge.time // SLOT) if charge.time else None
    if by == "model":
        return lambda _, charge: charge.model
    return lambda run, _: run.project if by == "project" else run.agent
