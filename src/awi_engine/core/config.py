"""The settings of an analysis. `config_file.py` reads them from a file."""

import fnmatch
import re
from collections.abc import Iterable
from functools import lru_cache
from unicodedata import normalize

from msgspec import Struct


class Rates(Struct, frozen=True, array_like=True):
    """US dollars for one of each."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    request: float = 0.0
    web_search: float = 0.0


Prices = tuple[tuple[str, Rates], ...]  # by a model's name, or a shell pattern for it


class Ignore(Struct, frozen=True):
    """Findings that are not reported. Both are names, or shell patterns."""

    rule: str
    tool: str | None = None


class Config(Struct, frozen=True):
    rules: dict[str, dict[str, int]] = {}  # by rule id, only what the user set
    ignore_paths: tuple[str, ...] = ()
    exempt_tools: tuple[str, ...] = ()
    polling_tools: tuple[str, ...] = ()
    state_changing_tools: tuple[str, ...] = ()
    prices: Prices = ()
    ignore: tuple[Ignore, ...] = ()


DEFAULTS = Config()


@lru_cache(maxsize=4096)
def is_listed(tool: str, patterns: tuple[str, ...]) -> bool:
    """Whether a tool's name is, or matches as a shell pattern, one of `patterns`."""
    return tool in patterns or any(re.match(fnmatch.translate(pattern), tool) for pattern in patterns)


def is_named(name: str, patterns: Iterable[str]) -> bool:
    """Whether a name is one of these, or matches one as a shell pattern, in any letter case."""
    return any(_is_named(name, pattern) for pattern in patterns)


@lru_cache(maxsize=8192)
def _is_named(name: str, pattern: str) -> bool:
    name, pattern = (normalize("NFC", text).casefold() for text in (name, pattern))
    return name == pattern or bool(re.match(fnmatch.translate(pattern), name))
