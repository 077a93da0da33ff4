"""Keys that their own shape gives away, wherever they stand."""

import re
from collections.abc import Iterator

from awi_engine.privacy.spans import Span, pattern

_KEY, _ALNUM = r"[A-Za-z0-9_\-]", "[A-Za-z0-9]"
# What follows each prefix.
_SHAPES = {
    "sk-": rf"{_KEY}{{16,}}+",
    "sk_": rf"(?:live_|test_|(?=[A-Za-z]{{0,64}}+\d)){_ALNUM}{{16,}}+",
    "rk_": rf"(?:live|test)_{_ALNUM}{{16,}}+",
    "whsec_": r"[A-Za-z0-9+/=]{16,}+",
    "gh": rf"[pousr]_{_ALNUM}{{20,}}+",
    "github_pat_": r"\w{20,}+",
    "gl": rf"(?:pat|ptt|rt|dt|cbt|oas)-{_KEY}{{16,}}+|(?:sa|c)_[\w+/=]{{30,}}+",
    "xox": rf"[abceoprs]-{_KEY}{{10,}}+",
    "xapp-": rf"{_KEY}{{16,}}+",
    "xai-": rf"{_ALNUM}{{24,}}+",
    "gsk_": rf"{_ALNUM}{{20,}}+",
    "hf_": rf"{_ALNUM}{{24,}}+",
    "npm_": rf"{_ALNUM}{{30,}}+",
    "pypi-": rf"{_KEY}{{40,}}+",
    "pplx-": rf"{_ALNUM}{{24,}}+",
    "tvly-": rf"{_KEY}{{20,}}+",
    "nvapi-": rf"{_KEY}{{30,}}+",
    "lsv2_": r"\w{20,}+",
    "r8_": rf"{_ALNUM}{{24,}}+",
    "dop_v1_": r"[a-f0-9]{32,}+",
    "dapi": r"[a-f0-9]{32,}+",
    "dckr_pat_": rf"{_KEY}{{20,}}+",
    "lin_api_": rf"{_ALNUM}{{30,}}+",
    "ntn_": rf"{_ALNUM}{{30,}}+",
    "shp": r"(?:at|ca|pa|ss)_[a-fA-F0-9]{32,}+",
    "hvs.": rf"{_KEY}{{24,}}+",
    "AKIA": r"[A-Z0-9]{16,}+",
    "ASIA": r"[A-Z0-9]{16,}+",
    "AIza": rf"{_KEY}{{30,}}+",
    "ATATT": r"[\w=-]{40,}+",
    "GOCSPX-": rf"{_KEY}{{20,}}+",
    "AGE-SECRET-KEY-": r"[A-Z0-9]{40,}+",
    "ya29.": rf"{_KEY}{{20,}}+",
    "SG.": rf"{_KEY}{{16,64}}+\.{_KEY}{{16,}}+",
    "eyJ": rf"{_KEY}{{6,}}+(?:\.{_KEY}{{6,}}+\.{_KEY}*+|(?P<no>))",
}
_ESCAPE_BEFORE = r"(?:\\[nrt]|%[0-9A-F]{2}|\[[0-9;]{0,8}m)\Z"
_SLUG = r"[a-z]++(?:[-_](?:[a-z]{1,15}+\d{0,2}+|[A-Z][a-z]{1,14}+|[A-Z]{2,6}+|\d{1,8}+)){3,}+"  # a branch's name
SHORTEST_KEY = 15


def shaped_keys(text: str) -> Iterator[Span]:
    """In no order."""
    for prefix in [prefix for prefix in _SHAPES if prefix in text] if len(text) >= SHORTEST_KEY else ():
        for found in pattern(f"{re.escape(prefix)}(?:{_SHAPES[prefix]})").finditer(text):
            if found.lastgroup != "no" and _starts_word(text, found.start()) and not _is_slug(found[0]):
                yield found.span()


def _starts_word(text: str, at: int) -> bool:
    return not text[at - 1 : at].isalnum() or bool(pattern(_ESCAPE_BEFORE).search(text, max(0, at - 10), at))


def _is_slug(word: str) -> bool:
    return not word.startswith(("xox", "xapp", "sk-ant-", "sk-proj-")) and bool(pattern(_SLUG).fullmatch(word))
