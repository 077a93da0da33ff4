"""Reading `trace-2` and `op-14` as people type them. `model.py` writes them."""

import re
from typing import Literal

from msgspec import Struct

from awi_engine.core.errors import AwiError

Kind = Literal["trace", "op"]


class Address(Struct, frozen=True):
    """Both count from 0."""

    trace: int | None
    operation: int | None


def parse_alias(text: str, kind: Kind, *, bare: bool = False) -> int | None:
    """The index that it stands for, or None if it is no alias of that kind. If `bare`, "14" will do for "op-14"."""
    found = re.fullmatch(rf"(?:{kind}-){'?' * bare}([1-9][0-9]{{0,8}})", text.strip(), re.IGNORECASE)
    return int(found[1]) - 1 if found else None


def index_of(text: str, kind: Kind, count: int) -> int:
    """Among `count` traces or operations. Raises `AwiError` if it names none of them."""
    index = parse_alias(text, kind, bare=True)
    if index is None or index >= count:
        raise AwiError(f"Expected {kind}-1 to {kind}-{count}." if count else "This trace has no operations.")
    return index


def parse_address(text: str) -> Address | None:
    """`op-14`, `trace-2` or `trace-2:op-14`. None for anything else."""
    if (operation := parse_alias(text, "op")) is not None:
        return Address(None, operation)
    first, _, rest = text.partition(":")
    address = Address(parse_alias(first, "trace"), parse_alias(rest, "op"))
    return None if address.trace is None or (rest.strip() and address.operation is None) else address
