"""The JSON of `stats`."""

from typing import Literal

from awi_engine.core.model import Severity
from awi_engine.core.result import Result


class Spend(Result):
    """Null where nothing is recorded. Input tokens include those of the cache."""

    input_tokens: int | None
    output_tokens: int | None
    cache_read_tokens: int | None
    cache_write_tokens: int | None
    estimated_cost_usd: float | None
    tokens_are_lower_bound: bool
    cost_is_lower_bound: bool


class WasteValue(Spend):
    duration_ms: float | None


class ToolValue(Result):
    name: str
    tool_calls: int
    failed_tool_calls: int
    declined_tool_calls: int
    duration_ms: float | None


class ModelValue(Spend):
    name: str
    model_calls: int
    duration_ms: float | None


class Work(Spend):
    tool_calls: int
    failed_tool_calls: int
    declined_tool_calls: int
    model_calls: int


class SubagentValue(Work):
    operation_id: str
    name: str


class GitValue(Result):
    operation_id: str
    agent: str | None
    subcommand: str
    force: bool
    mutating: bool
    call_failed: bool


class TestRunValue(Result):
    operation_id: str
    agent: str | None
    runner: str
    outcome: Literal["pass", "fail", "unknown"]
    passed: int | None
    failed: int | None
    skipped: int | None


class TotalsValue(Work):
    traces: int
    operations: int
    cache_share: float | None
    peak_context_tokens: int | None
    findings: int
    waste: WasteValue
    tools: list[ToolValue]
    models: list[ModelValue]


class TraceValue(TotalsValue):
    trace_id: str
    duration_ms: float | None
    file: str
    files: list[str]
    format: str
    name: str | None
    ending: Literal["completed", "error", "limit", "interrupted"] | None
    worst_severity: Severity | None
    subagents: list[SubagentValue]
    git: list[GitValue]
    tests: list[TestRunValue]


class Percentiles(Result):
    """By nearest rank, over the runs that record the measure."""

    runs: int
    p50: float
    p95: float


class RuleWaste(WasteValue):
    rule_id: str
    findings: int
    traces: int


class ToolWaste(WasteValue):
    name: str
    findings: int
    traces: int


class FleetValue(Result):
    runs_with_known_ending: int
    error_rate: float | None
    tool_error_rate: float | None
    duration_ms: Percentiles | None
    estimated_cost_usd: Percentiles | None
    waste_by_rule: list[RuleWaste]
    waste_by_tool: list[ToolWaste]
    runs_with_findings: int
    worst_traces: list[str]


class PlaceValue(Result):
    trace_id: str
    operation_id: str


class RecurringErrorValue(Result):
    """One call that fails with one error in three or more of a project's runs. `places` has its first in each."""

    project: str
    tool: str
    sessions: int
    calls: int
    places: list[PlaceValue]


class FileValue(Result):
    file_id: str
    file: str
    status: Literal["read", "skipped", "failed"]


class StatsValue(Result):
    """Totals of all traces and of each. `complete` is false if a file or a record could not be read."""

    version: Literal[1]
    complete: bool
    totals: TotalsValue
    fleet: FleetValue
    recurring_errors: list[RecurringErrorValue]
    traces: list[TraceValue]
    files: list[FileValue]
    warnings: list[str]
