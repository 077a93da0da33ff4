"""Redacted text and JSON values as lines. Each step works on a small piece, however large the value."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from awi_engine.core.jsontext import dump, embedded
from awi_engine.privacy.redact import MASK
from awi_engine.privacy.sanitize import sanitize
from awi_tui.text.lines import LONGEST_LINE, STEP, Line, Span, block, line, muted

Lead = tuple[Span, ...]

_CHUNK = 1 << 14
_MASKS = re.compile(f"({re.escape(MASK)})")
_DIFF_START = re.compile(r"\*\*\* Begin Patch|diff --git |@@ -\d+(?:,\d+)? \+\d")
_DIFF_HEAD = ("@@", "*** ", "diff --git ", "index ", "--- a/", "--- /", "+++ b/", "+++ /", "\\ No newline")
_DIFF_ROLES = {"+": "added", "-": "removed", " ": "", "": ""}
_OPENS_JSON = re.compile(r"\s{0,80}[\[{]")
_READS_AS_OTHER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null|\s.*|.*\s|")
_DASH = Span("- ", "faint")
_SHORT = 60  # characters of a list that stays on one line, or of a string that may need quotes


def chunks(text: str) -> Iterator[str]:
    """Whole lines, a few at a time."""
    at = 0
    while (end := text.find("\n", at + _CHUNK) + 1) and end < len(text):
        yield text[at:end]
        at = end
    yield text[at:]


def text_lines(text: str, role: str = "", indent: int = STEP, lead: Lead = ()) -> Iterator[Line]:
    """Masks stand out, and a patch in the text is coloured as one."""
    lines = _plain_lines(text, role, indent, lead)
    if "\n@@" in text or "*** Begin Patch" in text or text.startswith("@@"):
        lines = _with_diffs(lines)
    return map(_with_masks, lines) if MASK in text else lines


def _plain_lines(text: str, role: str, indent: int, lead: Lead) -> Iterator[Line]:
    for chunk in chunks(text):
        yield from block(chunk, role, indent, lead)
        lead = ()


def _with_diffs(lines: Iterable[Line]) -> Iterator[Line]:
    role: str | None = None  # outside a diff
    for each in lines:
        text = each.spans[-1].text
        if not each.continued:
            if _DIFF_START.match(text) or (role is not None and text.startswith(_DIFF_HEAD)):
                role = "hunk"
            elif role is not None:
                role = _DIFF_ROLES.get(text[:1])
        yield each if role is None else replace(each, spans=(*each.spans[:-1], Span(text, role)))


def _with_masks(source: Line) -> Line:
    *lead, last = source.spans
    parts = [Span(part, "masked" if part == MASK else last.role) for part in _MASKS.split(last.text) if part]
    return replace(source, spans=(*lead, *parts))


def structured(value: Any) -> Any:
    """The object or array that a string holds; anything else as it is."""
    return embedded(value) if type(value) is str and _OPENS_JSON.match(value) else value


def value_lines(value: Any, indent: int = STEP) -> Iterator[Line]:
    """Text as text, and anything else as an indented outline in which strings keep their line breaks."""
    value = structured(value)
    if type(value) is str:
        return text_lines(value, indent=indent) if value else iter([line(muted("(empty)"), indent=indent)])
    return _outline(value, indent)


def _outline(root: Any, indent: int) -> Iterator[Line]:
    waiting: list[Iterator[tuple[Lead, Any, int, int]]] = [iter([((), root, indent, indent)])]
    while waiting:
        if (entry := next(waiting[-1], None)) is None:
            waiting.pop()
            continue
        lead, value, at, inner = entry  # where its own line starts, and where the lines beneath it do
        if lead and len(lead[-1].text) > LONGEST_LINE:
            yield from text_lines(lead[-1].text, "key", at, lead[:-1])
            lead, at = (), inner
        value = structured(value)
        if spans := _inline(value):
            yield Line((*lead, *spans), at)
            continue
        is_text = type(value) is str
        if lead and ("\n" in value if is_text else lead[-1] is not _DASH):
            yield Line(lead, at)
            lead, at = (), inner
        if is_text:
            yield from text_lines(value, "" if "\n" in value else "string", at, lead)
        else:
            waiting.append(_members(value, lead, at, inner))


def _members(value: Any, lead: Lead, at: int, inner: int) -> Iterator[tuple[Lead, Any, int, int]]:
    """The first shares the line of the dash that it stands under."""
    for member in value:
        if type(value) is dict:
            key = sanitize(member) if len(member) <= LONGEST_LINE else member
            yield (*lead, Span(f"{key}: ", "key")), value[member], at, inner + STEP
        else:
            yield (*lead, _DASH), member, at, inner + STEP
        lead, at = (), inner


def _inline(value: Any) -> list[Span] | None:
    """A value that takes part of one line."""
    if type(value) is str:
        if len(value) > _SHORT or "\n" in value or MASK in value:
            return None
        return [_scalar(value) if _READS_AS_OTHER.fullmatch(value) else Span(value, "string")]
    if type(value) is dict:
        return None if value else [Span("{}", "literal")]
    if type(value) is not list:
        return [_scalar(value)]
    if len(value) > _SHORT // 3 or any(type(member) in (dict, list) for member in value):
        return None
    if sum(len(str(member)) + 2 for member in value) > _SHORT:
        return None
    spans = [span for member in value for span in (Span(", ", "faint"), _scalar(member))]
    return [Span("[", "faint"), *spans[1:], Span("]", "faint")]


def _scalar(value: Any) -> Span:
    if type(value) is str:
        return Span(dump(value), "masked" if value == MASK else "string")
    return Span(repr(value), "number") if type(value) in (int, float) else Span(dump(value), "literal")
