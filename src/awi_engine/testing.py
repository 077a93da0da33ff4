"""One call that fails a test when an agent's trace has a finding or breaks a policy.

It imports neither pytest nor OpenTelemetry, and raises a plain `AssertionError`.
"""

import os
from collections.abc import Iterable
from typing import Any, Literal, Protocol

from awi_engine.api import Rules, StrPath, listed_rules
from awi_engine.core.errors import AwiError, RuleError
from awi_engine.core.model import Trace
from awi_engine.core.profiles import DEFAULT
from awi_engine.gating import analyzer_of, save_baseline
from awi_engine.loading.run import Options
from awi_engine.loading.survey import Survey, survey
from awi_engine.policy import load_policy
from awi_engine.privacy.redact import Level
from awi_engine.results.check.build import Checking, Judged, build_check
from awi_engine.results.check.text import check_text
from awi_engine.results.origins import Flags, flags_of, ways_to_faults
from awi_engine.results.report.build import ReportJob, TraceReport, build_report
from awi_engine.results.report.text import report_text
from awi_engine.rules.rule import SEVERITY_RANK
from awi_engine.sources.inputs import Input

__all__ = ["assert_clean"]


class Span(Protocol):
    """OpenTelemetry's `ReadableSpan`."""

    def to_json(self, indent: int | None = ...) -> str: ...


class Exporter(Protocol):
    """OpenTelemetry's `InMemorySpanExporter`."""

    def get_finished_spans(self) -> Iterable[Span]: ...


def assert_clean(
    source: StrPath | Exporter | Iterable[StrPath] | Iterable[Span],
    *,
    policy: StrPath | None = None,
    fail_on: Literal["low", "medium", "high", "none"] = "low",
    strict: bool = True,
    role: str | None = None,
    config: StrPath | dict[str, Any] | None = None,
    show_content: bool = False,
    rules: Rules = None,
    baseline: StrPath | None = None,
    update_baseline: bool = False,
    show_names: bool = False,
) -> None:
    """Fails on a finding at or above `fail_on`, on a broken rule of `policy`, and on a trace that cannot be read.

    `source` is a file or folder, several of them, an in-memory exporter, or its spans.
    Unless `strict` is false, what no record could show fails too.
    A policy, config, baseline or rule that is not valid raises `AwiError`: the test is at fault, not the agent.
    """
    __tracebackhide__ = True  # pytest then points at the caller
    if fail_on != "none" and fail_on not in SEVERITY_RANK:
        raise ValueError(f"fail_on is {fail_on!r}: expected low, medium, high or none.")
    content: Level | None = "strict" if show_content else None
    updating: Literal["gate", "strict"] | None = ("strict" if strict else "gate") if update_baseline else None
    analyzer = analyzer_of(config, DEFAULT, own := listed_rules(rules), baseline, updating)
    reporting = ReportJob(analyzer, content=content, names=show_names)
    checking = None
    if policy is not None:
        checking = Checking(load_policy(policy, role, None, analyzer.rules), analyzer, content, show_names)

    def both(trace: Trace) -> tuple[TraceReport, Judged | None]:
        analysis = analyzer(trace)
        return reporting.of(analysis), checking.of(analysis) if checking else None

    if not (inputs := _inputs(source)):
        raise AssertionError("No span or file was given. Is the agent instrumented, and were its spans flushed?")
    try:
        found = survey(inputs, both, Options())
    except RuleError:
        raise
    except AwiError as error:
        raise AssertionError(str(error)) from None
    flags = flags_of(policy=policy, config=config, rules=own, baseline=baseline)
    if faults := _faults(found, reporting, checking, fail_on, strict, None if isinstance(inputs[0], Input) else flags):
        raise AssertionError("\n".join(faults).rstrip())


def _faults(
    found: Survey[tuple[TraceReport, Judged | None]],
    reporting: ReportJob,
    checking: Checking | None,
    fail_on: str,
    strict: bool,
    flags: Flags | None,
) -> list[str]:
    """`flags` open a failing run in the app; None if it is not on disk."""
    report = build_report(found.with_results([part for part, _ in found.results]), DEFAULT, reporting.analyzer)
    faults, failing, accepted = list(found.failed.values()), report.faults(fail_on), report.accepted
    if report.reaches(fail_on):
        faults += ["The agent's trace has findings.\n", report_text(report, on_disk=False)]
    elif not report.complete:
        faults += ["Part of the agent's trace could not be read.", *report.warnings]
    if checking:
        checked = build_check(found.with_results([part for _, part in found.results if part]), checking)
        if accepted and checked.accepted:
            accepted.verdicts = checked.accepted.verdicts
        if checked.broken(strict=strict):
            faults += ["The agent's trace does not meet the policy.\n", check_text(checked, strict=strict)]
            failing |= checked.faults(strict=strict)
    if report.complete:
        save_baseline(accepted, found, [])
    return faults if flags is None else faults + ways_to_faults(report.origins, failing, flags)


def _inputs(source: Any) -> list[StrPath | Input]:
    if isinstance(source, str | os.PathLike):
        return [source]
    members = list(source.get_finished_spans() if hasattr(source, "get_finished_spans") else source)
    if all(isinstance(member, str | os.PathLike) for member in members):
        return members
    if not all(hasattr(member, "to_json") for member in members):
        raise TypeError("Expected paths, an in-memory span exporter, or its finished spans.")
    return [Input("<spans>", data="\n".join(span.to_json(indent=None) for span in members).encode())]
