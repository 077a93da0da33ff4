"""Takes what a baseline knows out of a verdict."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from awi_engine.core.baseline import KnownVerdict
from awi_engine.core.wording import counted
from awi_engine.policy.attempt import Attempt
from awi_engine.policy.gaps import Gap
from awi_engine.policy.model import Verdict
from awi_engine.policy.verb import Evidence
from awi_engine.policy.verbs import VERBS

if TYPE_CHECKING:
    from awi_engine.policy.sight import Sight

_HEADROOM = 1.5  # no two recordings of a task spend quite the same


class Baselining:
    """For one trace. `known` gathers the entries that were met."""

    def __init__(self, sight: "Sight") -> None:
        self._sight, self._baseline, self._digests = sight, sight.analysis.baseline, sight.analysis.digests
        self.known: list[KnownVerdict] = []
        self._attempts: dict[int, list[Attempt]] = {}
        for attempt in sight.attempts(with_delegates=True):
            self._attempts.setdefault(attempt.index, []).append(attempt)

    def apply(self, verdict: Verdict, evidence: Evidence | None) -> None:
        """A violation that is known in part keeps only its new calls."""
        for gap in verdict.gaps:
            gap.known = self._baseline is not None and self._knows_gap(verdict, gap)
        if verdict.verdict == "violated" and VERBS[verdict.rule.verb].blames_calls:
            self._apply_to_hits(verdict)
        elif verdict.verdict == "violated" and evidence:
            self._apply_to_run(verdict, evidence)
        elif verdict.gaps:
            verdict.known = all(gap.known for gap in verdict.gaps)
            verdict.digest = self._digests.of_task(_label(verdict), verdict.reason)

    def _apply_to_run(self, verdict: Verdict, evidence: Evidence) -> None:
        faults = dict.fromkeys(evidence.faults or [evidence.message])
        digests = [self._digests.of_task(_label(verdict), fault) for fault in faults]
        spent = int(evidence.spent) if evidence.spent % 1 == 0 else round(evidence.spent, 9)
        new = [each for each in digests if not self._knows(KnownVerdict(verdict.rule_id, "violated", each, spent))]
        verdict.known, verdict.digest = not new, (new or digests)[0]
        if new and self._baseline and new[0] in self._baseline.verdicts:
            verdict.message += " That is over half as much again as the baseline knows."

    def _apply_to_hits(self, verdict: Verdict) -> None:
        label = _label(verdict)
        new = [
            index
            for index in verdict.operations
            if not (self._baseline and self._knows(KnownVerdict(verdict.rule_id, "violated", self._of(label, index))))
        ]
        if new and (known := len(verdict.operations) - len(new)):
            verdict.message += f" The baseline knows {known:,}, and {counted(len(new), 'is', 'are')} new."
        verdict.known, verdict.operations = not new, new or verdict.operations
        verdict.digest = self._of(label, verdict.operations[0])

    def _knows_gap(self, verdict: Verdict, gap: Gap) -> bool:
        """What a call hides is known in any run. A fault of the record is known only in that record."""
        assert self._baseline is not None
        if self._baseline.updating == "gate" and gap.cause.inherent:
            return False
        label = f"{_label(verdict)} {gap.reason}"

        def knows(digest: str) -> bool:
            return self._knows(KnownVerdict(verdict.rule_id, "unverifiable", digest))

        if not (gap.cause.inherent and gap.operations):
            return knows(self._digests.of_recording(label, ""))
        if not self._baseline.updating and not self._baseline.verdicts:
            return False
        new = [index for index in gap.operations if not knows(self._of(label, index))]
        gap.operations = new or gap.operations
        return not new

    def _of(self, label: str, index: int) -> str:
        calls = [replace(each.operation, cwd=each.cwd) for each in self._attempts.get(index, ())]
        return self._digests.of_calls(label, calls or [self._sight.operations[index]])

    def _knows(self, entry: KnownVerdict) -> bool:
        if (baseline := self._baseline) is None:
            return False
        stored = entry if baseline.updating else baseline.verdicts.get(entry.digest)
        if known := stored is not None and entry.spent <= stored.spent * _HEADROOM:
            self.known.append(entry)
        return known


def _label(verdict: Verdict) -> str:
    return f"{verdict.rule_id} {verdict.rule.verb}"
