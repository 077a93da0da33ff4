"""Two runs compared: their calls, their findings and their totals. The report and the app both show this."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable

from msgspec import Struct

from awi_engine.analysis.diff.rows import Row, aligned
from awi_engine.analysis.shape import Shape
from awi_engine.analysis.totals import Meter, Totals
from awi_engine.core.config import DEFAULTS, Config
from awi_engine.core.model import Trace
from awi_engine.core.wording import counted
from awi_engine.results.warnings import damage_warnings, file_aliases
from awi_engine.rules.diagnose import diagnose, with_prices
from awi_engine.rules.findings import Diagnosis, Finding
from awi_engine.rules.rule import SEVERITY_RANK


class Side(Struct):
    shape: Shape
    diagnosis: Diagnosis
    totals: Totals


class Comparison(Struct):
    a: Side
    b: Side
    rows: list[Row]
    new: list[Finding]  # of B, worst first
    gone: list[Finding]  # of A
    kept: list[Finding]  # of B
    warnings: list[str]
    ignore_paths: tuple[str, ...]

    def regresses(self, severity: str) -> bool:
        """Whether B has a new finding at or above a severity. None reaches "none"."""
        return severity != "none" and any(SEVERITY_RANK[each.severity] >= SEVERITY_RANK[severity] for each in self.new)


def compare(a: Trace | Shape, b: Trace | Shape, config: Config = DEFAULTS) -> Comparison:
    first, second = (_side(each if isinstance(each, Shape) else Shape(each), config) for each in (a, b))
    rows = list(aligned(first.shape, second.shape, config.ignore_paths))
    gone, new = _unmatched(first, second, rows)
    kept = _less(second.diagnosis.findings, new)
    warnings = [*_side_warnings("A", first), *_side_warnings("B", second), *_unknowns(rows)]
    new, gone, kept = map(_worst_first, (new, gone, kept))
    return Comparison(first, second, rows, new, gone, kept, warnings, config.ignore_paths)


def _side(shape: Shape, config: Config) -> Side:
    meter = Meter(shape, priced=True)
    return Side(shape, with_prices(diagnose(shape, config), meter), meter.totals())


def _worst_first(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda each: (-SEVERITY_RANK[each.severity], each.rule_id, each.operations))


def _less(findings: list[Finding], dropped: list[Finding]) -> list[Finding]:
    identities = set(map(id, dropped))
    return [finding for finding in findings if id(finding) not in identities]


def _unmatched(a: Side, b: Side, rows: list[Row]) -> tuple[list[Finding], list[Finding]]:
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

    gone, new = _strike(a.diagnosis.findings, b.diagnosis.findings, named(places_a), named(places_b))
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


def _side_warnings(label: str, side: Side) -> list[str]:
    damage = damage_warnings([side.diagnosis.damage], file_aliases(sorted(side.shape.trace.files)))
    return [f"{label}: {sentence}" for sentence in (*damage, *side.diagnosis.warnings)]


def _unknowns(rows: list[Row]) -> list[str]:
    counts = Counter(aspect for row in rows for aspect in row.unknown)
    parts = ", ".join(f"the {aspect} of {counted(number, 'call')}" for aspect, number in counts.items())
    return [f"Not compared, as one run or both did not record it in full: {parts}."] if counts else []
