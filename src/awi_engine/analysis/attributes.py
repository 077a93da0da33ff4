"""Finding and grouping runs by what they record of themselves: resource and span attributes, metadata, and ids.

Values come back as recorded, so redact them before they are shown. Nothing here runs while a trace loads.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from awi_engine.core.errors import AwiError
from awi_engine.core.jsontext import dump, embedded
from awi_engine.core.model import Operation, Trace, resolve
from awi_engine.privacy.names import safe_name

ID = "id"
# Short names, each for the keys under which conventions and platforms record that thing.
SHORT_KEYS = {
    "service": ("service.name",),
    "user": ("user.id", "enduser.id", "user_id", "userId", "langfuse.user.id", "mlflow.trace.user", "user.email"),
    "session": (
        "session.id",
        "gen_ai.conversation.id",
        "conversation.id",
        "session_id",
        "sessionId",
        "thread_id",
        "conversation_id",
        "langfuse.session.id",
        "mlflow.trace.session",
    ),
    "environment": ("deployment.environment.name", "deployment.environment", "langfuse.environment"),
}
_ID_KEYS = ("traceId", "spanId", "gen_ai.response.id", *SHORT_KEYS["session"])
_SPAN_PARTS = ("attributes", "resource")
# Platforms keep a user's own keys beneath one of these. They are found without it, too.
_CUSTOM = ("metadata.", "traceloop.association.properties.")
_DEEPEST = 4
_LIKE_ID = re.compile(r"(?=.*\d)[\w-]{8,}", re.ASCII)

Attributes = dict[str, list[str]]  # a list holds each member of an array


class Where(NamedTuple):
    key: str
    value: str


def parse_where(written: str) -> Where:
    key, equals, value = written.partition("=")
    if not equals or not key.strip():
        raise AwiError("Expected KEY=VALUE, such as service.name=checkout, user=42 or id=4bf92f3577b34da6.")
    value = value.strip()
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
    return Where(key.strip(), value[1:-1] if quoted else value)


def matches(trace: Trace, where: Where) -> bool:
    """Whether the trace, or any of its operations, has that value."""
    return _is_of_trace(trace, where) or next(_matching(trace, where), None) is not None


def matching_operations(trace: Trace, where: Where) -> list[int]:
    """The indices of the operations that have that value themselves, or from their resource."""
    return sorted(_matching(trace, where))


def value_of(trace: Trace, key: str) -> str | None:
    """The value to group a trace under: its own, else the first that its operations record."""
    own = _values(_trace_attributes(trace), key)
    if own or key == ID:
        return ", ".join(own) or trace.id
    for _, operation in _in_file_order(trace):
        if values := _values(attributes(operation), key):
            return ", ".join(values)
    return None


def attribute_keys(trace: Trace) -> set[str]:
    """Every key that the trace can be asked for."""
    keys = {ID, *_trace_attributes(trace)}.union(*(attributes(operation) for _, operation in _in_file_order(trace)))
    return keys | {short for short, long in SHORT_KEYS.items() if not keys.isdisjoint(long)}


def attributes(operation: Operation) -> Attributes:
    extra = resolve(operation.extra)
    return _flattened(extra.get("metadata") if type(extra) is dict else None)


def _trace_attributes(trace: Trace) -> Attributes:
    found = _flattened(trace.metadata)
    if trace.agent:  # a coding agent's run is its session
        found.setdefault("session.id", [trace.id])
        found.setdefault("service.name", [trace.agent])
    return found


def _is_of_trace(trace: Trace, where: Where) -> bool:
    return _has(_trace_attributes(trace), where, trace.id)


def _matching(trace: Trace, where: Where) -> Iterator[int]:
    for index, operation in _in_file_order(trace):
        recorded_id = None if trace.conversational else operation.id  # a transcript's are ours
        if _has(attributes(operation), where, recorded_id, operation.call_id):
            yield index


def _has(found: Attributes, where: Where, *ids: str | None) -> bool:
    if where.key != ID:
        return where.value in _values(found, where.key)
    recorded = [*filter(None, ids), *(value for key in _ID_KEYS for value in found.get(key, ()))]
    return plain_id(where.value) in map(plain_id, recorded)


def looks_like_id(text: str) -> bool:
    return _LIKE_ID.fullmatch(text) is not None


def unknown_key(key: str, keys: set[str]) -> str:
    """What to say of a key that is not among those recorded."""
    from difflib import get_close_matches

    alike = [each for each in sorted(keys) if each.lower() == key.lower()] or get_close_matches(key, keys, 3)
    hint = f" Did you mean {' or '.join(map(safe_name, alike))}?" if alike else ""
    return f"Unknown field {key}: no run records it.{hint}"


def plain_id(written: str) -> str:
    """Logs print one id in either case, as a UUID, or after 0x or MLflow's tr-."""
    return written.lower().removeprefix("0x").removeprefix("tr-").replace("-", "")


def _values(found: Attributes, key: str) -> list[str]:
    return list(dict.fromkeys(value for name in (key, *SHORT_KEYS.get(key, ())) for value in found.get(name, ())))


def _in_file_order(trace: Trace) -> list[tuple[int, Operation]]:
    """Attributes may lie on disk, and in this order each line is read back once."""
    return sorted(enumerate(trace.operations), key=lambda pair: (pair[1].origin.file, pair[1].origin.line))


def _flattened(metadata: Any) -> Attributes:
    if type(metadata) is not dict:
        return {}
    found: Attributes = {}
    own = {key: value for key, value in metadata.items() if key not in (*_SPAN_PARTS, "events")}
    waiting = [("", part, 0) for part in (own, *map(metadata.get, _SPAN_PARTS)) if type(part) is dict]
    for prefix, part, depth in waiting:
        for key, value in part.items():
            name = prefix + key
            if type(value) is str and (value.startswith('"') or key.endswith("metadata")):
                value = embedded(value)  # MLflow writes every value as JSON, and OpenInference its metadata
            if type(value) is dict:
                if depth < _DEEPEST:
                    waiting.append((f"{name}.", value, depth + 1))
                continue
            members = value if type(value) is list else [value]
            texts = [each if type(each) is str else dump(each) for each in members if _is_scalar(each)]
            for known in {name, *(name.rpartition(holder)[2] for holder in _CUSTOM)} if texts else ():
                found.setdefault(known, []).extend(texts)
    return found


def _is_scalar(value: Any) -> bool:
    return type(value) in (str, int, float, bool)
