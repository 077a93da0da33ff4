"""What the shell does to the text of a word, where the syntax tree leaves off."""

import re

from awi_engine.core.patterns import lazy
from awi_engine.effects.words import LOOSE, as_glob

_BRACES = lazy("\3([^\3\4]*,[^\3\4]*)\4")
_ANSI_ESCAPE = lazy(r"\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|[0-7]{1,3}|.)", re.DOTALL)
_MOST_EXPANSIONS = 64
_SPECIAL = lazy(r"[\\{}[*?]")
_MARKS = lazy(r"\\.|\$\(|[()]|`(?:[^`\\]|\\.)*+`", re.DOTALL)


def substituted(text: str) -> list[str]:
    """The scripts of the outermost `$(...)` and backticks in text in which quotes mean nothing."""
    scripts = []
    start = depth = 0
    for found in _MARKS.finditer(text):
        if found[0][0] == "`" and not depth:
            scripts.append(re.sub(r'\\([$`"\\])', r"\1", found[0][1:-1]))
        elif found[0] == "$(" or (depth and found[0] == "("):
            start, depth = start if depth else found.start(), depth + 1
        elif depth and found[0] == ")":
            depth -= 1
            scripts += [] if depth else [f": {text[start : found.end()]}"]
    return [*scripts, f": {text[start:]}"] if depth else scripts


def unquoted_text(text: str) -> str:
    """Without its escapes, and with its globs and braces marked."""
    if not _SPECIAL.search(text):
        return text
    runs = re.split(r"\\(.)", text.replace("\\\n", ""))  # odd places hold escaped characters, which stay plain
    runs[::2] = [as_glob(run.replace("{", "\3").replace("}", "\4").replace("[", "\5")) for run in runs[::2]]
    return "".join(runs)


def ansi_text(text: str) -> str:
    """What `$'...'` holds."""
    return _ANSI_ESCAPE.sub(_ansi_character, text)


def _ansi_character(found: re.Match[str]) -> str:
    code = found[1]
    if code[0] in "01234567" or len(code) > 1:
        return chr(max(int(code, 8) if code[0].isdigit() else int(code[1:], 16), 9))
    return {"n": "\n", "t": "\t", "r": "\r"}.get(code, code)


def expand_braces(word: str) -> list[str]:
    """`a{b,c}` as `ab ac`. Unquoted `{`, `}` and `[` arrive as \\3, \\4 and \\5, since the grammar splits at them."""
    if word.isprintable():  # it holds none of those
        return [word]
    done: list[str] = []
    pending = [word]
    while pending:
        if len(done) + len(pending) > _MOST_EXPANSIONS:
            return [LOOSE]
        current = pending.pop()
        if found := _BRACES.search(current):
            before, after = current[: found.start()], current[found.end() :]
            pending += [before + choice + after for choice in reversed(found[1].split(","))]
        else:
            current = re.sub("\5[^\\]/\5]+\\]", "\2", current)
            done.append(current.replace("\3", "{").replace("\4", "}").replace("\5", "["))
    return done
