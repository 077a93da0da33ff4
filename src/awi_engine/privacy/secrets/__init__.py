"""Finds credentials in free text: by their shape, by the name beside them, and by their place.

Every pattern starts with a literal and is bounded or possessive, so a search is linear and runs near `str.find` speed.
"""

from awi_engine.privacy.secrets.commands import in_commands
from awi_engine.privacy.secrets.escaped import behind_escapes
from awi_engine.privacy.secrets.labelled import labelled
from awi_engine.privacy.secrets.placed import placed
from awi_engine.privacy.secrets.shaped import SHORTEST_KEY, shaped_keys
from awi_engine.privacy.spans import Span, merged

_STRIDE, _OVERLAP = 1 << 20, 1 << 16  # characters


def find_secrets(text: str) -> list[Span]:
    """Where the credentials are, in order and without overlaps.

    A long text is searched in overlapping windows, as one search of it all would hold up every other thread.
    """
    if len(text) <= _STRIDE + _OVERLAP:
        return _find_all(text)
    spans: list[Span] = []
    for at in range(0, len(text), _STRIDE):
        found = _find_all(text[at : at + _STRIDE + _OVERLAP])
        runs_on = any(start < _STRIDE + _OVERLAP // 2 < end - _OVERLAP // 4 for start, end in found)
        spans += [(at + start, at + end) for start, end in (_find_all(text[at:]) if runs_on else found)]
        if runs_on:  # a secret so long that the next window would not see it whole
            break
    return merged(spans)


def _find_all(text: str) -> list[Span]:
    if len(text) < SHORTEST_KEY and text.replace("-", "").replace("_", "").isalnum():
        return []
    spans = _as_written(text)
    spans += behind_escapes(text, _as_written)
    return merged(spans) if spans else spans


def _as_written(text: str) -> list[Span]:
    lowered = text.replace("\u0130", "i").lower()  # the one letter whose lower case is longer
    return [*shaped_keys(text), *labelled(text, lowered), *placed(text, lowered), *in_commands(text)]
