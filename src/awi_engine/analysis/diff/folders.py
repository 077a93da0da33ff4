"""Two runs of one task are often in two checkouts. A path within a run's own folder is compared less that folder."""

import re
from functools import lru_cache

from awi_engine.core.jsontext import dump
from awi_engine.core.model import Trace

Folders = tuple[str, str]
SAME_FOLDER: Folders = ("", "")
_MASK = "\1"


def folders_of(a: Trace, b: Trace) -> Folders:
    """Each run's, if both are recorded and they differ."""
    first, second = ((trace.cwd or "").rstrip("/\\") for trace in (a, b))
    return (first, second) if first and second and first != second else SAME_FOLDER


def without_folder(text: str, folder: str) -> str:
    """`text` may be JSON, in which a Windows path has its backslashes doubled."""
    return _pattern(folder).sub(_MASK, text) if folder else text


@lru_cache(maxsize=4)
def _pattern(folder: str) -> re.Pattern[str]:
    # What comes before is checked after the folder, so that the search can skip to its first character.
    spellings = map(re.escape, dict.fromkeys((folder, dump(folder)[1:-1])))
    starts = (rf"{each}(?:(?<![\w.-]{each})|(?<=\\[nt]{each}))" for each in spellings)
    return re.compile(rf"(?:{'|'.join(starts)})(?![\w-]|\.\w)")
