"""Credentials that a name gives away: in assignments, flags, headers, config files, markup, source code and prose."""

import re
import string
from collections.abc import Iterator

from awi_engine.privacy.secrets.labels import Label, is_placeholder, is_secret, label_of, looks_chosen
from awi_engine.privacy.spans import Span, pattern

# Every name that `label_of` knows holds one of these.
_STEMS = {
    "pass": "", "pw": r"(?=d?\d*+[^a-z])", "secret": "", "token": "(?!s|iz)", "key": "(?!word|board|error)",
    "cred": "(?!it)", "auth": "(?!or[^i])", "sig": "(?:nature)?(?![a-z])", "psk": "", "jwt": "", "_pat": "(?![a-z])",
    "salt": "", "sess": r"(?:ion)?[_-]?id(?==)", "seed": "",
}  # fmt: skip

_QUOTE = r"""(?:\\{0,7}+["'`])"""
_GAP = r"(?:[ \t\r\n]|\\[nrt]){0,80}+"
# From inside a name to its value, in lower-cased text.
_TO_VALUE = rf"""
    [\w.-]{{0,48}}+ (?P<named>) (?P<closed>{_QUOTE})?+
    (?: (?P<pair>  # the name is itself a value, and the next member holds the secret
            (?:</\w{{1,16}}>)?+ [,;]?+ {_GAP} (?:\{{[^{{}}]{{0,200}}?)?
            (?: <(?:value|string)> | --value[ =]
              | {_QUOTE}?+ (?:parameter)?(?:value|default) {_QUOTE}?+ [ \t]{{0,40}}+[:=][ \t]{{0,40}}+ ) )
      | (?:\[\d{{0,4}}\]|\]|\*\*)?+
        (?: (?::[ ]?|[ ]) &?(?:'static[ ])?(?:str|string|bytes|secretstr|optional|final)[\w\[\]|? ]{{0,24}}?(?=[ ]?=) )?
        [ \t]{{0,80}}+ (?P<sign> =>|:=|[?+]=|<-|[=!]==?|=|:-(?=[^\s}}]{{1,200}}\}})|:(?!:)(?:\*\*(?=[ ]))? )
        [ \t]{{0,80}}+
      | (?P<cell> [ ]{{1,40}}+\|[ ]{{1,40}}+ ) (?=\S{{1,200}}+[ ]{{1,40}}+\|)
      | (?P<part> (?(closed) \r?\n\r?\n | (?!) ) )  # of a multipart form
      | (?P<element> (?:[ ][^<>\n]{{0,200}}+)?> {_GAP} (?:<!\[cdata\[)?+ ) (?=[^<\s][^<\n]{{0,4096}}+{_GAP}</)
      | (?P<argument> (?(closed) \)?+(?:,|\.(?:fill|type|send_?keys)\() | \( ) {_GAP} ) (?=[bru@]?{_QUOTE})
      | (?P<blank> [ \t]{{1,80}}+ (?:(?:for[ ]\S{{1,40}}+[ ])?(?:is|was|to):?[ ]++)?+ ) (?![a-z]{{1,5}}[ ]|-) (?=\S)
    )"""
_IN_NAME = string.ascii_letters + string.digits + "_.-"
_JUDGED = 400  # characters

# A quote with a blank or a bracket after it closes a string, as in input("Password: "), and opens no value.
_QUOTED = r"""
    (?:[bBrRuUfFLN@$]|[bB][rR]|[rR][bB])?
    (?: \"{3} \s*+ (?P<a>(?:[^"]++|"(?!""))*+) | '{3} \s*+ (?P<b>(?:[^']++|'(?!''))*+)
      | \\{1,7}+["'] (?![ )]|,\ ) (?P<c>(?:[^\\\n]++|\\++(?!["']))*+)
      | " (?![ )]|,\ ) (?P<d>(?:[^"\\\n]++|\\.)*+)
      | ' (?![ )]|,\ ) (?P<e>(?:[^'\\\n]++|\\.|''(?=\w))*+)
      | ` (?![\s),.]) (?P<f>[^`\n]*+) (?=`)
      | [“‘] (?P<g>[^”’\n]{1,256}+)
      | &quot; (?P<h>[^&\n]*+)
    )"""
_BARE = r"""(?: [^\s"'\\&;,)}\]<`]++ | [&;,)}\]<]++(?=[^\s"'\\/`.])(?![\w.-]{1,40}=)
    | \\[^\snrt"'\\] | ["'](?=\w++(?:\s|\Z)) )++"""
# The commonest value, which opens no string, block, call, field or scheme, so that none need be tried.
_PLAIN = r"(?!(?i:new|bearer|basic|token|digest)[ ])\w[\w+/=-]*+(?!\S)"
_SCHEME = r"(?i:bearer|basic|token|digest)[ ]++"
_ANY_SCHEME = r"(?:[A-Za-z][A-Za-z-]{1,19}+|AWS4-[A-Z0-9-]++)[ ]++(?=[^\s-])"
_PARAMETERS = r"""[\w-]++=(?:\\?"[^"\n]*+"|[^\s,"']++)(?:,[ ]?[\w-]++=(?:\\?"[^"\n]*+"|[^\s,"']++))++"""
_BLOCK = r"(?:[|>][+-]?\d?[ \t]*+)?\r?\n(?P<indent>[ \t]++)(?P<lines>[^\n]*+(?:\n(?P=indent)[^\n]*+)*+)"
_KEYWORD = r"""(?i:
    str|string|int|number|bool|boolean|bytes|none|null|nil|true|false|yes|no|undefined|any|required|optional|object
  | await|new|not|lambda|function|async|self|this|text|varchar|secretstr|missing|invalid|expired|unset|empty|set
  | denied|failed|incorrect|read|write|include|omit|same-origin|inherit|[\W_]++
)\)*+[.:!?]?"""
_CALL = r"[&*]?[A-Za-z_$][\w$]*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*+!?[(\[<{]"
_CLOSED_CALL = (
    r"""(?:[^\n]{0,200}?[)\]>}](?![A-Za-z0-9])|["'\\]|[^\n]{0,200}?[,(\[{][ \t]*+(?:\n|\Z)|[ \t]*+(?:\n|\Z))"""
)
_WRAPPER = (
    r"(?:new[ ])?(?:\[\]byte|(?:\w{1,20}\.)?(?i:secret\w{0,8}|str|string|string::from|some|bytes|buffer\.from))\("
    r"""|Field\((?:default=)?(?=["'])"""
)
_FALLBACK = r"[^\n]{0,120}?[ ](?:or|\|\||\?\?|\?:)[ ]"
_FIELD = r"[&*]?[A-Za-z_][A-Za-z_]*+\d?(?:(?:\??\.|::|->)[A-Za-z_]++\d?)++!?"
_SETTER = r"(?i:(?:set|with|\.)_?password)\Z"
_ABOUT_FLAG = r"(?:option|flag|argument|parameter|switch)s?[.,:]?"
_WORDS = r"[^\n\"\\\#]{0,200}+"
_PROSE = (
    r"(?i:\b(?:the|an?|of|to|for|is|are|was|be|not|or|and|if|in|with|must|should|your|no|has|used|this|that)\b|[:(])"
)


def labelled(text: str, lowered: str) -> Iterator[Span]:
    for stem in [stem for stem in _STEMS if stem in lowered]:
        search, at = pattern(stem + _STEMS[stem] + _TO_VALUE).search, 0
        while found := search(lowered, at):
            start, at = _start_of_name(text, found.start()), found.end("named")
            if (label := label_of(text[start:at])) and (span := _Labelled(text, found, start, label).whole_secret()):
                yield span
                at = span[1]


def _start_of_name(text: str, inside: int) -> int:
    if text[inside - 1] == " " and inside:
        return inside
    start = inside - (len(before := text[max(0, inside - 64) : inside]) - len(before.rstrip(_IN_NAME)))
    return start + 1 if text[start - 1 : start + 1] in ("\\n", "\\t") else start


class _Labelled:
    """A name, and what follows it."""

    def __init__(self, text: str, found: re.Match[str], start: int, label: Label) -> None:
        self.text, self.found, self.start, self.label = text, found, start, label
        self.name = text[start : found.end("named")]
        if self.name == "--token":  # no word of prose or code
            self.label = Label.STRONG
        self.at = found.end()
        self.end = self.at + _JUDGED

    def whole_secret(self) -> Span | None:
        """A value is judged by its beginning, since one that is no secret is searched again for names."""
        span = self.secret()
        if span and span[1] >= self.end - _JUDGED // 4:
            self.at, self.end = self.found.end(), len(self.text)
            whole = self.secret() or self._bare() or span
            return span[0], max(span[1], whole[1])
        return span

    def _quoted(self, at: int) -> Span | None:
        """What stands inside a string that opens at `at`."""
        found = self._match(_QUOTED, at)
        return found.span(found.lastgroup or 0) if found else None

    def secret(self) -> Span | None:
        found = self.found
        if found["sign"] == "=":
            return self._assigned()
        if self.name.endswith(".") and found["blank"]:
            return None
        if found["element"] is not None:
            return self._element()
        if found["cell"] is not None:
            return (
                self._if_secret(self._quoted(self.at) or self._bare(), Label.WEAK) if self._before(2) == "| " else None
            )
        if found["part"] is not None:
            return self._if_secret(self._bare()) if self._before(17) == 'form-data; name="' else None
        if found["argument"] is not None or (found["sign"] or "").startswith(("==", "!=")):
            return self._literal()
        if found["blank"] is not None:
            return self._after_blank()
        if found["sign"] == ":" and self._before(1) == "/":  # /etc/passwd: No such file
            return None
        if found["pair"] is not None and self.text[self.at - 1] == ">":
            return self._element()
        return self._assigned()

    def _before(self, count: int) -> str:
        return self.text[max(0, self.start - count) : self.start]

    def _match(self, source: str, at: int | None = None) -> re.Match[str] | None:
        return pattern(source).match(self.text, self.at if at is None else at, self.end)

    def _if_secret(self, span: Span | None, most: Label = Label.STRONG) -> Span | None:
        return span if span and is_secret(self.text[span[0] : span[1]], min(self.label, most)) else None

    def _starts_line(self) -> bool:
        lead = self._before(80).rpartition("\n")[2].rpartition("\\n")[2]
        return bool(pattern(r"(?:[ \t]*+\d++[\t→:])?[ \t+-]*+(?:export[ ])?").fullmatch(lead))

    def _element(self) -> Span | None:
        content = self._match(r"(?:[^<\n\]]|\](?!\]>))*+")
        opens = self.found["pair"] is not None or self._before(24).rstrip("abcdefghijklmnopqrstuvwxyz:").endswith("<")
        opens = opens or bool(pattern(r"""<[\w:]++[ ](?:name|key)=\\?["']\Z""").search(self._before(40)))
        return self._if_secret(content.span()) if content and opens else None

    def _literal(self) -> Span | None:
        """A string that is passed or compared. It may as well be another name, as in ("password", "email")."""
        span = self._quoted(self.at)
        value = self.text[span[0] : span[1]] if span else ""
        if scheme := pattern(_SCHEME).match(value):
            return self._if_secret(span and (span[0] + scheme.end(), span[1]))
        if pattern(r"[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++").fullmatch(value) or (value.islower() and label_of(value)):
            return None
        sets = self.found["closed"] and pattern(r"(?i:set\w*|put\w*|define|fill|env)\(\\*+.\#?\Z").search(
            self._before(24)
        )
        sets = sets or (self.found["argument"] and pattern(_SETTER).search(self.name) and not value.endswith(":"))
        return self._if_secret(span, Label.STRONG if sets and " " not in value else Label.WEAK)

    def _after_blank(self) -> Span | None:
        if self.name.startswith("-") and not self.name.startswith("--no-") and not self.found["closed"]:
            span = self._quoted(self.at) or self._bare()
            word = self.text[span[0] : span[1]] if span else ""
            is_help = word.replace("-", "_") == self.name.lstrip("-").upper().replace("-", "_")
            return (
                None
                if is_help or pattern(f"{_KEYWORD}|{_PROSE}|{_ABOUT_FLAG}").fullmatch(word)
                else self._if_secret(span)
            )
        span = self._quoted(self.at) or self._bare()
        if not span or self._match(_CALL) or self._match(_FIELD + r"(?!\w)"):
            return None
        is_quoted = span[0] > self.at
        if self._before(7) == "define ":  # else a number, or another macro
            return self._if_secret(span) if is_quoted else None
        if is_quoted and self.name == "PASSWORD" and self.text[self.at] == "'":  # SQL
            return self._if_secret(span)
        declared = r"(?:\b(?:ENV|ARG|setenv|setx|set(?:[ ]-\w++)?|WITH|ENCRYPTED)|\blogin[ ]\S++)\s++\Z"
        alone = self._starts_line() and self._match(r"[\"']?;?[ \t\r]*+(?:\n|\Z)", span[1])
        is_word = self.name.isalpha() and self.name not in ("requirepass", "masterauth", "bindpw", "rootpw")
        is_setting = alone and self.name.islower() and (not is_word or "login " in self._before(200))
        if is_setting or pattern(declared).search(self._before(80)):
            return None if self._match(_KEYWORD + r"(?!\S)") else self._if_secret(span)
        # Prose, as in "my password is hunter2."
        span = span[0], span[0] + len(self.text[span[0] : span[1]].rstrip(".:"))
        said = self.found["blank"].strip() or "passw" in self.name.lower() or "_" in self.name
        return self._if_secret(span, Label.WEAK if said and self.label is Label.STRONG else Label.FAINT)

    def _bare(self) -> Span | None:
        found = self._match(_BARE)
        return found.span() if found else None

    def _assigned(self) -> Span | None:
        if (plain := self._match(_PLAIN)) and not self.name.lower().endswith("authorization"):
            return self._bare_value(plain.span(), None)
        if block := self.found["sign"] == ":" and self._match(_BLOCK):
            return self._block(block)
        if self.found["sign"] == ":" and (tag := self._match(r"(?:!!\w++[ ]|&[\w-]++[ ](?![|=]))++(?=\S)")):  # YAML's
            self.at = tag.end()
        if wrapper := self._match(_WRAPPER):
            self.at = wrapper.end()
        elif self.text.startswith(("[", "("), self.at) and (opening := self._match(rf".{_GAP}(?={_QUOTE})")):
            return self._if_secret(self._quoted(opening.end()), Label.WEAK)
        span = self._quoted(self.at)
        self.at = span[0] if span else self.at
        if scheme := self._match(_ANY_SCHEME if self.name.lower().endswith("authorization") else _SCHEME):
            return self._after_scheme(scheme, span)
        if span:
            return self._string(span)
        span = self._bare()
        return span and self._bare_value(span, self._match(_CALL))

    def _bare_value(self, span: Span, call: re.Match[str] | None) -> Span | None:
        if not self._is_code(span, call):
            return self._unquoted(span)
        fallback = self._match(_FALLBACK)
        return self._if_secret(self._quoted(fallback.end()), Label.WEAK) if fallback else None

    def _after_scheme(self, scheme: re.Match[str], inside: Span | None) -> Span | None:
        self.at = scheme.end()
        if not inside and (parameters := self._match(_PARAMETERS)):
            return parameters.span()
        span = (self.at, inside[1]) if inside else self._bare()
        return self._if_secret(span, Label.STRONG if inside or pattern(_SCHEME).match(scheme[0]) else Label.WEAK)

    def _string(self, span: Span) -> Span | None:
        value = self.text[span[0] : span[1]]
        if self.name == "token" and self.found["sign"] == "=" and len(value) >= 8 and not is_placeholder(value):
            return span
        is_sentence = value.count(" ") > 1 and pattern(r"(?i:password|token|key|secret)").search(value)
        if value in ("true", "false"):
            return None
        return None if is_sentence and pattern(_PROSE).search(value) else self._if_secret(span)

    def _block(self, block: re.Match[str]) -> Span | None:
        """YAML's value on the lines below. Without `|` or `>` they may be a mapping, or the body of an `if`."""
        start, end = block.span("lines")
        if self.text[self.at] in "|>":
            return self._if_secret((start, start + len(block["lines"].rstrip())))
        word = self._match(r"(?:-[ ])?[\"']?([^\s:()\"']++)[\"']?[ \t\r]*+(?:\n|\Z)", start)
        return self._if_secret(word.span(1), Label.WEAK) if word and self._starts_line() and end > start else None

    def _is_code(self, span: Span, call: re.Match[str] | None) -> bool:
        value, sign = self.text[span[0] : span[1]], self.found["sign"]
        tight = sign == "=" and self.found.end("named") + 1 == span[0]
        if call:
            in_dotenv = tight and self.name.isupper() and call.end() < span[1] and "." not in call[0]
            return not in_dotenv and bool(self._match(_CLOSED_CALL, call.end()))
        if pattern(_KEYWORD).fullmatch(value) or value.lstrip("_") == self.name.rpartition(".")[2].lstrip("_"):
            return True
        if sign == ":-":  # the shell's default for a variable
            return False
        if value[0] in "{[(" and not looks_chosen(value[1:]):
            return True
        if tight and (self.name.isupper() or self.name.startswith("-")):
            return False
        if pattern(_FIELD).fullmatch(value):
            return True
        if not pattern(r"[&*!]?[A-Za-z_]++").fullmatch(value) or looks_chosen(value):
            return False
        ends_expression = self._match(r"[,;)}]|[ ](?:[}|=+?]|if[ ]|or[ ])", span[1])
        is_variable = label_of(value) and not (value.isalpha() and value.islower() and not ends_expression)
        if sign == "=" and is_variable and (ends_expression or not tight):
            return True
        is_type = sign == ":" and value.startswith(("Secret", "Optional"))
        return bool(ends_expression and not tight) or is_type or self.name.startswith(("self.", "this."))

    def _unquoted(self, span: Span) -> Span | None:
        value = self.text[span[0] : span[1]]
        several = self.text.startswith(" ", span[1]) and value.isalpha() and not looks_chosen(value)
        if several and self.text[span[0] - 1] == " " and (words := self._match(_WORDS)):
            if pattern(_PROSE).search(words[0]):
                return None
            if self._starts_line():  # a passphrase
                span = span[0], span[0] + len(words[0].rstrip())
        in_query = self.found["sign"] == "=" and self.name.lower() in _IN_QUERY and self._before(1) in ("?", "&")
        if in_query and len(value) >= 8 and not is_placeholder(value):
            return span
        return self._if_secret(span)


_IN_QUERY = frozenset(
    {"key", "sig", "signature", "x-amz-signature", "x-goog-signature", "token", "auth", "pwd", "pass"}
)
