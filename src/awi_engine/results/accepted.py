"""What a baseline and `ignore` kept from failing a gate. All of it is counted, so that none is forgotten."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from awi_engine.core.baseline import Baseline, KnownFinding, KnownVerdict
from awi_engine.core.result import Result
from awi_engine.core.wording import counted
from awi_engine.rules.findings import SetAside


class AcceptedCounts(Result):
    """Faults that the baseline knows, and findings that the config ignores, with the entries that matched nothing."""

    known: int
    stale_baseline_entries: int
    ignored: int
    unused_ignore_entries: int


class Accepted(Struct):
    counts: AcceptedCounts
    baseline: Baseline | None
    findings: list[KnownFinding] | None  # those that were met; None if the rules were not run
    verdicts: list[KnownVerdict] | None

    @property
    def notes(self) -> list[str]:
        counts, notes = self.counts, []
        if self.baseline and self.baseline.updating:
            entries = len({each.digest for part in (self.findings, self.verdicts) for each in part or ()})
            dropped = counts.stale_baseline_entries
            return [f"The baseline now has {counted(entries, 'entry', 'entries')} for these runs; {dropped:,} dropped."]
        if counts.known:
            notes.append(f"{counted(counts.known, 'fault is', 'faults are')} known from the baseline.")
        if stale := counts.stale_baseline_entries:
            number = counted(stale, "entry of the baseline", "entries of the baseline")
            notes.append(f"{number} matched nothing; --update-baseline drops {'it' if stale == 1 else 'them'}.")
        if counts.ignored:
            notes.append(f"{counted(counts.ignored, 'finding is', 'findings are')} ignored by the config.")
        if counts.unused_ignore_entries:
            notes.append(f"{counted(counts.unused_ignore_entries, 'entry', 'entries')} under ignore matched nothing.")
        return notes


def accepted_of(
    baseline: Baseline | None,
    ignore: Sequence[object],
    aside: list[SetAside] | None,
    verdicts: Iterable[KnownVerdict] | None = None,
) -> Accepted | None:
    """None if there is neither a baseline nor anything to ignore. A part that was not looked at is None."""
    if baseline is None and not (ignore and aside is not None):
        return None
    findings = None if aside is None else [known for each in aside for known in each.known]
    met = None if verdicts is None else list(verdicts)
    stale = 0
    for stored, found in ((baseline.findings, findings), (baseline.verdicts, met)) if baseline else ():
        stale += 0 if found is None else len(stored.keys() - {each.digest for each in found})
    ignored = [places for each in aside or () for places in each.ignored]
    unused = 0 if aside is None else len(ignore) - len({place for places in ignored for place in places})
    counts = AcceptedCounts(len(findings or ()) + len(met or ()), stale, len(ignored), unused)
    return Accepted(counts, baseline, findings, met)
