"""Whether a file can hold a text, told from its bytes. That is ten times quicker than parsing it."""

import json
import re

from stringzilla import utf8_uncased_search  # type: ignore[import-not-found]

from awi_engine.core.errors import AwiError
from awi_engine.core.limits import MAX_DOCUMENT_BYTES
from awi_engine.sources.inputs import Input
from awi_engine.sources.streams import opened

# What some writer of JSON escapes, and what we put in ourselves when we show a value.
_NOT_AS_WRITTEN = re.compile(r"""[\x00-\x20"\\/<>&'+`=\x7f\[\]{}:,\ud800-\udfff]+""")
_BITE = 2**20
_PIECES = 3  # the longest; more would rule out little more


class Prefilter:
    """It lets through every file that has the text, in any letter case, and a few that do not."""

    def __init__(self, text: str) -> None:
        pieces = sorted(filter(None, _NOT_AS_WRITTEN.split(text)), key=len, reverse=True)
        self._needs = [_spellings(piece) for piece in pieces[:_PIECES]]

    def passes(self, path: str) -> bool:
        return all(_holds_any(path, spellings) for spellings in self._needs)


def _spellings(piece: str) -> set[bytes]:
    """The piece itself, or the escape of any of its letters that are not ASCII."""
    letters = {each for letter in piece if not letter.isascii() for each in (letter, letter.lower(), letter.upper())}
    escapes = {json.dumps(letter)[1:7] for letter in letters if not letter.isascii()}
    return {spelling.encode() for spelling in (piece, *escapes)}


def _holds_any(path: str, spellings: set[bytes]) -> bool:
    try:
        with opened(Input(path)) as (stream, _):
            first = True
            while lines := stream.read(_BITE):
                if first and not lines[:64].lstrip().startswith((b"{", b"[")):
                    return True  # a database, an archive or protobuf
                if not lines.endswith(b"\n"):
                    lines += stream.readline(MAX_DOCUMENT_BYTES)
                if any(utf8_uncased_search(lines, spelling) >= 0 for spelling in spellings):
                    return True
                first = False
    except AwiError:
        return True  # reading it will say what is wrong
    return False
