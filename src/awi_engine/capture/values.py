"""A program's values as JSON, with secrets masked. Nothing is iterated, and no `repr` of the program's is called."""

import math
import os
import weakref
from collections.abc import Mapping
from enum import Enum
from hashlib import blake2b
from itertools import count
from typing import Any

from awi_engine.core.canonical import canonical
from awi_engine.privacy.redact import Redactor
from awi_engine.privacy.secrets.labels import looks_chosen

DEEPEST, MOST_VALUES = 50, 1_000_000
_MOST_KNOWN = 64
_SPELT_OUT = {"datetime", "decimal", "fractions", "ipaddress", "pathlib", "uuid"}  # modules whose `str` is the value
_SALT = os.urandom(16)  # so that a mask's number cannot be tried against guesses

_numbers = count(1)
_numbered: dict[int, tuple[weakref.ref[Any], int]] = {}  # by `id`, for as long as the object lives


class Opaque:
    """A value that is recorded by its identity alone."""

    def __init__(self, value: Any) -> None:
        self.value = value


def plain(value: Any) -> Any:
    if type(value) is str:
        return value
    try:
        return _Copy().of(value, 0)
    except Exception:  # such as a dictionary that another thread is changing
        return f"<{type(value).__name__} {next(_numbers)}>"


class _Copy:
    def __init__(self) -> None:
        self._room = MOST_VALUES
        self._above: set[int] = set()

    def of(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind is str or kind is bool or value is None:
            return value
        if kind is int:
            return value if value.bit_length() < 1024 else hex(value)
        if kind is float:
            return value if math.isfinite(value) else str(value)
        if depth > DEEPEST or self._room < 0 or id(value) in self._above:
            return f"<{kind.__name__} {next(_numbers)}>"
        members = value if kind is dict or kind is list else _simpler(value)
        if not isinstance(members, dict | list):
            return self.of(members, depth + 1)
        self._room -= len(members)
        self._above.add(id(value))
        if isinstance(members, dict):
            copy: Any = {}
            for key, member in members.items():
                name = key if type(key) is str else str(self.of(key, DEEPEST - 2))
                copy[name] = member if type(member) is str else self.of(member, depth + 1)
        else:
            copy = [self.of(member, depth + 1) for member in members]
        self._above.discard(id(value))
        return copy


def _simpler(value: Any) -> Any:
    kind = type(value)
    if isinstance(value, Enum):
        return value.name
    for scalar in (int, float):
        if isinstance(value, scalar):
            return scalar(value)
    if isinstance(value, str):
        return str.__str__(value)[:]
    if isinstance(value, bytes | bytearray):
        return f"<{len(value)} bytes, {_number_for(bytes(value))}>"
    if kind.__module__.partition(".")[0] in _SPELT_OUT:
        return str(value)
    if kind.__module__ == "numpy" and getattr(value, "shape", None) == ():
        return value.item()
    if fields := _fields(kind):
        return {name: getattr(value, name, None) for name in fields}
    if isinstance(value, dict) or (isinstance(value, Mapping) and kind.__module__ in ("builtins", "collections", "os")):
        return dict(value)
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted((_Copy().of(member, DEEPEST - 2) for member in value), key=canonical)
    return _identity(value.value if isinstance(value, Opaque) else value)


def _fields(kind: type) -> list[str]:
    """Of a dataclass, a pydantic model, a named tuple or a msgspec struct. One kept out of `repr` is kept out here."""
    declared = getattr(kind, "__dataclass_fields__", None) or getattr(kind, "__pydantic_fields__", None)
    if declared:
        return [name for name, field in declared.items() if getattr(field, "repr", True)]
    return list(
        getattr(kind, "__struct_fields__", None) or (issubclass(kind, tuple) and getattr(kind, "_fields", ())) or ()
    )


def _identity(value: Any) -> str:
    """Equal only for the very same object. An address would not do: the next object may be given the same one."""
    key = id(value)
    if (known := _numbered.get(key)) and known[0]() is value:
        number = known[1]
    else:
        number = next(_numbers)
        if type(value).__weakrefoffset__:
            _numbered[key] = weakref.ref(value, lambda _, forget=_numbered.pop: forget(key, None)), number  # type: ignore[misc]
    return f"<{type(value).__name__} {number}>"


def _number_for(data: bytes) -> int:
    return int.from_bytes(blake2b(data, digest_size=4, key=_SALT).digest())


class Masking(Redactor):
    """Equal secrets get equal masks, so that a loop shows. One that was masked is known when it comes back."""

    def __init__(self) -> None:
        super().__init__("secrets")
        self._known: tuple[str, ...] = ()

    def mask(self, hidden: Any, key: str | None = None) -> str:
        text = hidden if type(hidden) is str else canonical(hidden)
        for secret in (text, text.rpartition(" ")[2]) if type(hidden) is str else ():  # less a scheme, as in Bearer
            if secret not in self._known and len(secret) >= 8 and looks_chosen(secret):
                self._known = (*self._known[1 - _MOST_KNOWN :], secret)
        return f"[REDACTED:{_number_for(text.encode(errors='surrogatepass'))}]"

    def text(self, text: str) -> str:
        text = super().text(text)
        for secret in self._known:
            if secret in text:
                text = text.replace(secret, self.mask(secret))
        return text
