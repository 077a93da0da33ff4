"""Whether two calls ask for much the same in other words."""

import re
from collections.abc import Iterator
from typing import Any

_MOST_READ = 4000  # characters of each text


def texts_of(value: Any) -> Iterator[str]:
    """Every text and number in a JSON value. Its keys are left out, as all calls of a tool share them."""
    waiting = [value]
    while waiting:
        each = waiting.pop()
        if type(each) in (dict, list):
            waiting += each.values() if type(each) is dict else each
        elif type(each) in (str, int, float):
            yield str(each)[:_MOST_READ]


def words_of(value: Any) -> frozenset[str]:
    """`loadConfig` and `config_loader` have two each."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", " ".join(texts_of(value)))
    return frozenset(re.findall(r"[^\W_]+", spaced.lower()))


def what_varies(values: list[Any]) -> list[Any]:
    """Each less the fields that are equal in all, such as a folder or a limit."""
    if any(type(value) is not dict for value in values):
        return values
    fixed = {key for key, first in values[0].items() if all(value.get(key) == first for value in values)}
    return [{key: member for key, member in value.items() if key not in fixed} for value in values]


def shared(first: frozenset[str], second: frozenset[str]) -> float:
    """The share of their words that the two have in common, from 0 to 1."""
    return 2 * len(first & second) / (len(first) + len(second)) if first or second else 0.0
