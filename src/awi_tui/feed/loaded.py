"""A trace with everything that the screens need to know of it. All of it pickles."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from awi_engine.analysis.shape import Shape
from awi_engine.analysis.timeline import Timeline, timeline_of
from awi_engine.analysis.totals import Meter, Totals
from awi_engine.core.config import DEFAULTS, Config
from awi_engine.core.model import Trace
from awi_engine.core.profiles import DEFAULT, Profile
from awi_engine.rules.diagnose import diagnose, with_prices
from awi_engine.rules.findings import Diagnosis, Entry, entries
from awi_tui.feed.outline import Outline, outline_of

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
    costs: dict[int, float | None] | None = None  # dollars by operation; None until prices have come
    verdicts: list[PolicyVerdict] = []


class LoadedTrace(Struct):
    shape: Shape
    outline: Outline
    timeline: Timeline | None
    summary: TraceSummary


class TraceLoader(Struct, frozen=True):
    """Turns a trace into what a source delivers."""

    config: Config = DEFAULTS
    profile: Profile = DEFAULT
    policy: Policy | None = None

    def load(self, trace: Trace) -> LoadedTrace:
        """Without prices and verdicts."""
        shape = Shape(trace)
        return LoadedTrace(shape, outline_of(shape), timeline_of(shape), self._first_summary(shape))

    def priced(self, loaded: LoadedTrace) -> TraceSummary:
        """With prices and verdicts."""
        return self._completed(loaded.shape, loaded.summary)

    def load_priced(self, trace: Trace) -> LoadedTrace:
        loaded = self.load(trace)
        return replace(loaded, summary=self.priced(loaded))

    def listing(self, trace: Trace) -> TraceSummary:
        """Enough for a line in the list of traces, and no operations."""
        shape = Shape(trace)
        return replace(self._completed(shape, self._first_summary(shape)), costs={})

    def compare(self, a: LoadedTrace, b: LoadedTrace) -> Comparison:
        from awi_engine.results.diff.comparison import compare
        from awi_engine.trace_analysis import Analyzer

        return compare(*(Analyzer(config=self.config)(each.shape.trace) for each in (a, b)))

    def _first_summary(self, shape: Shape) -> TraceSummary:
        trace, start = shape.trace, shape.span[0] if shape.span else None
        diagnosis = diagnose(shape, self.config, self.profile)
        totals = Meter(shape, priced=False).totals()
        found, duration = entries(diagnosis.findings), diagnosis.summary.duration
        return TraceSummary(trace.id, trace.name, list(trace.files), start, duration, diagnosis, found, totals)

    def _completed(self, shape: Shape, first: TraceSummary) -> TraceSummary:
        meter = Meter(shape, priced=True)
        diagnosis = with_prices(first.diagnosis, meter)
        return replace(
            first,
            diagnosis=diagnosis,
            entries=entries(diagnosis.findings),
            totals=meter.totals(),
            costs=meter.costs,
            verdicts=self._verdicts(shape),
        )

    def _verdicts(self, shape: Shape) -> list[PolicyVerdict]:
        if self.policy is None:
            return []
        from awi_engine.policy import judge

        verdicts = judge(shape, self.policy, self.config).verdicts
        return [
            PolicyVerdict(each.rule_id, each.verdict, each.reason, each.operations, each.message) for each in verdicts
        ]
