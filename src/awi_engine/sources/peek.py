"""The first records of a file, to learn whose it is without reading it all."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from awi_engine.core.errors import AwiError
from awi_engine.sources.cursor import Cursor
from awi_engine.sources.inputs import Input


def peek(path: str, limit: int = 1) -> Iterator[Any]:
    """Up to `limit` values; none from a file that cannot be read."""
    try:
        yield from (record.value for record in islice(Cursor(Input(path)).records(growing=True), limit) if record)
    except AwiError:
        return
