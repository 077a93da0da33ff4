"""The JSON of the report, `stats` and `rules`. The published schemas come from here, and tests hold us to them."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from awi_engine.rules.rule import Severity


class RecordedUsage(TypedDict, total=False):
    inputTokens: int
    outputTokens: int
    totalTokens: int


class SummaryValue(TypedDict):
    traceId: str
    operations: int
    toolCalls: int
    maxDepth: int
    durationMs: NotRequired[float]
    usage: NotRequired[RecordedUsage]


class Place(TypedDict):
    """The format of an operation's file, and its place there, counted from 0."""

    format: str
    index: int


class Reference(TypedDict):
    operationId: str
    source: Place


class Impact(TypedDict, total=False):
    """What the needless calls, and the model calls that issued them, took. Absent where unrecorded."""

    durationMs: float
    inputTokens: int
    outputTokens: int
    estimatedCostUsd: float
    tokensAreLowerBound: Literal[True]
    costIsLowerBound: Literal[True]


class Evidence(TypedDict):
    """Each rule adds keys of its own."""

    references: list[Reference]
    impact: NotRequired[Impact]


class FindingValue(TypedDict):
    ruleId: str
    severity: Severity
    confidence: Literal["high", "moderate"]
    title: str
    description: str
    explanation: str
    remediation: str
    traceId: str
    operationIds: list[str]
    evidence: Evidence


class ContentValue(TypedDict):
    """A trace's operations, redacted, in the order of their aliases."""

    traceId: str
    recordedTraceId: str
    operations: list[dict[str, Any]]


class ReportValue(TypedDict):
    """AWI's report, version 2. `complete` is false if findings were dropped or a file could not be read."""

    version: Literal[2]
    fingerprintVersion: Literal["awi-sha256-v1"]
    complete: bool
    summaries: list[SummaryValue]
    findings: list[FindingValue]
    warnings: list[str]
    content: NotRequired[list[ContentValue]]


class SettingValue(TypedDict):
    default: int
    minimum: int
    maximum: int
    description: str


class RuleValue(TypedDict):
    ruleId: str
    title: str
    severity: Severity
    confidence: Literal["high", "moderate"]
    enabled: bool
    description: str
    explanation: str
    remediation: str
    settings: dict[str, SettingValue]


class RulesValue(TypedDict):
    version: Literal[1]
    rules: list[RuleValue]


class Spend(TypedDict):
    """Null where nothing is recorded. Input tokens include those of the cache."""

    inputTokens: int | None
    outputTokens: int | None
    cacheReadTokens: int | None
    cacheWriteTokens: int | None
    estimatedCostUsd: float | None
    tokensAreLowerBound: bool
    costIsLowerBound: bool


class Calls(TypedDict):
    toolCalls: int
    failedToolCalls: int
    declinedToolCalls: int


class Timed(TypedDict):
    durationMs: float | None


class WasteValue(Spend, Timed):
    pass


class ToolValue(Calls, Timed):
    name: str


class ModelValue(Spend, Timed):
    name: str
    modelCalls: int


class SubagentValue(Calls, Spend):
    operationId: str
    name: str
    modelCalls: int


class GitValue(TypedDict):
    operationId: str
    agent: str | None
    subcommand: str
    force: bool
    mutating: bool
    callFailed: bool


class RanTests(TypedDict):
    operationId: str
    agent: str | None
    runner: str
    outcome: Literal["pass", "fail", "unknown"]
    passed: int | None
    failed: int | None
    skipped: int | None


class TotalsValue(Calls, Spend):
    traces: int
    operations: int
    modelCalls: int
    cacheShare: float | None
    peakContextTokens: int | None
    findings: int
    waste: WasteValue
    tools: list[ToolValue]
    models: list[ModelValue]


class TraceValue(TotalsValue, Timed):
    traceId: str
    file: str
    files: list[str]
    format: str
    name: str | None
    ending: Literal["completed", "error", "limit", "interrupted"] | None
    worstSeverity: Severity | None
    subagents: list[SubagentValue]
    git: list[GitValue]
    tests: list[RanTests]


class Percentiles(TypedDict):
    """By nearest rank, over the runs that record the measure."""

    runs: int
    p50: float
    p95: float


class RuleWaste(WasteValue):
    ruleId: str
    findings: int
    traces: int


class ToolWaste(WasteValue):
    name: str
    findings: int
    traces: int


class FleetValue(TypedDict):
    runsWithKnownEnding: int
    errorRate: float | None
    toolErrorRate: float | None
    durationMs: Percentiles | None
    estimatedCostUsd: Percentiles | None
    wasteByRule: list[RuleWaste]
    wasteByTool: list[ToolWaste]
    runsWithFindings: int
    worstTraces: list[str]


class FileValue(TypedDict):
    fileId: str
    file: str
    status: Literal["read", "skipped", "failed"]


class StatsValue(TypedDict):
    """Totals of all traces and of each."""

    version: Literal[1]
    totals: TotalsValue
    fleet: FleetValue
    traces: list[TraceValue]
    files: list[FileValue]
    warnings: list[str]
