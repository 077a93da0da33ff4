"""Records of a second format in a file, as joining two files leaves them. Its reader would pass over them unseen."""

from functools import lru_cache
from typing import Any

from awi_engine.formats import FORMATS, recognise
from awi_engine.formats.entry import keys_of


def other_format(value: Any, own: str) -> str | None:
    """The format of a record that does not belong in a file of format `own`."""
    suspects = _suspects(tuple(value if type(value) is dict else keys_of(value)), own)
    return recognise(value, suspects) if suspects else None


@lru_cache(maxsize=1024)
def _suspects(keys: tuple[str, ...], own: str) -> tuple[str, ...]:
    present = set(keys)
    # A model's message, with its type, is a line in the logs of several agents.
    if FORMATS[own].matches(present) or present >= {"role", "type"}:
        return ()
    return tuple(name for name, entry in FORMATS.items() if entry.matches(present))
