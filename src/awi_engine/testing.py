"""One call that fails a test when an agent's trace has a finding or breaks a policy.

It imports neither pytest nor OpenTelemetry, and raises a plain `AssertionError`.
"""

import os
from collections.abc import Iterable
from typing import Any, Literal, Protocol

from awi_engine.api import StrPath, config_of
from awi_engine.core.errors import AwiError
from awi_engine.core.profiles import DEFAULT
from awi_engine.loading.run import Options
from awi_engine.loading.survey import survey
from awi_engine.policy import load_policy
from awi_engine.privacy.redact import Level
from awi_engine.results.check.build import Checking, build_check
from awi_engine.results.check.text import check_text
from awi_engine.results.report.build import ReportJob, build_report
from awi_engine.results.report.text import report_text
from awi_engine.rules.rule import SEVERITY_RANK
from awi_engine.sources.inputs import Input
from awi_engine.trace_analysis import Analyzer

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
) -> None:
    """Fails on a finding at or above `fail_on`, on a broken rule of `policy`, and on a trace that cannot be read.

    `source` is a file or folder, several of them, an in-memory exporter, or its spans.
    Unless `strict` is false, a rule that cannot be verified fails too.
    A policy or config that is not valid raises `AwiError`: that is the test's fault, not the agent's.
    """
    __tracebackhide__ = True  # pytest then points at the caller
    if fail_on != "none" and fail_on not in SEVERITY_RANK:
        raise ValueError(f"fail_on is {fail_on!r}: expected low, medium, high or none.")
    content: Level | None = "strict" if show_content else None
    examine = ReportJob(Analyzer(config=config_of(config)), content=content)
    check = (
        None
        if policy is None
        else Checking(load_policy(policy, role, None, examine.analyzer.rules), examine.analyzer, content)
    )
    inputs = _inputs(source)
    try:
        faults = _faults(inputs, examine, fail_on, check, strict)
    except AwiError as error:
        faults = [str(error)]
    if faults:
        raise AssertionError("\n".join(faults).rstrip())


def _faults(
    inputs: list[StrPath | Input], examine: ReportJob, fail_on: str, check: Checking | None, strict: bool
) -> list[str]:
    if not inputs:
        return ["No span or file was given. Is the agent instrumented, and were its spans flushed?"]
    found = survey(inputs, examine, Options())
    faults, on_disk = list(found.failed.values()), not isinstance(inputs[0], Input)
    if (report := build_report(found, DEFAULT)).reaches(fail_on):
        faults += ["The agent's trace has findings.\n", report_text(report, on_disk=on_disk)]
    elif found.lost:
        faults += ["Part of the agent's trace could not be read.", *report.warnings]
    if check and (checked := build_check(survey(inputs, check, Options()), check.policy)).broken(strict=strict):
        faults += ["The agent's trace does not meet the policy.\n", check_text(checked, strict=strict, on_disk=on_disk)]
    return faults


def _inputs(source: Any) -> list[StrPath | Input]:
    if isinstance(source, str | os.PathLike):
        return [source]
    members = list(source.get_finished_spans() if hasattr(source, "get_finished_spans") else source)
    if all(isinstance(member, str | os.PathLike) for member in members):
        return members
    if not all(hasattr(member, "to_json") for member in members):
        raise TypeError("Expected paths, an in-memory span exporter, or its finished spans.")
    return [Input("<spans>", data="\n".join(span.to_json(indent=None) for span in members).encode())]
