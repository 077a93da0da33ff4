"""AWI's native JSON, version 1: one trace or a collection. Unlike every other format, it is read strictly."""

import re
from collections.abc import Iterator
from itertools import chain, count
from operator import attrgetter
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from awi_engine.core.errors import AwiError
from awi_engine.core.jsontext import nests_too_deep
from awi_engine.core.limits import MAX_SAFE_INTEGER
from awi_engine.core.model import Cost, Deferred, Failure, Operation, OperationType, Origin, Status, Trace, Usage
from awi_engine.core.profiles import Profile
from awi_engine.core.times import parse_column
from awi_engine.formats.reader import EXPORT_KEY, Reader
from awi_engine.sources.inputs import shown
from awi_engine.sources.records import Record

Name = Annotated[str, Meta(min_length=1)]
Time = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]
# Every JSON number is a double to AWI, so 4.0 is a whole number.
Count = Annotated[float, Meta(ge=0, le=MAX_SAFE_INTEGER, multiple_of=1, extra_json_schema={"type": "integer"})]
Version = Annotated[float, Meta(ge=1, le=1, extra_json_schema={"const": 1})]
_Shape = TypeVar("_Shape")
_BATCH = 512  # operations that stay in the processor's cache from one pass over them to the next


class NativeError(Struct, forbid_unknown_fields=True, gc=False):
    code: str | UnsetType = UNSET
    message: str | UnsetType = UNSET


class NativeUsage(Struct, forbid_unknown_fields=True, rename="camel", gc=False):
    input_tokens: Count | UnsetType = UNSET
    output_tokens: Count | UnsetType = UNSET
    total_tokens: Count | UnsetType = UNSET


class NativeCost(Struct, forbid_unknown_fields=True, gc=False):
    amount: Annotated[float, Meta(ge=0, le=1.7976931348623157e308)]
    currency: Annotated[str, Meta(pattern="^[A-Z]{3}$", max_length=3)]


class NativeOperation(Deferred, forbid_unknown_fields=True, rename="camel", gc=False):
    """One step of a run."""

    id: Name
    type: OperationType
    name: Name
    parent_id: Name | UnsetType = UNSET
    tool_name: str | UnsetType = UNSET
    status: Status = "unknown"
    start_time: Time | UnsetType = UNSET
    end_time: Time | UnsetType = UNSET
    error: NativeError | UnsetType = UNSET
    arguments: Any = UNSET
    usage: NativeUsage | UnsetType = UNSET
    cost: NativeCost | UnsetType = UNSET
    metadata: dict[str, Any] | UnsetType = UNSET
    result_metadata: dict[str, Any] | UnsetType = UNSET

    def load(self) -> dict[str, Any]:
        """The fields that the model does not keep as written."""
        fields = {
            "startTime": self.start_time,
            "endTime": self.end_time,
            "metadata": self.metadata,
            "resultMetadata": self.result_metadata,
        }
        return {key: value for key, value in fields.items() if value is not UNSET}


class NativeTrace(Struct, forbid_unknown_fields=True, rename="camel", gc=False):
    """One run."""

    version: Version
    trace_id: Name
    operations: list[NativeOperation]
    metadata: dict[str, Any] | UnsetType = UNSET


class NativeCollection(Struct, forbid_unknown_fields=True):
    """Several runs in one file."""

    version: Version
    traces: list[NativeTrace]


class NativeReader(Reader):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._traces: list[Trace] = []

    @staticmethod
    def recognises(value: Any) -> bool:
        if type(value) is not dict:
            return type(value) is NativeTrace
        members = value.get("operations", value.get("traces", UNSET))
        if members is UNSET or "totals" in value:  # `stats` has `traces` too
            return False
        # Other JSON has these keys as well. One more sign is enough, so that a faulty trace is told its fault.
        first = members[0] if type(members) is list and members and type(members[0]) is dict else {}
        return (
            "traceId" in value or value.get("version") == 1 or "operations" in first or {"id", "type"} <= first.keys()
        )

    @staticmethod
    def typed(text: bytes) -> NativeTrace | None:
        try:
            trace = msgspec.json.decode(text, type=NativeTrace)
        except (msgspec.DecodeError, ValueError, RecursionError):  # `_checked` will say what is wrong, if anything
            return None
        # Structs hide their members from that check, so their free-form fields are listed at the same depth.
        free = (
            [list(map(attrgetter(name), steps)) for name in ("arguments", "metadata", "result_metadata")]
            for _, steps in _batches(trace)
        )
        return None if any(nests_too_deep([[each]]) for each in chain([trace.metadata], free)) else trace

    def add(self, record: Record) -> None:
        if type(record.value) is dict and "traces" in record.value:
            for place, trace in enumerate(_checked(record, NativeCollection).traces):
                self._keep(_trace(trace, record.origin, f"traces[{place}]."), record.origin)
        else:
            self._keep(_trace(_checked(record, NativeTrace), record.origin, ""), record.origin)

    def _keep(self, trace: Trace, origin: Origin) -> None:
        if trace.metadata and EXPORT_KEY in trace.metadata and self.profile.dialects is None:
            from awi_engine.formats.exported import restore_native

            trace = restore_native(trace, origin)
        self._traces.append(trace)

    def traces(self) -> list[Trace]:
        return self._traces


def _checked(record: Record, shape: type[_Shape]) -> _Shape:
    try:
        checked = msgspec.convert(record.value, shape)
    except msgspec.ValidationError as error:
        expected, at, path = str(error).rpartition(" - at `$")
        path = path.strip(".`") if at else "the top level"
        raise _refusal(record.origin, path, _plain(expected if at else str(error), path)) from None
    except UnicodeError:
        raise _refusal(record.origin, "a field's name, type or status", "expected valid Unicode") from None
    record.value = None  # free the parsed document before the operations are built
    return checked


def _plain(expected: str, path: str) -> str:
    """msgspec's sentence, less any recorded text."""
    if expected.startswith("Invalid enum value"):
        choices = "tool, agent, model, workflow or generic" if path.endswith("type") else "ok, error or unknown"
        return f"expected {choices}"
    if expected.startswith("Object contains unknown field"):
        field = re.fullmatch(r"Object contains unknown field (`[A-Za-z_]{1,24}`)", expected)
        return f"{field[1] if field else 'a field'} is not part of the format; put your own data under `metadata`"
    if path.endswith("version"):
        return "expected 1"
    if path.endswith("Tokens"):
        return "expected a whole number from 0 to 2^53-1"
    names = {"`str`": "a string", "`float`": "a number", "`object`": "an object", "`array`": "an array"}
    return re.sub("`[a-z]+`", lambda found: names.get(found[0], found[0]), expected[0].lower() + expected[1:])


def _refusal(origin: Origin, path: str, expected: str) -> AwiError:
    line = f" line {origin.line}:" if origin.line > 1 else ""
    return AwiError(f"{shown(origin.file)}:{line} not a valid AWI trace at {path}: {expected}.")


def _batches(trace: NativeTrace) -> Iterator[tuple[int, list[NativeOperation]]]:
    """Each with the place of its first operation."""
    return ((first, trace.operations[first : first + _BATCH]) for first in range(0, len(trace.operations), _BATCH))


def _trace(trace: NativeTrace, origin: Origin, prefix: str) -> Trace:
    operations = []
    for first, steps in _batches(trace):
        operations += _operations(steps, first, origin, prefix)
    return Trace(trace.trace_id, operations, metadata=trace.metadata or None)


def _operations(steps: list[NativeOperation], first: int, origin: Origin, prefix: str) -> list[Operation]:
    operations = []
    starts = parse_column([step.start_time for step in steps])
    ends = parse_column([step.end_time for step in steps])
    for index, step, start, end in zip(count(first), steps, starts, ends):
        if (start is None and step.start_time is not UNSET) or (end is None and step.end_time is not UNSET):
            field = "startTime" if start is None and step.start_time is not UNSET else "endTime"
            expected = "expected a time such as 2026-01-31T09:30:00.250Z"
            raise _refusal(origin, f"{prefix}operations[{index}].{field}", expected)
        usage = None
        if (counts := step.usage) is not UNSET:
            given, made, total = counts.input_tokens, counts.output_tokens, counts.total_tokens
            usage = Usage(
                None if given is UNSET else int(given),
                None if made is UNSET else int(made),
                None if total is UNSET else int(total),
            )
        operations.append(
            Operation(
                step.id,
                step.type,
                step.name,
                origin,
                index,
                step.parent_id or None,
                step.status,
                start,
                end,
                None if step.tool_name is UNSET else step.tool_name,
                step.arguments,
                step.result_metadata,
                None if step.error is UNSET else Failure(_given(step.error.code), _given(step.error.message)),
                usage,
                None if step.cost is UNSET else Cost(step.cost.amount, step.cost.currency),
                step,
            )
        )
    return operations


def _given(text: str | UnsetType) -> str | None:
    return None if text is UNSET else text
