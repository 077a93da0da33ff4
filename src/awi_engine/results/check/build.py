"""`check`: a policy's verdicts on every trace."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec import UNSET, Struct, field

from awi_engine.core.damage import Damage
from awi_engine.core.model import Trace, operation_alias, trace_alias
from awi_engine.core.result import or_unset
from awi_engine.loading.survey import Survey
from awi_engine.policy import Judgement, Policy, Verdict
from awi_engine.policy.gaps import Gap
from awi_engine.policy.judging import judge
from awi_engine.privacy.redact import Level, Redactor
from awi_engine.results.accepted import Accepted, accepted_of
from awi_engine.results.call_line import call_line
from awi_engine.results.check.shapes import CallContent, CheckValue, CoverageValue, VerdictCounts, VerdictValue
from awi_engine.results.check.unseen import Unseen, unseen_by_cause, unseen_value
from awi_engine.results.origins import Origins, origins_of, with_lost
from awi_engine.results.warnings import damage_warnings, file_names, folder_warnings, some
from awi_engine.rules.findings import SetAside
from awi_engine.trace_analysis import Analyzer, TraceAnalysis

_QUOTED = 5  # operations of each verdict


class Judged(Struct):
    judgement: Judgement
    content: dict[int, str] | None  # a redacted line for the first operations of each verdict
    origins: Origins
    idle: bool  # it holds no operation of an agent, a model or a tool
    set_aside: SetAside | None  # of its findings, if a rule asks about those


class Checking(Struct, frozen=True):
    """The job that `check` needs done on each trace."""

    policy: Policy
    analyzer: Analyzer = field(default_factory=Analyzer)
    content: Level | None = None
    names: bool = False

    def __call__(self, trace: Trace) -> Judged:
        return self.of(self.analyzer(trace))

    def of(self, analysis: TraceAnalysis) -> Judged:
        trace, judgement = analysis.trace, judge(analysis, self.policy)
        lists = [part.operations for verdict in judgement.verdicts for part in _parts(verdict)]
        content = None
        if self.content:
            redactor = Redactor(self.content)
            quoted = {index for operations in lists for index in operations[:_QUOTED]}
            content = {index: call_line(trace.operations[index], redactor) for index in quoted}
        origins = origins_of(trace, {index for operations in lists for index in operations} if self.names else None)
        asks = any(rule.verb == "no_findings" and self.policy.binds(rule) for rule in self.policy.rules)
        return Judged(judgement, content, origins, is_idle(trace), analysis.diagnosis.set_aside if asks else None)


def is_idle(trace: Trace) -> bool:
    return not (trace.conversational or trace.damage) and all(each.type == "generic" for each in trace.operations)


def _parts(verdict: Verdict) -> list[Verdict | Gap]:
    return [verdict, *verdict.gaps]


class Checked(Struct):
    policy: Policy
    traces: list[Judged]
    warnings: list[str]
    complete: bool  # false if part of the record could not be read
    strays: set[int]  # idle traces beside a real run in their file, such as an instrumentation's set-up span
    accepted: Accepted | None
    names: bool  # recorded names may be shown

    def verdicts(self) -> Iterator[tuple[int, Verdict]]:
        """With the number of its trace: by trace, then as in the policy file."""
        return ((number, verdict) for number, each in enumerate(self.traces) for verdict in each.judgement.verdicts)

    def counts(self) -> VerdictCounts:
        counts = Counter(verdict.verdict for _, verdict in self.verdicts())
        return VerdictCounts(counts["satisfied"], counts["violated"], counts["unverifiable"])

    def fails(self, trace: int, verdict: Verdict, *, strict: bool = False) -> bool:
        return verdict.fails(strict=strict) and (trace not in self.strays or verdict.newly_violated)

    def broken(self, *, strict: bool = False) -> bool:
        """Whether a verdict fails the gate."""
        return any(self.fails(number, verdict, strict=strict) for number, verdict in self.verdicts())

    def passes(self, *, strict: bool = False) -> bool:
        """The gate: the whole record was read, and no verdict fails."""
        return self.complete and not self.broken(strict=strict)

    def faults(self, *, strict: bool = False) -> dict[int, int | None]:
        """By failing trace, the operation to look at first."""
        failing = [pair for pair in self.verdicts() if self.fails(*pair, strict=strict)]
        faults: dict[int, int | None] = {}
        for number, verdict in sorted(failing, key=lambda pair: not pair[1].newly_violated):
            blocking = (index for gap in verdict.gaps if gap.fails(strict=strict) for index in gap.operations)
            faults.setdefault(number, next(iter(verdict.operations if verdict.newly_violated else blocking), None))
        origins = [each.origins for each in self.traces]
        return with_lost(faults, origins, (each.judgement.damage for each in self.traces))

    def unseen(self, *, strict: bool = False) -> list[Unseen]:
        """What keeps a verdict open, unless the baseline knows it."""
        open_ones = [pair for pair in self.verdicts() if pair[0] not in self.strays and not pair[1].newly_violated]
        return unseen_by_cause(open_ones, strict=strict, names=self.names)

    def quotes(self, trace: int, operations: list[int]) -> list[tuple[str, str]]:
        """The alias and content of the first operations, if content was asked for."""
        content = self.traces[trace].content or {}
        return [(operation_alias(index), content[index]) for index in operations[:_QUOTED] if index in content]


def build_check(found: Survey[Judged], job: Checking) -> Checked:
    traces, analyzer = found.results, job.analyzer
    warnings = policy_warnings(found, job.policy, [each.judgement.damage for each in traces], names=job.names)
    if strays := strays_among([(each.idle, each.origins.files) for each in traces]):
        warnings.append(
            f"{some(list(map(trace_alias, strays)))}: Stray spans beside a run, with no agent, model or tool. "
            "What cannot be verified of them does not fail the check."
        )
    aside = [each.set_aside for each in traces if each.set_aside is not None] or None
    known = (entry for number, each in enumerate(traces) if number not in strays for entry in each.judgement.known)
    accepted = accepted_of(analyzer.baseline, analyzer.config.ignore, aside, known)
    return Checked(job.policy, traces, warnings, found.complete, set(strays), accepted, job.names or bool(job.content))


def strays_among(traces: list[tuple[bool, list[str]]]) -> list[int]:
    """Each is given as whether it is idle, and its files."""
    busy = {file for idle, files in traces if not idle for file in files}
    return [number for number, (idle, files) in enumerate(traces) if idle and busy.issuperset(files)]


def policy_warnings(
    found: Survey[Any], policy: Policy, damage: list[list[Damage]], *, names: bool = False
) -> list[str]:
    name = file_names(found.files, shown=names)
    return [*policy.warnings, *folder_warnings(found, name), *damage_warnings(damage, name, name_traces=True)]


def check_value(checked: Checked, *, strict: bool = False) -> CheckValue:
    coverage = [
        CoverageValue(trace_alias(number), each.channel, each.complete, each.calls, [*map(operation_alias, each.blind)])
        for number, trace in enumerate(checked.traces)
        for each in trace.judgement.coverage
    ]
    return CheckValue(
        version=1,
        complete=checked.complete,
        passed=checked.passes(strict=strict),
        counts=checked.counts(),
        verdicts=[_verdict_value(checked, number, verdict, strict) for number, verdict in checked.verdicts()],
        unseen=list(map(unseen_value, checked.unseen(strict=strict))),
        coverage=coverage,
        warnings=checked.warnings,
        accepted=checked.accepted.counts if checked.accepted else UNSET,
    )


def _verdict_value(checked: Checked, trace: int, verdict: Verdict, strict: bool) -> VerdictValue:
    rule, origins = verdict.rule, checked.traces[trace].origins
    return VerdictValue(
        trace_id=trace_alias(trace),
        rule_id=rule.id,
        verdict=verdict.verdict,
        reason=verdict.reason,
        operation_ids=list(map(operation_alias, verdict.operations)),
        message=verdict.message,
        verb=rule.verb,
        subject=rule.subject,
        line=rule.line,
        severity=rule.severity,
        fails=checked.fails(trace, verdict, strict=strict),
        known=verdict.known or UNSET,
        description=rule.description or UNSET,
        file=or_unset(origins.file),
        tools=origins.tools(verdict.operations) or UNSET,
        content=[CallContent(*quote) for quote in checked.quotes(trace, verdict.operations)] or UNSET,
    )
