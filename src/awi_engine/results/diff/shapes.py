"""The JSON result of `diff`. A is the run before, B the run after."""

from typing import Any, Literal

from msgspec import UNSET, UnsetType

from awi_engine.analysis.diff.aspects import Aspect
from awi_engine.analysis.diff.setup import RunAspect
from awi_engine.core.result import Result
from awi_engine.results.report.shapes import FindingValue


class Measures(Result):
    """Null where nothing is recorded."""

    operations: int
    tool_calls: int
    failed_tool_calls: int
    model_calls: int
    duration_ms: float | None
    input_tokens: int | None
    output_tokens: int | None
    estimated_cost_usd: float | None


class RunSummary(Measures):
    ending: Literal["completed", "error", "limit", "interrupted"] | None
    tokens_are_lower_bound: bool
    cost_is_lower_bound: bool


class CallReference(Result):
    """`laneId` is the agent or call that it ran beneath. `content` is redacted, and needs --show-content."""

    operation_id: str
    lane_id: str | None
    status: Literal["ok", "error", "declined", "unknown"]
    content: dict[str, Any] | UnsetType = UNSET


class Difference(Result):
    """`callsBeneath` were added or removed along with it."""

    kind: Literal["changed", "added", "removed"]
    type: Literal["tool", "agent", "model"]
    a: CallReference | None
    b: CallReference | None
    changed: list[Aspect]
    calls_beneath: int


class Counts(Result):
    """An `unverified` pair shows no change in what both runs record, but something was not recorded."""

    same: int
    changed: int
    added: int
    removed: int
    unverified: int


class FindingChanges(Result):
    """Each as in the report. `traceId` is trace-1 for A and trace-2 for B."""

    new: list[FindingValue]
    gone: list[FindingValue]
    kept: list[FindingValue]


class DiffValue(Result):
    """`delta` is B less A. `aspectDiffs` has each changed aspect as a redacted line diff, and needs --show-content."""

    version: Literal[1]
    complete: bool
    a: RunSummary
    b: RunSummary
    delta: Measures
    counts: Counts
    changed_aspects: list[RunAspect]
    first_difference: Difference | None
    differences: list[Difference]
    findings: FindingChanges
    warnings: list[str]
    aspect_diffs: dict[RunAspect, str] | UnsetType = UNSET
