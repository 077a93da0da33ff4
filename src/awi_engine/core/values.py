"""Typed views of untrusted JSON: a value of the wrong type reads as not recorded."""

import re
from typing import Any


def mapping(value: Any) -> dict[str, Any]:
    return value if type(value) is dict else {}


def items(value: Any) -> list[Any]:
    return value if type(value) is list else []


def objects(value: Any) -> list[dict[str, Any]]:
    """The members of an array that are objects."""
    return [member for member in items(value) if type(member) is dict]


def text(value: Any) -> str | None:
    """A string that is not empty."""
    return value if type(value) is str and value else None


def dig(value: Any, *path: str | int) -> Any:
    """The value at a path of keys and positions, or None."""
    try:
        for step in path:
            if type(value) is str:
                return None
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def present(**fields: Any) -> dict[str, Any]:
    """An object of the fields that are not None."""
    return {key: value for key, value in fields.items() if value is not None}


def without_colours(output: str) -> str:
    return re.sub(r"\x1b\[[0-9;?]*+[A-Za-z]", "", output) if "\x1b" in output else output
