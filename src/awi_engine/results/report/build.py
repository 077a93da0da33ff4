"""The report, version 2. Aliases are given here, last, so that runs can be analysed apart."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, cast

from msgspec import UNSET, Struct, convert, field
from msgspec.structs import replace

from awi_engine.analysis.fingerprint import FINGERPRINT_VERSION
from awi_engine.analysis.strategy import strategy_of
from awi_engine.analysis.totals import Totals
from awi_engine.core.jsontext import dump
from awi_engine.core.model import Trace, operation_alias, trace_alias
from awi_engine.core.profiles import Profile
from awi_engine.core.result import milliseconds as milliseconds
from awi_engine.core.result import or_unset
from awi_engine.loading.survey import Survey
from awi_engine.privacy.sanitize import escape_json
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
from awi_engine.results.warnings import blind_warnings, damage_warnings, file_aliases, folder_warnings
from awi_engine.rules.findings import Diagnosis, Finding
from awi_engine.rules.rule import SEVERITY_RANK, reaches
from awi_engine.trace_analysis import Analyzer, TraceAnalysis

if TYPE_CHECKING:
    from awi_engine.privacy.redact import Level


class TraceReport(Struct):
    """One trace's part of a report."""

    diagnosis: Diagnosis
    content: dict[str, Any] | None = None


class ReportJob(Struct, frozen=True):
    """What a report needs done on each trace."""

    analyzer: Analyzer = field(default_factory=Analyzer)
    priced: bool = False
    content: "Level | None" = None

    def __call__(self, trace: Trace) -> TraceReport:
        return self.of(self.analyzer(trace))

    def of(self, analysis: TraceAnalysis) -> TraceReport:
        diagnosis = analysis.priced_diagnosis if self.priced else analysis.diagnosis
        if self.content is None:
            return TraceReport(diagnosis)
        from awi_engine.privacy.redact import Redactor  # its patterns take 10 ms to compile
        from awi_engine.results.report.content import trace_content

        return TraceReport(diagnosis, trace_content(analysis.trace, Redactor(self.content), analysis.profile))


class Report(Struct):
    diagnoses: list[Diagnosis]  # by trace
    warnings: list[str]
    complete: bool  # false if findings were dropped, or part of the record could not be read
    content: list[dict[str, Any]] | None  # by trace, redacted

    def findings(self) -> Iterator[tuple[int, Finding]]:
        """With the number of its trace, in the report's order."""
        found = [(number, finding) for number, each in enumerate(self.diagnoses) for finding in each.findings]
        found.sort(key=lambda pair: (-SEVERITY_RANK[pair[1].severity], pair[0], pair[1].rule_id, pair[1].id_rank))
        return iter(found)

    def reaches(self, severity: str) -> bool:
        """Whether a finding is at or above a severity. None reaches "none"."""
        return any(reaches(finding.severity, severity) for each in self.diagnoses for finding in each.findings)


def build_report(found: Survey[TraceReport], profile: Profile) -> Report:
    diagnoses = [each.diagnosis for each in found.results]
    warnings = []
    if (room := profile.max_findings) is not None and sum(len(each.findings) for each in diagnoses) > room:
        warnings.append(f"Only the first {room:,} findings are reported. Analyse fewer traces at a time.")
        for number, diagnosis in enumerate(diagnoses):
            diagnoses[number] = replace(diagnosis, findings=diagnosis.findings[:room])
            room -= len(diagnoses[number].findings)
    complete = not warnings and found.complete
    name = file_aliases(found.files)
    names_sources = strategy_of(profile).names_sources
    if names_sources:
        warnings += folder_warnings(found, name)
    warnings += damage_warnings((each.damage for each in diagnoses), name)
    warnings += blind_warnings(diagnoses, name_traces=names_sources)
    content = [each.content for each in found.results if each.content is not None]
    return Report(diagnoses, warnings, complete, content or None)


def report_value(report: Report) -> ReportValue:
    content = [
        ContentValue(trace_alias(number), each["recordedTraceId"], each["operations"])
        for number, each in enumerate(report.content or ())
    ]
    return ReportValue(
        version=2,
        fingerprint_version=FINGERPRINT_VERSION,
        complete=report.complete,
        summaries=[_summary(number, diagnosis) for number, diagnosis in enumerate(report.diagnoses)],
        findings=[finding_value(number, finding) for number, finding in report.findings()],
        warnings=report.warnings,
        content=content or UNSET,
    )


def json_text(value: Any) -> str:
    """Any result as indented JSON that is safe to print to a terminal."""
    return escape_json(dump(value, indent=True)) + "\n"


def _summary(number: int, diagnosis: Diagnosis) -> SummaryValue:
    summary = diagnosis.summary
    return SummaryValue(
        trace_id=trace_alias(number),
        operations=summary.operations,
        tool_calls=summary.tool_calls,
        max_depth=summary.max_depth,
        duration_ms=UNSET if summary.duration is None else milliseconds(summary.duration),
        usage=convert(summary.usage, RecordedUsage) if summary.usage else UNSET,
    )


def finding_value(trace: int, finding: Finding) -> FindingValue:
    aliases = list(map(operation_alias, finding.operations))
    evidence = cast(Evidence, dict(finding.evidence))
    if finding.impact is not None:
        evidence["impact"] = impact_value(finding.impact)
    evidence["references"] = [
        Reference(alias, Place(*source)) for alias, source in zip(aliases, finding.sources, strict=True)
    ]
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
