"""How the values of verbs are written. One that could never match is refused, since its rule could never fail."""

import math
import re
from collections.abc import Callable, Iterable
from ipaddress import ip_network
from typing import Any
from unicodedata import category, normalize

from msgspec import Struct

from awi_engine.core.times import MILLISECOND
from awi_engine.effects.expanding import expand_braces
from awi_engine.effects.footprint import host_of
from awi_engine.effects.programs import is_described
from awi_engine.effects.words import HOLE
from awi_engine.policy.commands import steps_of
from awi_engine.policy.hosts import EXTERNAL, NETWORK

_TEXT = {"type": "string", "minLength": 1}
_TEXTS = [_TEXT, {"type": "array", "items": _TEXT, "minItems": 1}]
_AS_LIST = "write a list, as in [a, b]"
_QUOTED = re.compile(r"""[\u2018-\u201f\u00ab\u00bb].*|.*[\u2018-\u201f\u00ab\u00bb]|(["'`]).*\1""")
_TYPOGRAPHIC = re.compile(r"[\u2018-\u201f\u00ab\u00bb]|(?:^|[\s-])[\u2010-\u2015\u2212]|\u2026")
_PERMISSION = re.compile(r"[A-Z]\w*\(.*\)|.*\S:\*")  # as in Claude Code's settings
_REGEX = re.compile(r"^\^|\\[sbwd][+*]|\.\*\\\.|[\w)]\$$|\(\?|\(\w+\|\w+")
_MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000, "w": 604_800_000}
_AMOUNT = r"(\d{1,12}(?:\.\d+)?) ?(ms|[smhdw]) ?"


class BadValue(ValueError):
    def __init__(self, problem: str, *path: str | int) -> None:
        super().__init__(problem)
        self.path = path  # from the value to the part that is at fault


class Value(Struct, frozen=True):
    read: Callable[[Any], Any]  # raises `BadValue`
    schema: dict[str, Any]


def texts(read_one: Callable[[str], Iterable[str]], *, or_all: bool = False) -> Value:
    """One text or a list of them, read as a tuple. With `or_all`, true stands for `*`."""

    def read(value: Any) -> tuple[str, ...]:
        if or_all and type(value) is bool:
            if not value:
                raise BadValue("expected true or a list; to switch a rule off, remove it")
            return ("*",)
        listed = [value] if type(value) is str else value
        if type(listed) is not list or not listed or not all(type(each) is str and each.strip() for each in listed):
            raise BadValue("expected text, or a list of texts, and none empty")
        found: list[str] = []
        for place, text in enumerate(listed):
            try:
                found += read_one(_plain(text))
            except BadValue as error:
                raise BadValue(str(error), *[place] * (listed is value)) from None
        return tuple(found)

    return Value(read, {"anyOf": [*[{"const": True}] * or_all, *_TEXTS]})


def _plain(text: str) -> str:
    text = normalize("NFC", text.strip())
    _refuse(len(text.splitlines()) > 1, f"several lines are one value; {_AS_LIST}")
    return text


def _refuse(is_wrong: object, problem: str) -> None:
    if is_wrong:
        raise BadValue(problem)


def _refuse_pasted(text: str) -> None:
    """What a word processor, a web page or another tool's settings bring along."""
    for character in text:
        unseen = character not in " \t" and category(character) in ("Cc", "Cf", "Zs")
        _refuse(unseen, f"holds the invisible character U+{ord(character):04X}")
    _refuse(_QUOTED.fullmatch(text), "its quotes would be part of the value; use one pair of plain quotes, or none")
    _refuse(_PERMISSION.fullmatch(text), "is written as a permission rule; give the bare value, as in rm or .env")
    _refuse(_REGEX.search(text), "is written as a regular expression; only * and ? are patterns")


def _command(text: str) -> list[str]:
    _refuse_pasted(text)
    _refuse(_TYPOGRAPHIC.search(text), "holds a typographic quote or dash, which no shell takes for a plain one")
    _refuse(text.startswith(("$ ", "- ", "#")), "does not start with a command")
    for step in steps_of(text):
        _refuse(_joins_commands(step.words), f"a comma does not separate commands; {_AS_LIST}")
        program = step.program
        _refuse(program.istitle() and is_described(program.lower()), f"the program is {program.lower()}, in lower case")
    return [text]


def _joins_commands(words: tuple[str, ...]) -> bool:
    """`cut -d, -f1` and `chmod u+x,g+x` have commas of their own."""
    for place, word in enumerate(words):
        before, comma, after = word.partition(",")
        more = place + 1 < len(words)
        if not comma or " " in word or "=" in before or before in ("-d", "-t", "-F"):
            continue
        if place == 0 or before.startswith("-") or not after or (more and is_described(after)):
            return True
    return False


def _path(text: str) -> list[str]:
    _refuse_pasted(text)
    _refuse(re.match(r"[^\\]*\\\.[^\\]*$", text) and text[0] in "\\.*", "is written as a regular expression")
    text = re.sub(r"(?i)^(?:\$HOME|\$\{HOME\}|%USERPROFILE%)(?=/|$)", "~", text.replace("\\", "/"))
    text = re.sub(r"^(?:\$PWD|\$\{PWD\})(?=/|$)", ".", text)
    _refuse(re.search(r"\$\{|\$[A-Z_]{2}|%\w+%", text), "a trace does not record variables; spell the path out")
    _refuse(text.startswith("!"), "! does not negate; list it under except")
    _refuse("://" in text, "expected a path, not a URL")
    paths = expand_braces(text.replace("{", "\3").replace("}", "\4"))
    _refuse(any(HOLE in path for path in paths), "its braces stand for too many paths")
    for path in paths:
        _refuse(re.search(r"[,;|](?!\])| [.~*/]", path), f"several paths are one value; {_AS_LIST}, or ? for the mark")
    return paths


def _host(text: str) -> list[str]:
    _refuse_pasted(text)
    expected = f"expected {EXTERNAL}, a host or a network, or a list of them in square brackets"
    if NETWORK.fullmatch(text):
        try:
            return [str(ip_network(text, strict=False))]
        except ValueError:
            raise BadValue(expected) from None
    hosts = expand_braces(text.replace("{", "\3").replace("}", "\4"))
    _refuse(any(host_of(host) == HOLE or re.search(r"[\s,;|$!\u2010-\u2015]", host) for host in hosts), expected)
    return hosts


def _name(text: str) -> list[str]:
    _refuse_pasted(text)
    _refuse(re.search(r"[\w*][\u2010-\u2015\u2212]", text), "holds a typographic dash")
    names = expand_braces(text.replace("{", "\3").replace("}", "\4"))
    _refuse(any(re.search(r"[,|\0](?!\])", name) for name in names), f"several names are one value; {_AS_LIST}")
    return [re.sub(r"(?<=__)\.\*$", "*", name) for name in names]  # mcp__db__.* is how hooks name a server's tools


def _count(value: Any) -> int:
    _refuse(type(value) is not int or not 0 <= value <= 2**53, "expected a whole number, 0 or more")
    return int(value)


def _dollars(value: Any) -> float:
    _refuse(type(value) not in (int, float) or not 0 <= value < math.inf, "expected a number of dollars, such as 2.50")
    return float(value)


def _nanoseconds(value: Any) -> float:
    written = type(value) is str and re.fullmatch(f"(?:{_AMOUNT})+", value)
    _refuse(not written, "expected a duration with its unit, such as 90s or 1h30m")
    return sum(float(amount) * _MILLISECONDS[unit] for amount, unit in re.findall(_AMOUNT, value)) * MILLISECOND


def _true(value: Any) -> bool:
    _refuse(value is not True, "expected true; to switch a rule off, remove it")
    return True


COMMANDS = texts(_command)
PATHS = texts(_path)
HOSTS = texts(_host)
NAMES = texts(_name)
NAMES_OR_ALL = texts(_name, or_all=True)
PHRASES = texts(lambda text: [text])
COUNT = Value(_count, {"type": "integer", "minimum": 0})
DOLLARS = Value(_dollars, {"type": "number", "minimum": 0})
DURATION = Value(_nanoseconds, {"type": "string", "pattern": f"^(?:{_AMOUNT})+$"})
TRUE = Value(_true, {"const": True})
