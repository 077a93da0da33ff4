"""One line of `events --json`."""

from typing import Any, Literal, NotRequired, TypedDict

from awi_engine.core.model import Decision, Status


class Payload(TypedDict, total=False):
    """A fact is absent where it is not recorded."""

    status: Status
    durationMs: float
    exitCode: int
    decision: Decision
    model: str
    inputTokens: int
    outputTokens: int
    totalTokens: int
    cacheReadTokens: int
    cacheWriteTokens: int
    tokensAreLowerBound: Literal[True]  # a token count is known to be a placeholder
    # With --show-content:
    arguments: Any
    messages: Any
    error: Any
    result: Any
    metadata: Any


class Event(TypedDict):
    version: Literal[1]
    seq: int
    at: str | None
    type: str
    traceId: str
    operationId: str
    parentId: str | None
    name: str
    payload: Payload
    invalidPayload: NotRequired[Literal[True]]
