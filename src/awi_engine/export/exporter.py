"""From loaded traces to the bytes of an export."""

import hashlib
from functools import cached_property

from msgspec.structs import astuple

from awi_engine.core.errors import AwiError, LimitError
from awi_engine.core.jsontext import dump
from awi_engine.core.limits import MAX_DOCUMENT_BYTES
from awi_engine.core.model import Trace, trace_alias
from awi_engine.core.profiles import DEFAULT
from awi_engine.export.bundle import zipped
from awi_engine.export.markdown import markdown_text
from awi_engine.export.masking import masked_traces
from awi_engine.export.native import native_value
from awi_engine.export.otlp import otlp_value
from awi_engine.export.overview import STRICT_NOTICE
from awi_engine.export.page import page_text
from awi_engine.export.page_data import trace_data
from awi_engine.export.shapes import ExportValue, MaskCounts, RedactionValue, Target
from awi_engine.loading.survey import Survey
from awi_engine.policy import Policy
from awi_engine.privacy.masker import Masker
from awi_engine.privacy.redact import Level
from awi_engine.privacy.sanitize import escape_json
from awi_engine.results.as_json import json_text
from awi_engine.results.check.build import Checked, Checking, build_check, check_value
from awi_engine.results.report.build import Report, TraceReport, build_report, report_value
from awi_engine.results.report.text import report_text
from awi_engine.results.warnings import damage_warnings, file_aliases, folder_warnings, some
from awi_engine.rules.findings import Diagnosis
from awi_engine.sources.bundle import TRACE
from awi_engine.trace_analysis import Analyzer


def only(found: Survey[Trace], number: int) -> Survey[Trace]:
    """One of several traces, as if it had been read alone. A file that failed may have held a part of it."""
    trace = found.results[number]
    return Survey([trace], sorted({*trace.files, *found.failed}), failed=found.failed, lost=not trace.complete)


class Exporter:
    """Findings and verdicts are those of the traces as recorded. All content comes from their masked copies."""

    def __init__(
        self,
        found: Survey[Trace],
        level: Level,
        *,
        generator: str,
        analyzer: Analyzer,
        policy: Policy | None = None,
    ) -> None:
        self._found, self._generator, self._analyzer, self._policy = found, generator, analyzer, policy
        self._runs = list(map(analyzer, found.results))
        self._masked, self._masker = masked_traces(self._runs, level)

    def write(self, target: Target) -> tuple[bytes, ExportValue]:
        writers = {"awi": self._native, "otlp": self._otlp, "html": self._page, "markdown": self._markdown}
        data = (writers | {"bundle": self._bundle})[target]()
        version, level, masked = astuple(self._redaction())
        digest, warnings = hashlib.sha256(data).hexdigest(), self._warnings(target)
        return data, ExportValue(version, level, masked, target, len(self._masked), len(data), digest, warnings)

    def _native(self) -> bytes:
        return self._finished(json_text(native_value(self._masked)))

    def _otlp(self) -> bytes:
        if not any(trace.operations for trace in self._masked):
            raise AwiError("There is no operation to export, and OTLP has no way to hold an empty trace.")
        value = otlp_value(self._masked, conversations=self._masker.level != "strict")
        return self._finished(escape_json(dump(value)) + "\n")

    def _page(self) -> bytes:
        traces = [
            trace_data(number, run, masked, self._masker, self._checked)
            for number, (run, masked) in enumerate(zip(self._runs, self._masked, strict=True))
        ]
        notice = STRICT_NOTICE if self._masker.level == "strict" else "Secrets are masked."
        data = {"generator": self._generator, "notice": notice, "warnings": self._report.warnings}
        return self._finished(page_text(data | {"traces": traces}, report_text(self._report)))

    def _markdown(self) -> bytes:
        self._masker = Masker(self._masker.level, self._masker.credentials)  # so as to count only what it holds
        runs = {trace_alias(number): run for number, run in enumerate(self._runs)}
        return self._finished(markdown_text(runs, self._masker, self._report.warnings))

    def _bundle(self) -> bytes:
        files = {
            TRACE: self._native(),
            "report.json": self._finished(json_text(report_value(self._report))),
            "report.html": self._page(),
        }
        if self._checked:
            files["verdicts.json"] = self._finished(json_text(check_value(self._checked)))
        files["redaction.json"] = json_text(self._redaction()).encode()
        return zipped(files, self._generator)

    def _finished(self, document: str) -> bytes:
        data = self._masker.rescanned(document).encode(errors="backslashreplace")
        if len(data) > MAX_DOCUMENT_BYTES:
            raise LimitError(
                f"The export would be larger than the limit of {MAX_DOCUMENT_BYTES >> 20} MiB for one file, "
                "and could not be opened again. Export fewer traces at a time."
            )
        return data

    @cached_property
    def _report(self) -> Report:
        parts = [TraceReport(run.diagnosis) for run in self._runs]
        return build_report(self._found.with_results(parts), DEFAULT, self._analyzer)

    @cached_property
    def _checked(self) -> Checked | None:
        if self._policy is None:
            return None
        job = Checking(self._policy, self._analyzer)
        judged = list(map(job.of, self._runs))
        for verdict in (verdict for each in judged for verdict in each.judgement.verdicts):
            verdict.message = self._masker.text(verdict.message)  # it quotes the policy, which may name a home folder
        return build_check(self._found.with_results(judged), job)

    def _redaction(self) -> RedactionValue:
        counts = self._masker.counts
        masked = MaskCounts(
            counts["credentials"],
            counts["content"],
            counts["emailAddresses"],
            counts["homeFolders"],
            counts["alreadyMasked"],
        )
        return RedactionValue(1, self._masker.level, masked)

    def _warnings(self, target: Target) -> list[str]:
        name = file_aliases(self._found.files)
        warnings = folder_warnings(self._found, name) + damage_warnings((each.damage for each in self._masked), name)
        if target == "otlp" and (
            empty := [trace_alias(at) for at, each in enumerate(self._masked) if not each.operations]
        ):
            warnings.append(f"{some(empty)}: left out, as OTLP has no way to hold an empty trace.")
        if target not in ("html", "markdown") and (changed := self._changed_by_masking()):
            warnings.append(f"{some(changed)}: masking hid something that the rules read, so the findings will differ.")
        return warnings

    def _changed_by_masking(self) -> list[str]:
        """As when the first line of a private key takes the rest of a command into the mask."""
        return [
            trace_alias(number)
            for number, (masked, run) in enumerate(zip(self._masked, self._runs, strict=True))
            if _named(self._analyzer(masked).diagnosis) != _named(run.diagnosis)
        ]


def _named(diagnosis: Diagnosis) -> list[tuple[str, list[int]]]:
    return [(finding.rule_id, finding.operations) for finding in diagnosis.findings]
