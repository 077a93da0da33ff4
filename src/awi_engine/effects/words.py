"""Shell words after quote removal, and the options among them.

A word is a string in which control characters stand for what only the running shell knew.
"""

import posixpath
import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

from awi_engine.core.patterns import lazy

HOLE = "\0"  # an expansion: any text
LOOSE = HOLE * 2  # an expansion outside quotes: any number of words
STAR = "\1"  # an unquoted *
ANY_DEPTH = STAR * 2  # as a part of a path: any number of folders
ONE = "\2"  # an unquoted ? or [...]

_UNKNOWN = lazy("[\0\1\2]")
_GLOB = lazy(r"\*|\?|\[[^\]/]+\]")


def is_literal(word: str) -> bool:
    return not _UNKNOWN.search(word)


def as_glob(text: str) -> str:
    """The word that a glob pattern stands for."""
    return _GLOB.sub(lambda found: STAR if found[0] == "*" else ONE, text)


def may_be(word: str, text: str) -> bool:
    """Whether a word can expand to `text`."""
    if is_literal(word):
        return word == text
    return fnmatchcase(text, re.sub("[*?[]", r"[\g<0>]", word).translate({0: "*", 1: "*", 2: "?"}))


def as_script(words: Sequence[str]) -> str:
    """Words that are parsed a second time, as `eval` does."""
    return " ".join(words).replace(HOLE, "${_}").replace(STAR, "*").replace(ONE, "?")


def join_path(folder: str, path: str) -> str:
    """`path` as seen from `folder`. One that starts with an expansion may be absolute, so it stays as it is."""
    if re.match(r"[A-Za-z]:[\\/]", path):
        return "/" + path.replace("\\", "/")
    return path if path.startswith(("~", HOLE)) else posixpath.join(folder, path)


class Options:
    """A program's arguments, split as getopt would. `valued` names the flags that take a value.

    With `leading`, options end at the first operand, as they do for a program that runs another.
    """

    __slots__ = ("flags", "operands")

    def __init__(self, arguments: Sequence[str], valued: Collection[str] = (), *, leading: bool = False) -> None:
        self.flags: dict[str, list[str]] = {}
        self.operands: list[str] = []
        rest = iter(arguments)
        for word in rest:
            if word == "--":
                self.operands += rest
            elif word == "-" or not word.startswith("-"):
                self.operands.append(word)
                if leading:
                    self.operands += rest
            elif word.startswith("--") or word in valued:
                flag, equals, value = word.partition("=")
                values = self.flags.setdefault(flag, [])
                if equals or flag in valued:
                    values.append(value if equals else next(rest, ""))
            else:
                for after, letter in enumerate(word[1:], 2):
                    values = self.flags.setdefault("-" + letter, [])
                    if "-" + letter in valued:
                        values.append(word[after:] or next(rest, ""))
                        break

    def has(self, *flags: str) -> bool:
        return any(flag in self.flags for flag in flags)

    def values(self, *flags: str) -> list[str]:
        return [value for flag in flags for value in self.flags.get(flag, ())]


def names(text: str) -> frozenset[str]:
    """A table of words, written as one string."""
    return frozenset(text.split())


def by_name(rows: dict[str, str]) -> dict[str, frozenset[str]]:
    """A table of words for each program. A row's key names all the programs that share it."""
    return {program: names(words) for programs, words in rows.items() for program in programs.split()}
