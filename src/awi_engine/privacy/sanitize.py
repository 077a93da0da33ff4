"""Makes recorded text safe for a terminal. It changes nothing that a person could read."""

import re
import unicodedata

from awi_engine.core.patterns import lazy

_MAX_MARKS = 4
_INVISIBLE = (
    "\xad\u061c\u115f\u1160\u180e\u200b-\u200f\u2028-\u202e\u2060-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb"
    "\U000e0000-\U000e007f"
)
_UNSAFE = lazy(f"[\x00-\x1f\x7f-\x9f\ud800-\udfff{_INVISIBLE}]")
_SUBDIVISION_FLAG = lazy("\U0001f3f4[\U000e0030-\U000e0039\U000e0061-\U000e007a]{3,6}\U000e007f")
_MAYBE_MARKS = lazy(rf"[^\w\x00-\x7f]{{{_MAX_MARKS + 1},}}")
_NOT_PLAIN = lazy("[^\x00-\x7e]")


def sanitize(text: str, *, multiline: bool = False) -> str:
    """Controls and invisible characters become visible escapes. Line breaks become spaces unless `multiline`."""
    if multiline:
        return "\n".join(sanitize(line.removesuffix("\r").expandtabs(4)) for line in text.split("\n"))
    if not text.isprintable() or not text.isascii():
        text = _MAYBE_MARKS.sub(_cap_marks, _UNSAFE.sub(_escape, text))
    return text


def _escape(found: re.Match[str]) -> str:
    character, text, at = found[0], found.string, found.start()
    if character in "\n\r":
        return " "
    if character <= "\x9f":
        return f"\\x{ord(character):02x}"
    if "\ud800" <= character <= "\udfff":
        return "\ufffd"
    if character in "\u200c\u200d" and at and all(_joinable(side) for side in (text[at - 1], text[at + 1 : at + 2])):
        return character  # inside an emoji or a Persian word
    flag = _SUBDIVISION_FLAG.search(text, max(0, at - 7), at + 8)
    if flag and flag.start() < at < flag.end():
        return character
    return f"\\u{{{ord(character):04x}}}"


def _joinable(character: str) -> bool:
    return not character.isascii() and not _UNSAFE.match(character)


def _cap_marks(found: re.Match[str]) -> str:
    kept, marks = [], 0
    for character in [*found[0], ""]:
        if character and unicodedata.category(character).startswith("M"):
            marks += 1
            if marks > _MAX_MARKS:
                continue
        else:
            if marks > _MAX_MARKS:
                kept.append(f"[+{marks - _MAX_MARKS} combining marks dropped]")
            marks = 0
        kept.append(character)
    return "".join(kept)


def escape_json(text: str) -> str:
    """JSON text of the same value, with the characters that a terminal would act on written as escapes."""
    return _NOT_PLAIN.sub(_escape_in_json, text) if not text.isascii() or "\x7f" in text else text


def _escape_in_json(found: re.Match[str]) -> str:
    if not _is_control(found[0]):
        return found[0]
    units = found[0].encode("utf-16-be").hex()
    return "".join(f"\\u{units[at : at + 4]}" for at in range(0, len(units), 4))


def blank_controls(text: str) -> str:
    """AWI's treatment of content: a question mark for each control character."""
    return text if text.isprintable() else "".join("?" if _is_control(each) else each for each in text)


def _is_control(character: str) -> bool:
    return unicodedata.category(character) in ("Cc", "Cf", "Zl", "Zp")
