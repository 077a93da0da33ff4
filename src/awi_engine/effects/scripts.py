"""The tool calls in one of Codex's `exec` scripts: JavaScript whose only way out is its `tools` object."""

import re
from functools import lru_cache
from typing import Any

from awi_engine.core.model import UNSET
from awi_engine.core.patterns import lazy
from awi_engine.effects.patches import BEGIN

_TOKEN = lazy(
    r"""//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|`(?:[^`\\]++|\\.)*+`|[\w$]+|\S""", re.DOTALL
)
_ESCAPE = lazy(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_USES_TOOLS = lazy(r"\btools\.")
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_UNSEEN = ("", UNSET)  # a call that cannot be named


@lru_cache(maxsize=256)
def script_calls(source: str) -> tuple[tuple[str, Any], ...]:
    """Each `tools.name(argument)`. What is computed, not spelled out, is UNSET."""
    tokens = [token for token in _TOKEN.findall(source) if not token.startswith(("//", "/*"))]
    count = len(tokens)
    tokens += [""] * 6
    constants: dict[str, str] = {}
    calls: list[tuple[str, Any]] = []
    for at in range(count):
        token = tokens[at]
        if token == "const" and tokens[at + 2] == "=" and tokens[at + 4] not in ("+", "."):
            constants[tokens[at + 1]] = tokens[at + 3]
        elif token == "tools" and tokens[at + 1] == "." and tokens[at + 3] == "(":
            name = tokens[at + 2]
            if tokens[at + 4] == "{":
                calls.append((name, _fields(tokens, at + 5, constants)))
            elif (argument := _value(tokens, at + 4, constants)) is UNSET and name == "apply_patch":
                calls += [(name, _unquote(one)) for one in tokens if BEGIN in one[:40]] + [(name, UNSET)]
                tokens = [one if BEGIN not in one[:40] else "" for one in tokens]
            else:
                calls.append((name, argument))
        elif token in ("tools", "eval", "Function", "globalThis") or (token[:1] == "`" and _USES_TOOLS.search(token)):
            calls.append(_UNSEEN)
    return tuple(calls)


def _fields(tokens: list[str], start: int, constants: dict[str, str]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    depth = 0
    for at in range(start, len(tokens) - 3):
        token = tokens[at]
        depth += (token in ("{", "[", "(")) - (token in ("}", "]", ")"))
        if depth < 0 or token == "tools":
            break
        if depth == 0 and tokens[at - 1] in ("{", ","):
            fields[token.strip("'\"")] = _value(tokens, at + 2 if tokens[at + 1] == ":" else at, constants)
    return fields


def _value(tokens: list[str], at: int, constants: dict[str, str]) -> Any:
    token = constants.get(tokens[at], tokens[at])
    spelled_out = len(token) > 1 and token[0] in "\"'`" and tokens[at + 1] in (",", "}", ")")
    return _unquote(token) if spelled_out else UNSET


def _unquote(literal: str) -> str:
    """A template's `${...}` is kept, and reads as the unknown that it is to the shell parser."""
    body = re.sub(r"(?<!\\)\$\{[^{}]*\}", "${_}", literal[1:-1]) if literal[0] == "`" else literal[1:-1]
    return _ESCAPE.sub(lambda m: chr(int(m[1][1:], 16)) if len(m[1]) > 1 else _CONTROLS.get(m[1], m[1]), body)
