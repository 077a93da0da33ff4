"""`listen` without the app: findings as they arise, and the report at the end."""

import signal
from bisect import bisect_left, insort
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from threading import Event
from typing import Literal

from msgspec.structs import replace

from awi_engine.core.damage import Damage, nothing_lost
from awi_engine.core.jsontext import dump
from awi_engine.core.model import Trace, in_text_order, text_order
from awi_engine.loading.survey import Survey
from awi_engine.privacy.names import safe_name
from awi_engine.privacy.redact import Redactor
from awi_engine.privacy.sanitize import escape_json
from awi_engine.results.listen_shapes import Closing, FindingNews, Listening, ListenLine
from awi_engine.results.report.build import Report, ReportJob, TraceReport, build_report, finding_value, report_value
from awi_engine.results.report.content import trace_content
from awi_engine.results.report.text import report_text
from awi_engine.rules.findings import Diagnosis, Finding, entries, headline
from awi_tui.listen.bulletin import Bulletin
from awi_tui.listen.inbox import RECEIVED


class _Run:
    trace: Trace
    diagnosis: Diagnosis

    def __init__(self, number: int) -> None:
        self.number, self.bulletin = number, Bulletin()


class Commentary:
    """Gives the text to print. `trace-N` and `op-N` shift as spans come, so news goes by a run's number instead."""

    def __init__(self, job: ReportJob, *, as_json: bool) -> None:
        self._job, self._as_json = job, as_json
        self._runs: dict[str, _Run] = {}
        self._ranked: list[bytes] = []
        self._numbers = count(1)

    def opening(self, endpoint: str) -> str:
        return _line(Listening(version=1, type="listening", endpoint=endpoint)) if self._as_json else ""

    def examine(self, trace: Trace) -> _Run:
        if trace.id not in self._runs:
            self._runs[trace.id] = _Run(next(self._numbers))
            insort(self._ranked, text_order(trace.id))
        run = self._runs[trace.id]
        analysis = self._job.analyzer(trace)
        run.trace, run.diagnosis = trace, analysis.priced_diagnosis if self._job.priced else analysis.diagnosis
        return run

    def forget(self, trace_id: str) -> None:
        if self._runs.pop(trace_id, None):
            del self._ranked[bisect_left(self._ranked, text_order(trace_id))]

    def news(self, trace: Trace) -> str:
        run = self.examine(trace)
        new, withdrawn = run.bulletin.revise(trace, run.diagnosis.findings)
        return "".join((self._json_news if self._as_json else self._text_news)(run, new, withdrawn))

    def report(self, losses: list[Damage]) -> Report:
        """The one that a file of the same spans would give."""
        level, profile = self._job.content, self._job.analyzer.profile
        examined = [
            TraceReport(
                replace(run.diagnosis, damage=[*run.diagnosis.damage, *losses]),
                trace_content(run.trace, Redactor(level), profile) if level else None,
            )
            for run in map(self._runs.__getitem__, in_text_order(self._runs))
        ]
        lost = not all(nothing_lost(each.diagnosis.damage) for each in examined)
        return build_report(Survey(examined, [RECEIVED], lost=lost), profile, self._job.analyzer)

    def closing(self, report: Report, *, color: bool) -> str:
        if self._as_json:
            return _line(Closing(version=1, type="report", report=report_value(report)))
        return "\n" + report_text(report, color=color, on_disk=False) if report.diagnoses else ""

    def _json_news(self, run: _Run, new: list[Finding], withdrawn: list[Finding]) -> Iterator[str]:
        rank = bisect_left(self._ranked, text_order(run.trace.id))

        def told(kind: Literal["finding", "withdrawn"], finding: Finding) -> str:
            value = finding_value(rank, finding)
            return _line(FindingNews(version=1, type=kind, run=run.number, finding=value))

        yield from (told("withdrawn", finding) for finding in withdrawn)
        yield from (told("finding", finding) for finding in new)

    def _text_news(self, run: _Run, new: list[Finding], withdrawn: list[Finding]) -> Iterator[str]:
        for entry in entries(withdrawn):
            yield f"run {run.number}  withdrawn {' '.join(entry.rule_ids)}  {entry.lead.title}\n"
        for entry in entries(new):
            lead = entry.lead
            named = lead.operations[:1] if self._job.content else []
            words = [lead.title, *(safe_name(run.trace.operations[index].identity) for index in named), headline(lead)]
            label = f"{lead.severity.upper()} {' '.join(entry.rule_ids)}"
            yield f"run {run.number}  {label}  {' · '.join(filter(None, words))}\n"


def _line(value: ListenLine) -> str:
    return escape_json(dump(value)) + "\n"


@contextmanager
def stopped_by_signal() -> Iterator[Event]:
    """Ctrl+C and SIGTERM set the event, and interrupt no analysis. A second one has its usual effect."""
    stop = Event()
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def handle(*_: object) -> None:
        restore()
        stop.set()

    for number in usual:
        signal.signal(number, handle)
    try:
        yield stop
    finally:
        restore()
