"""The user's notes on the open trace."""

from collections.abc import Callable
from functools import partial

from awi_engine.analysis.shape import Shape
from awi_engine.core.errors import AwiError
from awi_engine.core.model import operation_alias
from awi_engine.history.notes import add_note, notes_of
from awi_tui.documents.notes import NoteTexts
from awi_tui.state.jobs import Job, JobPool


class Notes:
    def __init__(self, shape: Shape, pool: JobPool, complain: Callable[[AwiError], None]) -> None:
        self.texts: NoteTexts = {}  # replaced whenever it changes
        self._job, self._complain = Job(pool), complain
        self._job.call(partial(_read, shape), self._take)

    def add(self, shape: Shape, index: int | None, text: str) -> str:
        """It is on disk when this returns, so that quitting at once loses nothing. Returns what there is to say."""
        add_note(shape.trace, text, index)
        self._job.call(partial(_read, shape), self._take)
        return f"Noted on {'the run' if index is None else operation_alias(index)}."

    def _take(self, texts: NoteTexts | AwiError) -> None:
        if isinstance(texts, AwiError):
            self._complain(texts)
        elif texts:
            self.texts = texts


def _read(shape: Shape) -> NoteTexts | AwiError:
    texts: NoteTexts = {}
    try:
        for note in notes_of(shape.trace):
            texts.setdefault(None if note.operation is None else shape.operations[note.operation].id, []).append(
                note.text
            )
        if texts:
            _ = shape.places  # worked out here, and not on the app's thread
    except AwiError as error:
        return error
    return texts
