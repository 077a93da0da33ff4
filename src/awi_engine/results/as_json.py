"""The JSON text of every result."""

from typing import Any

from awi_engine.core.jsontext import dump
from awi_engine.privacy.sanitize import escape_json


def json_text(value: Any) -> str:
    """Any result as indented JSON that is safe to print to a terminal."""
    return escape_json(dump(value, indent=True)) + "\n"
