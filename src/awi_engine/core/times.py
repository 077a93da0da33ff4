"""Instants as exact integer nanoseconds. Floats and `datetime` both lose digits."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from functools import lru_cache
from operator import add
from typing import Any

import msgspec

from awi_engine.core.patterns import lazy

MILLISECOND = 10**6
SECOND = 10**9
MINUTE = 60 * SECOND
_DAY = 1440 * MINUTE
_EPOCH = date(1970, 1, 1).toordinal()
_START = datetime(1970, 1, 1, tzinfo=UTC)
_from_iso = datetime.fromisoformat
_DAYS_IN_400_YEARS = 146_097

_MINUTE = lazy(r"(\d{4})-(\d\d)-(\d\d)T([01]\d|2[0-3]):([0-5]\d):", re.ASCII)
_REST = lazy(r"([0-5]\d)(?:\.(\d{1,9}))?(?:Z|([+-])([01]\d|2[0-3]):([0-5]\d))", re.ASCII)
_LOOSE = lazy(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:[.,](\d+))? ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)?", re.I | re.A)
_ZEROED = bytes.maketrans(b"123456789", b"0" * 9)
_UNIT_BY_LENGTH = {21 + digits: 10 ** (9 - digits) for digits in range(1, 10)}


@lru_cache(maxsize=4096)
def _minute(prefix: str) -> int | None:
    if not (found := _MINUTE.fullmatch(prefix)):
        return None
    year, month, day, hour, minute = map(int, found.groups())
    cycles, year = divmod(year, 400)  # `date` has no year 0, and the calendar repeats every 400 years
    try:
        days = date(year + 400, month, day).toordinal() + (cycles - 1) * _DAYS_IN_400_YEARS - _EPOCH
    except ValueError:
        return None
    return days * _DAY + (hour * 60 + minute) * MINUTE


def parse_rfc3339(text: str) -> int | None:
    """AWI's form: upper-case letters, a zone, at most nine fraction digits. None for anything else."""
    minute = _minute(text[:17])
    if minute is None:
        return None
    unit = _UNIT_BY_LENGTH.get(len(text))
    if unit and text[19] == "." and text[-1] == "Z":  # nearly every time there is: spare it the pattern
        digits = text[17:19] + text[20:-1]
        return minute + int(digits) * unit if digits.isdigit() and digits.isascii() and digits < "6" else None
    if not (found := _REST.fullmatch(text, 17)):
        return None
    second, fraction, sign, hours, minutes = found.groups("")
    offset = int(f"{sign}1") * (int(hours) * 60 + int(minutes)) if sign else 0
    return minute - offset * MINUTE + int(second + fraction.ljust(9, "0"))


def parse_column(values: Sequence[Any]) -> list[int | None]:
    """`parse_rfc3339` of each string."""
    return _parse_alike(values) or [parse_rfc3339(value) if type(value) is str else None for value in values]


def _parse_alike(values: Sequence[Any]) -> list[int | None] | None:
    """A producer writes all its times alike. If these are, and all are valid, they are read with no loop in Python."""
    try:
        text = bytearray("\n".join(values) + "\n", "ascii")
    except (TypeError, UnicodeError):
        return None
    width = text.find(b"\n") + 1
    layout = b"0000-00-00T00:00:00.".ljust(width - 2, b"0") + b"Z\n"
    if width - 1 not in _UNIT_BY_LENGTH or text.translate(_ZEROED) != layout * len(values):
        return None
    if text[17::width].translate(None, b"012345"):
        return None
    # Each becomes two JSON numbers, its minute and the nanoseconds past that, with a 1 before any leading zeros.
    text[16::width] = b"|" * len(values)
    digits = text.translate(None, b"-T:.").replace(b"|", b",1").replace(b"Z\n", b"0" * (31 - width) + b",1")
    numbers = msgspec.json.decode(b"[1" + digits + b"]")
    minutes, starts = numbers[:-1:2], {}
    for minute, value in dict(zip(minutes, values, strict=True)).items():
        if (start := _minute(value[:17])) is None:
            return None
        starts[minute] = start - 100 * SECOND
    return list(map(add, map(starts.__getitem__, minutes), numbers[1::2]))


def parse_time(value: object) -> int | None:
    """An ISO time as programs write them, UTC unless it names a zone. None for anything else."""
    if type(value) is not str:
        return None
    if len(value) == 24 and value[19] == "." and value[23] == "Z":  # JavaScript's form, which `datetime` holds exactly
        try:
            since = _from_iso(value) - _START
            return (since.days * 86_400 + since.seconds) * SECOND + since.microseconds * 1000
        except ValueError:
            pass
    if (instant := parse_rfc3339(value)) is not None:
        return instant
    if not (found := _LOOSE.fullmatch(value)):
        return None
    day, clock, fraction, hours, minutes = found.groups()
    return parse_rfc3339(f"{day}T{clock}.{(fraction or '0')[:9]}{hours or '+00'}:{minutes or '00'}")


def from_epoch(value: object, unit: int) -> int | None:
    """A count of `unit` nanoseconds, as a number or in digits. None unless it is positive and fits 64 bits."""
    if type(value) is str and value.isdigit() and value.isascii() and len(value) <= 20:
        instant = int(value) * unit
    elif type(value) is int:
        instant = value * unit
    elif type(value) is float and 0 < value < 2**64:
        instant = int(value) * unit + round(value % 1 * unit)
    else:
        return None
    return instant if 0 < instant < 2**64 else None


def from_any_epoch(value: object) -> int | None:
    """In the unit that its size suggests. Any two are a factor of 1,000 apart, so only one gives 1973 to 2554."""
    times = (from_epoch(value, unit) for unit in (1, 1000, MILLISECOND, SECOND))
    return next((time for time in times if time and time >= 10**17), None)


def format_time(instant: int) -> str:
    """UTC, with three fraction digits for whole milliseconds and otherwise nine."""
    days, rest = divmod(instant, _DAY)
    cycles, ordinal = divmod(days + _EPOCH - 1, _DAYS_IN_400_YEARS)
    day = date.fromordinal(ordinal + 1)
    seconds, nanoseconds = divmod(rest, SECOND)
    fraction = f"{nanoseconds:09d}".removesuffix("000000")
    clock = f"{seconds // 3600:02d}:{seconds // 60 % 60:02d}:{seconds % 60:02d}"
    return f"{day.year + cycles * 400:04d}-{day.month:02d}-{day.day:02d}T{clock}.{fraction}Z"
