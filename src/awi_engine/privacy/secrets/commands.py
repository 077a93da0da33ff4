"""Credentials on a command line, behind flags that only their program explains.

The shell parser is of no use here: a command is as often quoted in a log, a script or an error as it is run.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from awi_engine.privacy.secrets.labels import is_placeholder, looks_chosen
from awi_engine.privacy.spans import Span, pattern

# In each pattern, the last group that matched is the secret.
_WORD = r"""(?: \\?"([^"\\\n]*+) | '([^'\n]*+) | (?!-)([^\s"'\\`;|&]++) )"""
_USER = (
    r"""(?: \\?"[^\s:"]{0,128}+SEP([^"\\\n]++) | '[^\s:']{0,128}+SEP([^'\n]++) | [^\s:%,"']{0,128}+SEP""" + _WORD + ")"
)
_LOGIN = _USER.replace("SEP", ":")
_COOKIES = r"""(?: \\?"([^"=\n]{1,128}+=[^"\\\n]*+) | '([^'=\n]{1,128}+=[^'\n]*+) | ([^\s="']{1,128}+=[^\s"']++) )"""


def _flag(letters: str) -> str:
    return rf"\s-[{letters}][ =]?+{_WORD}"


def _operand(place: int) -> str:
    return rf"""\A(?:[ ](?:"[^"\n]*+"|'[^'\n]*+'|[^\s-]\S*+)){{{place - 1}}}[ ]{_WORD}"""


_ATTACHED = rf"\s-p{_WORD}"
_VALUE = rf"\s--value[ =]{_WORD}"
_KEY_ALONE = r"""\A[ ]["']?((?![-$])(?![a-z]{1,15}\b)[^\s="'`]{8,}+)(?!=)"""
# By what begins a program's name: the rest of the name, and where its secret stands.
_PROGRAMS = {
    "curl": (
        "",
        rf"\s(?:-[a-zA-Z]{{0,8}}?[uUE][ ]?|--(?:proxy-)?user[ =]){_LOGIN} | \s(?:-b[ ]?|--cookie[ =]){_COOKIES}",
    ),
    "http": (r"s?(?=[ ])", rf"\s(?:-a|--auth)[ =]{_LOGIN}"),
    "mysql": (r"\w*+", _ATTACHED),
    "mariadb": (r"[\w-]*+", _ATTACHED),
    "7z": ("[az]?", _ATTACHED),
    "rar ": ("", _ATTACHED),
    "unrar": ("", _ATTACHED),
    "sshpass": (r"(?=[ ]-)", rf"\A(?:[ ]-[ev])*+{_flag('p')}"),
    "login": ("", _flag("p")),  # docker, podman, helm, az, oc, cf
    "mongo": ("(?:sh|dump|restore|export|import)?", _flag("p")),
    "cqlsh": ("", _flag("p")),
    "cypher-shell": ("", _flag("p")),
    "useradd": ("", _flag("p")),
    "usermod": ("", _flag("p")),
    "az sql": ("", _flag("p")),
    "plink": ("", rf"\s-pw[ ]{_WORD}"),
    "snmp": (r"[a-z]++", _flag("AX")),
    "nuget push": ("", _flag("k")),
    "put-parameter": (r"(?=[^\n]{0,400}?SecureString)", _VALUE),
    "keyvault secret set": ("", _VALUE),
    "create secret": ("", rf"""--from-literal[ =](?:[\w.-]++={_WORD} | \\?["'][\w.-]++=([^"'\\\n]++))"""),
    "twine": ("", _flag("p")),
    "valkey-cli": ("", _flag("a")),
    "ldap": (r"[a-z]++", _flag("w")),
    "sqlcmd": ("", _flag("P")),
    "mosquitto_": (r"[ps]ub", _flag("P")),
    "ipmitool": ("", _flag("P")),
    "zip": ("", _flag("P")),
    "unzip": ("", _flag("P")),
    "ssh-keygen": ("", _flag("NP")),
    "smbclient": ("", rf"\s(?:-U[ ]?|--user[ =]){_USER.replace('SEP', '%')}"),
    "lftp": ("", rf"\s-u[ ]?{_USER.replace('SEP', ',')}"),
    "openssl": ("", rf"""\spass:{_WORD} | \s\\?["']pass:([^"'\\\n]++) | \s-[kK][ ]{_WORD}"""),
    "htpasswd": (r"(?=[ ]-[a-zA-Z]{0,6}b)", rf"[ ]{_WORD}\\?[\"']?[ ]*+(?:>|\Z)"),
    "security add-": (r"\w++-password", _flag("w")),
    "gh secret set": ("", rf"\s(?:-b[ ]?|--body[ =]){_WORD}"),
}
# Those whose secret needs no flag.
_FLAGLESS = {
    "redis-cli": ("", rf"{_flag('a')} | \s(?i:auth)[ ](?:default[ ])?{_WORD}"),
    "ConvertTo-SecureString": ("", rf"\A(?:[ ]-(?:AsPlainText|Force|String))*+[ ]{_WORD}"),
    "xfreerdp": (r"\d?", rf"\s/p:{_WORD}"),
    "vault login": ("", _KEY_ALONE),
    "wandb login": ("", _KEY_ALONE),
    "cargo login": ("", _KEY_ALONE),
    "add-authtoken": ("", _KEY_ALONE),
    "rabbitmqctl": ("", rf"\s(?:add_user|change_password)[ ]\S++[ ]{_WORD}"),
    "sqlplus": ("", r"\s\w++/([^\s@\"']++)"),
    "mysqladmin": ("", rf"\spassword[ ]{_WORD}"),
    "nmcli": ("", rf"\spassword[ ]{_WORD}"),
    "net user": ("", rf"\A[ ]\S++[ ](?!/){_WORD}(?=\\?[\"']?(?:[ ]/|\s*+\Z))"),
    "net use": ("", rf"\s/user:\S++[ ](?!/){_WORD}"),
    "wpa_passphrase": ("", _operand(2)),
    "user-secrets set": ("", _operand(2)),
    "mc alias set": ("", _operand(4)),
    "poetry config": ("", rf"\s(?:pypi-token\.|http-basic\.\S++[ ])\S++[ ]{_WORD}"),
}
_PROGRAMS |= _FLAGLESS
_REST_OF_COMMAND = r"""(?: "[^"\n]*+" | '[^'\n]*+' | \\\r?\n | &(?![&\s]) | [^\n|;&] )*+"""
_READS_SECRET = r"""(?: --pass\w{0,6}-stdin | --with-token | --with-api-key | sudo[ ]-k?S | chpasswd | passwd[ ]--stdin
    | secret[ ](?:set|put|create) )"""
_PIPED = (
    rf"""(?:[ ]-[ne]++|[ ]["']?%s(?:\\n)?["']?)?+[ ] (?=[^|\n]{{1,300}}+\|[^|\n]{{0,200}}?{_READS_SECRET}) {_WORD}"""
)
_HERE_STRING = rf"{_READS_SECRET}[^|\n<]{{0,200}}+<<<[ ]?{_WORD}"
_ANY_LOGIN = rf"[ ](?:-u[ ]?|--user[ =]){_LOGIN}"  # of a program that is not named, as in `$CURL -u`


def in_commands(text: str) -> Iterator[Span]:
    if " " not in text:
        return
    for stem in [stem for stem in (_PROGRAMS if " -" in text or "\t-" in text else _FLAGLESS) if stem in text]:
        yield from _of_program(text, stem)
    for trigger, source in (("echo ", f"echo{_PIPED}"), ("printf ", f"printf{_PIPED}"), ("<<<", _HERE_STRING)):
        if trigger in text:
            yield from _secrets(source, text)
    if " -u" in text or " --user" in text:
        yield from (span for span in _secrets(_ANY_LOGIN, text) if looks_chosen(text[span[0] : span[1]]))


def _of_program(text: str, stem: str) -> Iterator[Span]:
    rest, place = _PROGRAMS[stem]
    name = stem.rstrip().replace(" ", "[ ]")
    command = rf"{name}(?:(?<![\w.-]{name})|(?<=\\n{name})){rest}(?:\.exe)?(?=[ ])({_REST_OF_COMMAND})"
    for found in pattern(command).finditer(text):
        at = found.start(1)
        yield from ((at + start, at + end) for start, end in _secrets(place, found[1]))


def _secrets(source: str, text: str) -> Iterator[Span]:
    for found in pattern(source).finditer(text):
        # A port mapping follows `docker run --name mysql -p`.
        value = found[found.lastindex or 0]
        if not is_placeholder(value) and not pattern(r"\d++:\d++").fullmatch(value):
            yield found.span(found.lastindex or 0)


def in_arguments(words: Sequence[str]) -> dict[int, list[Span]]:
    """For a command given as a list: by a word's place, the secrets that the words around it give away."""
    # A word stays one word, whatever it holds.
    line = " ".join(pattern(r"""[\s"'\\`;|&]""").sub("_", word) for word in words)
    starts = [0, *accumulate(len(word) + 1 for word in words)]
    found: dict[int, list[Span]] = {}
    for start, end in in_commands(line):
        place = bisect_right(starts, start) - 1
        found.setdefault(place, []).append((start - starts[place], end - starts[place]))
    return found
