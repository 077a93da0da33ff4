"""The fixed words of AWP v1alpha1."""

import re
from collections.abc import Iterable

from awi_engine.core.limits import MAX_SAFE_INTEGER

API_VERSION = "awp.agenticworkflowprotocol.org/v1alpha1"
PROFILES = ("core", "governance", "audit", "security", "mcp", "a2a")
RUN_PROFILES = ("core", "governance", "audit", "mcp")
DEFAULT_ENVIRONMENT = "default"

SHELL, EXTERNAL = "shell.execute", "external.communication"
WELL_KNOWN = (SHELL, "git.push", "git.forcePush", "git.merge", "pullRequest.create", "production.deploy", EXTERNAL)
# Each field of `policies` that denies a well-known action when it is false, and its name in a plan.
SHORTHANDS = {
    ("git", "allowPush"): ("git.push", "git push"),
    ("git", "allowForcePush"): ("git.forcePush", "git force-push"),
    ("pullRequest", "allowCreate"): ("pullRequest.create", "pull request"),
    ("merge", "allow"): ("git.merge", "merge"),
    ("production", "allow"): ("production.deploy", "production"),
}
CLASS_RANKS = {
    "public": 0, "internal": 1, "confidential": 2, "personal": 2, "restricted": 3, "sensitive": 3, "secret": 4
}  # fmt: skip
RISK_RANKS = {"low": 0, "medium": 1, "high": 2, "critical": 3}
SECRET_FIELDS = ("token", "password", "apiKey", "secret", "privateKey")

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400, "y": 365 * 86_400}
UNITS = "|".join(_SECONDS)


def seconds(duration: str) -> float:
    """Of a duration that fits the schema. One that no double can hold outlasts any run all the same."""
    total = sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(rf"([0-9]+)({UNITS})", duration))
    total = round(min(total, float(MAX_SAFE_INTEGER)), 3)
    return int(total) if total.is_integer() else total


def highest(classes: Iterable[str | None]) -> str | None:
    """Of two classes of one rank, that of personal data. None if there is no class, or if any is unknown."""
    found = set(classes)
    return None if None in found else next((name for name in reversed(CLASS_RANKS) if name in found), None)
