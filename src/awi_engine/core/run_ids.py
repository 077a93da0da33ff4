"""A run's short id. It comes from what the run records of itself, so it outlives growth, a move and the index."""

import re

from awi_engine.core.patterns import lazy
from awi_engine.core.storage import digest

_LENGTH = 10
_SHORT = lazy(rf"[0-9a-f]{{{_LENGTH}}}", re.I)
_RECORDED = lazy(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|ses_\w{20,40}", re.I | re.A)


def run_id(trace_id: str) -> str:
    return digest(trace_id)[:_LENGTH]


def run_id_in(word: str) -> str | None:
    """The id that a word stands for: itself, or that of the run whose recorded session or trace id it is."""
    return word.lower() if _SHORT.fullmatch(word) else run_id(word) if _RECORDED.fullmatch(word) else None
