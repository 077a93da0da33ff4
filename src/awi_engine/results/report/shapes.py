"""The report's JSON."""

from typing import Any, Literal, NotRequired, TypedDict

from msgspec import UNSET, UnsetType

from awi_engine.core.result import Result
from awi_engine.results.accepted import AcceptedCounts
from awi_engine.rules.rule import Confidence, Severity


class RecordedUsage(Result):
    input_tokens: int | UnsetType = UNSET
    output_tokens: int | UnsetType = UNSET
    total_tokens: int | UnsetType = UNSET


class SummaryValue(Result):
    trace_id: str
    operations: int
    tool_calls: int
    max_depth: int
    duration_ms: float | UnsetType = UNSET
    usage: RecordedUsage | UnsetType = UNSET
    file: str | UnsetType = UNSET


class Place(Result):
    """The format of an operation's file, and its place there, counted from 0."""

    format: str
    index: int


class Reference(Result):
    operation_id: str
    source: Place
    file: str | UnsetType = UNSET
    line: int | UnsetType = UNSET


class Impact(Result):
    """What the needless calls, and the model calls that issued them, took. Absent where unrecorded."""

    duration_ms: float | UnsetType = UNSET
    input_tokens: int | UnsetType = UNSET
    output_tokens: int | UnsetType = UNSET
    estimated_cost_usd: float | UnsetType = UNSET
    tokens_are_lower_bound: Literal[True] | UnsetType = UNSET
    cost_is_lower_bound: Literal[True] | UnsetType = UNSET


class Evidence(TypedDict):
    """Each rule adds keys of its own."""

    references: list[Reference]
    impact: NotRequired[Impact]


class FindingValue(Result):
    rule_id: str
    severity: Severity
    confidence: Confidence
    title: str
    description: str
    explanation: str
    remediation: str
    trace_id: str
    operation_ids: list[str]
    evidence: Evidence
    tools: list[str] | UnsetType = UNSET


class ContentValue(Result):
    """A trace's operations, redacted, in the order of their aliases."""

    trace_id: str
    recorded_trace_id: str
    operations: list[dict[str, Any]]


class ReportValue(Result):
    """AWI's report, version 2. `complete` is false if findings were dropped or a record could not be read."""

    version: Literal[2]
    fingerprint_version: Literal["awi-sha256-v1"]
    complete: bool
    summaries: list[SummaryValue]
    findings: list[FindingValue]
    warnings: list[str]
    content: list[ContentValue] | UnsetType = UNSET
    accepted: AcceptedCounts | UnsetType = UNSET
