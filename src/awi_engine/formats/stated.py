"""Checks a reader against the producer: its own totals, and records that look like calls and were passed over."""

from collections.abc import Container, Iterable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.model import Cost, Operation, Origin, Trace, Usage

REST = "usage outside the recorded calls"
_COUNTS = ("fresh", "cache_read", "cache_write", "cache_write_1h", "output", "web_searches")
_USAGE_KEYS = {"input_tokens", "inputTokens", "prompt_tokens", "promptTokens", "promptTokenCount"}
_CALL_TYPES = {"tool_use", "tool_call", "toolCall", "tool-call", "function_call", "custom_tool_call"}
_NAME_KEYS = {"tool", "tool_name", "toolName"}
_ARGUMENT_KEYS = {"arguments", "args", "input", "tool_input", "toolInput", "parameters"}
_ID_KEYS = ("call_id", "callId", "tool_use_id", "toolUseID", "tool_call_id", "toolCallId", "id")
_DEPTH = 4


class Stated(Struct):
    """What a producer says that a run has come to. Whatever it does not say is None."""

    origin: Origin
    usage: Usage | None = None
    cost: float | None = None  # US dollars
    model: str | None = None  # set if these are one model's totals; then give one for each model
    tool_calls: int | None = None
    model_calls: int | None = None
    since: int | None = None  # it covers the calls that ended from this time on
    until: int | None = None  # and before this time; None if nothing happened after it was written
    explained: bool = False  # the reader knows why it can be fuller than the calls, so that needs no warning


def reconciled(trace: Trace, statements: Sequence[Stated]) -> Trace:
    """The trace with what its calls lack of the stated totals as a last operation, and a warning of a difference.

    The statements must not overlap. They are compared with the operations that count, which are the innermost.
    """
    if not statements:
        return trace
    spenders = _spenders(trace.operations)
    models = {each.model for each in statements}
    rests: list[Operation] = []
    damage: list[Damage] = []
    covered: set[str] = set()
    for stated in statements:
        calls = [each for each in spenders if _covers(stated, each, models)]
        rest, differences = _compare(stated, calls, trace.operations)
        damage += differences
        short = any(each.kind is DamageKind.ABOVE_STATED for each in differences)
        if stated.usage and stated.usage.input and stated.usage.output is not None and not short:
            covered.update(each.id for each in calls)
        if rest is not None:
            rest.id = f"~~{len(rests):04d}"  # after all others, whose `op-N` it must not change
            rests.append(rest)
    totalled = all(each.usage is not None for each in statements) and all(each.id in covered for each in spenders)
    costs = [each.cost for each in statements if each.cost is not None]
    return replace(
        trace,
        operations=trace.operations + rests,
        damage=trace.damage + damage,
        totalled=totalled,
        stated_cost=sum(costs) if len(costs) == len(statements) and statements[-1].until is None else None,
    )


def _spenders(operations: list[Operation]) -> list[Operation]:
    """Model calls and whatever else has usage or a cost, less those that only add up what lies beneath them."""
    found = [each for each in operations if each.type == "model" or each.usage or each.cost]
    if all(each.type == "model" for each in found):
        return found
    parents = {each.id: each.parent_id for each in operations}
    outer: set[str | None] = {None}
    for parent in [each.parent_id for each in found if each.usage]:
        while parent not in outer:
            outer.add(parent)
            parent = parents.get(parent or "")
    return [each for each in found if each.type == "model" or each.id not in outer]


def _covers(stated: Stated, call: Operation, models: Container[str | None]) -> bool:
    if call.usage and call.usage.uncounted:
        return False
    if stated.model is not None and call.model != stated.model:
        return False
    if stated.model is None and call.model is not None and call.model in models:
        return False
    time = call.end or call.start
    return time is None or ((stated.since or time) <= time and (stated.until is None or time < stated.until))


def _counts(usages: Iterable[Usage]) -> dict[str, int]:
    """Shares that do not overlap, apart from the hour's."""
    sums = dict.fromkeys(_COUNTS, 0)
    for usage in usages:
        sums["fresh"] += (usage.input or 0) - (usage.cache_read or 0) - (usage.cache_write or 0)
        for key in _COUNTS[1:]:
            sums[key] += getattr(usage, key) or 0
    return sums


def _compare(
    stated: Stated, calls: list[Operation], operations: list[Operation]
) -> tuple[Operation | None, list[Damage]]:
    damage = []
    for noun, said, kind in (("tool", stated.tool_calls, "tool"), ("model", stated.model_calls, "model")):
        if said is not None:
            found = sum(each.usage.calls if each.usage else 1 for each in operations if each.type == kind)
            if said > found:
                damage.append(Damage(DamageKind.FEWER_CALLS, stated.origin, f"{found:,} of {said:,} {noun} calls"))
    usages = [each.usage for each in calls if each.usage]
    usage = None
    if stated.usage is not None:
        usage, more, fewer = _difference(stated.usage, usages)
        # A call with no count, or with a placeholder, is reason enough.
        known = stated.explained or not calls or len(usages) < len(calls) or any(each.at_least for each in usages)
        if more and not known:
            damage.append(Damage(DamageKind.BELOW_STATED, stated.origin, f"{more:,} tokens more"))
        if fewer:
            damage.append(Damage(DamageKind.ABOVE_STATED, stated.origin, f"{fewer:,} tokens fewer"))
    alone = stated.cost is not None and not any(each.usage or each.cost for each in calls)
    if usage is None and not (alone and stated.cost):
        return None, damage
    names = {(each.model, each.provider) for each in calls}
    model, provider = next(iter(names)) if len(names) == 1 else (stated.model, None)
    rest = Operation("", "generic", REST, stated.origin, status="ok", usage=usage, model=model, provider=provider)
    rest.start = rest.end = max(filter(None, (each.end for each in calls or operations)), default=None)
    rest.cost = Cost(stated.cost) if alone and stated.cost else None
    return rest, damage


def _difference(stated: Usage, usages: list[Usage]) -> tuple[Usage | None, int, int]:
    """What the calls lack, and by how many tokens the statement is above them and below them."""
    ours, theirs = _counts(usages), _counts([stated])
    gaps = [
        said - sum(getattr(usage, side) or 0 for usage in usages) if (said := getattr(stated, side)) else 0
        for side in ("input", "output")
    ]
    given, output = (max(gap, 0) for gap in gaps)
    fewer = given + output - sum(gaps)
    if not given and not output:
        return None, 0, fewer
    lacking = {key: max(theirs[key] - ours[key], 0) for key in _COUNTS}
    read = min(lacking["cache_read"], given)
    written = min(lacking["cache_write"], given - read)
    tiers = {usage.tier for usage in usages}
    rest = Usage(
        None if stated.input is None else given,
        None if stated.output is None else output,
        cache_read=None if stated.cache_read is None else read,
        cache_write=None if stated.cache_write is None else written,
        cache_write_1h=min(lacking["cache_write_1h"], written) or None,
        calls=0,
        tier=tiers.pop() if len(tiers) == 1 else stated.tier,
        web_searches=lacking["web_searches"],
    )
    return rest, given + output, fewer


def unknown_record(value: Any, known_calls: Container[str] = ()) -> DamageKind | None:
    """What to warn of, if anything, in a record of a type that a reader does not know.

    One that names a call in `known_calls` only repeats it.
    """
    kind = None
    level = [value]
    for _ in range(_DEPTH):
        objects = [each for member in level for each in (member if type(member) is list else [member])]
        objects = [each for each in objects if type(each) is dict]
        for each in objects:
            if _is_call(each) and not any(type(each.get(key)) is str and each[key] in known_calls for key in _ID_KEYS):
                return DamageKind.UNREADABLE_CALL
            if any(each[key] for key in _USAGE_KEYS.intersection(each)):
                kind = DamageKind.UNKNOWN_USAGE
        level = [member for each in objects for member in each.values()]
    return kind


def _is_call(value: dict[str, Any]) -> bool:
    if type(kind := value.get("type")) is str and kind in _CALL_TYPES:
        return True
    named = not _NAME_KEYS.isdisjoint(value) or ("name" in value and not value.keys().isdisjoint(_ID_KEYS[:-1]))
    return named and not _ARGUMENT_KEYS.isdisjoint(value)
