"""A look into a file, to learn whose it is without reading it as a trace."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from awi_engine.core.errors import AwiError
from awi_engine.core.jsontext import parse
from awi_engine.core.limits import MAX_DOCUMENT_BYTES
from awi_engine.sources.inputs import Input
from awi_engine.sources.streams import opened

_BITE = 2**20


def peek(path: str, limit: int = 1) -> Iterator[Any]:
    """The values on the first `limit` lines that are not blank; none from a file that cannot be read."""
    with suppress(AwiError), opened(Input(path)) as (stream, _):
        while limit and (line := stream.readline(MAX_DOCUMENT_BYTES)):
            if not line.isspace():
                limit -= 1
                with suppress(ValueError):
                    yield parse(line)


def document(path: str) -> Any:
    """The value in a file of one document, or None."""
    with suppress(AwiError, ValueError), opened(Input(path)) as (stream, _):
        return parse(b"".join(islice(iter(partial(stream.read, _BITE), b""), MAX_DOCUMENT_BYTES // _BITE)))
    return None
