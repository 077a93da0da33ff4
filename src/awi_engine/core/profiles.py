"""A profile says what is read and which rules run. `analysis/strategy.py` has how each is analysed."""

from msgspec import Struct

from awi_engine.core.errors import AwiError


class Profile(Struct, frozen=True):
    name: str
    formats: tuple[str, ...] | None = None  # None: every one
    dialects: tuple[str, ...] | None = None  # of span attributes; None: every one but AWI's subset
    rules: tuple[str, ...] | None = None  # None: every one
    documents_only: bool = False  # each input is one strict JSON document named *.json, and one bad file stops all
    max_findings: int | None = None
    blank_controls: bool = False  # control characters in content become "?" and not escapes


DEFAULT = Profile("default")
AWI = Profile(
    "awi",
    formats=("awi", "otel"),
    dialects=("awi",),
    rules=("AWI001", "AWI002", "AWI003", "AWI004", "AWI005", "AWI006", "AWI007"),
    documents_only=True,
    max_findings=1000,
    blank_controls=True,
)
PROFILES = {profile.name: profile for profile in (DEFAULT, AWI)}


def profile_named(name: str) -> Profile:
    if name not in PROFILES:
        raise AwiError(f"Unknown profile {name!r}: expected {' or '.join(PROFILES)}.")
    return PROFILES[name]
