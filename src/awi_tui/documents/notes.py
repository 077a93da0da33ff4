"""The user's notes, as lines."""

from collections.abc import Iterator, Sequence

from awi_tui.documents.facts import link
from awi_tui.documents.lens import Lens
from awi_tui.feed.loaded import LoadedTrace
from awi_tui.text.lines import STEP, Line, Span, line

NoteTexts = dict[str | None, list[str]]  # by their operation's recorded id; None has those on the whole run

NOTE = Span("✎", "warning")


def note_lines(texts: Sequence[str], lens: Lens) -> list[Line]:
    return [
        line(NOTE, Span(" " + ("a note" if lens.private else lens.redactor.text(text)), "warning")) for text in texts
    ]


def all_note_lines(loaded: LoadedTrace, notes: NoteTexts, lens: Lens) -> Iterator[Line]:
    for recorded_id, texts in notes.items():
        index = None if recorded_id is None else loaded.shape.places.get(recorded_id)
        for each in note_lines(texts, lens):
            yield line(*([] if index is None else [link(index), Span(" ")]), *each.spans, indent=STEP, target=index)
