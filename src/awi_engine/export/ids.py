"""Ids of the form that OTLP demands. They sort as the recorded ones do, so `trace-N` and `op-N` stay the same."""

import re
from itertools import pairwise

from msgspec.structs import replace

from awi_engine.core.model import Trace
from awi_engine.formats.fields import content_id

_TRACE_ID = re.compile(r"(?!0+\Z)[0-9a-f]{32}")
_SPAN_ID = re.compile(r"(?!0+\Z)[0-9a-f]{16}")


def with_portable_ids(traces: list[Trace], *, keep: bool = True) -> list[Trace]:
    """With `keep`, recorded ids that already have the form stay."""
    ids = [_trace_id(trace, keep) for trace in traces]
    if any(before >= after for before, after in pairwise(ids)):
        ids = [f"{rank:08x}{each[8:]}" for rank, each in enumerate(ids, 1)]
    return [replace(_with_span_ids(trace, keep), id=new) for trace, new in zip(traces, ids, strict=True)]


def _trace_id(trace: Trace, keep: bool) -> str:
    if keep and _TRACE_ID.fullmatch(bare := trace.id.replace("-", "")):
        return bare
    # Not a count: two exports that are opened, or sent to one backend, together must not merge.
    return content_id([trace.id, [(each.id, each.start) for each in trace.operations[:10]]])


def _with_span_ids(trace: Trace, keep: bool) -> Trace:
    operations = trace.operations
    parents = [each.parent_id for each in operations if each.parent_id is not None]
    recorded = dict.fromkeys([*(each.id for each in operations), *parents])  # a parent may be absent
    if keep and all(map(_SPAN_ID.fullmatch, recorded)):
        return trace
    new: dict[str | None, str] = {old: f"{rank:016x}" for rank, old in enumerate(recorded, 1)}
    return replace(
        trace,
        operations=[
            replace(
                each,
                id=new[each.id],
                parent_id=new.get(each.parent_id),
                issued_by=new.get(each.issued_by),
                continues=new.get(each.continues),
            )
            for each in operations
        ],
        ending=trace.ending and replace(trace.ending, operation_id=new.get(trace.ending.operation_id)),
    )
