"""Two runs compared: their calls, their findings and their totals. The report and the app both show this."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable

from msgspec import Struct

from awi_engine.analysis.diff.folders import Folders, folders_of
from awi_engine.analysis.diff.rows import Row, aligned
from awi_engine.analysis.diff.setup import AspectChange, RunAspect, changed_aspects, setup_of
from awi_engine.core.wording import counted
from awi_engine.results.warnings import damage_warnings, file_aliases
from awi_engine.rules.findings import Finding
from awi_engine.rules.rule import SEVERITY_RANK
from awi_engine.trace_analysis import TraceAnalysis


class Comparison(Struct):
    a: TraceAnalysis
    b: TraceAnalysis
    rows: list[Row]
    aspects: list[AspectChange]
    new: list[Finding]  # of B, worst first
    gone: list[Finding]  # of A
    kept: list[Finding]  # of B
    warnings: list[str]

    @property
    def ignore_paths(self) -> tuple[str, ...]:
        return self.b.config.ignore_paths

    @property
    def folders(self) -> Folders:
        return folders_of(self.a.trace, self.b.trace)

    def regresses(self, severity: str) -> bool:
        """Whether B has a new finding at or above a severity. None reaches "none"."""
        return severity != "none" and any(SEVERITY_RANK[each.severity] >= SEVERITY_RANK[severity] for each in self.new)


def compare(a: TraceAnalysis, b: TraceAnalysis) -> Comparison:
    rows = list(aligned(a.shape, b.shape, b.config.ignore_paths))
    aspects, unknown = changed_aspects(*(setup_of(run.shape, run.conversation) for run in (a, b)))
    gone, new = _unmatched(a, b, rows)
    kept = _less(b.priced_diagnosis.findings, new)
    warnings = [*_side_warnings("A", a), *_side_warnings("B", b), *_unknowns(rows, unknown)]
    return Comparison(a, b, rows, aspects, _worst_first(new), _worst_first(gone), _worst_first(kept), warnings)


def _worst_first(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda each: (-SEVERITY_RANK[each.severity], each.rule_id, each.operations))


def _less(findings: list[Finding], dropped: list[Finding]) -> list[Finding]:
    identities = set(map(id, dropped))
    return [finding for finding in findings if id(finding) not in identities]


def _unmatched(a: TraceAnalysis, b: TraceAnalysis, rows: list[Row]) -> tuple[list[Finding], list[Finding]]:
    """A finding is in both runs if its rule names calls that were aligned, or else equal calls, in each."""
    places_a = {row.a.index: place for place, row in enumerate(rows) if row.a}
    places_b = {row.b.index: place for place, row in enumerate(rows) if row.b}
    calls_a = {row.a.index: row.a.keys[1] for row in rows if row.a and row.a.operation.type == "tool"}
    calls_b = {row.b.index: row.b.keys[1] for row in rows if row.b and row.b.operation.type == "tool"}

    def named(keys: dict[int, int] | dict[int, Hashable]) -> Callable[[Finding], list[Hashable]]:
        return lambda finding: [keys[index] for index in finding.operations if index in keys]

    def equal(keys: dict[int, Hashable]) -> Callable[[Finding], list[Hashable]]:
        # A finding that is not about waste is about the run, whichever calls it points at.
        return lambda finding: [frozenset(named(keys)(finding) if finding.impact else ())]

    gone, new = _strike(a.priced_diagnosis.findings, b.priced_diagnosis.findings, named(places_a), named(places_b))
    return _strike(gone, new, equal(calls_a), equal(calls_b))


def _strike(
    first: list[Finding],
    second: list[Finding],
    marks_a: Callable[[Finding], Iterable[Hashable]],
    marks_b: Callable[[Finding], Iterable[Hashable]],
) -> tuple[list[Finding], list[Finding]]:
    """What is left of each when findings of one rule and severity that share a mark cancel, one for one."""
    marked: dict[Hashable, list[int]] = {}
    for number, finding in enumerate(first):
        for mark in marks_a(finding):
            marked.setdefault((finding.rule_id, finding.severity, mark), []).append(number)
    gone, new = dict(enumerate(first)), []
    for finding in second:
        sharing = (marked.get((finding.rule_id, finding.severity, mark), []) for mark in marks_b(finding))
        if (match := next((number for numbers in sharing for number in numbers if number in gone), None)) is None:
            new.append(finding)
        else:
            del gone[match]
    return list(gone.values()), new


def _side_warnings(label: str, side: TraceAnalysis) -> list[str]:
    damage = damage_warnings([side.priced_diagnosis.damage], file_aliases(sorted(side.trace.files)))
    return [f"{label}: {sentence}" for sentence in (*damage, *side.priced_diagnosis.warnings)]


def _unknowns(rows: list[Row], aspects: list[RunAspect]) -> list[str]:
    counts = Counter(aspect for row in rows for aspect in row.unknown)
    parts = [f"the {aspect}" for aspect in aspects]
    parts += [f"the {aspect} of {counted(number, 'call')}" for aspect, number in counts.items()]
    return [f"Not compared, as one run or both did not record it in full: {', '.join(parts)}."] if parts else []
