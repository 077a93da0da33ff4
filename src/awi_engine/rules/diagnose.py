"""For callers that have yet to take a `TraceAnalysis`."""

from msgspec.structs import replace

from awi_engine.analysis.shape import Shape
from awi_engine.analysis.totals import Meter
from awi_engine.core.config import DEFAULTS, Config
from awi_engine.core.model import Trace
from awi_engine.core.profiles import DEFAULT, Profile
from awi_engine.rules.findings import Diagnosis
from awi_engine.rules.ruleset import builtin_rules
from awi_engine.trace_analysis import TraceAnalysis


def diagnose(
    trace: Trace | Shape, config: Config = DEFAULTS, profile: Profile = DEFAULT, *, priced: bool = False
) -> Diagnosis:
    analysis = TraceAnalysis(
        trace.trace if isinstance(trace, Shape) else trace, builtin_rules(profile), config, profile
    )
    return analysis.priced_diagnosis if priced else analysis.diagnosis


def with_prices(diagnosis: Diagnosis, meter: Meter) -> Diagnosis:
    findings = [
        finding if finding.impact is None else replace(finding, impact=meter.impact(finding.wasted))
        for finding in diagnosis.findings
    ]
    wasted = {index for finding in findings for index in finding.wasted}
    return replace(diagnosis, findings=findings, waste=meter.impact(wasted) if wasted else None)
