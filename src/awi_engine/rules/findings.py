"""What the analysis of one trace comes to. It pickles, and holds no operations and no recorded text."""

from typing import Any

from msgspec import Struct, field

from awi_engine.analysis.blind_spots import BlindSpot
from awi_engine.analysis.summary import Summary
from awi_engine.analysis.totals import Totals
from awi_engine.core.baseline import KnownFinding
from awi_engine.core.damage import Damage
from awi_engine.core.model import operation_alias
from awi_engine.core.wording import compact, counted, dollars, duration
from awi_engine.rules.rule import SEVERITY_RANK, Rule, Severity


class Finding(Struct):
    rule: Rule
    severity: Severity
    title: str
    description: str
    operations: list[int]  # indices into the trace's operations
    evidence: dict[str, Any]
    sources: list[tuple[str, int]]  # each operation's format, and its place in its file
    wasted: list[int]  # the needless operations, and the model calls that issued them
    impact: Totals | None  # of `wasted` and all beneath; None for a finding that is not about waste
    relation: str
    period: int
    position: int  # of its earliest operation in the trace's time order; past the end if it names none
    id_rank: int = 0  # among its trace's findings, by the recorded ids of their operations
    digest: str = ""  # the same in another recording; only where a report was asked for it

    @property
    def rule_id(self) -> str:
        return self.rule.id

    def why(self, index: int) -> str:
        """Why one of its operations is part of it, as in "call 2 of 5: same arguments and same error as op-22"."""
        if not self.relation:
            return self.description
        place = self.operations.index(index)
        position = f"call {place + 1} of {len(self.operations)}"
        if place < self.period:
            return f"{position}: the first" + (" round" if self.period > 1 else "")
        return f"{position}: {self.relation} as {operation_alias(self.operations[place - self.period])}"


class Entry(Struct):
    """Findings that name the same calls, shown to people as one. The first is the worst and names them all."""

    findings: list[Finding]

    @property
    def lead(self) -> Finding:
        return self.findings[0]

    @property
    def rule_ids(self) -> list[str]:
        return list(dict.fromkeys(finding.rule_id for finding in self.findings))

    @property
    def rank(self) -> tuple[int, float, int]:
        """Sorts the worst, and among equals the dearest, first."""
        impact = self.lead.impact or Totals()
        return -SEVERITY_RANK[self.lead.severity], -(impact.cost or 0), -(impact.tokens or 0)


class SetAside(Struct):
    """The findings that a team has accepted."""

    known: list[KnownFinding] = []  # from the baseline
    ignored: list[list[int]] = []  # for each, the places of the entries under `ignore` that cover it


class Diagnosis(Struct):
    summary: Summary
    findings: list[Finding]  # in the order of discovery
    waste: Totals | None  # of all findings together, each operation counted once
    blind_spots: list[BlindSpot]
    capture_hint: str  # what to switch on so that arguments are recorded
    damage: list[Damage]
    set_aside: SetAside = field(default_factory=SetAside)

    @property
    def warnings(self) -> list[str]:
        """What the rules could not see, and what is not listed."""
        known, ignored = len(self.set_aside.known), len(self.set_aside.ignored)
        aside = {"known from the baseline": known, "ignored by the config": ignored}
        unlisted = [f"Not listed: {counted(number, 'finding')} {why}." for why, number in aside.items() if number]
        return [*map(self.warning, self.blind_spots), *unlisted]

    def warning(self, spot: BlindSpot) -> str:
        return f"{spot.value} {self.capture_hint}".rstrip() if spot is BlindSpot.NO_ARGUMENTS else spot.value


def entries(findings: list[Finding]) -> list[Entry]:
    """One trace's findings, grouped. The worst come first, and equals in the order in which they began."""
    grouped: list[Entry] = []
    naming: dict[int, list[tuple[Entry, set[int]]]] = {}
    for finding in sorted(
        findings, key=lambda each: (-SEVERITY_RANK[each.severity], -len(each.operations), each.rule_id)
    ):
        candidates = naming.get(finding.operations[0], ()) if finding.operations else ()
        if entry := next((entry for entry, named in candidates if named.issuperset(finding.operations)), None):
            entry.findings.append(finding)
        else:
            grouped.append(Entry([finding]))
            named_here = grouped[-1], set(finding.operations)
            for index in finding.operations:
                naming.setdefault(index, []).append(named_here)
    return sorted(grouped, key=lambda entry: (-SEVERITY_RANK[entry.lead.severity], entry.lead.position))


def describe_impact(impact: Totals) -> list[str]:
    """Such of "9.1k tokens", "~$0.04" and "12.0s" as are known."""
    parts = []
    if impact.tokens is not None:
        parts.append(f"{'≥' if impact.unmetered else ''}{compact(impact.tokens)} tokens")
    if impact.cost is not None:
        parts.append(dollars(impact.cost, at_least=impact.cost_is_floor))
    if impact.duration:
        parts.append(duration(impact.duration))
    return parts


def headline(finding: Finding) -> str:
    """What it cost, as in "5 calls, 9.1k tokens, ~$0.04". Empty for a finding that is not about waste."""
    if finding.impact is None:
        return ""
    return ", ".join([counted(len(finding.operations), "call"), *describe_impact(finding.impact)])
