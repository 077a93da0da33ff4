"""A profile is data: what is read, how calls are put into sequences, which rules run."""

from msgspec import Struct

from awi_engine.core.errors import AwiError


class Profile(Struct, frozen=True):
    name: str
    formats: tuple[str, ...] | None = None  # None: every one
    dialects: tuple[str, ...] | None = None  # of span attributes; None: every one but AWI's subset
    rules: tuple[str, ...] | None = None  # None: every one
    documents_only: bool = False  # each input is one strict JSON document named *.json, and one bad file stops all
    lanes: bool = True  # false: AWI's sibling runs and windows, and its usage on leaves
    max_findings: int | None = None
    blank_controls: bool = False  # control characters in content become "?" and not escapes


DEFAULT = Profile("default")
AWI = Profile(
    "awi",
    formats=("awi", "otel"),
    dialects=("awi",),
    rules=("AWI001", "AWI002", "AWI003", "AWI004", "AWI005", "AWI006", "AWI007"),
    documents_only=True,
    lanes=False,
    max_findings=1000,
    blank_controls=True,
)
PROFILES = {profile.name: profile for profile in (DEFAULT, AWI)}


def profile_named(name: str) -> Profile:
    if name not in PROFILES:
        raise AwiError(f"Unknown profile {name!r}: expected {' or '.join(PROFILES)}.")
    return PROFILES[name]
