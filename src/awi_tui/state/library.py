"""Every trace that a source has brought, and the list of them."""

import os
from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from awi_engine.analysis.attributes import ID, Where, looks_like_id, unknown_key
from awi_engine.core.model import text_order, trace_alias
from awi_engine.privacy.redact import MASK, hidden_key
from awi_tui.documents.concerns import concerns_of
from awi_tui.documents.lens import Lens
from awi_tui.feed.loaded import LoadedTrace, TraceSummary
from awi_tui.feed.source import Update
from awi_tui.state.attributes import Attributes, Question, Reader
from awi_tui.state.jobs import JobPool
from awi_tui.state.scrolling import Window
from awi_tui.state.terms import Field, askable, terms_of, unknown_field
from awi_tui.text.lines import shared_start, smart_case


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

    def worst(self, lens: Lens) -> str:
        concern = concerns_of(self.summary, lens)[0]
        return f"{concern.label} {concern.title}".removesuffix(".")


def _listing(summary: TraceSummary, lens: Lens) -> Listing:
    found = summary.entries
    severities = [entry.lead.severity for entry in found]
    violated = sum(verdict.verdict == "violated" and not verdict.known for verdict in summary.verdicts)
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


def _condition(term: str | Where) -> Where | None:
    """A word may be an id that was pasted from a log."""
    return term if not isinstance(term, str) else Where(ID, term) if looks_like_id(term) else None


class Library:
    def __init__(self, lens: Lens, pool: JobPool, read: Reader) -> None:
        self.listings: dict[str, Listing] = {}  # by trace id
        self.loaded: dict[str, LoadedTrace] = {}
        self.notes: list[str] = []
        self.settled = self.live = False
        self.order, self.reverse, self.wanted = "findings", False, ""
        self.rows: list[Listing] = []
        self.groups: dict[str, list[Listing]] = {}  # the rows, by their value of `group_by`
        self.window = Window()
        self.ids: list[str] = []  # in the order of the aliases
        self.folder = ""  # that all the files share, with its last separator
        self.chosen: str | None = None  # the first of two traces to compare
        self.group_by = ""  # an attribute's key
        self.attributes = Attributes(pool, read, self.arrange)
        self.alerts: dict[str, None] = {}  # the traces in which a finding has come since they were looked at
        self.on_answered: Callable[[], None] | None = None  # called once, when the filter has been through all
        self._terms: list[str | Where] = []
        self._numbers: dict[str, int] = {}
        self._lens = lens

    @property
    def current(self) -> Listing | None:
        return self.rows[self.window.cursor] if self.rows else None

    def alias(self, trace_id: str) -> str:
        """A rank, so not known until every file has been read. A trace that comes later takes the next number."""
        return trace_alias(self._numbers[trace_id]) if self.settled else "trace-?"

    def apply(self, update: Update) -> None:
        for loaded in update.traces:
            self.loaded[loaded.summary.trace_id] = loaded
        for summary in [*(loaded.summary for loaded in update.traces), *update.summaries]:
            before, listing = self.listings.get(summary.trace_id), _listing(summary, self._lens)
            self.listings[summary.trace_id] = listing
            if self.settled and self.live and listing.counts[:3] > (before.counts[:3] if before else (0, 0, 0)):
                self.alerts[summary.trace_id] = None
            if (known := self.loaded.get(summary.trace_id)) and known.summary is not summary:
                self.loaded[summary.trace_id] = replace(known, summary=summary)
        for gone in self.listings.keys() - (self.listings if update.present is None else update.present):
            del self.listings[gone]
            self.loaded.pop(gone, None)
            self.alerts.pop(gone, None)
        if update.notes is not None:
            self.notes = update.notes
        if not self.settled:
            self._numbers = {}
        for trace_id in self.listings if self.settled else sorted(self.listings, key=text_order):
            self._numbers.setdefault(trace_id, len(self._numbers))
        self.settled |= update.settled
        self.ids = [trace_id for trace_id in self._numbers if trace_id in self.listings]
        shared = shared_start([each.file for each in self.listings.values()])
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
        terms: list[str | Where] = []
        for term in terms_of(text):
            if isinstance(term, Field):
                raise unknown_field(term.name, "a rule, a severity")
            terms.append(term)
        self.wanted, self._terms = text.strip(), terms
        self.arrange()

    def group(self, key: str) -> None:
        self.group_by = askable(key.strip())
        self.arrange()

    def group_of(self, listing: Listing) -> str:
        """Fit to be shown. Empty if it records no such attribute."""
        answer = self.attributes.answers.get(listing.summary.trace_id)
        if answer is None or not answer.value:
            return ""
        return MASK if hidden_key(self.group_by, "strict") else self._lens.label(self.group_by, answer.value)

    @property
    def problem(self) -> str:
        """With what was asked of the traces' attributes."""
        answers, question = self.attributes.answers.values(), self.attributes.question
        if self.attributes.running or not answers:
            return ""
        if failed := [answer.problem for answer in answers if answer.problem]:
            return self._lens.problem(failed[0])
        asked = [where.key for where in question.conditions if not any(where in each.met for each in answers)]
        asked += [self.group_by] if self.group_by and not any(each.value for each in answers) else []
        keys = set[str]().union(*(answer.keys for answer in answers)) if asked else set()
        return next((unknown_key(key, set() if self._lens.private else keys) for key in asked if key not in keys), "")

    @property
    def alert(self) -> Listing | None:
        """The worst of those."""
        return min(
            (each for each in map(self.listings.__getitem__, self.alerts) if each.tally), key=_badness, default=None
        )

    def arrange(self) -> None:
        """The cursor stays on its trace, unless it is at the top, where the worst arrives."""
        conditions = tuple(dict.fromkeys(filter(None, map(_condition, self._terms))))
        summaries = [listing.summary for listing in self.listings.values()]
        self.attributes.ask(Question(conditions, self.group_by), summaries, self.loaded)
        held = self.current if self.window.cursor else None
        rows = [self.listings[trace_id] for trace_id in self.ids]
        for term in self._terms:
            rows = [each for each in rows if self._passes(each, term)]
        groups: dict[str, list[Listing]] = {}
        for listing in sorted(rows, key=ORDERS[self.order], reverse=self.reverse):
            groups.setdefault(self.group_of(listing), []).append(listing)
        self.groups = dict(sorted(groups.items(), key=lambda group: not group[0]))
        self.rows = [listing for members in self.groups.values() for listing in members]
        self.window.refill(len(self.rows), 0)
        if held:
            self.point_at(held.summary.trace_id)
        if self.on_answered and not self.attributes.running:
            answered, self.on_answered = self.on_answered, None
            answered()

    def point_at(self, trace_id: str) -> None:
        row = next((row for row, each in enumerate(self.rows) if each.summary.trace_id == trace_id), 0)
        self.window.move_to(row)

    def _passes(self, listing: Listing, term: str | Where) -> bool:
        if isinstance(term, str) and smart_case(term).search(self._words(listing)):
            return True
        answer = self.attributes.answers.get(listing.summary.trace_id)
        return answer is not None and _condition(term) in answer.met

    def _words(self, listing: Listing) -> str:
        kinds = listing.tally
        flagged = ["flagged"] if kinds else []
        alias = self.alias(listing.summary.trace_id)
        return " ".join([alias, listing.name, listing.file, *listing.rule_ids, *kinds, *flagged])
