"""Dates as people type them, and the time zone in which their days begin."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from awi_engine.core.errors import AwiError
from awi_engine.core.patterns import lazy
from awi_engine.core.times import SECOND

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_AGO = lazy(r"-?(\d{1,5}) ?([a-z]+)(?: ago)?")
_UNITS = {
    **dict.fromkeys(("min", "mins", "minute", "minutes"), timedelta(minutes=1)),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), timedelta(hours=1)),
    **dict.fromkeys(("d", "day", "days"), timedelta(days=1)),
    **dict.fromkeys(("w", "week", "weeks"), timedelta(weeks=1)),
}
_IN_MONTHS = {**dict.fromkeys(("mo", "month", "months"), 1), **dict.fromkeys(("y", "year", "years"), 12)}
_YEAR_FIRST = lazy(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?|(\d\d)(\d\d))")
_YEAR_LAST = lazy(r"(\d\d?)[-/.](\d\d?)(?:[-/.](\d{4}|\d\d))?")
_IN_WORDS = lazy(r"(?:(\d\d?)(?:st|nd|rd|th|\.)? )?([a-z]{3,9})\.?(?: (\d\d?)(?:st|nd|rd|th)?)?,?(?: (\d{4}))?")
_OFFSET = lazy(r"(?:utc|gmt)?([+-])(\d\d?)(?::?(00|15|30|45))?", re.I)
_EXAMPLES = "such as 2026-03-02, 2026-03-02T14:30, 2026-03, yesterday, monday, 7d or 12h"


def zone_named(name: str | None) -> tzinfo | None:
    """None stands for the machine's own."""
    if name is None or name.lower() == "local":
        return None
    if name.upper() in ("UTC", "Z", "GMT"):
        return UTC
    if (offset := _OFFSET.fullmatch(name)) and int(offset[2]) < 24:
        return timezone(int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    from zoneinfo import ZoneInfo, available_timezones

    with suppress(LookupError, ValueError, OSError):
        return ZoneInfo(name)
    if meant := next((each for each in available_timezones() if each.lower() == name.lower()), None):
        return ZoneInfo(meant)
    raise AwiError(f"--timezone {name}: expected a name such as Europe/Berlin or UTC, or an offset such as +05:30.")


def local(instant: int, zone: tzinfo | None) -> datetime:
    return datetime.fromtimestamp(instant // SECOND, zone)


def period(written: str, zone: tzinfo | None, now: datetime | None = None) -> tuple[int, int]:
    """When the day, month or moment that is meant begins, and when it is over."""
    now = now or datetime.now(zone)
    try:
        first, after = _period(" ".join(written.lower().split()), now)
        return _instant(first, zone), _instant(after, zone)
    except (ValueError, OverflowError, OSError):
        raise AwiError(f"{written!r} is no date. Expected one {_EXAMPLES}.") from None


def _instant(moment: date, zone: tzinfo | None) -> int:
    exact = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
    return int((exact if exact.tzinfo else exact.replace(tzinfo=zone)).timestamp()) * SECOND


def _period(text: str, now: datetime) -> tuple[date, date]:
    today = now.date()
    if text == "now":
        return now, now
    if text in ("today", "yesterday"):
        return _day(today - timedelta(days=text == "yesterday"))
    if (weekday := _place(text, _WEEKDAYS)) is not None:
        return _day(today - timedelta(days=(today.weekday() - weekday) % 7))
    if (found := _AGO.fullmatch(text)) and _place(found[2], _MONTHS) is None:
        return _ago(int(found[1]), found[2], now)
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, *day = map(int, filter(None, found.groups()))
        return _day(date(year, month, day[0])) if day else _month(year, month)
    if found := _YEAR_LAST.fullmatch(text):
        return _day(_only_reading(text, int(found[1]), int(found[2]), found[3]))
    if (found := _IN_WORDS.fullmatch(text)) and (place := _place(found[2], _MONTHS)) is not None:
        number = found[1] or found[3]
        year = int(found[4] or today.year - ((place + 1, int(number or 1)) > (today.month, today.day)))
        return _day(date(year, place + 1, int(number))) if number else _month(year, place + 1)
    if ":" not in text:
        raise ValueError(text)
    moment = datetime.fromisoformat(text.upper() if "-" in text[:5] else f"{today}T{text.upper().zfill(5)}")
    return moment, moment


def _ago(count: int, unit: str, now: datetime) -> tuple[date, date]:
    """Days and more go back to a midnight, so that a table by day has no part of a day in it."""
    if unit == "m":
        raise AwiError(f"{count}m could be minutes or months. Write {count}min or {count}mo.")
    if unit in _IN_MONTHS:
        year, month = divmod(now.year * 12 + now.month - 1 - count * _IN_MONTHS[unit], 12)
        first, after = _month(year, month + 1)
        return _day(min(first + timedelta(days=now.day - 1), after - timedelta(days=1)))
    if unit not in _UNITS:
        raise ValueError(unit)
    if _UNITS[unit].days:
        return _day(now.date() - count * _UNITS[unit])
    moment = now.astimezone(UTC) - count * _UNITS[unit]
    return moment, moment


def _only_reading(text: str, one: int, other: int, year: str | None) -> date:
    if year is None or len(year) < 4:
        raise AwiError(f"{text!r} can be read in several ways. Write the year first and in full, as in 2026-03-02.")
    readings = set()
    for month, day in ((one, other), (other, one)):
        with suppress(ValueError):
            readings.add(date(int(year), month, day))
    if len(readings) > 1:
        raise AwiError(f"{text!r} could be {' or '.join(map(str, sorted(readings)))}. Write the one that you mean.")
    if not readings:
        raise ValueError(text)
    return readings.pop()


def _place(word: str, names: tuple[str, ...]) -> int | None:
    return next((place for place, name in enumerate(names) if len(word) >= 3 and name.startswith(word)), None)


def _day(day: date) -> tuple[date, date]:
    return day, day + timedelta(days=1)


def _month(year: int, month: int) -> tuple[date, date]:
    return date(year, month, 1), date(year + month // 12, month % 12 + 1, 1)
