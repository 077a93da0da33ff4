"""The parts of a run's cost. Operations are named by their index, and amounts are US dollars."""

from typing import Literal

from msgspec import Struct

from awi_engine.analysis.pricing import Price

SourceKind = Literal["start", "tool", "user", "reply", "summary", "other"]
SOURCE_KINDS: tuple[SourceKind, ...] = ("start", "summary", "user", "tool", "reply", "other")


class Source(Struct, gc=False):
    """Something that entered a prompt, and was paid for by each model call that carried it."""

    kind: SourceKind
    operation: int  # the tool call, turn or compaction; else the model call
    tokens: int  # its size
    calls: int = 0
    carried: int = 0
    cost: float | None = None  # None if no call that carried it has a price


class CacheMiss(Struct, frozen=True, gc=False):
    operation: int
    tokens: int  # the previous prompt, less what was read from the cache
    extra_cost: float | None
    cause: Literal["idle", "model", "unknown"]
    gap: int | None = None  # nanoseconds since the previous call


class ContextHistory(Struct):
    """One agent's prompt over time."""

    agent: int  # the operation that owns its lane, or `TOP`
    calls: list[int] = []
    sizes: list[tuple[int, ...]] = []  # for each call, the tokens of each of `SOURCE_KINDS`


class Costs(Struct):
    sources: list[Source]  # dearest first
    misses: list[CacheMiss]  # dearest first
    contexts: list[ContextHistory]  # the main agent's first
    total: float | None
    at_least: bool  # some usage is unrecorded, a placeholder or unpriced
    by_operation: dict[int, Source]  # the source that each tool call's result became
    prices: dict[int, Price]  # what was spent at each operation
    copied: frozenset[int] = frozenset()  # the operations that another run paid for
