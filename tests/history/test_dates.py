from datetime import UTC, datetime

import pytest

from awi_engine.core.errors import AwiError
from awi_engine.history.dates import local, period, zone_named

NOW = datetime(2026, 3, 31, 15, 30, tzinfo=UTC)  # a Tuesday


@pytest.mark.parametrize(
    ("written", "first", "after"),
    [
        *((each, "03-02 00:00", "03-03 00:00") for each in ("2026-03-02", "2026/3/2", "20260302", " 2 March 2026 ")),
        *((each, "03-02 00:00", "03-03 00:00") for each in ("Mar 2", "march 2nd, 2026", "2 mar", "29d")),
        *((each, "03-30 00:00", "03-31 00:00") for each in ("Yesterday", "monday", "1 day ago", "30.3.2026")),
        *((each, "02-01 00:00", "03-01 00:00") for each in ("2026-02", "february")),
        *((each, "03-31 09:30", "03-31 09:30") for each in ("6h", "360min", "9:30", "2026-03-31 11:30+02:00")),
        ("1mo", "02-28 00:00", "03-01 00:00"),
        ("2w", "03-17 00:00", "03-18 00:00"),
    ],
)
def test_as_people_type_them(written, first, after):
    assert [f"{local(each, UTC):%Y-%m-%d %H:%M}" for each in period(written, UTC, NOW)] == [
        f"2026-{first}",
        f"2026-{after}",
    ]


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("03/02/2026", "2026-02-03 or 2026-03-02"),
        ("3/2", "several ways"),
        ("26-03-02", "several ways"),
        ("3m", "minutes or months"),
        *((each, "is no date") for each in ("2026-02-30", "soon", "", "7", "99999y", "2026-13")),
    ],
)
def test_what_is_unclear_gets_a_message(written, said):
    with pytest.raises(AwiError, match=said):
        period(written, UTC, NOW)


def test_a_day_on_which_the_clocks_change():
    first, after = period("2026-03-29", zone_named("europe/berlin"))
    assert after - first == 23 * 3600 * 10**9


def test_zones():
    assert NOW.astimezone(zone_named("UTC+5:45")).strftime("%H:%M") == "21:15"
    for name in ("Mars/Olympus", "../etc/passwd", ""):
        with pytest.raises(AwiError, match="--timezone"):
            zone_named(name)
