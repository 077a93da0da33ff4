"""The first lines of a log, to learn whose it is without reading it all."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from awi_engine.core.errors import AwiError
from awi_engine.core.jsontext import parse
from awi_engine.core.limits import MAX_DOCUMENT_BYTES
from awi_engine.sources.inputs import Input
from awi_engine.sources.streams import opened


def peek(path: str, limit: int = 1) -> Iterator[Any]:
    """The values on the first `limit` lines that are not blank; none from a file that cannot be read."""
    with suppress(AwiError), opened(Input(path)) as (stream, _):
        while limit and (line := stream.readline(MAX_DOCUMENT_BYTES)):
            if not line.isspace():
                limit -= 1
                with suppress(ValueError):
                    yield parse(line)
