"""Times as records have them. One that is written and cannot be read is unknown, and is warned of."""

from collections.abc import Callable
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Origin
from awi_engine.core.times import parse_time

_UNSET = (None, "", 0, "0")


def is_unread(written: Any, instant: int | None) -> bool:
    return instant is None and written not in _UNSET


def time_of(
    written: Any,
    origin: Origin,
    warn: Callable[[DamageKind, Origin], None],
    parse: Callable[[Any], int | None] = parse_time,
) -> int | None:
    if (instant := parse(written)) is None and written not in _UNSET:
        warn(DamageKind.UNREADABLE_TIME, origin)
    return instant
