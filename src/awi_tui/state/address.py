"""Where `--at` starts the app."""

import re

from msgspec import Struct

from awi_engine.core.errors import AwiError

_ADDRESS = re.compile(r"(?:trace-([1-9][0-9]{0,8})(?::|$))?(?:op-([1-9][0-9]{0,8}))?", re.IGNORECASE)


class Address(Struct, frozen=True):
    """Numbers count from 0."""

    trace: int | None = None
    operation: int | None = None
    trace_id: str | None = None  # in place of its number


def parse_address(text: str) -> Address:
    if not (found := _ADDRESS.fullmatch(text.strip())) or not any(found.groups()):
        raise AwiError(f"--at {text}: expected an alias such as op-14 or trace-2:op-14.")
    trace, operation = (int(number) - 1 if number else None for number in found.groups())
    return Address(trace, operation)
