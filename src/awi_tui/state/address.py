"""Where `--at` starts the app."""

from msgspec import Struct

from awi_engine.analysis.attributes import ID, Where, looks_like_id, parse_where
from awi_engine.core import aliases
from awi_engine.core.errors import AwiError


class Address(Struct, frozen=True):
    """Numbers count from 0."""

    trace: int | None = None
    operation: int | None = None
    trace_id: str | None = None  # in place of its number
    where: Where | None = None  # in place of all the rest


def parse_address(text: str) -> Address:
    if found := aliases.parse_address(text):
        return Address(found.trace, found.operation)
    if "=" in text or (looks_like_id(text) and not text.lower().startswith(("op-", "trace-"))):
        return Address(where=parse_where(text) if "=" in text else Where(ID, text))
    raise AwiError(f"--at {text}: expected op-14, trace-2:op-14, a recorded id, or an attribute such as user=42.")
