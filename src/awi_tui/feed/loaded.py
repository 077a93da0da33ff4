"""A trace with everything that the screens need to know of it. All of it pickles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from msgspec import Struct, field
from msgspec.structs import replace

from awi_engine.analysis.failures import failures_of
from awi_engine.analysis.shape import Shape
from awi_engine.analysis.summary import summarise
from awi_engine.analysis.timeline import Timeline
from awi_engine.analysis.totals import Totals, is_partial
from awi_engine.core.model import TestRun, Trace, Usage
from awi_engine.rules.findings import Diagnosis, Entry, entries
from awi_engine.trace_analysis import Analyzer, TraceAnalysis
from awi_tui.feed.outline import Outline, Sums, outline_of, sums_of

if TYPE_CHECKING:
    from awi_engine.policy import Policy
    from awi_engine.results.diff.comparison import Comparison


class PolicyVerdict(Struct):
    """A policy's verdict on one of its rules, in a form that needs none of the policy package's imports."""

    rule_id: str
    verdict: Literal["satisfied", "violated", "unverifiable"]
    reason: str
    operations: list[int]
    message: str = ""
    known: bool = False  # to the baseline
    warns: bool = False  # its severity is `warning`
    description: str = ""


class Prices(Struct):
    """Dollars."""

    by_operation: dict[int, float | None]
    sums: Sums


class TraceSummary(Struct):
    """What is known of a trace as a whole. Prices and verdicts are slow to import, and come in a second one."""

    trace_id: str
    name: str | None
    files: list[str]
    start: int | None
    duration: int | None
    diagnosis: Diagnosis
    entries: list[Entry]  # its findings, grouped and worst first: thousands take too long for the app's thread
    totals: Totals
    prices: Prices | None = None
    verdicts: list[PolicyVerdict] = []
    diagnosed: bool = True  # else the rules have yet to run, and that it has no findings means nothing


class Outcomes(Struct):
    """How the operations came out. Sequences hold places, in order."""

    failed: Sequence[int]
    declined: Sequence[int]
    stops: Sequence[int]  # where `e` goes
    empty_searches: set[int]  # indices
    tests: dict[int, TestRun]  # by index, in time order


class LoadedTrace(Struct):
    analysis: TraceAnalysis
    outline: Outline
    timeline: Timeline | None
    outcomes: Outcomes
    tokens: Sums
    summary: TraceSummary
    analysed: LoadedTrace | None = None  # of one with rows appended since its analysis: the version without them

    @property
    def shape(self) -> Shape:
        return self.analysis.shape


class TraceLoader(Struct, frozen=True):
    """Turns a trace into what a source delivers."""

    analyzer: Analyzer = field(default_factory=Analyzer)
    policy: Policy | None = None

    def load(self, trace: Trace, *, diagnose: bool = True) -> LoadedTrace:
        """Without prices and verdicts."""
        analysis = self.analyzer(trace)
        shape, outline = analysis.shape, outline_of(analysis.shape)
        diagnosis = (
            analysis.diagnosis if diagnose else Diagnosis(summarise(shape, set(), shape.span), [], None, [], "", [])
        )
        summary = replace(_summary(analysis, diagnosis, analysis.unpriced_meter.totals()), diagnosed=diagnose)
        return LoadedTrace(
            analysis, outline, analysis.timeline, _outcomes(analysis, outline), _tokens(analysis, outline), summary
        )

    def diagnosed(self, loaded: LoadedTrace) -> TraceSummary:
        return _summary(loaded.analysis, loaded.analysis.diagnosis, loaded.summary.totals)

    def priced(self, loaded: LoadedTrace) -> TraceSummary:
        """With prices and verdicts."""
        return replace(self._judged(loaded.analysis), prices=_prices(loaded))

    def load_priced(self, trace: Trace) -> LoadedTrace:
        loaded = self.load(trace)
        return replace(loaded, summary=self.priced(loaded))

    def listing(self, trace: Trace) -> TraceSummary:
        """Enough for a line in the list of traces, and no operations."""
        return self._judged(self.analyzer(trace))

    def compare(self, a: LoadedTrace, b: LoadedTrace) -> Comparison:
        from awi_engine.results.diff.comparison import compare

        return compare(a.analysis, b.analysis)

    def _judged(self, analysis: TraceAnalysis) -> TraceSummary:
        summary = _summary(analysis, analysis.priced_diagnosis, analysis.totals)
        if self.policy is not None:
            from awi_engine.policy.judging import judge

            summary.verdicts = [
                PolicyVerdict(
                    each.rule_id,
                    each.verdict,
                    each.reason,
                    each.operations,
                    each.message,
                    known=each.known and not each.fails(),
                    warns=each.rule.severity == "warning",
                    description=each.rule.description,
                )
                for each in judge(analysis, self.policy).verdicts
            ]
        return summary


def tokens_used(usage: Usage | None) -> int:
    return 0 if usage is None else (usage.input or 0) + (usage.output or 0) or usage.total or 0


def _summary(analysis: TraceAnalysis, diagnosis: Diagnosis, totals: Totals) -> TraceSummary:
    trace, span = analysis.trace, analysis.shape.span
    start, duration, found = span[0] if span else None, diagnosis.summary.duration, entries(diagnosis.findings)
    return TraceSummary(trace.id, trace.name, list(trace.files), start, duration, diagnosis, found, totals)


def _outcomes(analysis: TraceAnalysis, outline: Outline) -> Outcomes:
    operations, failures = analysis.shape.operations, failures_of(analysis.shape, analysis.test_runs)
    errors = [index for index, each in enumerate(operations) if each.status == "error"]
    return Outcomes(
        outline.places_of(index for index in errors if operations[index].failed),
        outline.places_of(index for index in errors if operations[index].declined),
        outline.places_of(failures.stops),
        failures.empty_searches,
        dict(analysis.test_runs),
    )


def _tokens(analysis: TraceAnalysis, outline: Outline) -> Sums:
    shape = analysis.shape
    usages = {index: usage for index in shape.metered if (usage := shape.operations[index].usage)}
    short = [index for index, usage in usages.items() if is_partial(usage)]
    short += filter(analysis.unpriced_meter.lacks_usage, shape.model_calls - shape.metered)
    return sums_of(outline, {index: tokens_used(usage) for index, usage in usages.items()}, short)


def _prices(loaded: LoadedTrace) -> Prices:
    meter, outline = loaded.analysis.meter, loaded.outline
    known = {index: cost for index, cost in meter.costs.items() if cost is not None}
    short = {outline.indices[place] for place in loaded.tokens.short} - loaded.shape.billed
    return Prices(meter.costs, sums_of(outline, known, short | meter.unpriced))
