"""Finds credentials in free text.

Every pattern starts with a literal and is bounded or possessive, so a search is linear and runs near `str.find` speed.
"""

import re
from collections.abc import Callable, Iterable, Iterator

Span = tuple[int, int]
_STRIDE, _OVERLAP = 1 << 20, 1 << 16  # characters

KINDS_OF_KEY = (
    "api", "access", "private", "account", "signing", "encryption", "license", "subscription", "master"
)  # fmt: skip

# Shapes that give a key away wherever it stands, by the prefix that each begins with.
_KEY = r"[A-Za-z0-9_\-]"
_SHAPES = {
    "sk-": rf"{_KEY}{{16,}}+",
    "sk_": r"(?:live_|test_)?[A-Za-z0-9]{16,}+",
    "rk_": r"(?:live|test)_[A-Za-z0-9]{16,}+",
    "whsec_": r"[A-Za-z0-9+/=]{16,}+",
    "gh": r"[pousr]_[A-Za-z0-9]{20,}+",
    "github_pat_": r"\w{20,}+",
    "glpat-": rf"{_KEY}{{16,}}+",
    "xox": rf"[abeoprs]-{_KEY}{{10,}}+",
    "xapp-": rf"{_KEY}{{16,}}+",
    "xai-": r"[A-Za-z0-9]{24,}+",
    "gsk_": r"[A-Za-z0-9]{20,}+",
    "hf_": r"[A-Za-z0-9]{24,}+",
    "npm_": r"[A-Za-z0-9]{30,}+",
    "pypi-": rf"{_KEY}{{40,}}+",
    "pplx-": r"[A-Za-z0-9]{24,}+",
    "tvly-": rf"{_KEY}{{20,}}+",
    "lsv2_": r"\w{20,}+",
    "r8_": r"[A-Za-z0-9]{24,}+",
    "dop_v1_": r"[a-f0-9]{32,}+",
    "AKIA": r"[A-Z0-9]{16,}+",
    "ASIA": r"[A-Z0-9]{16,}+",
    "AIza": rf"{_KEY}{{30,}}+",
    "ya29.": rf"{_KEY}{{20,}}+",
    "SG.": rf"{_KEY}{{16,64}}+\.{_KEY}{{16,}}+",
    "eyJ": rf"{_KEY}{{6,}}+(?:\.{_KEY}{{6,}}+\.{_KEY}*+|(?P<no>))",
}
_SHAPED = [(prefix, re.compile(re.escape(prefix) + rest)) for prefix, rest in _SHAPES.items()]
_ESCAPE_BEFORE = re.compile(r"(?:\\[nrt]|%[0-9A-F]{2}|\[[0-9;]{0,8}m)\Z")

# What follows a credential's name: the rest of the name, `=` or `:` (or a blank, after a flag), and the value.
# A quote with a blank or a bracket after it closes a string, as in input("Password: "), and opens no value.
_VALUE = r"""
    (?:(?:bearer|basic|token|digest)\ ++)?
    (?: (?P<slash>\\{1,7}+)["'] (?![ )]|,\ ) (?P<a>(?:[^\\\n]|\\++(?!["']))*+)
      | " (?![ )]|,\ ) (?P<b>(?:[^"\\\n]|\\.)*+)
      | ' (?![ )]|,\ ) (?P<c>(?:[^'\\\n]|\\.)*+)
      | (?P<bare>(?:[^\s"'\\&;,)}\]<`]|[&;,)}\]<](?=[^\s"'\\,)}\]/])(?![\w.-]{1,40}=))++)
    )"""
_ASSIGNED = r"""[\w.-]{0,32}+ (?:\\{0,7}+["'])?+ \]?+ [ \t]{0,8}+ (?:=>|:=|=(?!=)|:(?!:)|(?P<blank>(?<=[ ])))
    [ \t]{0,8}+ (?:(?:str|string)\ =\ )?+"""
_NAMES = {
    "passw": "or?d|d",
    "passphrase": "",
    "pass": r"(?<=_pass)(?<!_to_pass)(?![a-z])",
    "pwd": r"(?<!oldpwd)(?!=/)(?=\W{0,2}[=:])",
    "secret": "(?!ar)",
    "token": r"(?<!first_token)(?!s|iz|[_.-]?(?:count|usage|limit|type|budget|url|endpoint|detail))",
    "key": "|".join(rf"(?<={word}{gap}key)" for word in KINDS_OF_KEY for gap in ("", "[ _.-]"))
    + r"|(?<=[?&]key)(?==)|(?<=_key)(?=\W?=\W?[\w+/-]{20})",
    "credential": "",
    "auth": r"orization|(?![\w.-])(?=\W{0,2}=)",
    "sig": r"(?<=[?&]sig)(?==)|nature(?==)",
}
_NAMED = [(name, re.compile(f"{name}(?:{rest}){_ASSIGNED}{_VALUE}", re.X)) for name, rest in _NAMES.items()]
_FLAG_BEFORE = re.compile(r"(?:^|\s)--?[\w-]*\Z")
_STRONG_NAME = re.compile(r"passw|passphrase|key")
_NO_SECRET = re.compile(
    r"(?:str|string|int|bool|boolean|bytes|none|null|nil|true|false|undefined|any|required|optional|is|was)[.:]?\Z"
    r"|\[redacted|\$[{(]|\$[a-z_]+\Z|[{<\[(-]|[a-z_][\w.]*[(\[]|\*+\Z"
    r"|%[a-z]\Z|[a-z_]++\.[a-z_.]*(?:token|key|password|secret)\Z"  # a format's verb; a field, as in config.api_key
)
_SAID = re.compile(r"(?:(?:is|was):? ++)?[\"'`]?([^\s\"'`\\]*\d[^\s\"'`\\]*)")

# In lower-cased text; group 1 is the secret.
_PLACED = [
    (trigger, re.compile(pattern))
    for trigger, pattern in {
        "://": r"://[^\s/:@\"']{0,128}+:([^\s/\"'\\]{1,256})@",
        "bearer ": r"bearer ++((?=[a-z]{0,19}[^a-z\s.,\"'`]|[a-z]{20})[\w.~+/=-]{8,}+)",
        "cookie": r"cookie(?:\\?[\"'])?+:[ \t]*+(?:\\?[\"'])?+([^\s=\"'\\]{1,128}+=[^\r\n\"'\\]++)",
        " -u": r" -u ?[\"']?[^\s:\"']{1,128}+:([^\s\"'\\]*[a-z][^\s\"'\\]*+)",
        "--user": r"--user[ =][\"']?[^\s:\"']{1,128}+:([^\s\"'\\]*[a-z][^\s\"'\\]*+)",
        "mysql": r"mysql[^\n|;&]{0,200}? -p[\"']?([^\s\"'\\]++)",
        "sshpass": r"sshpass -p ?[\"']?([^\s\"'\\]++)",
        "docker login": r"docker login[^\n|;&]{0,200}? -p [\"']?([^\s\"'\\]++)",
        "hooks.slack.com": r"hooks\.slack\.com/\w{1,16}/([\w/]{16,}+)",
        "private key": r"private key(?: block)?-----((?:[^-]|-(?!----))++)(?=-----end|\Z)",
    }.items()
]


def find_secrets(text: str) -> list[Span]:
    """Where the credentials are, in order and without overlaps.

    A long text is searched in overlapping windows, as one search of it all would hold up every other thread.
    """
    if len(text) <= _STRIDE + _OVERLAP:
        return _find_all(text)
    spans: list[Span] = []
    for at in range(0, len(text), _STRIDE):
        found = _find_all(text[at : at + _STRIDE + _OVERLAP])
        runs_on = any(start < _STRIDE + _OVERLAP // 2 < end - _OVERLAP // 4 for start, end in found)
        spans += [(at + start, at + end) for start, end in (_find_all(text[at:]) if runs_on else found)]
        if runs_on:  # a secret so long that the next window would not see it whole
            break
    return merged(spans)


def _find_all(text: str) -> list[Span]:
    lowered = text.replace("\u0130", "i").lower()  # the one letter whose lower case is longer
    spans = [*shaped_keys(text), *_named(lowered)]
    for trigger, pattern in _PLACED:
        if trigger in lowered:
            spans += [found.span(1) for found in pattern.finditer(lowered) if not found[1].startswith("[redacted")]
    return merged(spans)


def merged(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def replaced(text: str, spans: Iterable[Span], stand_in: Callable[[str], str]) -> str:
    """`spans` are in order, and do not overlap."""
    pieces: list[str] = []
    at = 0
    for start, end in spans:
        pieces += text[at:start], stand_in(text[start:end])
        at = end
    return "".join(pieces) + text[at:] if pieces else text


def shaped_keys(text: str) -> Iterator[Span]:
    """The keys that their own shape gives away, in no order."""
    for prefix, pattern in _SHAPED:
        if prefix in text:
            for found in pattern.finditer(text):
                start = found.start()
                starts_word = not text[start - 1 : start].isalnum() or _ESCAPE_BEFORE.search(
                    text, max(0, start - 10), start
                )
                if starts_word and found.lastgroup != "no":
                    yield found.span()


def _named(text: str) -> Iterator[Span]:
    for name, pattern in _NAMED:
        at = 0 if name in text else len(text)
        while found := pattern.search(text, at):
            span = _value(name, found)
            if span:
                yield span
            # A value that is no secret may hold the name of one.
            at = span[1] if span else max(found.start(found.lastgroup or 0), found.end() - 64)


def _value(name: str, found: re.Match[str]) -> Span | None:
    text, group = found.string, found.lastgroup or "bare"
    value = found[group]
    if found["blank"] is not None and not _FLAG_BEFORE.search(text, max(0, found.start() - 32), found.start()):
        # Prose, as in "my password is hunter2": only a word with a digit in it is taken for the secret.
        said = _SAID.match(text, found.start(group), found.start(group) + 512)
        least = 6 if _STRONG_NAME.match(name) else 16
        return said.span(1) if said and len(said[1]) >= least and not said[1].startswith("[redacted") else None
    if not value or value.startswith("[redacted") or (group == "bare" and _NO_SECRET.match(value)):
        return None
    return None if name == "token" and len(value) < (8 if value.isdigit() else 5) else found.span(group)
