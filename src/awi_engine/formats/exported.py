"""The `awi.*` metadata of our own exports: what the model knows and the native format or a span cannot say.

This is a stored format. A field may be added, and a reader passes over those that it does not know; any other change
takes a new version.
"""

from typing import Annotated, Any, Literal, NotRequired, TypedDict, TypeVar

import msgspec
from msgspec import UNSET, Meta, Struct
from msgspec.structs import astuple, replace

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.errors import AwiError
from awi_engine.core.jsontext import embedded
from awi_engine.core.limits import MAX_SAFE_INTEGER
from awi_engine.core.model import (
    Decision,
    Ending,
    FinishReason,
    Mark,
    Operation,
    OperationType,
    Origin,
    Reading,
    Request,
    Status,
    TestRun,
    Trace,
    Usage,
    resolve,
)
from awi_engine.formats.fields import mapping
from awi_engine.formats.reader import EXPORT_KEY
from awi_engine.sources.inputs import shown

VERSION = 1
OPERATION_KEY = "awi.operation"  # in a native operation's metadata; a span attribute
# These have the same name and value on the model and in the facts.
OPERATION_FIELDS = (
    *("model", "provider", "messages", "call_id", "issued_by", "continues", "mark", "cwd", "exit_code", "decision"),
    *(
        "declined",
        "poll",
        "delegates",
        "garbled",
        "unnamed",
        "worked",
        "instructions",
        "tool_definitions",
        "finish_reason",
    ),
)
TRACE_FIELDS = ("name", "ordered", "conversational", "cwd", "harness", "harness_known", "totalled", "stated_cost")
# The faults that leave tokens or calls uncounted, by the names under which they are stored.
UNCOUNTED = {
    "subagent": DamageKind.MISSING_SUBAGENT,
    "subagentCalls": DamageKind.SUBAGENT_IN_TOTALS,
    "usage": DamageKind.UNKNOWN_USAGE,
    "totals": DamageKind.STATED_UNSURE,
    "calls": DamageKind.FEWER_CALLS,
}

Count = Annotated[int, Meta(ge=0, le=MAX_SAFE_INTEGER)]
Amount = Annotated[float, Meta(ge=0)]
_Facts = TypeVar("_Facts")


class Facts(Struct, omit_defaults=True, rename="camel", gc=False):
    pass


class Message(TypedDict):
    role: str
    content: Any
    tool_calls: NotRequired[list[dict[str, Any]]]
    tool_call_id: NotRequired[str | None]
    is_error: NotRequired[bool]
    error_kind: NotRequired[str]


class UsageFacts(Facts):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    total_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    hour_cache_write_tokens: Count | None = None
    lower_bound: bool = False
    calls: Count = 1
    tier: str | None = None
    web_searches: Count = 0


class RequestFacts(Facts):
    tool: str
    arguments: Any = UNSET
    call_id: str | None = None


class TestFacts(Facts):
    __test__ = False  # not for pytest to collect

    runner: Annotated[str, Meta(pattern="^[a-z]+$", max_length=16)]
    outcome: Literal["pass", "fail", "unknown"]
    passed: Count | None = None
    failed: Count | None = None
    skipped: Count | None = None


class ReadingFacts(Facts):
    result: Count | None = None
    error: Count | None = None
    failure: Count | None = None
    stuck: bool = False
    located: bool = False
    rejected: bool = False
    reworded: bool = False


class OperationFacts(Facts):
    model: str | None = None
    provider: str | None = None
    call_id: str | None = None
    issued_by: str | None = None
    continues: str | None = None
    mark: Mark | None = None
    cwd: str | None = None
    exit_code: int | None = None
    decision: Decision | None = None
    declined: bool = False
    poll: bool = False
    delegates: bool = False
    garbled: bool = False
    unnamed: bool = False
    worked: Count | None = None
    instructions: Any = None
    tool_definitions: Any = None
    finish_reason: FinishReason | None = None
    usage: UsageFacts | None = None
    cost_parts: tuple[Amount, Amount, Amount, Amount, Amount] | None = None  # as `Cost.parts`
    error_kind: str | None = None
    tests: TestFacts | None = None
    reading: ReadingFacts | None = None
    requests: tuple[RequestFacts, ...] = ()
    messages: list[Message] | None = None
    result: Any = UNSET


class ErrorFacts(Facts):
    code: str | None = None
    message: str | None = None


class CostFacts(Facts):
    amount: Amount
    currency: Annotated[str, Meta(pattern="^[A-Z]{3}$", max_length=3)]


class SpanFacts(OperationFacts):
    """Also what a native operation has fields for."""

    type: OperationType = "generic"
    status: Status = "unknown"
    tool: str | None = None
    error: ErrorFacts | None = None
    cost: CostFacts | None = None
    start_time: str | None = None  # only a time that OTLP cannot hold
    end_time: str | None = None
    no_start: bool = False  # the span has a time all the same, as OTLP requires one
    no_end: bool = False
    metadata: dict[str, Any] | None = None


class EndingFacts(Facts):
    kind: Literal["completed", "error", "limit", "interrupted"]
    operation_id: str | None = None


class TraceFacts(Facts):
    version: int
    name: str | None = None
    ordered: bool = False
    conversational: bool = False
    cwd: str | None = None
    harness: str | None = None
    harness_known: bool = True
    totalled: bool = False
    stated_cost: Amount | None = None
    ending: EndingFacts | None = None
    incomplete: bool = False  # operations may have been lost when the original was read
    lost: bool = False  # and a record certainly was
    uncounted: tuple[str, ...] = ()  # keys of `UNCOUNTED`
    metadata: dict[str, Any] | None = None  # only where the container has no place for it


def restore_native(trace: Trace, origin: Origin) -> Trace:
    """A trace that the native reader has read, with its facts put back."""
    metadata = dict(trace.metadata or {})
    restored = restore_trace(replace(trace, metadata=metadata), metadata.pop(EXPORT_KEY), origin)
    for operation in trace.operations:
        own = dict(resolve(operation.extra).get("metadata", {}))
        restore_operation(operation, checked(own.pop(OPERATION_KEY, {}), OperationFacts, OPERATION_KEY, origin), own)
    return restored


def restore_trace(trace: Trace, written: Any, origin: Origin) -> Trace:
    written = embedded(written)
    if type(version := mapping(written).get("version")) is int and version > VERSION:
        raise AwiError(f"{shown(origin.file)}: was exported by a newer awi-tui. Upgrade to open it.")
    facts = checked(written, TraceFacts, EXPORT_KEY, origin)
    damaged = DamageKind.EXPORTED_INCOMPLETE if facts.lost else DamageKind.EXPORTED_DAMAGED
    kinds = [damaged] if facts.incomplete else []
    kinds += [kind for name, kind in UNCOUNTED.items() if name in facts.uncounted]
    return replace(
        trace,
        **{field: getattr(facts, field) for field in TRACE_FIELDS},
        ending=Ending(*astuple(facts.ending)) if facts.ending else None,
        metadata=trace.metadata or facts.metadata,
        damage=[Damage(kind, origin) for kind in kinds],
    )


def restore_operation(operation: Operation, facts: OperationFacts, metadata: dict[str, Any] | None) -> None:
    for field in OPERATION_FIELDS:
        setattr(operation, field, getattr(facts, field))
    operation.requests = tuple(Request(*astuple(request)) for request in facts.requests)
    operation.tests = TestRun(*astuple(facts.tests)) if facts.tests else None
    operation.reading = Reading(*astuple(facts.reading)) if facts.reading else None
    operation.extra = {"metadata": metadata} if metadata else None
    if facts.usage:
        operation.usage = Usage(*astuple(facts.usage))
    if operation.cost:
        operation.cost = replace(operation.cost, parts=facts.cost_parts)
    if facts.result is not UNSET:
        operation.result = facts.result
    if operation.error:
        operation.error.kind = facts.error_kind


def checked(written: Any, shape: type[_Facts], key: str, origin: Origin) -> _Facts:
    try:
        return msgspec.convert(written, shape)
    except (msgspec.ValidationError, UnicodeError):
        raise AwiError(
            f"{shown(origin.file)}: its `{key}` metadata is not as `awi-tui export` wrote it. Export it again."
        ) from None
