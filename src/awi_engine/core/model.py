"""The one operation model. Readers record facts on it; nothing later asks which format they came from.

Everything here pickles. Times are integer nanoseconds since the epoch. `None` and `UNSET` mean "not recorded".
"""

from collections.abc import Callable, Iterable
from typing import Any, Literal

from msgspec import UNSET as UNSET
from msgspec import Struct

from awi_engine.core.damage import Damage, nothing_lost
from awi_engine.core.damage import Origin as Origin

OperationType = Literal["tool", "agent", "model", "workflow", "generic"]
Status = Literal["ok", "error", "unknown"]
Severity = Literal["low", "medium", "high"]
Decision = Literal["allow", "deny", "require_approval"]
FinishReason = Literal["stop", "tool_calls", "length", "content_filter", "error"]
Mark = Literal[
    "turn",  # a user's prompt, in `messages`; the work that answers it hangs beneath
    "compaction",  # the context was summarised or trimmed
    "retry",  # one failed model attempt that the harness retried; not a model call
    "outcome",  # an assertion about the run; `status` says whether it held
]


class Deferred(Struct, gc=False):
    """A payload that is built, or read back from disk, only when somebody looks at it."""

    def load(self) -> Any:
        raise NotImplementedError


class Later(Deferred, gc=False):
    """`make(*inputs)`, put off. `make` is a module-level function, so that this pickles."""

    make: Callable[..., Any]
    inputs: tuple[Any, ...]

    def load(self) -> Any:
        return self.make(*map(resolve, self.inputs))


def resolve(payload: Any) -> Any:
    """The JSON value of a payload. Raises `AwiError` if it lay on disk and its file has changed since."""
    return payload.load() if isinstance(payload, Deferred) else payload


class Usage(Struct, gc=False):
    """Token counts. The cache counts are shares of `input`."""

    input: int | None = None
    output: int | None = None
    total: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    cache_write_1h: int | None = None  # the share of `cache_write` that is kept, and priced, for an hour
    at_least: bool = False  # a count is known to be a placeholder, so sums and prices are lower bounds
    calls: int = 1  # how many model calls it adds up
    tier: str | None = None  # of service, unless the standard one: fast, priority, flex, batch
    web_searches: int = 0  # that the provider ran, and charges a fee for

    @property
    def uncounted(self) -> bool:
        """Only that something was spent on the side, as on a title or a summary, which the producer counts nowhere."""
        return self.at_least and not self.calls and self.input is None and self.output is None


class Cost(Struct, frozen=True, gc=False):
    """A cost that the trace itself records."""

    amount: float
    currency: str = "USD"
    parts: tuple[float, float, float, float, float] | None = None  # input, cache read, cache write, output, fees


class Failure(Struct, gc=False):
    code: str | None = None  # an exception type or error code, never an exit status
    message: str | Deferred | None = None
    kind: str | None = None  # from an export, which masks the text: equal for the same error, empty if it told nothing


class TestRun(Struct, frozen=True):
    __test__ = False  # not for pytest to collect

    runner: str  # a key of `test_summaries.SUMMARIES`; "unknown" behind a task whose output does not tell
    outcome: Literal["pass", "fail", "unknown"]
    passed: int | None = None
    failed: int | None = None
    skipped: int | None = None


class Reading(Struct, frozen=True):
    """What the rules read in an operation's text, kept by an export that masks it. Equal numbers mean equal texts."""

    result: int | None = None  # or a model's reply
    error: int | None = None
    failure: int | None = None  # the output of a call that failed, less line numbers
    stuck: bool = False  # its screen ends at the shell's continuation prompt
    located: bool = False  # it names a line of a file, as a linter does
    rejected: bool = False  # the harness complained of the reply's form
    reworded: bool = False  # it asks for much the same as the calls around it


class Request(Struct, gc=False):
    """A tool call that a model's recorded reply asks for, whether or not it ran."""

    tool: str
    arguments: Any = UNSET
    call_id: str | None = None


class Operation(Struct, gc=False):
    """One span, call or event.

    `arguments`, `result`, `messages` and `extra` are payloads: read them with `resolve`.

    `messages` is what a model was given, or a turn's prompt: a list of `{"role", "content"}`, with `tool_calls`
    (`{"id", "name", "arguments"}` each) on an assistant's and `tool_call_id` and `is_error` on a tool's.
    `extra` holds further fields of the native format, chiefly `metadata`.
    """

    id: str
    type: OperationType
    name: str
    origin: Origin
    index: int | None = None  # place among the file's spans or operations, where that is not its line
    parent_id: str | None = None
    status: Status = "unknown"
    start: int | None = None
    end: int | None = None
    tool: str | None = None
    arguments: Any = UNSET  # without the framework's envelope
    result: Any = UNSET  # likewise, and without volatile ids or timing headers; for a model call, its reply
    error: Failure | None = None
    usage: Usage | None = None
    cost: Cost | None = None
    extra: Any = None
    model: str | None = None
    provider: str | None = None
    messages: Any = None
    requests: tuple[Request, ...] = ()  # left empty where every request is sure to have an operation of its own
    call_id: str | None = None  # the recorded id of a tool call, a subagent, or a response (which its copies share)
    issued_by: str | None = None  # id of the model operation whose response asked for this call
    continues: str | None = None  # on a poll: id of the call whose output it reads on from
    mark: Mark | None = None
    cwd: str | None = None  # where it differs from the trace's
    exit_code: int | None = None
    decision: Decision | None = None  # what a recorded policy said of this call
    declined: bool = False  # a user or a permission said no, or a sibling's failure cancelled it; status is "error"
    poll: bool = False  # it only waits for, or reads on from, earlier work
    delegates: bool = False  # it starts a subagent, which hangs beneath it if its record was found
    garbled: bool = False  # `arguments` should have been JSON and is kept as the text that it was
    unnamed: bool = False  # `name` is ours: none was recorded
    tests: TestRun | None = None  # from an export, which masks the output that told how the tests came out
    reading: Reading | None = None  # likewise
    instructions: Any = None  # payload: the system prompt of a model call, as text
    tool_definitions: Any = None  # payload: the tools on offer to it, each {"name", "description", "parameters"}
    finish_reason: FinishReason | None = None  # why its reply ended
    worked: int | None = None  # a tool's own running time, where that is told apart from any wait for approval

    @property
    def identity(self) -> str:
        """Which tool a call is of."""
        return self.name if self.tool is None else self.tool

    @property
    def failed(self) -> bool:
        return self.status == "error" and not self.declined

    @property
    def duration(self) -> int | None:
        return None if self.start is None or self.end is None else self.end - self.start


class Ending(Struct, frozen=True):
    kind: Literal["completed", "error", "limit", "interrupted"]
    operation_id: str | None = None  # where it shows


class Trace(Struct):
    """One run. Readers fill in the first block; `assemble` the second, and puts `operations` in id order."""

    id: str
    operations: list[Operation]
    name: str | None = None
    ordered: bool = False  # ids sort in the order in which things happened, which beats their times
    conversational: bool = False  # a chat or coding transcript, long by nature
    cwd: str | None = None  # the project's folder
    ending: Ending | None = None
    harness: str | None = None  # the program that wrote it, with its version
    harness_known: bool = True  # false for a version whose records we may misread
    capture_hint: str | None = None  # our sentence on what to switch on so that arguments are recorded
    metadata: dict[str, Any] | None = None
    damage: list[Damage] = []
    totalled: bool = False  # its producer's own totals cover it, so its sum is whole even where a call's is not
    stated_cost: float | None = None  # US dollars, as its producer has it for the whole run
    agent: str | None = None  # the coding agent that wrote it, as a key of `formats.AGENTS`

    files: dict[str, str] = {}  # file -> its format
    parents: list[int] = []  # index of each operation's parent, or -1
    depths: list[int] = []  # 1 at the top

    @property
    def complete(self) -> bool:
        """False if a record of it is known to be lost."""
        return nothing_lost(self.damage)

    @property
    def main_file(self) -> str:
        """As against those of its subagents."""
        return self.operations[0].origin.file if self.operations else next(iter(self.files))

    def source_of(self, operation: Operation) -> tuple[str, int]:
        """Its format, and its place in its file, counted from 0."""
        origin = operation.origin
        return self.files[origin.file], origin.line - 1 if operation.index is None else operation.index


def text_order(text: str) -> bytes:
    """Sort key for AWI's order of strings: by UTF-16 code unit."""
    return text.encode("utf-16-be", "surrogatepass")


def in_text_order(texts: Iterable[str]) -> list[str]:
    ordered = sorted(texts)
    return ordered if all(map(str.isascii, ordered)) else sorted(ordered, key=text_order)


def operation_alias(index: int) -> str:
    return f"op-{index + 1}"


def trace_alias(index: int) -> str:
    return f"trace-{index + 1}"
