"""What one rule finds among its subject's operations, before gaps in the record are weighed."""

from collections.abc import Iterable

from msgspec import Struct

from awi_engine.policy.sight import Gap
from awi_engine.privacy.sanitize import sanitize

_MOST_QUOTED = 4


class Evidence(Struct):
    message: str  # what the hits did; with no hits, what held
    hits: list[int] = []
    doubts: list[Gap] = []  # operations that might be hits, the weightiest reason first
    by_absence: bool = False  # the hits rest on something not being in the record, so they too need full sight
    proved: bool = False  # it holds whatever else is unseen


def quoted(values: Iterable[str], joiner: str = "or") -> str:
    """A policy's own values, for a sentence."""
    shown = [f'"{sanitize(value)}"' for value in dict.fromkeys(values)]
    if len(shown) > _MOST_QUOTED:
        shown[_MOST_QUOTED - 1 :] = [f"{len(shown) - _MOST_QUOTED + 1} more"]
    return f" {joiner} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
