"""What is fresh on every call, and so no difference between two results: durations, ids, times and nonces."""

import re
from functools import lru_cache

from awi_engine.core.values import without_colours

_LONGEST_SEARCHED = 500_000  # characters; longer texts are compared as they stand
_MASK = "\0"

_TIME = r"""
    \d{4}[-/]\d\d[-/]\d\d[T\ ]\d\d[:_-]\d\d(?:[:_-]\d\d(?:[.,_]\d++)?)?Z?
  | \d\d?:\d\d(?::\d\d(?:[.,]\d++)?|\ min|<\d\d:\d\d)
  | 1[6-9]\d{8}(?:\d{3}|\.\d++)?
"""
# A rate is what a benchmark was run for, and the time that is left is news of a job.
_DURATION = r"""
    (?: (?:\d++h\ ?)?\d++m\ ?\d++(?:\.\d++)?s | \d{1,3}s
      | \d++(?:\.\d++)?(?:\ ?(?:secs?|seconds?|ms|[µμu]s|ns|milliseconds|it/s)|\ s) | \d++\.\d++s
    ) (?!/|\ remaining|\ left)
"""
_ID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12} | 0x[0-9a-f]{9,16}"
_BY_PREFIX = r"""
    (?:call|toolu|msg|req|resp|chatcmpl)[_-](?:(?=[A-Za-z_]{0,40}\d)\w{6,}+|[A-Za-z]{20,}+)
  | (?<=/)tmp(?:[a-z0-9_]{8}|\.\w{6,10}) | (?:pytest-|go-build|node:)\d++
"""
_IS = r"""\\?["']?\ ?[:=]\ ?\\?["']?"""
_NUMBERED = r"(?=[\w.:+/-]{0,40}\d)[\w.:+/-]++"
_BY_NAME = rf"""
    (?i: (?: (?:request|req|trace|span|correlation|chunk|ray|invocation|execution|search|(?:tool_?)?call)[\ _-]?id
           | nonce ) (?:{_IS}(?:{_NUMBERED}|[a-z]{{8,}}+) | \ {_NUMBERED})
       | (?:pg?id|(?:random[\ _-])?seed) (?:{_IS}|\ ) \d++
       | (?: timestamp\w{{0,12}} | (?:duration|elapsed|took)\w{{0,12}} | latency(?:_?ms)? | retry[\ _-]?after
           | (?:execution|response|wall|processing|query|search|server)[\ _-]?time\w{{0,8}}
           | (?:generated|fetched|retrieved|checked)_?at ) {_IS}{_NUMBERED}(?:\ ?m?s)? )
"""
_NOISE = rf"\b(?:(?=[0-9a-fA-F])(?:{_ID}|{_TIME}|{_DURATION})|(?=[a-zA-Z])(?:{_BY_PREFIX}|{_BY_NAME}))\b"
# In an answer these could be what was asked for: a commit, a checksum, the next item of a queue.
_ANY_ID = rf"""
    \b(?:\w{{0,40}}(?:_id|Id|ID|_at|At)|id|ts|sid|uuid|time){_IS}{_NUMBERED}
  | \b(?=[A-Za-z]{{0,40}}\d)(?=\d{{0,40}}[A-Za-z])[A-Za-z0-9]{{8,}}+\b | \b\d{{9,}}+\b
  | (?:\#|\b[A-Z]{{2,10}}-|://[^\s"]{{1,200}}/)\d++[\w.]*+ | (?<=\d):\d{{5}}\b
"""
_PLACES = r"\bline\ \d++ | (?<=\w):\d++ | (?<=\w)\(\d++,\d++\) | ^[\ >]*+\d++\ ?[|│] | \b0x[0-9a-fA-F]++"
_MAY_HAVE_NOISE = r"[0-9]|[Ii][Dd]\b|nonce|/tmp"
_WRAPPER_TAGS = r"</?(?:output\w{0,5}|returncode|exception|warning|error|stdout|stderr|tool_use_error)>"


@lru_cache(maxsize=16)  # a loop brings one text again and again
def without_noise(text: str, *, any_id: bool = False) -> str:
    """`any_id`: it is an error, or the receipt of a call that makes something, so whatever looks like an id is new."""
    if len(text) > _LONGEST_SEARCHED:
        return text
    lines = without_colours(text).replace("\\n", "\n")  # a text within JSON has its line breaks escaped
    return _masked(f"{_NOISE}|{_ANY_ID}" if any_id else _NOISE, lines)


@lru_cache(maxsize=16)
def without_places(text: str) -> str:
    """An error less what an unrelated edit moves: line numbers, addresses, colours and white space."""
    return " ".join(_masked(_PLACES, without_noise(text)).split())


def _masked(pattern: str, text: str) -> str:
    """Whatever is masked lies within a line, and most lines plainly have none of it."""
    mask, may_have = re.compile(pattern, re.VERBOSE | re.ASCII).sub, re.compile(_MAY_HAVE_NOISE).search
    lines = text.split("\n")
    masked = {line: mask(_MASK, line) for line in filter(may_have, set(lines))}
    return "\n".join(map(masked.get, lines, lines))


def without_wrappers(text: str) -> str:
    """Less the tags in which a harness wraps a command's output."""
    return re.sub(_WRAPPER_TAGS, "", text) if "<" in text else text


def has_letters(text: str, least: int) -> bool:
    """Besides a harness's tags."""
    return re.match(rf"(?:[\W\d_]*+[^\W\d_]){{{least}}}", without_wrappers(text)) is not None
