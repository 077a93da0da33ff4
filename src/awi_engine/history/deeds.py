"""Calls by what they did, as against what their text mentions. Paths and commands match as in a policy."""

from collections.abc import Iterator

from awi_engine.analysis.shape import Shape
from awi_engine.core.model import Operation
from awi_engine.effects.footprint import Touch
from awi_engine.effects.observing import footprint_of
from awi_engine.policy.commands import script_matches
from awi_engine.policy.paths import Places


def calls_that(shape: Shape, *, edited: str | None, read: str | None, ran: str | None) -> Iterator[int]:
    """Those that surely did. A declined call did nothing, and a failed one edited nothing that we can tell."""
    places = Places(shape.trace.cwd)

    def touched(pattern: str, touches: list[Touch], call: Operation) -> bool:
        return any(places.forbids(pattern, touch, places.locate(touch.path, call.cwd)) for touch in touches)

    for index in shape.where(lambda operation: operation.type == "tool" and not operation.declined):
        call = shape.operations[index]
        seen = footprint_of(call)
        if edited and (call.failed or not touched(edited, seen.writes, call)):
            continue
        if (not read or touched(read, seen.reads, call)) and (not ran or script_matches(ran, seen.commands)):
            yield index
