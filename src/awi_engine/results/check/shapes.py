"""The JSON that `check` and `recheck` print."""

from typing import Literal

from msgspec import UNSET, UnsetType

from awi_engine.core.model import Decision
from awi_engine.core.result import Result
from awi_engine.effects.footprint import Channel
from awi_engine.policy.model import Answer, Severity
from awi_engine.results.accepted import AcceptedCounts


class CallContent(Result):
    """What an operation was, redacted and cut."""

    operation_id: str
    text: str


class VerdictValue(Result):
    """`fails` is whether it fails the gate, given its severity, the baseline and --strict."""

    trace_id: str
    rule_id: str
    verdict: Answer
    reason: str
    operation_ids: list[str]
    message: str
    verb: str
    subject: str
    line: int
    severity: Severity = "error"
    fails: bool | UnsetType = UNSET
    known: Literal[True] | UnsetType = UNSET
    description: str | UnsetType = UNSET
    file: str | UnsetType = UNSET
    tools: list[str] | UnsetType = UNSET
    content: list[CallContent] | UnsetType = UNSET


class TrustValue(Result):
    """What to put under `trust`. `unnamed` counts further entries, which need --show-names."""

    tools: list[str]
    commands: list[str]
    unnamed: int


class UnseenValue(Result):
    """One cause of unverifiable verdicts, over all rules and traces."""

    cause: str
    reason: str
    fails: bool
    rule_ids: list[str]
    trace_ids: list[str]
    calls: int
    trust: TrustValue


class CoverageValue(Result):
    """How much of one channel could be seen in one trace."""

    trace_id: str
    channel: Channel
    complete: bool
    calls: int
    blind_operation_ids: list[str]


class VerdictCounts(Result):
    satisfied: int
    violated: int
    unverifiable: int


class CheckValue(Result):
    """A verdict for each rule and trace. `complete` is false if a file or a record could not be read."""

    version: Literal[1]
    complete: bool
    counts: VerdictCounts
    verdicts: list[VerdictValue]
    coverage: list[CoverageValue]
    warnings: list[str]
    passed: bool | UnsetType = UNSET
    unseen: list[UnseenValue] | UnsetType = UNSET
    accepted: AcceptedCounts | UnsetType = UNSET


class EvaluationValue(Result):
    trace_id: str
    operation_id: str
    tool: str
    result: Literal["different", "same", "skipped"]
    recorded: Decision | None
    rechecked: Decision | None
    rule_ids: list[str]
    reason: str | None
    content: str | UnsetType = UNSET


class EvaluationCounts(Result):
    rechecked: int
    different: int
    same: int
    skipped: int


class RecheckValue(Result):
    """Each call's recorded decision beside the policy's. `complete` is false if a call is skipped or may be missing."""

    version: Literal[1]
    complete: bool
    counts: EvaluationCounts
    evaluations: list[EvaluationValue]
    warnings: list[str]
