"""The report, version 2. Aliases are given here, last, so that runs can be analysed apart."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from awi_engine.analysis.fingerprint import FINGERPRINT_VERSION
from awi_engine.analysis.totals import Totals
from awi_engine.core.config import DEFAULTS, Config
from awi_engine.core.jsontext import dump
from awi_engine.core.model import Trace, operation_alias, trace_alias
from awi_engine.core.profiles import DEFAULT, Profile
from awi_engine.loading.survey import Survey
from awi_engine.privacy.sanitize import escape_json
from awi_engine.results.warnings import blind_warnings, damage_warnings, file_aliases, folder_warnings
from awi_engine.rules import RULES
from awi_engine.rules.diagnose import diagnose
from awi_engine.rules.findings import Diagnosis, Finding
from awi_engine.rules.rule import SEVERITY_RANK

if TYPE_CHECKING:
    from awi_engine.privacy.redact import Level


class Examined(Struct):
    diagnosis: Diagnosis
    content: dict[str, Any] | None


class Examination(Struct, frozen=True):
    """The job that a report needs done on each trace."""

    config: Config = DEFAULTS
    profile: Profile = DEFAULT
    priced: bool = False
    content: "Level | None" = None

    def __call__(self, trace: Trace) -> Examined:
        diagnosis = diagnose(trace, self.config, self.profile, priced=self.priced)
        if self.content is None:
            return Examined(diagnosis, None)
        from awi_engine.privacy.redact import Redactor  # its patterns take 10 ms to compile
        from awi_engine.results.report.content import trace_content

        return Examined(diagnosis, trace_content(trace, Redactor(self.content), self.profile))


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
        least = SEVERITY_RANK.get(severity, len(SEVERITY_RANK) + 1)
        return any(SEVERITY_RANK[finding.severity] >= least for each in self.diagnoses for finding in each.findings)


def build_report(found: Survey[Examined], profile: Profile) -> Report:
    diagnoses = [examined.diagnosis for examined in found.results]
    warnings = []
    if (room := profile.max_findings) is not None and sum(len(each.findings) for each in diagnoses) > room:
        warnings.append(f"Only the first {room:,} findings are reported. Analyse fewer traces at a time.")
        for number, diagnosis in enumerate(diagnoses):
            diagnoses[number] = replace(diagnosis, findings=diagnosis.findings[:room])
            room -= len(diagnoses[number].findings)
    complete = not warnings and found.complete
    name = file_aliases(found.files)
    if profile.lanes:
        warnings += folder_warnings(found, name)
    warnings += damage_warnings((each.damage for each in diagnoses), name)
    warnings += blind_warnings([each.warnings for each in diagnoses], name_traces=profile.lanes)
    content = [examined.content for examined in found.results if examined.content is not None]
    return Report(diagnoses, warnings, complete, content or None)


def report_value(report: Report) -> dict[str, Any]:
    """The report as a JSON value."""
    prose = {rule.id: rule.sections for rule in RULES.values()}
    value = {
        "version": 2,
        "fingerprintVersion": FINGERPRINT_VERSION,
        "complete": report.complete,
        "summaries": [_summary(number, diagnosis) for number, diagnosis in enumerate(report.diagnoses)],
        "findings": [finding_value(number, finding, prose[finding.rule_id]) for number, finding in report.findings()],
        "warnings": report.warnings,
    }
    if report.content is not None:
        value["content"] = [{"traceId": trace_alias(number)} | each for number, each in enumerate(report.content)]
    return value


def json_text(value: Any) -> str:
    """Any result as indented JSON that is safe to print to a terminal."""
    return escape_json(dump(value, indent=True)) + "\n"


def milliseconds(nanoseconds: int) -> float | int:
    value = float(nanoseconds) / 1e6
    return int(value) if value.is_integer() else value


def _summary(number: int, diagnosis: Diagnosis) -> dict[str, Any]:
    summary = diagnosis.summary
    value: dict[str, Any] = {
        "traceId": trace_alias(number),
        "operations": summary.operations,
        "toolCalls": summary.tool_calls,
        "maxDepth": summary.max_depth,
    }
    if summary.duration is not None:
        value["durationMs"] = milliseconds(summary.duration)
    if summary.usage:
        value["usage"] = summary.usage
    return value


def finding_value(trace: int, finding: Finding, prose: dict[str, str] | None = None) -> dict[str, Any]:
    rule = RULES[finding.rule_id]
    prose = prose or rule.sections
    aliases = list(map(operation_alias, finding.operations))
    evidence = dict(finding.evidence)
    if finding.impact is not None:
        evidence["impact"] = impact_value(finding.impact)
    evidence["references"] = [
        {"operationId": alias, "source": {"format": format_name, "index": index}}
        for alias, (format_name, index) in zip(aliases, finding.sources, strict=True)
    ]
    return {
        "ruleId": finding.rule_id,
        "severity": finding.severity,
        "confidence": rule.confidence,
        "title": finding.title,
        "description": finding.description,
        "explanation": prose["Why it matters"],
        "remediation": prose["What to try"],
        "traceId": trace_alias(trace),
        "operationIds": aliases,
        "evidence": evidence,
    }


def impact_value(impact: Totals) -> dict[str, Any]:
    value = {
        "durationMs": None if impact.duration is None else milliseconds(impact.duration),
        "inputTokens": impact.input_tokens,
        "outputTokens": impact.output_tokens,
        "estimatedCostUsd": None if impact.cost is None else round(impact.cost, 6),
        "tokensAreLowerBound": impact.tokens_are_floor or None,
        "costIsLowerBound": (impact.cost_is_floor and impact.cost is not None) or None,
    }
    return {key: member for key, member in value.items() if member is not None}
