"""One call recorded by two layers of instrumentation: one span inside the other, or the two side by side."""

from collections import deque
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from awi_engine.core.model import UNSET, Operation, resolve
from awi_engine.core.times import MILLISECOND
from awi_engine.formats.spans.span import Source

_SHARED = (
    *("arguments", "call_id", "result", "messages", "instructions", "tool_definitions", "requests", "finish_reason"),
    *("model", "provider", "usage", "cost"),
)
_BETWEEN = 4  # spans of a transport that may lie between a tool call and its twin
_SHARES = ("cache_read", "cache_write", "cache_write_1h", "tier")
AT_ONCE = 64  # the calls under way that a later one is compared with


def merge_twins(operations: list[Operation], replies: Mapping[str, str], *, nested: bool, side_by_side: bool) -> None:
    """One span stays the call, and gains what only the other recorded. The list gets copies of those that change."""
    if nested:
        _merge_nested(operations)
    if side_by_side:
        _merge_side_by_side(operations, replies)


class Nesting:
    """Whether a call may lie inside another, kept up as a trace grows. Most traces have none, and need no search."""

    def __init__(self) -> None:
        self.possible = False
        self._tools: set[str] = set()
        self._models: set[str] = set()
        self._parents: set[str | None] = set()
        self._parents_of_models: set[str | None] = set()

    def add(self, operations: list[Operation]) -> None:
        if self.possible:
            return
        tools = {each.id for each in operations if each.type == "tool"}
        models = [each for each in operations if each.type == "model"]
        parents = {each.parent_id for each in operations if each.type in ("tool", "generic")}
        self.possible = _meet(self._tools, tools, self._parents, parents) or _meet(
            self._models, {each.id for each in models}, self._parents_of_models, {each.parent_id for each in models}
        )


def _meet(ids: set[str], new_ids: set[str], parents: set[str | None], new_parents: set[str | None]) -> bool:
    ids |= new_ids
    parents |= new_parents
    return not (parents.isdisjoint(new_ids) and ids.isdisjoint(new_parents))


def _merge_nested(operations: list[Operation]) -> None:
    inside = _nested(operations)
    nested = {inner for inners in inside.values() for inner in inners}
    wrappers = [place for place in inside if place not in nested]
    while wrappers:  # from the outside in
        place = wrappers.pop()
        outer, inners = operations[place], inside[place]
        last = max(inners, key=lambda at: (operations[at].start or 0, operations[at].id))  # earlier ones failed
        gained = _gains(operations[last], outer)
        for field in ("usage", "cost"):  # the outer's is a sum, so it is the last one's only if no other has any
            if not all(_lacks(operations[inner], field) for inner in inners):
                gained.pop(field, None)
        if len(inners) == 1:
            gained |= _fuller(operations[last], outer)
        if outer.type == "tool":
            gained |= {"tool": outer.tool, "name": outer.name, "garbled": outer.garbled or operations[last].garbled}
            if outer.failed and not operations[last].failed:
                gained |= {"status": outer.status, "error": outer.error}
        operations[last] = replace(operations[last], **gained)
        operations[place] = _no_call(outer)
        wrappers += [inner for inner in inners if inner in inside]


def _nested(operations: list[Operation]) -> dict[int, list[int]]:
    """By place: each span that only wraps the same call, with those that it wraps."""
    parent_ids = {operation.parent_id for operation in operations}
    parents = {operation.id: place for place, operation in enumerate(operations) if operation.id in parent_ids}
    inside: dict[int, list[int]] = {}
    for place, inner in enumerate(operations):
        if inner.type != "model" and inner.type != "tool":
            continue
        above = parents.get(inner.parent_id or "")
        for _ in range(_BETWEEN if inner.type == "tool" else 0):
            if above is not None and operations[above].type == "generic":
                above = parents.get(operations[above].parent_id or "")
        if above is not None and above != place and _wraps(operations[above], inner):
            inside.setdefault(above, []).append(place)
    return inside


def _wraps(outer: Operation, inner: Operation) -> bool:
    if outer.type != inner.type or outer.type == "model":
        return outer.type == inner.type
    if outer.call_id and inner.call_id:
        return outer.call_id == inner.call_id
    if inner.arguments is not UNSET and outer.arguments is not UNSET and inner.arguments != outer.arguments:
        return False
    if not outer.identity.endswith(inner.identity):
        return False
    # An agent may know an MCP server's tool under a prefix. With no id on either, equal names could be recursion.
    by_id = outer.identity == inner.identity and bool(outer.call_id or inner.call_id)
    return by_id or "mcp.method.name" in _span_part(inner, "attributes")


def _merge_side_by_side(operations: list[Operation], replies: Mapping[str, str]) -> None:
    """A framework's span is the call, as it hangs in the right agent. The client library's runs within its time."""
    timed = [
        place for place, each in enumerate(operations) if each.type in ("model", "tool") and each.start and each.end
    ]
    timed.sort(key=lambda place: outermost_first(operations[place]))
    under_way: deque[int] = deque(maxlen=AT_ONCE)
    paired: set[tuple[int, object]] = set()  # a call has one twin in each other scope
    for place in timed:
        inner = operations[place]
        while under_way and (operations[under_way[0]].end or 0) < (inner.start or 0):
            under_way.popleft()
        for at in under_way:
            outer = operations[at]
            twins = is_twin(outer, inner, replies.get(outer.id), replies.get(inner.id))
            if twins and (pair := (at, scope_of(inner))) not in paired:
                paired.add(pair)
                operations[at], operations[place] = joined(outer, inner), echo(inner)
                break
        else:
            under_way.append(place)


def outermost_first(call: Operation) -> tuple[int, int, str]:
    return call.start or 0, -(call.end or 0), call.id


def is_twin(outer: Operation, inner: Operation, outer_reply: str | None, inner_reply: str | None) -> bool:
    """The replies are ids that the provider gave. A stream's spans may end in any order, so those count for more."""
    if outer.type != inner.type:
        return False
    if outer_reply and outer_reply == inner_reply:
        alike = (inner.start or 0) <= (outer.end or 0)
    elif (inner.end or 0) > (outer.end or 0) + MILLISECOND:
        return False
    elif outer.type == "tool":
        alike = bool(outer.call_id) and (outer.call_id, outer.arguments) == (inner.call_id, inner.arguments)
    elif outer.usage and inner.usage:
        alike = (outer.usage.input, outer.usage.output) == (inner.usage.input, inner.usage.output)
    elif outer.model != inner.model:
        return False
    else:
        both_failed = outer.failed and inner.failed
        alike = both_failed or (outer.result is not UNSET and resolve(outer.result) == resolve(inner.result))
    if not alike or scope_of(outer) == scope_of(inner):
        return False
    return _span_part(outer, "resource") == _span_part(inner, "resource")


def joined(outer: Operation, inner: Operation) -> Operation:
    """The call, with what its twin adds. That is nearer to the provider, so its counts hold where they differ."""
    return replace(outer, **_gains(outer, inner) | _fuller(inner, outer))


def echo(inner: Operation) -> Operation:
    """What is left of a span whose call is counted elsewhere."""
    return replace(_no_call(inner), usage=None, cost=None)


def _fuller(near: Operation, far: Operation) -> dict[str, Any]:
    """The counts of the one, with the shares that only the other tells."""
    ours, theirs = near.usage, far.usage
    if not ours or not theirs:
        return {}
    if ours.input is None or ours.output is None:
        ours, theirs = theirs, ours
    if ours.input == theirs.input:
        ours = replace(ours, **{key: getattr(theirs, key) for key in _SHARES if getattr(ours, key) is None})
    return {"usage": ours}


def scope_of(operation: Operation) -> str:
    return str(_span_part(operation, "scope").get("name"))


def _span_part(operation: Operation, part: str) -> dict[str, Any]:
    return getattr(operation.extra.span(), part) if isinstance(operation.extra, Source) else {}


def _gains(call: Operation, twin: Operation) -> dict[str, Any]:
    return {field: getattr(twin, field) for field in _SHARED if _lacks(call, field)}


def _no_call(operation: Operation) -> Operation:
    return replace(operation, type="generic", requests=(), tool=None, call_id=None, finish_reason=None)


def _lacks(operation: Operation, field: str) -> bool:
    value = getattr(operation, field)
    return value is None or value is UNSET or value == ()
