"""What is fresh on every call, and so no difference between two results: durations, ids, times and nonces."""

import re
from functools import lru_cache

_LONGEST_SEARCHED = 500_000  # characters; longer texts are compared as they stand
_MASK = "\0"

# A time, a duration or an id, by its own form. Each starts with a digit or a hexadecimal letter.
_BY_FORM = r"""
    [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}
  | 0x[0-9a-f]{9,16}
  | \d{4}[-/]\d\d[-/]\d\d[T\ ]\d\d:\d\d:\d\d(?:[.,]\d++)?Z?
  | \d\d?:\d\d:\d\d(?:[.,]\d++)?
  | (?:\d++h\ ?)?\d++m\ ?\d++(?:\.\d++)?s
  | \d++\.\d++\ ?(?:s|secs?|seconds)
  | \d++(?:\.\d++)?\ ?(?:ms|[µu]s|ns|milliseconds)
"""
_BY_PREFIX = r"""
    (?:call|toolu|msg|req|resp|chatcmpl)[_-](?=[A-Za-z_]{0,40}\d)\w{8,}+
  | (?:in|took|after)\ \d++\ ?(?:s|secs?|seconds?)
  | tmp(?=[a-z_]{0,7}\d)[a-z0-9_]{8} | pytest-\d++
"""
_VALUE = r"""\\?["']?\ ?[:=]\ ?\\?["']?(?=[\w.:+/-]{0,40}\d)[\w.:+/-]++"""
_BY_NAME = rf"""
    (?=[CDEILNPRSTWcdeilnprstw])(?i: (?:request|req|trace|span|correlation|chunk|ray|invocation|execution)[\ _-]?id
       | nonce | pid | (?:random[\ _-])?seed | timestamp\w{{0,12}} | (?:duration|elapsed|latency|took)\w{{0,12}}
       | (?:execution|response|wall)[\ _-]?time\w{{0,8}} ){_VALUE}
"""
_NOISE = rf"\b(?:(?=[0-9a-f])(?:{_BY_FORM})\b|(?:{_BY_PREFIX})\b|{_BY_NAME})"
_MINTED = rf"\b(?:\w{{0,40}}(?:_id|Id|ID|_at|At)|id|ts|sid|uuid){_VALUE}"
_PLACES = r"\bline\ \d++|(?<=\w):\d++|\b0x[0-9a-fA-F]++"
_COLOUR = r"\x1b\[[0-9;?]*+[A-Za-z]"
_WRAPPER_TAGS = r"</?(?:output\w{0,5}|returncode|exception|warning|error|stdout|stderr|tool_use_error)>"
_FEWEST_LETTERS = 11


@lru_cache(maxsize=16)  # a loop brings one text again and again
def without_noise(text: str, *, mints_ids: bool = False) -> str:
    """`mints_ids`: it is the receipt of a call that makes something, so that any id in it is fresh as well."""
    if len(text) > _LONGEST_SEARCHED:
        return text
    return _masked(f"{_NOISE}|{_MINTED}" if mints_ids else _NOISE, text)


@lru_cache(maxsize=16)
def without_places(text: str) -> str:
    """An error less what an unrelated edit moves: line numbers, addresses, colours and white space."""
    return " ".join(_masked(_PLACES, without_noise(re.sub(_COLOUR, "", text))).split())


def _masked(pattern: str, text: str) -> str:
    """Whatever is masked has a digit and lies within a line, so most lines need no search."""
    mask, has_digit = re.compile(pattern, re.VERBOSE | re.ASCII).sub, re.compile("[0-9]").search
    lines = text.split("\n")
    masked = {line: mask(_MASK, line) for line in filter(has_digit, set(lines))}
    return "\n".join(map(masked.get, lines, lines))


def without_wrappers(text: str) -> str:
    """Less the tags in which a harness wraps a command's output."""
    return re.sub(_WRAPPER_TAGS, "", text) if "<" in text else text


def says_something(text: str) -> bool:
    """Whether more than a word or two is left of it."""
    return re.match(rf"(?:[\W\d_]*+[^\W\d_]){{{_FEWEST_LETTERS}}}", without_wrappers(text)) is not None
