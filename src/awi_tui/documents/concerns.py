"""What the findings pane lists: findings, a policy's verdicts, and warnings about the trace."""

from copy import copy
from typing import Literal

from msgspec import Struct

from awi_engine.results.warnings import damage_warnings
from awi_engine.rules.findings import Entry, describe_impact
from awi_tui.documents.lens import Lens
from awi_tui.feed.loaded import LoadedTrace, PolicyVerdict, TraceSummary

Kind = Literal["finding", "violated", "unverifiable", "known", "satisfied", "warning"]

DIAGNOSING = "Looking for findings…"
_VERDICTS = {"violated": "high", "unverifiable": "warning", "known": "muted", "satisfied": "ok"}


class Concern(Struct):
    kind: Kind
    role: str
    label: str  # such as "HIGH AWI002"
    title: str
    operations: list[int] = []
    entry: Entry | None = None
    verdict: PolicyVerdict | None = None

    @property
    def waste(self) -> list[str]:
        impact = self.entry and self.entry.lead.impact
        return describe_impact(impact) if impact else []

    @property
    def is_fault(self) -> bool:
        return self.kind in ("finding", "violated")

    @property
    def is_stop(self) -> bool:
        """Whether `]` stops at it."""
        return self.is_fault or self.kind == "unverifiable"


def concerns_of(summary: TraceSummary, lens: Lens) -> list[Concern]:
    """Worst first. Broken policy rules lead: their owner asked for them."""
    verdicts = verdicts_of(summary, lens)
    return [
        *(each for each in verdicts if each.is_fault),
        *map(_of_entry, summary.entries),
        *(each for each in verdicts if not each.is_fault),
        *(Concern("warning", "warning", "WARNING", sentence) for sentence in warnings_of(summary, lens)),
    ]


def verdicts_of(summary: TraceSummary, lens: Lens) -> list[Concern]:
    """Worst first."""
    verdicts = [_of_verdict(verdict, number, lens) for number, verdict in enumerate(summary.verdicts, 1)]
    return sorted(verdicts, key=lambda each: ([*_VERDICTS].index(each.kind), each.role != "high"))


def warnings_of(summary: TraceSummary, lens: Lens) -> list[str]:
    diagnosis = summary.diagnosis
    return [*damage_warnings([diagnosis.damage], lambda file: lens.file([file]) or "input"), *diagnosis.warnings]


def _of_entry(entry: Entry) -> Concern:
    lead = entry.lead
    label = " ".join([lead.severity.upper(), *entry.rule_ids])
    return Concern("finding", lead.severity, label, lead.title, lead.operations, entry)


def _of_verdict(verdict: PolicyVerdict, number: int, lens: Lens) -> Concern:
    """A policy's ids and messages name paths and commands, so they are private too."""
    name, message = (f"rule {number}", "") if lens.private else (lens.title(verdict.rule_id), verdict.message)
    kind: Kind = "known" if verdict.known else verdict.verdict
    warns = verdict.warns and kind == "violated"
    label, role = f"{kind.upper()} {name}{' (warning)' * warns}", "medium" if warns else _VERDICTS[kind]
    return Concern(kind, role, label, message or verdict.reason, verdict.operations, verdict=verdict)


def _position(concern: Concern) -> int:
    return concern.entry.lead.position if concern.entry else 0


class Concerns:
    """Those of one version of a trace."""

    def __init__(self, loaded: LoadedTrace, lens: Lens) -> None:
        self.loaded = loaded
        worst_first = concerns_of(loaded.summary, lens)
        # Findings are listed as they happened, between the verdicts.
        in_time = iter(sorted((each for each in worst_first if each.entry), key=_position))
        self.items = [next(in_time) if each.entry else each for each in worst_first]
        ranks = {id(concern): rank for rank, concern in enumerate(worst_first)}
        self.ranks = [ranks[id(concern)] for concern in self.items]  # 0 for the worst
        places = loaded.outline.places
        self.worst: dict[int, int] = {}  # by place: the worst fault that names it
        for number in sorted(range(len(self.items)), key=self.ranks.__getitem__):
            concern = self.items[number]
            for index in concern.operations if concern.is_fault else ():
                self.worst.setdefault(places[index], number)
        self.flagged = sorted(self.worst)

    def for_version(self, loaded: LoadedTrace, lens: Lens) -> "Concerns":
        """Appended rows move nothing and have no findings yet."""
        if loaded is self.loaded:
            return self
        if loaded.analysed is not (self.loaded.analysed or self.loaded):
            return Concerns(loaded, lens)
        same = copy(self)
        same.loaded = loaded
        return same

    @property
    def foremost(self) -> int:
        """The number of the worst."""
        return self.ranks.index(0) if self.items else 0

    def identity(self, number: int) -> tuple[str, str]:
        """Stays the same while the trace grows."""
        concern = self.items[number]
        if concern.entry is None:
            return concern.kind, concern.verdict.rule_id if concern.verdict else concern.title
        first = concern.operations[:1]
        return ("calls", self.loaded.shape.operations[first[0]].id) if first else ("run", concern.label)

    def find(self, identity: tuple[str, str]) -> int | None:
        return next((number for number in range(len(self.items)) if self.identity(number) == identity), None)
