"""Stretches of a text, and the patterns that find them."""

import re
from collections.abc import Callable, Iterable
from functools import cache

Span = tuple[int, int]


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiled when a text first needs it: all of them together would slow every command's start."""
    return re.compile(source, re.X)


def merged(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def replaced(text: str, spans: Iterable[Span], stand_in: Callable[[str], str]) -> str:
    """`spans` are in order, and do not overlap."""
    pieces: list[str] = []
    at = 0
    for start, end in spans:
        pieces += text[at:start], stand_in(text[start:end])
        at = end
    return "".join(pieces) + text[at:] if pieces else text
