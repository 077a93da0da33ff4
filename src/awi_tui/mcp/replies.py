"""Keeps every reply small enough for a model's context, and says so wherever something was left out."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, TypeVar

from typing_extensions import TypedDict

from awi_engine.core.jsontext import dump
from awi_engine.privacy.sanitize import sanitize

MOST_CHARACTERS = 20_000  # of a page's items, or of one value, as compact JSON
_LONGEST_TEXT = 4000
_MOST_MEMBERS = 64
_DEEPEST = 16
_Member = TypeVar("_Member")


class Page(TypedDict):
    """Part of a list. Pass `nextOffset` as `offset` to read on; it is null at the end."""

    total: int
    nextOffset: int | None
    items: list[dict[str, Any]]
    about: dict[str, Any]  # what holds for the whole list, such as warnings


def page(
    members: Sequence[_Member], item: Callable[[_Member], Any], offset: int, limit: int, about: dict[str, Any]
) -> Page:
    """Only the members that are sent are turned into items. Large items make a page shorter than `limit`."""
    items: list[dict[str, Any]] = []
    room = MOST_CHARACTERS
    for member in members[offset : offset + limit]:
        fitted = bounded(item(member))
        if (room := room - len(dump(fitted))) < 0 and items:
            break
        items.append(fitted)
    end = offset + len(items)
    return {
        "total": len(members),
        "nextOffset": end if end < len(members) else None,
        "items": items,
        "about": bounded(about, MOST_CHARACTERS // 4),
    }


def bounded(value: Any, most: int = MOST_CHARACTERS) -> Any:
    """A sanitized copy of a redacted value, with its texts and lists cut ever shorter until it fits."""
    for divisor in (1, 2, 4, 8, 16, 32):
        if len(dump(cut := _cut(value, _LONGEST_TEXT // divisor, _MOST_MEMBERS // divisor, _DEEPEST))) <= most:
            return cut
    return _cut(value, _LONGEST_TEXT // 100, 0, 1)


def _cut(value: Any, longest: int, members: int, depth: int) -> Any:
    if isinstance(value, str):
        rest = f"… ({len(value) - longest:,} more characters)" if len(value) > longest else ""
        return sanitize(value[:longest], multiline=True) + rest
    if isinstance(value, dict | list) and not depth:
        return "… (left out)"
    if isinstance(value, list):
        more = [f"… ({len(value) - members:,} more)"] if len(value) > members else []
        return [_cut(member, longest, members, depth - 1) for member in value[:members]] + more
    if isinstance(value, dict):
        kept = islice(value.items(), _MOST_MEMBERS)  # never fewer: these may be our own fields
        fields = {_cut(key, longest, 0, 0): _cut(member, longest, members, depth - 1) for key, member in kept}
        return fields | ({"…": f"{len(value) - _MOST_MEMBERS:,} more"} if len(value) > _MOST_MEMBERS else {})
    return value
