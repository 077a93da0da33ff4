"""The public API: thin, stable names over the engine. Import them from `awi_engine`."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, overload

from msgspec import to_builtins

from awi_engine.core.aliases import Kind, parse_alias
from awi_engine.core.content import operation_content
from awi_engine.core.errors import AwiError as AwiError
from awi_engine.core.model import Operation as Operation
from awi_engine.core.model import Trace as Trace
from awi_engine.core.profiles import DEFAULT, Profile, profile_named
from awi_engine.core.result import to_dict
from awi_engine.gating import analyzer_of, save_baseline
from awi_engine.loading.run import Options
from awi_engine.loading.survey import Survey, survey
from awi_engine.policy import load_policy
from awi_engine.privacy.redact import Level, Redactor
from awi_engine.results import render as forms
from awi_engine.results.check import build as verdicts
from awi_engine.results.report import build as findings
from awi_engine.results.report.shapes import FindingValue
from awi_engine.rules.own import Find
from awi_engine.rules.own import Hit as Hit
from awi_engine.rules.own import rule as rule
from awi_engine.rules.rule import SEVERITY_RANK, Severity

StrPath = str | os.PathLike[str]
Rules = StrPath | Find | Iterable[StrPath | Find] | None
Threshold = Literal["low", "medium", "high", "none"]
_T = TypeVar("_T")


class Traces(Sequence[Trace]):
    """What `load` read. The first is `trace-1`, and a trace's first operation is `op-1`."""

    def __init__(self, found: Survey[Trace], profile: Profile) -> None:
        self._found, self._profile = found, profile

    @overload
    def __getitem__(self, index: int) -> Trace: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Trace]: ...
    def __getitem__(self, index: int | slice) -> Trace | Sequence[Trace]:
        return self._found.results[index]

    def __len__(self) -> int:
        return len(self._found.results)

    @property
    def left_out(self) -> dict[str, str]:
        """A folder's files that were no traces or could not be read, each with the reason."""
        return self._found.skipped | self._found.failed

    def operation(self, trace_id: str, operation_id: str) -> Operation:
        """By the aliases in a finding or verdict. Raises `KeyError` for one that is not there."""
        return _aliased(_aliased(self, "trace", trace_id).operations, "op", operation_id)

    def content(self, trace_id: str, operation_id: str, *, redaction: Level = "secrets") -> dict[str, Any]:
        """What was recorded of an operation, redacted, as in the report's `content`."""
        recorded = operation_content(self.operation(trace_id, operation_id), _aliased(self, "trace", trace_id))
        redacted: dict[str, Any] = Redactor(_one_of("redaction", redaction, ("secrets", "strict"))).value(recorded)
        return redacted


@dataclass(frozen=True, kw_only=True)
class Finding:
    rule_id: str
    severity: Severity
    title: str
    description: str
    trace_id: str
    operation_ids: list[str]
    evidence: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Verdict:
    rule_id: str
    verdict: Literal["satisfied", "violated", "unverifiable"]
    reason: str
    message: str
    trace_id: str
    operation_ids: list[str]
    severity: Literal["error", "warning"] = "error"
    known: bool = False
    fails: bool = False


class Report:
    """What `analyze` found, worst first. `complete` is false if findings were dropped or a record is lost."""

    def __init__(self, report: findings.Report) -> None:
        self._report = report
        self.complete, self.warnings = report.complete, report.warnings
        self.findings = [
            _finding(findings.finding_value(trace, finding, report.origins[trace]))
            for trace, finding in report.findings()
        ]

    def reaches(self, severity: Threshold) -> bool:
        """Whether a finding is at or above a severity, as `--fail-on` asks."""
        return self._report.reaches(_threshold(severity))

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return to_dict(findings.report_value(self._report))


class Check:
    """What `check` found. `complete` is false if a file or a record could not be read."""

    def __init__(self, checked: verdicts.Checked, strict: bool) -> None:
        self._checked, self._strict = checked, strict
        self.complete, self.warnings = checked.complete, checked.warnings
        self.passed = checked.passes(strict=strict)
        self.verdicts = [_verdict(verdict) for verdict in self.to_dict()["verdicts"]]

    def to_dict(self) -> dict[str, Any]:
        """What `check --json` prints."""
        return to_dict(verdicts.check_value(self._checked, strict=self._strict))


def load(
    paths: StrPath | Iterable[StrPath],
    *,
    profile: Literal["default", "awi"] = "default",
    input_format: str = "auto",
    log_config: StrPath | None = None,
) -> Traces:
    """Reads files and folders in any supported format. Raises `AwiError` if a named one cannot be read."""
    options = Options.of(profile_named(profile), input_format, log_config)
    return Traces(survey(_listed(paths), lambda trace: trace, options), options.profile)


def analyze(
    source: Traces | StrPath | Iterable[StrPath],
    *,
    config: StrPath | dict[str, Any] | None = None,
    cost: bool = False,
    redaction: Level | None = None,
    rules: Rules = None,
    baseline: StrPath | None = None,
    update_baseline: bool = False,
    show_names: bool = False,
) -> Report:
    """Runs the rules of the profile that `source` was loaded with. Given paths, it holds one run at a time.

    With `redaction`, the report also has the recorded content, masked at that level.
    """
    profile = source._profile if isinstance(source, Traces) else DEFAULT
    level = redaction and _one_of("redaction", redaction, ("secrets", "strict"))
    analyzer = analyzer_of(config, profile, listed_rules(rules), baseline, "gate" if update_baseline else None)
    job = findings.ReportJob(analyzer, cost, level, show_names, digests=True)
    report = findings.build_report(found := _done(job, source), profile, analyzer)
    save_baseline(report.accepted, found, [each.damage for each in report.diagnoses])
    return Report(report)


def check(
    source: Traces | StrPath | Iterable[StrPath],
    policy: StrPath,
    *,
    strict: bool = False,
    role: str | None = None,
    capture_manifest: StrPath | None = None,
    config: StrPath | dict[str, Any] | None = None,
    rules: Rules = None,
    baseline: StrPath | None = None,
    update_baseline: bool = False,
    show_names: bool = False,
) -> Check:
    """Judges each trace by a policy file. If `strict`, what no record could show fails it too."""
    updating: Literal["gate", "strict"] | None = ("strict" if strict else "gate") if update_baseline else None
    analyzer = analyzer_of(config, DEFAULT, listed_rules(rules), baseline, updating)
    job = verdicts.Checking(load_policy(policy, role, capture_manifest, analyzer.rules), analyzer, names=show_names)
    checked = verdicts.build_check(found := _done(job, source), job)
    save_baseline(checked.accepted, found, [each.judgement.damage for each in checked.traces])
    return Check(checked, strict)


def suggest(source: Traces | StrPath | Iterable[StrPath], *, config: StrPath | dict[str, Any] | None = None) -> str:
    """A starter policy that fits these runs, in YAML."""
    from awi_engine.results.check.suggest import Suggesting, suggestion

    return suggestion(_done(Suggesting(analyzer_of(config)), source))


def render(
    result: Report | Check, format: forms.Format = "text", *, color: bool = False, fail_on: Threshold = "high"
) -> str:
    """As the command line prints it. `fail_on` is the least severity that a CI format shows as a failure."""
    _one_of("format", format, ("text", "json", "sarif", "junit", "markdown"))
    if isinstance(result, Check):
        return forms.render_check(result._checked, format, color=color, strict=result._strict)
    return forms.render(result._report, format, color=color, fail_on=_threshold(fail_on))


def listed_rules(rules: Rules) -> list[StrPath | Find]:
    return [] if rules is None else [rules] if isinstance(rules, str | os.PathLike) or callable(rules) else list(rules)


def _done(job: Callable[[Trace], _T], source: Traces | StrPath | Iterable[StrPath]) -> Survey[_T]:
    if not isinstance(source, Traces):
        return survey(_listed(source), job, Options())
    return source._found.with_results(list(map(job, source)))


def _listed(paths: StrPath | Iterable[StrPath]) -> list[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def _aliased(members: Sequence[_T], kind: Kind, alias: str) -> _T:
    index = parse_alias(alias, kind)
    if index is None or index >= len(members):
        raise KeyError(alias)
    return members[index]


def _finding(value: FindingValue) -> Finding:
    return Finding(
        rule_id=value.rule_id,
        severity=value.severity,
        title=value.title,
        description=value.description,
        trace_id=value.trace_id,
        operation_ids=value.operation_ids,
        evidence=to_builtins(value.evidence),
    )


def _verdict(value: dict[str, Any]) -> Verdict:
    return Verdict(
        rule_id=value["ruleId"],
        verdict=value["verdict"],
        reason=value["reason"],
        message=value["message"],
        trace_id=value["traceId"],
        operation_ids=value["operationIds"],
        severity=value["severity"],
        known=value.get("known", False),
        fails=value["fails"],
    )


def _threshold(severity: str) -> str:
    return _one_of("severity", severity, (*SEVERITY_RANK, "none"))


def _one_of(what: str, value: _T, choices: Sequence[str]) -> _T:
    if value not in choices:
        raise ValueError(f"{what} is {value!r}: expected one of {', '.join(choices)}.")
    return value
