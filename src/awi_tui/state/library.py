"""Every trace that a source has brought, and the list of them."""

import os
from bisect import bisect_left
from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from awi_engine.core.model import text_order, trace_alias
from awi_tui.documents.lens import Lens
from awi_tui.feed.loaded import LoadedTrace, TraceSummary
from awi_tui.feed.source import Update
from awi_tui.state.scrolling import Window
from awi_tui.text.lines import smart_case


class Listing(Struct):
    """A trace's line in the list."""

    summary: TraceSummary
    name: str
    file: str
    counts: tuple[int, int, int, int]  # violated policy rules; high, medium and low findings
    rule_ids: list[str]

    @property
    def tally(self) -> dict[str, int]:
        """Worst first, and only the kinds that it has."""
        kinds = zip(("violated", "high", "medium", "low"), self.counts, strict=True)
        return {kind: count for kind, count in kinds if count}


def _listing(summary: TraceSummary, lens: Lens) -> Listing:
    found = summary.entries
    severities = [entry.lead.severity for entry in found]
    violated = sum(verdict.verdict == "violated" for verdict in summary.verdicts)
    counts = (violated, severities.count("high"), severities.count("medium"), severities.count("low"))
    rule_ids = list(dict.fromkeys(rule_id for entry in found for rule_id in entry.rule_ids))
    return Listing(summary, lens.title(summary.name), lens.file(summary.files), counts, rule_ids)


def _badness(listing: Listing) -> tuple[float, ...]:
    waste = listing.summary.diagnosis.waste
    return (
        *(-count for count in listing.counts),
        -((waste and waste.cost) or 0),
        -listing.summary.totals.failed_tool_calls,
    )


ORDERS: dict[str, Callable[[Listing], Any]] = {  # each puts first what one looks for
    "findings": _badness,
    "cost": lambda each: -(each.summary.totals.cost or 0),
    "tokens": lambda each: -(each.summary.totals.tokens or 0),
    "time": lambda each: -(each.summary.duration or 0),
    "ops": lambda each: -each.summary.totals.operations,
    "started": lambda each: -(each.summary.start or 0),
    "file": lambda each: each.file,
}


class Library:
    def __init__(self, lens: Lens) -> None:
        self.listings: dict[str, Listing] = {}  # by trace id
        self.loaded: dict[str, LoadedTrace] = {}
        self.notes: list[str] = []
        self.settled = False
        self.order, self.reverse, self.wanted = "findings", False, ""
        self.rows: list[Listing] = []
        self.window = Window()
        self.ids: list[str] = []  # in the order of the aliases
        self.folder = ""  # that all the files share, with its last separator
        self.chosen: str | None = None  # the first of two traces to compare
        self._lens = lens

    @property
    def current(self) -> Listing | None:
        return self.rows[self.window.cursor] if self.rows else None

    def alias(self, trace_id: str) -> str:
        """An alias is a rank, so it is not known until every file has been read."""
        return trace_alias(bisect_left(self.ids, text_order(trace_id), key=text_order)) if self.settled else "trace-?"

    def apply(self, update: Update) -> None:
        for loaded in update.traces:
            self.loaded[loaded.summary.trace_id] = loaded
        for summary in [*(loaded.summary for loaded in update.traces), *update.summaries]:
            self.listings[summary.trace_id] = _listing(summary, self._lens)
            if (known := self.loaded.get(summary.trace_id)) and known.summary is not summary:
                self.loaded[summary.trace_id] = replace(known, summary=summary)
        for gone in self.listings.keys() - (self.listings if update.present is None else update.present):
            del self.listings[gone]
            self.loaded.pop(gone, None)
        if update.notes is not None:
            self.notes = update.notes
        self.settled |= update.settled
        self.ids = sorted(self.listings, key=text_order)
        shared = os.path.commonprefix([each.file for each in self.listings.values()])  # noqa: RUF071
        self.folder = shared[: shared.rfind(os.sep) + 1]
        self.arrange()

    def sort_by(self, order: str, *, reverse: bool = False) -> None:
        self.order, self.reverse = order, reverse
        self.window.move_to(0)
        self.arrange()

    def sort_by_next(self) -> None:
        names = list(ORDERS)
        self.sort_by(names[(names.index(self.order) + 1) % len(names)])

    def filter(self, text: str) -> None:
        self.wanted = text.strip()
        self.arrange()

    def arrange(self) -> None:
        """The cursor stays on its trace, unless it is at the top, where the worst arrives."""
        held = self.current if self.window.cursor else None
        rows = [self.listings[trace_id] for trace_id in self.ids]
        for word in self.wanted.split():
            found = smart_case(word).search
            rows = [each for each in rows if found(self._words(each))]
        self.rows = sorted(rows, key=ORDERS[self.order], reverse=self.reverse)
        self.window.refill(len(self.rows), 0)
        if held:
            self.point_at(held.summary.trace_id)

    def point_at(self, trace_id: str) -> None:
        row = next((row for row, each in enumerate(self.rows) if each.summary.trace_id == trace_id), 0)
        self.window.move_to(row)

    def _words(self, listing: Listing) -> str:
        kinds = listing.tally
        flagged = ["flagged"] if kinds else []
        alias = self.alias(listing.summary.trace_id)
        return " ".join([alias, listing.name, listing.file, *listing.rule_ids, *kinds, *flagged])
