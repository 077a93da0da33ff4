"""Where the reader is among a run's changed files."""

from functools import partial

from awi_engine.analysis.changes import ChangedFile
from awi_tui.documents.changes import diffs_document
from awi_tui.state.derived import Derived
from awi_tui.state.pending import PendingDocument
from awi_tui.state.scrolling import Window
from awi_tui.state.session import Session
from awi_tui.state.view import View
from awi_tui.text.lines import shared_start

Row = tuple[int, int | None]  # a file's number and, on a row beneath it, that of one of its changes


class ChangesView:
    def __init__(self, session: Session, view: View) -> None:
        self.session, self.view = session, view
        self.changed: Derived[list[ChangedFile]] = Derived(session.pool, lambda loaded: loaded.analysis.changes)
        self.files: list[ChangedFile] = []
        self.folder = ""  # that they all lie in, with its last slash
        self.rows: list[Row] = []
        self.window = Window()
        self.unfolded: set[str] = set()  # paths
        self.reading = False  # the keys act on the diffs
        self._document = PendingDocument(session.pool)

    def update(self) -> None:
        if (files := self.changed.of(self.view)) is not None and files is not self.files:
            shared = shared_start([file.path for file in files]) if len(files) > 1 else ""
            self.files, self.folder = files, shared[: shared.rfind("/") + 1]
            self._list()

    @property
    def row(self) -> Row | None:
        return self.rows[self.window.cursor] if self.rows else None

    def document(self) -> PendingDocument:
        """All the diffs of the cursor's file, or the one of its change."""
        if (row := self.row) and (loaded := self.changed.loaded):
            file, lens = self.files[row[0]], self.view.lens
            changes = file.changes if row[1] is None else [file.changes[row[1]]]
            self._document.show(
                (file.path, row[1]), partial(diffs_document, loaded, changes, lens), lens, None, (file,)
            )
        return self._document

    def fold(self, *, unfold: bool | None = None) -> None:
        """By default, whichever the cursor's file is not."""
        if row := self.row:
            path = self.files[row[0]].path
            opens = path not in self.unfolded if unfold is None else unfold
            (self.unfolded.add if opens else self.unfolded.discard)(path)
            self._list(row if opens else (row[0], None))

    def step_change(self, step: int) -> None:
        """Through every change, file after file."""
        if (row := self.row) is None:
            return
        number, change = row[0], (-1 if step > 0 else 0) if row[1] is None else row[1]
        if not 0 <= (change := change + step) < len(self.files[number].changes):
            number = (number + step) % len(self.files)
            change = 0 if step > 0 else len(self.files[number].changes) - 1
        self.unfolded.add(self.files[number].path)
        self._list((number, change))
        self.window.move(0)

    def open(self) -> None:
        """Goes to the call that made the change. Of a file with several, it lists them first."""
        if (row := self.row) is None:
            return
        changes = self.files[row[0]].changes
        if row[1] is None and len(changes) > 1:
            self.step_change(1)
        else:
            self.session.visit(changes[row[1] or 0].operation, self.changed.loaded)

    def _list(self, cursor: Row | None = None) -> None:
        cursor = cursor or self.row
        self.rows = [
            (number, change)
            for number, file in enumerate(self.files)
            for change in (None, *range(len(file.changes) if file.path in self.unfolded else 0))
        ]
        self.window.count = len(self.rows)
        self.window.move_to(self.rows.index(cursor) if cursor in self.rows else 0)
