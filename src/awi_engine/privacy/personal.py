"""Finds what names a person: e-mail addresses, home folders and personal numbers. Every search is linear."""

import re
from collections.abc import Iterator

from awi_engine.privacy.spans import Span

_DOMAIN = re.compile(r"(?:@|%40)(?:[^\W_][\w-]{0,62}+\.){1,8}(?P<top>[^\W\d_]{2,24}+)(?![\w-])")
_LOCAL_PART_REVERSED = re.compile(r"[\w.+-]{1,64}")
_LEAD_IN = re.compile(r"(?:(?<=\\)[nrt]|(?<=%)[0-9A-F]{2})?[.+-]*")  # the end of an escape; a diff's sign
_FILE_TYPES = frozenset({"png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css", "json", "tgz", "patch", "service"})

_NAME = r"[\w$][\w$@+-]*+(?:\.[\w-]++)*+"
_HOMES = [
    (trigger, re.compile(pattern))
    for trigger, pattern in (
        # After a letter it is part of a URL or of a project's own tree.
        ("/home", rf"/home(?:(?<![\w.]/home)|(?<=\\[nrt]/home)|(?<=/var/home)|(?<=/usr/home))\\?/({_NAME})"),
        ("/Users", rf"/Users(?:(?<![\w.]/Users)|(?<=[\\/][a-z]/Users))\\?/({_NAME}(?: {_NAME}(?=/))?)"),
        (":\\", rf":\\++(?i:users)\\++({_NAME}(?:(?: {_NAME}){{1,2}}(?=\\(?![nrt]\b)))?)"),
        # Claude Code names a project's folder after its path.
        ("-home-", r"-home-(?<=[/\\]-home-)(\w+)"),
        ("-Users-", r"-Users-(?<=[/\\-]-Users-)(\w+)"),
    )
]

_NUMBERS = re.compile(
    r"(?<![\w-])(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}(?![\w-])"
    r"|(?<![\w+])\+[1-9]\d{0,2}(?:[ -]\(?\d{1,4}+\)?){1,3}[ -]\d{4,8}+(?![\w:])"
    r"|(?<!\w)\([2-9]\d\d\) ?\d{3}-\d{4}\b"
    r"|(?<![\w.-])(?P<card>[3-6]\d{3}(?:[ -]?\d){11,12})(?![\w-])",
    re.ASCII,
)


def find_addresses(text: str) -> Iterator[Span]:
    for found in _DOMAIN.finditer(text) if "@" in text or "%40" in text else ():
        at = found.start()
        local = _LOCAL_PART_REVERSED.match(text[max(0, at - 64) : at][::-1])
        if local and found["top"] not in _FILE_TYPES and (lead_in := _LEAD_IN.match(text, at - local.end(), at)):
            start = lead_in.end()
            if text[start:at] not in ("", "git"):
                yield start, found.end()


def find_home_folders(text: str) -> Iterator[Span]:
    for trigger, pattern in _HOMES:
        if trigger in text:
            yield from (found.span(1) for found in pattern.finditer(text) if not found[1].startswith("$"))


def find_numbers(text: str) -> Iterator[Span]:
    """Those of social security, telephones and payment cards, as they are usually written."""
    return (found.span() for found in _NUMBERS.finditer(text) if not found["card"] or _passes_luhn(found["card"]))


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
