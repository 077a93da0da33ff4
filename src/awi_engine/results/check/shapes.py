"""The JSON that `check` and `recheck` print."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict


class CallContent(TypedDict):
    """What an operation was, redacted and cut."""

    operationId: str
    text: str


class VerdictValue(TypedDict):
    traceId: str
    ruleId: str
    verdict: Literal["satisfied", "violated", "unverifiable"]
    reason: str
    operationIds: list[str]
    message: str
    verb: str
    subject: str
    line: int
    content: NotRequired[list[CallContent]]


class CoverageValue(TypedDict):
    """How much of one channel could be seen in one trace."""

    traceId: str
    channel: Literal["commands", "reads", "writes", "network"]
    complete: bool
    calls: int
    blindOperationIds: list[str]


class VerdictCounts(TypedDict):
    satisfied: int
    violated: int
    unverifiable: int


class CheckValue(TypedDict):
    """A verdict for each rule and trace. `complete` is false if a file could not be read."""

    version: Literal[1]
    complete: bool
    counts: VerdictCounts
    verdicts: list[VerdictValue]
    coverage: list[CoverageValue]
    warnings: list[str]


class EvaluationValue(TypedDict):
    traceId: str
    operationId: str
    tool: str
    result: Literal["different", "same", "skipped"]
    recorded: Literal["allow", "deny", "require_approval"] | None
    rechecked: Literal["allow", "deny"] | None
    ruleIds: list[str]
    reason: str | None
    content: NotRequired[str]


class EvaluationCounts(TypedDict):
    rechecked: int
    different: int
    same: int
    skipped: int


class RecheckValue(TypedDict):
    """Each call's recorded decision beside the policy's. `complete` is false if a call is skipped or may be missing."""

    version: Literal[1]
    complete: bool
    counts: EvaluationCounts
    evaluations: list[EvaluationValue]
    warnings: list[str]
