"""Credentials that their place gives away: in a URL, a header, a key file, a statement or a Kubernetes Secret."""

from collections.abc import Iterator

from awi_engine.privacy.secrets.labels import is_placeholder, is_secret, label_of, looks_chosen, looks_generated
from awi_engine.privacy.spans import Span, pattern

_STRING = r"""\\?["']([^"'\\\n]{1,256}+)"""
_ARGUMENT = r"[^,()\n]{1,200}+,\s{0,40}+"
_SECOND_ARGUMENT = _ARGUMENT + _STRING
# In lower-cased text, by a literal that each needs. The last group that matched is the secret.
_PLACES = {
    # A password may hold an `@` or a `/` that nobody escaped. What follows a port is a path.
    "://": r"""://[^\s/:"'\[]{0,128}+: (?: ([^\s/"'\\]{1,256})@
        | (?!\d{1,5}[/?\#,]|[$\{]) ([^\s"'\\@]{1,256}+)@(?=[\w\[]) )""",
    "@tcp(": r":([^\s:\"'@]{1,128}+)@tcp\(",
    "bearer ": r"bearer[ ]++((?=[a-z]{0,19}[^a-z\s.,\"'`-]|[a-z-]{20})[\w.~+/=-]{8,}+)",
    "cookie": r"""cookies?(?:\\?["'])?+\]?[ ]?(?:[:=]|,(?=[ ]?\\?["']))[ \t]*+(?:\\?["'])?+
        ([^\s="'\\(]{1,128}+=[^\r\n"'\\]++)""",
    "hooks.slack.com": r"hooks\.slack\.com/\w{1,16}/([\w/]{16,}+)",
    "/api/webhooks/": r"/api/webhooks/\d{8,24}/([\w-]{16,}+)",
    "telegram.org/bot": r"telegram\.org/bot(\d{5,16}:[\w-]{16,}+)",
    "private key": r"begin[a-z0-9 ]{1,24}?private[ ]key(?:[ ]block)?-----((?:[^-]|-(?!----))++)(?=-----end|\Z)",
    "private-lines": r"private-lines:[ ]\d++\s++((?:[a-z0-9+/=]++\r?\n)++)",
    "identified ": rf"identified[ ](?:with[ ]\w{{1,40}}[ ])?by[ ](?:{_STRING}|([\w$\#]{{4,64}}+)(?=;))",
    "set password": rf"set[ ]password(?:[ ]for[ ]\S{{1,100}}+)?[ ]?=[ ]?(?:password\()?{_STRING}",
    "mnemonic": r"mnemonic[\"'\\]{0,2}+[ ]?[=:][ \"'\\]{0,3}+((?:[a-z]{3,8}+[ ]){11,23}[a-z]{3,8}+)",
    "jdbc:oracle": r"jdbc:oracle:\w{1,8}+:\w{1,64}+/([^\s@\"']{1,128}+)@",
    "/incomingwebhook/": r"/incomingwebhook/([\w/-]{16,}+)",
    "getconnection(": rf"getconnection\({_ARGUMENT}{_SECOND_ARGUMENT}",
    "mysqli": rf"mysqli(?:_connect)?\({_ARGUMENT}{_SECOND_ARGUMENT}",
    "new pdo(": rf"new[ ]pdo\({_ARGUMENT}{_SECOND_ARGUMENT}",
    "jwt.": rf"jwt\.(?:sign|verify|encode|decode)\((?:\{{[^{{}}]{{0,200}}+\}})?[^,()\n]{{0,100}}+,\s{{0,40}}+{_STRING}",
    "auth": rf"auth(?:[ ]?=[ ]?|(?<!_auth))\({_SECOND_ARGUMENT}",
    "login(": rf"login\({_SECOND_ARGUMENT}",
    "credential": rf"credentials?\({_SECOND_ARGUMENT}",
    ":5432:": r":5432:[\w*-]{1,64}+:[\w*.@-]{1,64}+:([^\s\"']++)",  # .pgpass
}
_USER_ALONE = r"""://([^\s/:@"']{16,256}+):?@"""
_SECRET_DATA = r"(?m:^(?P<indent>[ +]{0,40}+)(?:data|stringData):[ \r]*+\n(?P<body>(?:(?P=indent)[ ][^\n]*+\n?)++))"
_SECRET_VALUE = r"""(?m:^[ +]++(?:[\w.-]++:[ ]++(?![|>])["']?|(?![\w.-]++:|\#))([^\r\n"']++))"""
# An item of `env` whose value stands before its name. `labelled` finds the other order.
_VALUE_FIRST = r"""
    value (?:(?<=-[ ]value)|(?<=\{value)|(?<=\{[ "']value)) ["']?+:[ ]{1,40}+
    (?: [|>][+-]?[ \r]*+\n (?P<indent>[ +]++) (?P<block>[^\r\n]*+(?:\r?\n(?P=indent)[^\r\n]*+){0,200}+)
      | "(?P<double>(?:[^"\\\n]|\\.){1,4096}+)" | '(?P<single>(?:[^'\n]|''){1,4096}+)'
      | (?P<bare>(?:[^\s,\\]{1,64}+|[ ]++(?=[^\s\#])|,(?![ ]?["']?name)|\\(?![rn])){1,64}+) )
    (?:[ ]++\#[^\n]{0,200}+)?+ (?:[\s,+]|\\[rn]){1,80}+ ["']?+name["']?+:[ ]{1,40}+["']?+(?P<name>[\w.-]{1,96}+)"""


def placed(text: str, lowered: str) -> Iterator[Span]:
    for trigger in [trigger for trigger in _PLACES if trigger in lowered]:
        if trigger == "://" and "@" not in text:
            continue
        for found in pattern(_PLACES[trigger]).finditer(lowered):
            start, end = found.span(found.lastindex or 0)
            is_name = trigger in ("login(", "credential") and not looks_chosen(text[start:end])
            if not is_name and not is_placeholder(text[start:end]):
                yield start, end
        if trigger == "://":
            yield from (found.span(1) for found in pattern(_USER_ALONE).finditer(text) if looks_generated(found[1]))
    if "kind: Secret" in text:
        yield from _kubernetes_secrets(text)
    if "value" in text and "name" in text:
        yield from _values_before_names(text)


def _values_before_names(text: str) -> Iterator[Span]:
    for found in pattern(_VALUE_FIRST).finditer(text):
        start, end = max(map(found.span, ("block", "double", "single", "bare")))
        if is_secret(text[start:end], label_of(found["name"])):
            yield start, end


def _kubernetes_secrets(text: str) -> Iterator[Span]:
    """Every value of a Secret is one, whatever its name."""
    start = 0
    for document in text.split("\n---"):
        end = start + len(document)
        if pattern(r"kind:[ ]Secret\b").search(document):
            for data in pattern(_SECRET_DATA).finditer(text, start, end):
                values = pattern(_SECRET_VALUE).finditer(text, *data.span("body"))
                yield from (found.span(1) for found in values if not is_placeholder(found[1]))
        start = end + len("\n---")
