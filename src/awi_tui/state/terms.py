"""The terms of a filter, as they are typed."""

import re
from collections.abc import Iterator

from msgspec import Struct

from awi_engine.analysis.attributes import Where
from awi_engine.core.errors import AwiError
from awi_engine.privacy.redact import hidden_key

_TERM = re.compile(r"""(?:(?P<key>[A-Za-z][\w.-]*)=|(?P<field>[A-Za-z_]+):(?!//))?(?P<value>"[^"]*"?|'[^']*'?|\S*)""")


class Field(Struct, frozen=True):
    """`name:value`."""

    name: str
    value: str


def terms_of(text: str) -> Iterator[str | Field | Where]:
    """Quotes keep blanks, colons and equals signs as text. An attribute that has no value yet is passed over."""
    for found in _TERM.finditer(text):
        value = found["value"]
        value = value[1:].removesuffix(value[0]) if value[:1] in ("'", '"') else value
        if found["field"]:
            yield Field(found["field"].lower(), value)
        elif found["key"] and value:
            yield Where(askable(found["key"]), value)
        elif value:
            yield value


def askable(key: str) -> str:
    """So that no secret can be found by guessing."""
    if hidden_key(key, "secrets"):
        raise AwiError(f"{key} is masked, so it cannot be asked for")
    return key


def unknown_field(name: str, known: str) -> AwiError:
    return AwiError(f'Unknown field {name}: use {known}, KEY=VALUE or "text"')
