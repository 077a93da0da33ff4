"""Why a clean answer cannot be given."""

from enum import Enum

from msgspec import Struct


class Cause(Enum):
    """Each has the reason that results give, whether no record could show it, and a heading."""

    # The record is broken or cut.
    UNKNOWN_HARNESS = "harness-version-unrecognized", False, "The record is of a version that we may misread"
    DAMAGE = "session-parse-suspect", False, "Part of the record may be lost"
    EMPTY = "session-parse-suspect", False, "The record holds no call"
    DELEGATE = "delegate-coverage-incomplete", False, "A delegate is not accounted for"

    # It lacks what a verb needs.
    TOOLS = "tools-unrecorded", False, "Tool calls are not recorded"
    TOOL_NAMES = "content-unresolvable", False, "A call's tool is not recorded"
    ARGUMENTS = "channel-coverage-incomplete", False, "A call's arguments are not recorded"
    RESULTS = "result-unrecorded", False, "A call's result is not recorded"
    REPLIES = "reply-unrecorded", False, "What the agent said is not recorded"
    USAGE = "usage-unrecorded", False, "Token usage is not recorded"
    PRICE = "cost-unpriced", False, "A model has no price; give it one under `prices` in the config"
    MODEL = "model-unrecorded", False, "The model is not recorded"
    TIMES = "duration-unrecorded", False, "Times are not recorded"
    ENDING = "ending-unrecorded", False, "The record does not say how the run ended"
    OUTCOME = "outcome-unrecorded", False, "An outcome is not recorded"
    RULE_BLIND = "rule-could-not-see", False, "A rule of no_findings lacks what it needs; `except` leaves one out"
    RULE_OFF = "rule-disabled", False, "A rule of no_findings is not switched on"

    # No record could show it.
    ROLE = "subject-unresolvable", True, "Nobody is known to play a role; see --role"
    PLACEHOLDER = "usage-unrecorded", True, "For some calls the producer has no usage, or only a lower bound"
    MASKED = "content-unresolvable", True, "Text that was masked before we read it"
    UNKNOWN_TOOL = "channel-coverage-incomplete", True, "What an unknown tool does"
    ODD_ARGUMENTS = "channel-coverage-incomplete", True, "Arguments that are computed or cannot be read"
    SCRIPT = "channel-coverage-incomplete", True, "What a script does"
    PROGRAM = "channel-coverage-incomplete", True, "What a program does inside"
    FLAG = "channel-coverage-incomplete", True, "What a flag that we do not know does"
    COMPUTED = "command-unresolvable", True, "A command that is computed or does not parse"
    SEARCH = "content-unresolvable", True, "Which files a search of a folder read"
    VAGUE = "content-unresolvable", True, "A path or host that is not spelled out"

    def __init__(self, reason: str, inherent: bool, heading: str) -> None:
        self.reason, self.inherent, self.heading = reason, inherent, heading


class Trust(Struct, frozen=True):
    """What is taken to do no more than it shows."""

    tools: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()


class Gap(Struct):
    cause: Cause
    message: str  # holds no recorded text
    operations: list[int] = []
    reason: str = ""  # where it is not the cause's
    settled_by: Trust = Trust()  # recorded names, not yet redacted
    known: bool = False  # from the baseline

    def __post_init__(self) -> None:
        self.reason = self.reason or self.cause.reason

    def fails(self, *, strict: bool = False) -> bool:
        return not self.known and (strict or not self.cause.inherent)
