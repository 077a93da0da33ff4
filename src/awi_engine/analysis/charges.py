"""A run's totals, call by call: to be laid on days and models, and to count a copied call once."""

from collections.abc import Container, Sequence
from operator import attrgetter

from msgspec import Struct

from awi_engine.analysis.totals import Meter, Totals, column_sums, is_partial
from awi_engine.core.model import Operation, Usage

Seniority = tuple[int, bool, int, int]
_UNIQUE_ID = 20  # characters; a shorter id may be a counter, which other runs have too


class Charge(Struct, array_like=True, gc=False):
    """What one operation, or several together, add to `Totals`. Its names are safe to show."""

    time: int | None = None
    model: str | None = None  # for a tool call, the model that asked for it
    tool: str | None = None
    receipt: str | None = None  # the same on every copy of a response, and on the tool calls that it made
    tool_calls: int = 0
    failed_tool_calls: int = 0
    declined_tool_calls: int = 0
    duration: int | None = None
    model_calls: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cost: float | None = None
    unmetered: int = 0
    unpriced: int = 0


_NO_USAGE = Usage()
_SUMMED = Charge.__struct_fields__[4:]
_summands = attrgetter(*_SUMMED)


def receipt_of(response: Operation) -> str | None:
    if response.type not in ("model", "generic") or response.call_id is None:
        return None
    given = response.usage.input if response.usage else None
    if len(response.call_id) >= _UNIQUE_ID:
        return f"{response.call_id} {given}"
    return None if response.end is None else f"{response.call_id} {given} {response.end}"


def charges_of(meter: Meter, *, by_tool: bool = True) -> list[Charge]:
    """They add up to the meter's totals. Spend falls at the time when its call ended.

    Unless `by_tool`, a tool call that began as its response ended is added to that response's charge.
    """
    from awi_engine.privacy.names import safe_name  # spend from the index does without the redactor

    shape, costs, unpriced = meter.shape, meter.costs, meter.unpriced
    operations, metered, model_calls, whole = shape.operations, shape.metered, shape.model_calls, shape.trace.totalled
    responses: dict[str | None, Charge] = {}
    for index in sorted(metered | model_calls | costs.keys()):
        each = operations[index]
        usage = each.usage or _NO_USAGE
        counted = usage if index in metered else _NO_USAGE
        lacking = is_partial(usage) if counted is not _NO_USAGE else index in model_calls and meter.lacks_usage(index)
        responses[each.id] = Charge(
            each.end or each.start,
            each.model and safe_name(each.model),
            None,
            receipt_of(each),
            0,
            0,
            0,
            each.duration,
            usage.calls if index in model_calls else 0,
            counted.input,
            counted.output,
            counted.cache_read,
            counted.cache_write,
            costs.get(index),
            1 if lacking and not whole else 0,
            1 if index in unpriced else 0,
        )
    charges = [*([Charge(unmetered=1)] if meter.may_be_short else ()), *responses.values()]
    nobody = Charge()
    for each in operations:
        if each.type == "tool":
            asker, time = responses.get(each.issued_by, nobody), each.start or each.end
            failed, declined = (0, 1) if each.declined else (1, 0) if each.status == "error" else (0, 0)
            if by_tool or asker.time != time or not asker.model_calls:
                tool = safe_name(each.tool or each.name)
                charges.append(Charge(time, asker.model, tool, asker.receipt, 1, failed, declined, each.duration))
                continue
            asker.tool_calls += 1
            if failed or declined:
                asker.failed_tool_calls += failed
                asker.declined_tool_calls += declined
            if each.start is not None and each.end is not None:
                asker.duration = (asker.duration or 0) + each.end - each.start
    return charges


def added(charges: Sequence[Charge], time: int | None = None, model: str | None = None) -> Charge:
    return Charge(time, model, None, None, *column_sums(map(_summands, charges)))


def totals_of(charges: Sequence[Charge]) -> Totals:
    """Without the count of operations."""
    return Totals(**dict(zip(_SUMMED, column_sums(map(_summands, charges or [Charge()])), strict=True)))


def receipts_of(charges: Sequence[Charge]) -> list[str]:
    return [charge.receipt for charge in charges if charge.receipt and charge.tool is None]


def seniority(start: int, lacks_subagents: bool, files: int, end: int | None) -> Seniority:
    """Of runs that share calls, the first by this keeps them.

    A fork starts when its parent did, lacks its subagents, and most often ends later.
    """
    return start, lacks_subagents, -files, end or 0


def unseen(charges: Sequence[Charge], seen: Container[str | None]) -> list[Charge]:
    """Those that are not copies.

    A fork's own totals carry on from its parent's. So what they have beyond its calls is left out, as a lower bound.
    """
    own = [charge for charge in charges if charge.receipt not in seen]
    if len(own) == len(charges):
        return own
    return [
        Charge(each.time, each.model, unmetered=1) if not (each.receipt or each.model_calls or each.tool) else each
        for each in own
    ]
