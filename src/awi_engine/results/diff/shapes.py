"""The JSON result of `diff`. A is the run before, B the run after."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

AspectName = Literal["arguments", "status", "error", "result"]


class Measures(TypedDict):
    """Null where nothing is recorded."""

    operations: int
    toolCalls: int
    failedToolCalls: int
    modelCalls: int
    durationMs: float | None
    inputTokens: int | None
    outputTokens: int | None
    estimatedCostUsd: float | None


class RunSummary(Measures):
    ending: Literal["completed", "error", "limit", "interrupted"] | None
    tokensAreLowerBound: bool
    costIsLowerBound: bool


class CallReference(TypedDict):
    operationId: str
    laneId: str | None  # the agent or tool call that it ran beneath
    status: Literal["ok", "error", "declined", "unknown"]
    content: NotRequired[dict[str, Any]]  # with --show-content: its name, arguments, error and result, redacted


class Difference(TypedDict):
    kind: Literal["changed", "added", "removed"]
    type: Literal["tool", "agent", "model"]
    a: CallReference | None
    b: CallReference | None
    changed: list[AspectName]
    callsBeneath: int  # added or removed along with it


class Counts(TypedDict):
    same: int
    changed: int
    added: int
    removed: int
    unverified: int  # paired, with no change in what both runs record, but something was not recorded


class FindingChanges(TypedDict):
    """Each as in the report. `traceId` is trace-1 for A and trace-2 for B."""

    new: list[dict[str, Any]]
    gone: list[dict[str, Any]]
    kept: list[dict[str, Any]]


class DiffResult(TypedDict):
    version: Literal[1]
    a: RunSummary
    b: RunSummary
    delta: Measures  # B less A
    counts: Counts
    firstDifference: Difference | None
    differences: list[Difference]
    findings: FindingChanges
    warnings: list[str]
