"""What can be wrong with a record that is read all the same, and what each fault costs."""

from collections.abc import Iterable
from enum import Enum, IntEnum

from msgspec import Struct


class Origin(Struct, frozen=True, gc=False):
    """Where a record starts. A whole JSON document is line 1."""

    file: str
    line: int = 1


class Loss(IntEnum):
    NONE = 0  # every operation is there
    POSSIBLE = 1  # some may be missing, so the record cannot show that something never happened
    CERTAIN = 2  # a record was there and was not read, so every result is incomplete


class DamageKind(Enum):
    """Each has its loss, and a sentence with no recorded text and no full stop."""

    # Lines and files
    INVALID_LINE = Loss.CERTAIN, "a line that is not valid JSON was skipped"
    UNDECODABLE_LINE = Loss.CERTAIN, "a line that is not UTF-8 was skipped"
    TORN_LAST_LINE = Loss.POSSIBLE, "the last line is cut short, and was skipped"
    FRAGMENT = Loss.POSSIBLE, "a line that may be part of a record was skipped"
    OTHER_TEXT = Loss.NONE, "a line of other text was skipped"
    OTHER_FORMAT = Loss.CERTAIN, "a record in another format than the rest of the file was skipped"
    MORE_PAGES = Loss.CERTAIN, "this is one page of the run, and the next is not here"
    UNREADABLE_COMPANION = Loss.CERTAIN, "a file that belongs to the run could not be read"
    UNREADABLE_MEMBER = Loss.CERTAIN, "a file in the archive could not be read"
    MISSING_CONTINUATION = Loss.CERTAIN, "the file in which the run goes on was not found"
    MISSING_SUBAGENT = Loss.NONE, "a subagent's record was not found, so its calls and tokens are not counted"
    SUBAGENT_IN_TOTALS = Loss.NONE, "a subagent's record was not found, so its tokens are counted and its calls are not"

    # Transcripts and trajectories
    UNREADABLE_CALL = Loss.CERTAIN, "a tool call that could not be understood was skipped"
    UNREADABLE_MESSAGE = Loss.CERTAIN, "a message that could not be understood was skipped"
    STRAY_RESULT = Loss.POSSIBLE, "a tool result whose call is not recorded was skipped"
    SHARED_RESULT = Loss.NONE, "a step records fewer results than calls, so the others' outcomes are unknown"
    NOT_A_TRAJECTORY = Loss.CERTAIN, "a record that is no trajectory was skipped"
    EMPTY_RUN = Loss.NONE, "a run that holds nothing was skipped"

    # Against the producer's own figures
    UNKNOWN_USAGE = Loss.NONE, "a record of an unknown type holds token counts, which may be missing from the totals"
    BELOW_STATED = Loss.NONE, "the run's own totals are above those of its calls, and are used"
    ABOVE_STATED = Loss.NONE, "the run's own totals are below those of its calls, and are not used"
    STATED_UNSURE = Loss.NONE, "the closing totals are higher, but may cover earlier runs, so they are not used"
    FEWER_CALLS = Loss.POSSIBLE, "fewer calls were found than the run says that it made"

    # Spans
    NOT_A_SPAN = Loss.CERTAIN, "an entry that is not a span was skipped"
    BROKEN_PROTOBUF = Loss.CERTAIN, "a protobuf message that is damaged or cut short was skipped"
    UNKNOWN_SPAN = Loss.POSSIBLE, "a span looks like a tool call, in conventions that are not known, and is not counted"
    EVENT_WITHOUT_SPAN = Loss.POSSIBLE, "a log event tells of a call whose span is not here, and was skipped"
    REFUSED_BATCH = Loss.CERTAIN, "the receiver refused a request, or could not save it"
    DROPPED_ATTRIBUTES = Loss.NONE, "a span lost attributes, perhaps its counts, to OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT"
    NO_SPAN_ID = Loss.NONE, "a span that has no id was given one"
    NO_TRACE_ID = Loss.NONE, "spans that have no trace id are shown as one trace"

    # Event logs
    UNPLACED_EVENT = Loss.CERTAIN, "an event that lacks its run, id or type was skipped"
    UNTIMED_EVENT = Loss.NONE, "an event has no time under the log configuration's timestampKey"
    UNOPENED_STEP = Loss.POSSIBLE, "a step's start is not recorded, so what it was is unknown"
    CUT_PAYLOAD = Loss.POSSIBLE, "an event's payload is cut short or is not valid JSON"
    BROKEN_CHAIN = Loss.POSSIBLE, "broken hash chain"

    # Our exports
    EXPORTED_DAMAGED = Loss.POSSIBLE, "the trace that this was exported from was damaged"
    EXPORTED_INCOMPLETE = Loss.CERTAIN, "the trace that this was exported from was incomplete"
    EXPORT_STRIPPED = Loss.NONE, "an exported span has lost its `awi.operation` attribute"

    # Operations of any format
    ORPHAN = Loss.POSSIBLE, "an operation whose parent is not in the trace is shown at the top level"
    OWN_ANCESTOR = Loss.NONE, "an operation that is its own ancestor is shown at the top level"
    SENT_TWICE = Loss.NONE, "an operation sent twice was counted once"
    SHARED_ID = Loss.NONE, "two operations share an id and differ, so both are kept"
    SHARED_THREAD = Loss.NONE, "another file has the same thread id and other calls, so both are kept"
    REVERSED_TIMES = Loss.NONE, "an operation that ends before it starts had its times swapped"
    UNREADABLE_TIME = Loss.NONE, "a time is written in a form that cannot be read, so it is unknown"

    def __init__(self, loss: Loss, sentence: str) -> None:
        self.loss, self.sentence = loss, sentence


class Damage(Struct, frozen=True, gc=False):
    """Something wrong with the input that was read around."""

    kind: DamageKind
    origin: Origin
    detail: str | None = None  # our own words or figures, never recorded text

    @property
    def what(self) -> str:
        """For people. Equal sentences are counted together."""
        return f"{self.kind.sentence}; {self.detail}" if self.detail else self.kind.sentence

    @property
    def lossy(self) -> bool:
        """Whether operations may be missing because of it."""
        return self.kind.loss is not Loss.NONE

    @property
    def lost(self) -> bool:
        """Whether a record is known to be lost."""
        return self.kind.loss is Loss.CERTAIN


def nothing_lost(damage: Iterable[Damage]) -> bool:
    return not any(each.lost for each in damage)
