"""The shell commands that Python code spells out. It is parsed, never run."""

import ast
import re
import shlex
import warnings

_HINT = re.compile(r"\b(?:os\.(?:system|popen)|subprocess\.)")
_STARTERS = re.compile(r"os\.(?:system|popen)|subprocess\.(?:run|call|check_call|check_output|Popen|get\w*output)")
_NOTEBOOK_LINE = re.compile(r"^[ \t]*!(.+)$", re.MULTILINE)
_LONGEST = 100_000


def scripts_in(code: str) -> list[str]:
    """Those given to `os.system`, `subprocess.run` and their kin, and a notebook's `!` lines and `%%bash` cells."""
    if code.lstrip().startswith(("%%bash", "%%sh")):
        return [code.lstrip().partition("\n")[2]]
    if len(code) > _LONGEST or not (_HINT.search(code) or _NOTEBOOK_LINE.search(code)):
        return []
    tree, scripts = _parsed(code), []
    if tree is None:
        tree, scripts = _parsed(_NOTEBOOK_LINE.sub("", code)), _NOTEBOOK_LINE.findall(code)
    for call in ast.walk(tree) if tree else ():
        match call:
            case ast.Call(func=ast.Attribute(value=ast.Name(id=module), attr=name), args=[first, *_]):
                scripts += [_script(first)] if _STARTERS.fullmatch(f"{module}.{name}") else []
    return scripts


def _parsed(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _script(node: ast.expr) -> str:
    """What is computed reads as a variable."""
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(values=parts):
            return "".join(map(_script, parts))
        case ast.List(elts=words) | ast.Tuple(elts=words):
            return " ".join(
                shlex.quote(_script(each)) if isinstance(each, ast.Constant) else '"${_}"' for each in words
            )
    return "${_}"
