"""The report, version 2. Aliases are given here, last, so that runs can be analysed apart."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, cast

from msgspec import UNSET, Struct, convert, field
from msgspec.structs import replace

from awi_engine.analysis.fingerprint import FINGERPRINT_VERSION
from awi_engine.analysis.strategy import strategy_of
from awi_engine.analysis.totals import Totals
from awi_engine.core.model import Trace, operation_alias, trace_alias
from awi_engine.core.profiles import Profile
from awi_engine.core.result import milliseconds, or_unset
from awi_engine.loading.survey import Survey
from awi_engine.results.accepted import Accepted, accepted_of
from awi_engine.results.origins import Origins, origins_of, with_lost
from awi_engine.results.report.shapes import (
    ContentValue,
    Evidence,
    FindingValue,
    Impact,
    Place,
    RecordedUsage,
    Reference,
    ReportValue,
    SummaryValue,
)
from awi_engine.results.warnings import blind_warnings, damage_warnings, file_names, folder_warnings
from awi_engine.rules.accepting import digest_of
from awi_engine.rules.findings import Diagnosis, Finding
from awi_engine.rules.rule import SEVERITY_RANK, reaches
from awi_engine.trace_analysis import Analyzer, TraceAnalysis

if TYPE_CHECKING:
    from awi_engine.privacy.redact import Level


class TraceReport(Struct):
    """One trace's part of a report."""

    diagnosis: Diagnosis
    content: dict[str, Any] | None = None
    origins: Origins = field(default_factory=Origins)


class ReportJob(Struct, frozen=True):
    """What a report needs done on each trace."""

    analyzer: Analyzer = field(default_factory=Analyzer)
    priced: bool = False
    content: "Level | None" = None
    names: bool = False
    digests: bool = False  # SARIF needs them

    def __call__(self, trace: Trace) -> TraceReport:
        return self.of(self.analyzer(trace))

    def of(self, analysis: TraceAnalysis) -> TraceReport:
        diagnosis = analysis.priced_diagnosis if self.priced else analysis.diagnosis
        for finding in diagnosis.findings if self.digests else ():
            finding.digest = digest_of(finding, analysis.shape, analysis.digests)
        named = (index for finding in diagnosis.findings for index in finding.operations)
        origins = origins_of(analysis.trace, named if self.names else None)
        if self.content is None:
            return TraceReport(diagnosis, None, origins)
        from awi_engine.privacy.redact import Redactor  # its patterns take 10 ms to compile
        from awi_engine.results.report.content import trace_content

        return TraceReport(diagnosis, trace_content(analysis.trace, Redactor(self.content), analysis.profile), origins)


class Report(Struct):
    diagnoses: list[Diagnosis]  # by trace
    warnings: list[str]
    complete: bool  # false if findings were dropped, or part of the record could not be read
    content: list[dict[str, Any]] | None  # by trace, redacted
    origins: list[Origins]  # by trace
    accepted: Accepted | None

    def findings(self) -> Iterator[tuple[int, Finding]]:
        """With the number of its trace, in the report's order."""
        found = [(number, finding) for number, each in enumerate(self.diagnoses) for finding in each.findings]
        found.sort(key=lambda pair: (-SEVERITY_RANK[pair[1].severity], pair[0], pair[1].rule_id, pair[1].id_rank))
        return iter(found)

    def reaches(self, severity: str) -> bool:
        """Whether a finding is at or above a severity. None reaches "none"."""
        return any(reaches(finding.severity, severity) for each in self.diagnoses for finding in each.findings)

    def faults(self, severity: str) -> dict[int, int | None]:
        """By trace with a finding at or above a severity, the first operation of its worst; also lost records."""
        faults: dict[int, int | None] = {}
        for number, finding in self.findings():
            if reaches(finding.severity, severity):
                faults.setdefault(number, next(iter(finding.operations), None))
        return with_lost(faults, self.origins, (each.damage for each in self.diagnoses))


def build_report(found: Survey[TraceReport], profile: Profile, analyzer: Analyzer | None = None) -> Report:
    """Given the `analyzer`, it counts what that one's baseline and `ignore` set aside."""
    diagnoses = [each.diagnosis for each in found.results]
    warnings = []
    if (room := profile.max_findings) is not None and sum(len(each.findings) for each in diagnoses) > room:
        warnings.append(f"Only the first {room:,} findings are reported. Analyse fewer traces at a time.")
        for number, diagnosis in enumerate(diagnoses):
            diagnoses[number] = replace(diagnosis, findings=diagnosis.findings[:room])
            room -= len(diagnoses[number].findings)
    complete = not warnings and found.complete
    origins = [each.origins for each in found.results]
    name = file_names(found.files, shown=any(each.names is not None for each in origins))
    names_sources = strategy_of(profile).names_sources
    if names_sources:
        warnings += folder_warnings(found, name)
    warnings += damage_warnings((each.damage for each in diagnoses), name, name_traces=names_sources)
    warnings += blind_warnings(diagnoses, name_traces=names_sources)
    content = [each.content for each in found.results if each.content is not None]
    aside = [each.set_aside for each in diagnoses]
    accepted = accepted_of(analyzer.baseline, analyzer.config.ignore, aside) if analyzer else None
    return Report(diagnoses, warnings, complete, content or None, origins, accepted)


def report_value(report: Report) -> ReportValue:
    content = [
        ContentValue(trace_alias(number), each["recordedTraceId"], each["operations"])
        for number, each in enumerate(report.content or ())
    ]
    return ReportValue(
        version=2,
        fingerprint_version=FINGERPRINT_VERSION,
        complete=report.complete,
        summaries=[_summary(number, each, report.origins[number]) for number, each in enumerate(report.diagnoses)],
        findings=[finding_value(number, finding, report.origins[number]) for number, finding in report.findings()],
        warnings=report.warnings,
        content=content or UNSET,
        accepted=report.accepted.counts if report.accepted else UNSET,
    )


def _summary(number: int, diagnosis: Diagnosis, origins: Origins) -> SummaryValue:
    summary = diagnosis.summary
    return SummaryValue(
        trace_id=trace_alias(number),
        operations=summary.operations,
        tool_calls=summary.tool_calls,
        max_depth=summary.max_depth,
        duration_ms=UNSET if summary.duration is None else milliseconds(summary.duration),
        usage=convert(summary.usage, RecordedUsage) if summary.usage else UNSET,
        file=or_unset(origins.file),
    )


def finding_value(trace: int, finding: Finding, origins: Origins | None = None) -> FindingValue:
    aliases = list(map(operation_alias, finding.operations))
    evidence = cast(Evidence, dict(finding.evidence))
    if finding.impact is not None:
        evidence["impact"] = impact_value(finding.impact)
    evidence["references"] = [
        Reference(alias, Place(*source)) for alias, source in zip(aliases, finding.sources, strict=True)
    ]
    for reference, index in zip(evidence["references"], finding.operations, strict=True):
        if origins and origins.names:
            reference.file, reference.line = origins.names[index].file, origins.names[index].line
    return FindingValue(
        rule_id=finding.rule_id,
        severity=finding.severity,
        confidence=finding.rule.confidence,
        title=finding.title,
        description=finding.description,
        explanation=finding.rule.explanation,
        remediation=finding.rule.remediation,
        trace_id=trace_alias(trace),
        operation_ids=aliases,
        evidence=evidence,
        tools=(origins and origins.tools(finding.operations)) or UNSET,
    )


def impact_value(impact: Totals) -> Impact:
    return Impact(
        duration_ms=UNSET if impact.duration is None else milliseconds(impact.duration),
        input_tokens=or_unset(impact.input_tokens),
        output_tokens=or_unset(impact.output_tokens),
        estimated_cost_usd=UNSET if impact.cost is None else round(impact.cost, 6),
        tokens_are_lower_bound=True if impact.tokens_are_floor else UNSET,
        cost_is_lower_bound=True if impact.cost_is_floor and impact.cost is not None else UNSET,
    )
