"""`${{ reference }}` in a task, a variable, a resource or an approval's message."""

import json
import re
from collections.abc import Mapping
from typing import Any

NAME = "[a-zA-Z][a-zA-Z0-9_-]{0,62}"
IDENTIFIER = "[a-z][a-z0-9-]{0,62}"
_REFERENCE = rf"execution\.(?:id|environment)|inputs\.{NAME}|steps\.{IDENTIFIER}\.outputs\.[^\s.${{}}]+"
# No opening that fails to go on as an expression.
WELL_FORMED = rf"^(?![\s\S]*\$\{{\{{(?! *(?:{_REFERENCE}) *\}}\}}))"
_EXPRESSION = re.compile(rf"\$\{{\{{ *({_REFERENCE}) *\}}\}}", re.ASCII)

Values = Mapping[str, Any]  # by reference, such as `inputs.repository`


class MissingValue(LookupError):
    """Its argument is the reference."""


def references(text: str) -> list[str]:
    return _EXPRESSION.findall(text)


def render(text: str, values: Values) -> str:
    """In one pass, so that an expression within a value stays text."""

    def value_of(found: re.Match[str]) -> str:
        if found[1] not in values:
            raise MissingValue(found[1])
        return as_text(values[found[1]])

    return _EXPRESSION.sub(value_of, text)


def as_text(value: Any) -> str:
    return value if type(value) is str else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
