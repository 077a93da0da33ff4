"""`cost`: each trace's sources, and groups across all of them."""

from msgspec import UNSET, Struct, field
from msgspec.structs import replace

from awi_engine.analysis.charges import Seniority, receipt_of
from awi_engine.analysis.cost.groups import NEEDS_CONTENT, Group, Grouping, groups_of
from awi_engine.analysis.cost.headline import headline
from awi_engine.analysis.cost.model import Costs, Source
from awi_engine.analysis.cost.sources import costs_of
from awi_engine.analysis.paths import RunFolder
from awi_engine.analysis.shape import TOP, Shape
from awi_engine.analysis.stats import seniority_of
from awi_engine.analysis.totals import known_sum
from awi_engine.core.damage import Damage
from awi_engine.core.model import Trace, operation_alias, trace_alias
from awi_engine.loading.survey import Survey
from awi_engine.privacy.names import safe_name
from awi_engine.privacy.redact import Level, Redactor
from awi_engine.results.call_line import call_gist
from awi_engine.results.cost.shapes import CacheMissValue, CostValue, GroupValue, SourceValue, TraceCostValue
from awi_engine.results.warnings import cache_warnings, reading_warnings
from awi_engine.sources.inputs import shown
from awi_engine.trace_analysis import Analyzer, TraceAnalysis

_DIGITS = 10  # so that thousands of rounded sources still add up to the total


class TraceCost(Struct):
    value: TraceCostValue
    groups: list[Group]
    damage: list[Damage]
    stacks: list[str]  # for each source, if asked for: the agents that it lies in, outermost first
    id: str
    files: list[str]
    receipts: frozenset[str]
    seniority: Seniority
    without_cache_counts: int


class CostJob(Struct, frozen=True):
    analyzer: Analyzer = field(default_factory=Analyzer)
    by: Grouping = "tool"
    content: Level | None = None
    stacks: bool = False
    paid: dict[str, frozenset[str]] = {}  # by trace id, the receipts that count in another trace

    def __call__(self, trace: Trace) -> TraceCost:
        return self.of(self.analyzer(trace))

    def of(self, analysis: TraceAnalysis) -> TraceCost:
        shape, trace = analysis.shape, analysis.trace
        receipts = {index: receipt_of(trace.operations[index]) for index in shape.metered | analysis.meter.costs.keys()}
        copied = _copied(receipts, self.paid[trace.id], shape) if trace.id in self.paid else frozenset()
        costs = costs_of(analysis.meter, copied) if copied else analysis.costs
        redactor, folder = self.content and Redactor(self.content), RunFolder(trace.cwd)

        def source_value(source: Source) -> SourceValue:
            alias = operation_alias(source.operation)
            value = SourceValue(source.kind, alias, source.tokens, source.calls, source.carried, _rounded(source.cost))
            if source.kind == "tool":
                call = trace.operations[source.operation]
                value.tool = safe_name(call.identity)
                value.gist = call_gist(call, redactor, folder) if redactor else UNSET
            return value

        value = TraceCostValue(
            trace_id="",
            file=shown(trace.main_file),
            input_tokens=sum(each.carried for each in costs.sources) if copied else analysis.totals.input_tokens,
            estimated_cost_usd=None if costs.total is None else round(costs.total, 6),
            cost_is_lower_bound=costs.at_least and costs.total is not None,
            copied_calls=len(copied & shape.model_calls),
            summary=headline(shape, costs),
            sources=list(map(source_value, costs.sources)),
            cache_misses=[
                CacheMissValue(operation_alias(miss.operation), miss.tokens, _rounded(miss.extra_cost), miss.cause)
                for miss in costs.misses
            ],
        )
        groups = [replace(group, members=[]) for group in groups_of(shape, costs, self.by)]
        return TraceCost(
            value,
            groups,
            trace.damage,
            _stacks(shape, costs) if self.stacks else [],
            trace.id,
            list(trace.files),
            frozenset(filter(None, receipts.values())),
            seniority_of(shape),
            analysis.meter.without_cache_counts,
        )


def _copied(receipts: dict[int, str | None], paid: frozenset[str], shape: Shape) -> frozenset[int]:
    """With the fork's own totals, which carry on from its parent's."""
    return frozenset(
        index
        for index, receipt in receipts.items()
        if receipt in paid or (receipt is None and index not in shape.model_calls)
    )


def cost_value(found: Survey[TraceCost], job: CostJob) -> CostValue:
    groups = sorted(_groups(found.results), key=lambda group: (-(group.cost_usd or 0), -group.carried_tokens))
    warnings = reading_warnings(found, (each.damage for each in found.results))
    warnings += cache_warnings([each.without_cache_counts for each in found.results])
    hidden = job.by in NEEDS_CONTENT and not job.content
    for number, group in enumerate(groups, 1):
        group.name = f"{'path' if job.by == 'file' else job.by}-{number}" if hidden else safe_name(group.name)
    traces = [replace(each.value, trace_id=trace_alias(number)) for number, each in enumerate(found.results)]
    return CostValue(1, found.complete, traces, job.by, groups, warnings)


def _groups(traces: list[TraceCost]) -> list[GroupValue]:
    """Those of one name are added up across traces, but a turn or an agent belongs to its own."""
    own: list[GroupValue] = []
    shared: dict[str, list[Group]] = {}
    for number, trace in enumerate(traces):
        for group in trace.groups:
            if group.operation is None:
                shared.setdefault(group.name, []).append(group)
            else:
                aliases = trace_alias(number), operation_alias(group.operation)
                own.append(GroupValue(group.name, group.carried, _rounded(group.cost), *aliases))
    return own + [
        GroupValue(name, sum(each.carried for each in parts), _rounded(known_sum(each.cost for each in parts)))
        for name, parts in shared.items()
    ]


def _stacks(shape: Shape, costs: Costs) -> list[str]:
    above = {TOP: ""}
    for index in shape.beneath(TOP):
        operation, stack = shape.operations[index], above[shape.parents[index]]
        deep = stack.count(";") >= 32  # no viewer draws more, and each frame is repeated on every line
        named = operation.type == "agent" and not deep
        above[index] = f"{stack}{frame(safe_name(operation.name))} {operation_alias(index)};" if named else stack
    return [above[source.operation] for source in costs.sources]


def frame(name: str) -> str:
    return name.replace(";", ",")


def _rounded(cost: float | None) -> float | None:
    return None if cost is None else round(cost, _DIGITS)
