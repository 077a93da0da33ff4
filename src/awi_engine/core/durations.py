"""Lengths of time as people type them: 500ms, 2.5s, 1h30m, 7d."""

import re

from awi_engine.core.times import MILLISECOND, MINUTE, SECOND

_HOUR = 60 * MINUTE
_UNITS = {"ms": MILLISECOND, "s": SECOND, "m": MINUTE, "h": _HOUR, "d": 24 * _HOUR, "w": 7 * 24 * _HOUR}
_NUMBER = r"[0-9]{1,12}(?:\.[0-9]*)?|\.[0-9]+"
_AMOUNT = rf"({_NUMBER}) ?(ms|[smhdw]) ?"
DURATION = rf"(?:{_AMOUNT})+"


def parse_duration(text: str, *, bare_unit: str | None = None) -> int | None:
    """In nanoseconds, or None if it is no duration. A number alone is one only with a `bare_unit`."""
    text = text.strip().lower()
    if bare_unit and re.fullmatch(_NUMBER, text):
        text += bare_unit
    if not re.fullmatch(DURATION, text):
        return None
    return sum(round(float(amount) * _UNITS[unit]) for amount, unit in re.findall(_AMOUNT, text))
