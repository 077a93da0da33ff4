"""Whether two calls ask for much the same in other words."""

import re
from typing import Any

_MOST_READ = 4000  # characters of each text


def words_of(value: Any) -> frozenset[str]:
    """Of every text and number in a JSON value. Its keys are left out, as all calls of a tool share them."""
    words: set[str] = set()
    waiting = [value]
    while waiting:
        each = waiting.pop()
        if type(each) in (dict, list):
            waiting += each.values() if type(each) is dict else each
        elif type(each) in (str, int, float):
            words.update(re.findall(r"\w+", str(each)[:_MOST_READ].lower()))
    return frozenset(words)


def shared(first: frozenset[str], second: frozenset[str]) -> float:
    """The share of their words that the two have in common, from 0 to 1."""
    return 2 * len(first & second) / (len(first) + len(second)) if first or second else 0.0
