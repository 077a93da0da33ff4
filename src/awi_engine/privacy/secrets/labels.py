"""What a name says of its value, and what a value says of itself."""

from enum import IntEnum
from functools import lru_cache

from awi_engine.privacy.spans import pattern


class Label(IntEnum):
    NONE = 0
    FAINT = 1  # `key`, `OPENAI_KEY`: a secret if it looks generated
    WEAK = 2  # `token`, `pwd`: a secret unless it is a plain word
    STRONG = 3  # `password`, `api_key`: a secret unless it is code or a placeholder


KINDS_OF_KEY = (
    "api", "access", "private", "account", "signing", "encryption", "license", "subscription", "master", "secret",
    "auth", "shared",
)  # fmt: skip

# On a name's words, in lower case, each followed by a blank.
_STRONG = rf"""
    (?: passw(?:or)?d | pass\ ?phrase | pass\ ?code | (?<!un)secret | credentials? | authorization
      | (?:{"|".join(KINDS_OF_KEY)})\ ?keys? | (?:access|auth|api|refresh|bearer|session|bot|private|id)\ ?token
      | (?:db|pg|ssh|store|key|require|smtp|mysql|redis|admin|root|user|bind|become|sudo|ftp|mail|wifi)\ ?(?:pass|pwd?)
      | masterauth | t?otp\ ?seed | seed\ ?phrase
    ) \d*+\ """
_WEAK = r"(?:token | (?<![a-z])(?:pass|pwd?|psk|auth|creds?|jwt|bearer|secrets|passwords)) \d*+\ "
_FAINT = r"(?:key | (?<![a-z])(?:sig|signature|pat|salt|(?:session|sess)\ ?id)) \d*+\ "
_NO_CREDENTIAL = r"""
    (?<![a-z]) (?:
        (?:public|pub|primary|foreign|sort|cache|partition|idempotency|object|row|routing|lookup|unique|hash|s3|host
          |group|dedupe?|item|index|file|storage|gpg|publishable|function|method|thinking|thought)\ (?:key|signature)
      | (?:first|last|next|prev|page|eos|bos|pad|unk|sep|cls|mask|stop|start|end|per|cancellation|continuation)\ token
      | (?:to|first|second|single|forward|backward|render|by|proxy)\ pass | old\ pwd | tiktoken
    )\ """
_ABOUT = frozenset(
    "file files filename path dir folder name names url uri endpoint host port type kind count counts length len size "  # noqa: SIM905
    "min max limit usage budget cost policy field input prompt label hint ref env var header prefix ttl timeout expiry "
    "expires expiration at in enabled required error version arn mode method provider manager helper store stdin "
    "seconds secs ms minutes hours days details index pattern regex format algorithm scheme source status "
    "encode decode mgr callback "
    "py js jsx ts tsx go rs rb java kt c h cc cpp cs php sh md txt json yaml yml toml html css vue tf".split()
)
_SAME = frozenset("value data base b64 base64 hex string str text plain confirm confirmation new old prod dev".split())  # noqa: SIM905


@lru_cache(maxsize=4096)
def label_of(name: str) -> Label:
    words = " ".join(pattern(r"[A-Z]?[a-z]++\d*+ | [A-Z]+(?![a-z])\d*+ | \d++").findall(name[-96:])).lower() + " "
    if pattern(_NO_CREDENTIAL).search(words):
        return Label.NONE
    for label, source in ((Label.STRONG, _STRONG), (Label.WEAK, _WEAK), (Label.FAINT, _FAINT)):
        if found := list(pattern(source).finditer(words)):
            after = words[found[-1].end() :].split()
            if after and after[-1] in _ABOUT:
                return Label.NONE
            if after[-1:] == ["id"]:
                return Label.FAINT if label is Label.STRONG else Label.NONE
            if name.isupper() and not after and found[-1].start() and label is Label.WEAK and "auth" not in words:
                return Label.STRONG  # GITHUB_TOKEN
            same = name.isupper() or all(word in _SAME or word.isdigit() for word in after)
            return label if same else Label(label - 1)
    return Label.NONE


_PLACEHOLDER = r"""
    \[(?i:redacted).* | \$(?:[A-Z_][A-Z0-9_]*+|[A-Za-z_:]++|\d) | \$[{(].* | \{\{.*
  | (?:[#%:]?\{[A-Za-z_.\[\]'"]*+(?:![rs])?\}?)++ | \{[\w.]++\(.*
  | <[A-Za-z_ .-]*+>? | %[a-z] | %\(\w++\)s | %[A-Z_]++% | [*•.…xX_:-]++ | \$
  | (?:YOUR(?:_[A-Z]++)*?_(?:KEY|TOKEN|SECRET|PASSWORD)(?:_HERE)?)
"""
_LOCATION = r"""
    (?:~|\.\.?)/\S*+ | /(?:Users/|[a-z][a-z0-9_.-]*+(?:/|\Z))[\w./@ -]*+ | [A-Za-z]:[\\/].* | [a-z][a-z+]*+://.*
  | [\w./-]+\.(?:json|pem|key|txt|ya?ml|env|p12)
"""
# A digit, symbols between letters, or cases that take turns. It starts at the rare character, which is quick to find.
_MIXED = r"""[\d!@\#$%^&*+~A-Z] (?: (?<=\d) | (?<=[A-Za-z][!@\#$%^&*+~]) [!@\#$%^&*+~]*+ [A-Za-z]
    | (?<=[a-z][A-Z]) [A-Z]? (?:[a-z]{1,2}[A-Z]{1,2}){3} )"""
_LONG_RUN = r"(?:[a-z]{0,19}+[^a-z]++)*[a-z]{20}"


def is_placeholder(value: str) -> bool:
    """`$PASSWORD`, `<your key>`, `****`, or a mask."""
    return not value or bool(pattern(_PLACEHOLDER).fullmatch(value))


def is_location(value: str) -> bool:
    """A path or URL, which says where a secret is. One inside a URL is found by its place."""
    return bool(pattern(_LOCATION).fullmatch(value))


def looks_chosen(value: str) -> bool:
    """One word that no prose or identifier would have: `hunter2`, `p@ssword`, `xKqTzLmWvB`."""
    if len(value) < 6 or not pattern(r"(?=[^A-Za-z]*+[A-Za-z])\S++ | \d{8,}+").fullmatch(value):
        return False
    telling = pattern(_MIXED).search(value, 0, 256) or pattern(_LONG_RUN).match(value, 0, 256)
    return bool(telling) and not is_location(value)


def looks_generated(value: str) -> bool:
    if len(value) < 16 or not pattern(r"\d").search(value, 0, 256):
        return False
    if not pattern(r"(?:base64:)?[\w+/=.~-]++").fullmatch(value) or is_location(value):
        return False
    # Letters and digits take turns, as they do in no name.
    return len(pattern(r"[A-Za-z]\d | \d[A-Za-z]").findall(value, 0, 256)) >= 4


def is_secret(value: str, label: Label) -> bool:
    """For a value that is known to be data, not code."""
    if not label or is_placeholder(value):
        return False
    if label is Label.STRONG:
        return not is_location(value)
    return looks_chosen(value) if label is Label.WEAK else looks_generated(value)
