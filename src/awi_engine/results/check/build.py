"""`check`: a policy's verdicts on every trace."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec import UNSET, Struct, field

from awi_engine.core.damage import Damage
from awi_engine.core.model import Trace, operation_alias, trace_alias
from awi_engine.loading.survey import Survey
from awi_engine.policy import Judgement, Policy, Verdict
from awi_engine.policy.judging import judge
from awi_engine.privacy.redact import Level, Redactor
from awi_engine.results.call_line import call_line
from awi_engine.results.check.shapes import CallContent, CheckValue, CoverageValue, VerdictCounts, VerdictValue
from awi_engine.results.warnings import damage_warnings, file_aliases, folder_warnings, some
from awi_engine.trace_analysis import Analyzer, TraceAnalysis

_QUOTED = 5  # operations of each verdict


class Judged(Struct):
    judgement: Judgement
    content: dict[int, str] | None  # a redacted line for the first operations of each verdict
    files: list[str]
    idle: bool  # it holds no operation of an agent, a model or a tool


class Checking(Struct, frozen=True):
    """The job that `check` needs done on each trace."""

    policy: Policy
    analyzer: Analyzer = field(default_factory=Analyzer)
    content: Level | None = None

    def __call__(self, trace: Trace) -> Judged:
        return self.of(self.analyzer(trace))

    def of(self, analysis: TraceAnalysis) -> Judged:
        trace, judgement = analysis.trace, judge(analysis, self.policy)
        content = None
        if self.content:
            redactor = Redactor(self.content)
            named = {index for verdict in judgement.verdicts for index in verdict.operations[:_QUOTED]}
            content = {index: call_line(trace.operations[index], redactor) for index in named}
        idle = not (trace.conversational or trace.damage) and all(each.type == "generic" for each in trace.operations)
        return Judged(judgement, content, list(trace.files), idle)


class Checked(Struct):
    policy: Policy
    traces: list[Judged]
    warnings: list[str]
    complete: bool  # false if part of the record could not be read
    strays: set[int]  # idle traces beside a real run in their file, such as an instrumentation's set-up span

    def verdicts(self) -> Iterator[tuple[int, Verdict]]:
        """With the number of its trace: by trace, then as in the policy file."""
        return ((number, verdict) for number, each in enumerate(self.traces) for verdict in each.judgement.verdicts)

    def counts(self) -> VerdictCounts:
        counts = Counter(verdict.verdict for _, verdict in self.verdicts())
        return VerdictCounts(counts["satisfied"], counts["violated"], counts["unverifiable"])

    def fails(self, trace: int, verdict: Verdict, *, strict: bool = False) -> bool:
        return verdict.fails(strict=strict) and (trace not in self.strays or verdict.newly_violated)

    def broken(self, *, strict: bool = False) -> bool:
        """Whether a rule is violated or, if `strict`, cannot be verified."""
        return any(self.fails(number, verdict, strict=strict) for number, verdict in self.verdicts())

    def passes(self, *, strict: bool = False) -> bool:
        """The gate: every file was read, and no rule is broken."""
        return self.complete and not self.broken(strict=strict)

    def quotes(self, trace: int, verdict: Verdict) -> list[tuple[str, str]]:
        """The alias and content of a verdict's first operations, if content was asked for."""
        content = self.traces[trace].content
        return [(operation_alias(index), content[index]) for index in verdict.operations[:_QUOTED] if content]


def build_check(found: Survey[Judged], policy: Policy) -> Checked:
    warnings = policy_warnings(found, policy, [each.judgement.damage for each in found.results])
    busy = {file for each in found.results if not each.idle for file in each.files}
    strays = [number for number, each in enumerate(found.results) if each.idle and busy.issuperset(each.files)]
    if strays:
        warnings.append(
            f"{some(list(map(trace_alias, strays)))}: Stray spans beside a run, with no agent, model or tool. "
            "What cannot be verified of them does not fail the check."
        )
    return Checked(policy, found.results, warnings, found.complete, set(strays))


def policy_warnings(found: Survey[Any], policy: Policy, damage: list[list[Damage]]) -> list[str]:
    name = file_aliases(found.files)
    return [*policy.warnings, *folder_warnings(found, name), *damage_warnings(damage, name)]


def check_value(checked: Checked, *, strict: bool = False) -> CheckValue:
    coverage = [
        CoverageValue(trace_alias(number), each.channel, each.complete, each.calls, [*map(operation_alias, each.blind)])
        for number, trace in enumerate(checked.traces)
        for each in trace.judgement.coverage
    ]
    verdicts = [_verdict_value(checked, number, verdict, strict) for number, verdict in checked.verdicts()]
    return CheckValue(1, checked.complete, checked.counts(), verdicts, coverage, checked.warnings)


def _verdict_value(checked: Checked, trace: int, verdict: Verdict, strict: bool) -> VerdictValue:
    rule = verdict.rule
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
        description=rule.description or UNSET,
        content=[CallContent(*quote) for quote in checked.quotes(trace, verdict)] or UNSET,
    )
