"""Text in which colours or escapes stand between a name and its value: a terminal's output, HTML, a URL in a URL."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator

from awi_engine.privacy.spans import Span, merged, pattern

_COLOUR = r"(?:\x1b|\\u001[bB]|\\x1[bB])\[[0-9;]{0,32}+[mK]"
_MEANINGS = {
    "&quot;": '"', "&#34;": '"', "&#39;": "'", "&#x27;": "'", "&apos;": "'", "&lt;": "<", "&gt;": ">", "\uff1d": "=",
    "\uff1a": ":", **{f"\\u00{ord(mark):x}": mark for mark in "\"'&=<>"},
    **{f"%{ord(mark):x}": mark for mark in '"&=?:@/'},
}  # fmt: skip
_ESCAPE = rf"""{_COLOUR} | &(?:quot|apos|[lg]t|\#3[49]|\#x27); | [\uff1a\uff1d] | \\u00(?:2[267]|3[c-eC-E])
    | %(?:2[26fF]|3[adfADF]|40)"""
_TRIGGERS = ("\x1b[", "\\u00", "\\x1b[", "&quot;", "&#", "&apos;", "&lt;", "%3", "\uff1a", "\uff1d")


def behind_escapes(text: str, find: Callable[[str], Iterable[Span]]) -> Iterator[Span]:
    """What `find` finds once they are undone, by its place in `text`."""
    triggers = [trigger for trigger in _TRIGGERS if trigger in text]
    for start, end in merged(lines for trigger in triggers for lines in _around(text, trigger)) if triggers else ():
        yield from ((start + first, start + last) for first, last in _undone(text[start:end], find))


def _around(text: str, trigger: str) -> Iterator[Span]:
    """Each line that has it, with the one before and the one after."""
    end = 0
    while (at := text.find(trigger, end)) >= 0:
        start = text.rfind("\n", 0, max(0, text.rfind("\n", 0, at))) + 1
        end = text.find("\n", at) + 1 or len(text)
        yield start, text.find("\n", end) + 1 or len(text)


def _undone(text: str, find: Callable[[str], Iterable[Span]]) -> Iterator[Span]:
    pieces: list[str] = []
    ends, shifts = [], [0]  # where each escape ends once undone, and how much shorter the text is by then
    at = 0
    for escape in pattern(_ESCAPE).finditer(text):
        meaning = _MEANINGS.get(escape[0].lower(), "")
        pieces += text[at : escape.start()], meaning
        at = escape.end()
        shifts.append(shifts[-1] + len(escape[0]) - len(meaning))
        ends.append(at - shifts[-1])
    for start, end in find("".join(pieces) + text[at:]) if pieces else ():
        last = bisect_left(ends, end)
        if last < len(ends) and ends[last] == end and pieces[2 * last + 1]:  # its last character is an escape
            last += 1
        yield start + shifts[bisect_right(ends, start)], end + shifts[last]
