"""One call recorded by two layers of instrumentation, one span inside the other."""

from msgspec.structs import replace

from awi_engine.core.model import UNSET, Operation

_HANDED_DOWN = ("messages", "arguments", "result", "requests", "model", "provider", "usage", "cost")


def without_wrappers(operations: list[Operation]) -> list[Operation]:
    """The inner span stays the call, and gains what only the outer recorded. Changed operations are copies."""
    calls = {
        operation.id: operation
        for operation in operations
        if operation.type == "model" or (operation.call_id and operation.type == "tool")
    }
    inside: dict[str, list[Operation]] = {}
    for inner in calls.values():
        outer = calls.get(inner.parent_id)  # type: ignore[arg-type]
        if outer and outer is not inner and (outer.type, outer.call_id) == (inner.type, inner.call_id):
            inside.setdefault(outer.id, []).append(inner)
    if not inside:
        return list(operations)

    changed: dict[str, Operation] = {}
    nested = {inner.id for inners in inside.values() for inner in inners}
    wrappers = [outer_id for outer_id in inside if outer_id not in nested]
    while wrappers:  # from the outside in
        outer_id = wrappers.pop()
        outer, inners = changed.get(outer_id, calls[outer_id]), inside[outer_id]
        last = max(inners, key=lambda inner: (inner.start or 0, inner.id))  # earlier ones were failed attempts
        gained = {field: getattr(outer, field) for field in _HANDED_DOWN if _lacks(last, field)}
        for field in ("usage", "cost"):  # the outer's is a sum, so it is the last one's only if no other has any
            if not all(_lacks(inner, field) for inner in inners):
                gained.pop(field, None)
        if outer.failed and not last.failed and outer.type == "tool":
            gained |= {"status": outer.status, "error": outer.error}
        changed[last.id] = replace(last, **gained)
        changed[outer_id] = replace(outer, type="generic", requests=(), tool=None, call_id=None)
        wrappers += [inner.id for inner in inners if inner.id in inside]
    return [changed.get(operation.id, operation) for operation in operations]


def _lacks(operation: Operation, field: str) -> bool:
    value = getattr(operation, field)
    return value is None or value is UNSET or value == ()
