"""What `stats` keeps of one trace. It pickles, and the names in it are safe to show."""

from collections.abc import Iterable

from msgspec import Struct, field

from awi_engine.analysis import stats
from awi_engine.analysis.charges import Charge, Seniority, charges_of
from awi_engine.analysis.recurring import FailedCall, failed_calls
from awi_engine.analysis.shape import TOP
from awi_engine.analysis.tally import Tally
from awi_engine.analysis.totals import Meter, Totals
from awi_engine.core.model import Ending, Trace, operation_alias
from awi_engine.privacy.names import safe_name
from awi_engine.results.stats.shapes import GitValue, TestRunValue
from awi_engine.rules.findings import Diagnosis, Entry, entries
from awi_engine.rules.rule import Severity
from awi_engine.trace_analysis import Analyzer, TraceAnalysis


class Waste(Struct):
    findings: int
    totals: Totals


class TraceStats(Struct):
    files: list[str]  # the main one first
    format: str
    name: str | None
    ending: Ending | None
    diagnosis: Diagnosis
    project: str | None
    tally: Tally
    charges: list[Charge]
    seniority: Seniority
    without_cache_counts: int
    failures: list[FailedCall]
    subagents: list[tuple[int, str, Totals]]
    git: list[GitValue]
    tests: list[TestRunValue]
    severities: list[Severity]  # of its entries, worst first
    waste_by_rule: dict[str, Waste]
    waste_by_tool: dict[str, Waste]


class StatsJob(Struct, frozen=True):
    analyzer: Analyzer = field(default_factory=Analyzer)

    def __call__(self, trace: Trace) -> TraceStats:
        return trace_stats(self.analyzer(trace))


def trace_stats(analysis: TraceAnalysis) -> TraceStats:
    trace, shape, meter = analysis.trace, analysis.shape, analysis.meter
    operations = trace.operations
    diagnosis, charges = analysis.priced_diagnosis, charges_of(meter)
    found = entries(diagnosis.findings)
    wasteful = [entry for entry in found if entry.lead.wasted]
    files = list(dict.fromkeys([*(operation.origin.file for operation in operations[:1]), *trace.files]))

    def agent_name(index: int) -> str | None:
        agent = stats.agent_of(shape, index)
        return None if agent == TOP else safe_name(operations[agent].name)

    def tool_of(entry: Entry) -> str:
        calls = (operations[index] for index in entry.lead.operations)
        return " + ".join(dict.fromkeys(safe_name(call.identity) for call in calls if call.type == "tool"))

    return TraceStats(
        files=files,
        format=trace.files[files[0]],
        name=trace.name and safe_name(trace.name),
        ending=shape.ending,
        diagnosis=diagnosis,
        project=trace.cwd,
        tally=Tally.of(charges, len(operations), stats.peak_context(shape), len(found), diagnosis.waste),
        charges=charges,
        seniority=stats.seniority_of(shape),
        without_cache_counts=meter.without_cache_counts,
        failures=failed_calls(shape) if trace.cwd else [],
        subagents=[(index, safe_name(operations[index].name), each) for index, each in stats.subagents(meter).items()],
        git=[
            GitValue(
                operation_id=operation_alias(index),
                agent=agent_name(index),
                subcommand=safe_name(git.subcommand),
                force=git.force,
                mutating=git.mutating,
                call_failed=operations[index].failed,
            )
            for index, git in stats.git_timeline(shape)
        ],
        tests=[
            TestRunValue(
                operation_alias(index), agent_name(index), run.runner, run.outcome, run.passed, run.failed, run.skipped
            )
            for index, run in analysis.test_runs
        ],
        severities=[entry.lead.severity for entry in found],
        waste_by_rule=_waste_by(meter, ((entry.lead.rule_id, entry) for entry in wasteful)),
        waste_by_tool=_waste_by(meter, ((tool, entry) for entry in wasteful if (tool := tool_of(entry)))),
    )


def _waste_by(meter: Meter, named: Iterable[tuple[str, Entry]]) -> dict[str, Waste]:
    groups: dict[str, list[Entry]] = {}
    for name, entry in named:
        groups.setdefault(name, []).append(entry)
    return {
        name: Waste(len(group), meter.impact(index for entry in group for index in entry.lead.wasted))
        for name, group in groups.items()
    }
