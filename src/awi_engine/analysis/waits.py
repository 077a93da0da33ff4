"""A call's wait for an approval, as against its work, and the pause between two calls."""

from msgspec import Struct

from awi_engine.core.model import Operation, Trace
from awi_engine.core.times import SECOND
from awi_engine.effects import is_poll

_NOTICEABLE = 5 * SECOND  # beyond what starting a tool takes
_SUSPECT = 30 * SECOND  # shorter waits do not mislead anybody


class CallTime(Struct, frozen=True, gc=False):
    """Nanoseconds. At most one of `waited` and `unsplit` is not zero."""

    worked: int | None
    waited: int = 0
    unsplit: int = 0  # a long time, of which the record does not say how much was work


def call_time(trace: Trace, call: Operation) -> CallTime:
    """A transcript times a call from the model's request to its result, so a prompt for approval lies within."""
    took = call.duration
    if call.type != "tool" or took is None:
        return CallTime(took)
    if call.worked is not None:
        waited = took - call.worked
        return CallTime(call.worked, waited) if waited >= _NOTICEABLE else CallTime(took)
    may_ask = trace.conversational or call.decision == "require_approval"
    if took < _SUSPECT or not may_ask or call.delegates or is_poll(call):
        return CallTime(took)
    return CallTime(None, waited=took) if call.declined else CallTime(None, unsplit=took)


def gap_between(earlier: Operation, later: Operation) -> int | None:
    """From start to start, or end to end where starts are inferred: a cache's life runs from its last use."""
    pairs = ((earlier.start, later.start), (earlier.end, later.end))
    return max((after - before for before, after in pairs if before is not None and after is not None), default=None)
