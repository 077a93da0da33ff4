"""Names of operations, tools and models, which the app and `stats` show without being asked."""

from functools import lru_cache

from awi_engine.privacy.redact import Redactor
from awi_engine.privacy.sanitize import sanitize

_LONGEST = 200
_redactor = Redactor()


@lru_cache(maxsize=8192)
def safe_name(name: str) -> str:
    """One line with secrets masked, fit for a terminal."""
    masked = _redactor.text(name)
    return sanitize(masked if len(masked) <= _LONGEST else masked[:_LONGEST] + "…")
