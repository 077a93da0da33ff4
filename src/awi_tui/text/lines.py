"""Lines of styled text. A role, such as "muted bold", says what a span is; the palette says how that looks."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct
from rich.cells import cell_len, chop_cells, set_cell_size

from awi_engine.privacy.sanitize import sanitize

STEP = 2  # of indentation
LONGEST_LINE = 4000  # longer ones are held in pieces, so that wrapping one never takes long
_LEAD = re.compile(r" *(?:[-+$] +)?")  # further rows hang under what follows it
_PATH = re.compile(r"(?!\w+://)[^\s/]*/\S*")
_BREAKS = "/,;&-_"


class Span(Struct, frozen=True, gc=False):
    text: str
    role: str = ""
    target: int | None = None  # the operation that a click on it selects


class Line(Struct, frozen=True, gc=False):
    spans: tuple[Span, ...] = ()
    indent: int = 0
    role: str = ""  # of the whole row, out to its edge
    target: int | None = None
    continued: bool = False  # a further piece of the line before
    hang: int = 0  # cells of a label, past which its further rows start

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


BLANK = Line()


def line(*spans: Span | str, indent: int = 0, role: str = "", target: int | None = None, hang: int = 0) -> Line:
    return Line(tuple(Span(each) if isinstance(each, str) else each for each in spans), indent, role, target, hang=hang)


def labelled(label: Span, *spans: Span | str, indent: int = 0, target: int | None = None) -> Line:
    return line(label, *spans, indent=indent, target=target, hang=cells(label.text))


def muted(text: str) -> Span:
    return Span(text, "muted")


def heading(text: str, note: str = "") -> Line:
    return line(Span(text, "heading"), muted(f"  {note}" if note else ""))


def joined(spans: Iterable[Span | str | None], separator: str = " · ") -> list[Span]:
    """Leaves out the empty ones."""
    kept = [Span(span) if isinstance(span, str) else span for span in spans if span]
    return [part for span in kept if span.text for part in (Span(separator, "faint"), span)][1:]


def block(text: str, role: str = "", indent: int = 0, lead: Sequence[Span] = ()) -> list[Line]:
    """Recorded text as its lines, the first after `lead`. It is sanitized when it is wrapped."""
    lines = []
    for row in text.removesuffix("\n").split("\n"):
        for start in range(0, len(row) or 1, LONGEST_LINE):
            lines.append(Line((*lead, Span(row[start : start + LONGEST_LINE], role)), indent, continued=start > 0))
            lead = ()
    return lines


def cells(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def width_of(spans: Iterable[Span]) -> int:
    return sum(cells(span.text) for span in spans)


def cut(text: str, width: int) -> str:
    return text if cells(text) <= width else set_cell_size(text, width - 1) + "…" if width > 0 else ""


def cut_start(text: str, width: int) -> str:
    """Keeps the end, which is the telling part of a path."""
    return text if cells(text) <= width else cut(text[::-1], width)[::-1]


def shared_start(texts: Sequence[str]) -> str:
    """What they all begin with. The first and the last in order differ soonest."""
    first, last = min(texts, default=""), max(texts, default="")
    return first[: next((at for at, char in enumerate(first) if char != last[at]), len(first))]


def cut_to_difference(text: str, other: str, width: int) -> str:
    """Keeps the end if that shows where it parts from the other, and else that place."""
    same = len(shared_start([text, other]))
    if cells(text) <= width or same == len(text) or cells(text[same:]) < width:
        return cut_start(text, width)
    start = max(same - width // 3, 0)
    return cut("…" * bool(start) + text[start:], width)


def fitted(spans: Sequence[Span], width: int) -> list[Span]:
    """Cut or padded to exactly `width` cells."""
    if (spare := width - width_of(spans)) >= 0:
        return [*spans, Span(" " * spare)]
    kept: list[Span] = []
    for span in spans if width > 0 else ():
        if (size := cells(span.text)) >= width:
            return [*kept, Span(set_cell_size(span.text, width - 1) + "…", span.role, span.target)]
        kept.append(span)
        width -= size
    return kept


def clipped(spans: Sequence[Span], width: int) -> Sequence[Span]:
    """Cut to `width` cells, and never padded."""
    return spans if width_of(spans) <= width else fitted(spans, width)


def span_at(source: Line, column: int) -> Span:
    column -= source.indent
    for span in source.spans:
        if 0 <= column < cells(span.text):
            return span
        column -= cells(span.text)
    return Span("")


def target_at(source: Line, column: int) -> int | None:
    """The operation that a click in this column selects."""
    return source.target if (target := span_at(source, column).target) is None else target


def spread(left: Sequence[Span], right: Sequence[Span], width: int) -> list[Span]:
    """`right` at the right edge, and as much of `left` as there is room for."""
    return [*fitted(left, width - width_of(right) - bool(right)), Span(" " * bool(right)), *right]


def call_row(
    head: Sequence[Span],
    signs: Sequence[Span],
    gist: str,
    right: Sequence[Span],
    width: int,
    pattern: re.Pattern[str] | None = None,
) -> list[Span]:
    """Like `spread`, but the `signs` after a name always show: the gist gives way first, and then the name."""
    room = width - width_of(right) - bool(right) - width_of(signs)
    head = clipped(head, room)
    room -= width_of(head)
    gap = " " if head and head[-1].text else ""
    words = gist and gap + (cut_start if _PATH.fullmatch(gist) else cut)(gist, room - len(gap))
    return [*head, *signs, *fitted(highlighted([muted(words)], pattern), room), Span(" " * bool(right)), *right]


def _safe(span: Span) -> Span:
    text = sanitize(span.text, multiline=True)
    return span if text == span.text else Span(text, span.role, span.target)


def _part(spans: Iterable[Span], start: int, end: int) -> list[Span]:
    kept = []
    for span in spans:
        if text := span.text[max(start, 0) : max(end, 0)]:
            kept.append(Span(text, span.role, span.target))
        start, end = start - len(span.text), end - len(span.text)
    return kept


def highlighted(spans: Sequence[Span], pattern: re.Pattern[str] | None) -> Sequence[Span]:
    if pattern is None:
        return spans
    text = "".join(span.text for span in spans)
    marked: list[Span] = []
    at = 0
    for found in pattern.finditer(text):
        marked += _part(spans, at, found.start())
        marked += [Span(span.text, "match", span.target) for span in _part(spans, *found.span())]
        at = found.end()
    return marked + _part(spans, at, len(text)) if at else spans


def wrapped(source: Line, width: int, pattern: re.Pattern[str] | None = None) -> list[Line]:
    """Sanitized, and broken into rows of `width` cells: between phrases, at a blank or at a mark, where one is near."""
    spans = highlighted([_safe(span) for span in source.spans], pattern)
    text = "".join(span.text for span in spans)
    indent = min(source.indent, width // 2)
    hang = min(indent + (source.hang or len(lead[0] if (lead := _LEAD.match(text)) else "")), width // 2)
    rows: list[Line] = []
    at = 0
    while at < len(text) or not rows:
        margin = hang if rows else indent
        size, skip = _row_end(text, at, max(width - margin, 2))
        rows.append(Line(tuple(_part(spans, at, at + size)), margin, source.role, source.target, bool(rows)))
        at += size + skip
    return rows


def _row_end(text: str, at: int, room: int) -> tuple[int, int]:
    """How many characters from `at` go on a row, and how many blanks are then dropped."""
    rest = text[at : at + 4 * room]
    if cells(rest) <= room:
        return len(rest), 0
    size = room if rest.isascii() else max(len(chop_cells(rest, room)[0]), 1)
    if (dot := rest.rfind(" · ", size // 2, size + 1)) >= 0:
        return dot + 2, 1
    if (blank := rest.rfind(" ", size // 2, size + 1)) >= 0:
        return blank, 1
    return max(rest.rfind(mark, size // 2, size) for mark in _BREAKS) + 1 or size, 0


def plain(lines: Iterable[Line]) -> str:
    """As text for the clipboard."""
    pieces = [
        ("" if each.continued else "\n" + " " * each.indent) + sanitize(each.text, multiline=True) for each in lines
    ]
    return "".join(pieces)[1:]


def smart_case(text: str) -> re.Pattern[str]:
    """Finds `text` as it stands, in any letter case unless it has a capital."""
    return re.compile(re.escape(text), re.IGNORECASE if text == text.lower() else re.NOFLAG)
