"""The JSON result of `cost`."""

from typing import Literal

from msgspec import UNSET, UnsetType

from awi_engine.analysis.cost.groups import Grouping
from awi_engine.analysis.cost.model import SourceKind
from awi_engine.core.result import Result


class SourceValue(Result):
    """Something that entered a prompt. `tokens` is its size, and `calls` the model calls that carried it."""

    kind: SourceKind
    operation_id: str
    tokens: int
    calls: int
    carried_tokens: int
    cost_usd: float | None
    tool: str | UnsetType = UNSET
    gist: str | UnsetType = UNSET  # with --show-content: the call's command, path or URL


class CacheMissValue(Result):
    """`tokens` is the previous prompt, less what was read from the cache."""

    operation_id: str
    tokens: int
    extra_cost_usd: float | None
    cause: Literal["idle", "model", "unknown"]


class GroupValue(Result):
    """A turn or an agent has its trace and its operation."""

    name: str
    carried_tokens: int
    cost_usd: float | None
    trace_id: str | UnsetType = UNSET
    operation_id: str | UnsetType = UNSET


class TraceCostValue(Result):
    """The sources add up to `inputTokens` and `estimatedCostUsd`, which are those of `stats`, less the `copiedCalls`.

    Those are model calls that an earlier trace of this result holds too, as the parent of a fork does.
    """

    trace_id: str
    file: str
    input_tokens: int | None
    estimated_cost_usd: float | None
    cost_is_lower_bound: bool
    copied_calls: int
    summary: list[str]
    sources: list[SourceValue]
    cache_misses: list[CacheMissValue]


class CostValue(Result):
    """Sources, cache misses and groups are listed dearest first. A cost is null where no price is known."""

    version: Literal[1]
    complete: bool
    traces: list[TraceCostValue]
    grouped_by: Grouping
    groups: list[GroupValue]
    warnings: list[str]
