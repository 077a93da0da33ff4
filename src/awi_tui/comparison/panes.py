"""The comparison's widgets. They only draw what the board holds."""

from bisect import bisect_right
from functools import partial

from awi_engine.core.wording import counted
from awi_engine.rules.findings import entries
from awi_tui.comparison.board import Board
from awi_tui.comparison.documents import halves, row_document, row_spans, row_title, summary_document
from awi_tui.comparison.keys import KEYS
from awi_tui.documents.keys import hints
from awi_tui.state.gists import Gists
from awi_tui.state.jobs import Workshop
from awi_tui.state.pending import PendingDocument
from awi_tui.state.scrolling import Pager, Window
from awi_tui.state.text import Line, Span, cut_start, joined, line, muted, spread
from awi_tui.widgets.canvas import Canvas
from awi_tui.widgets.pane import PagerPane, Pane


class Header(Canvas):
    def __init__(self, board: Board) -> None:
        super().__init__()
        self.board = board
        new, gone = entries(board.comparison.new), entries(board.comparison.gone)
        self._verdict = [
            Span(" diff", "heading"),
            Span(counted(len(board.differences), "difference"), "bold"),
            Span(counted(len(new), "new finding"), new[0].lead.severity) if new else muted("no new finding"),
            Span(f"{len(gone):,} gone", "ok") if gone else None,
            Span(counted(len(warned), "warning"), "warning") if (warned := board.comparison.warnings) else None,
        ]

    def lines(self, width: int, height: int) -> list[Line]:
        lens = self.board.lens
        right = Span(f"{lens.description} ", "warning" if lens.content else "muted")
        return [line(*spread(joined(self._verdict), [right], width), role="bar")]


class Footer(Canvas):
    def __init__(self, board: Board) -> None:
        super().__init__()
        self.board = board

    def lines(self, width: int, height: int) -> list[Line]:
        if self.board.notice:
            return [line(Span(f" {self.board.notice}", "accent"), role="bar")]
        idle = {"content": self.board.lens.private, "back": self.board.page == "calls"}
        return [line(*hints((key for key in KEYS if not idle.get(key.action)), width), role="bar")]


class CallsPane(Pane):
    """A on the left, B on the right."""

    def __init__(self, board: Board, workshop: Workshop) -> None:
        super().__init__()
        self.board = board
        self._gists = Gists(workshop), Gists(workshop)  # the two runs may use the same ids

    def active(self) -> bool:
        return not self.board.reading

    def scroller(self) -> Window:
        return self.board.window

    def title(self) -> list[Span]:
        board = self.board
        hidden = len(board.comparison.rows) - len(board.shown)
        return joined([Span("Calls", "bold"), Span(f"only differences, {hidden:,} hidden" * board.filtered, "warning")])

    def note(self) -> list[Span]:
        board = self.board
        if board.place is None or board.row is None:
            return []
        number = f"difference {bisect_right(board.differences, board.place):,} of {len(board.differences):,}"
        row = f"{board.window.cursor + 1:,}/{len(board.shown):,}"
        return joined([muted(number) if board.row.is_difference else None, muted(row)])

    def body(self, width: int, height: int) -> list[Line]:
        board, window = self.board, self.board.window
        window.resize(height - 1)
        rows = [board.comparison.rows[board.shown[at]] for at in window.shown]
        gists: dict[int, str] = {}
        for source, steps in zip(self._gists, ([row.a for row in rows], [row.b for row in rows]), strict=True):
            operations = [step.operation for step in steps if step]
            gists.update(zip(map(id, operations), source.of(operations, board.lens), strict=True))
        cursor = "cursor" if self.active() else "resting"
        lines = [
            line(*row_spans(board, row, gists, width), role=cursor if at == window.cursor else "")
            for at, row in zip(window.shown, rows, strict=True)
        ]
        empty = "The runs' calls do not differ." if board.filtered else "Neither run has a call."
        return [self._files(width), *(lines or [line(muted(empty))])]

    def _files(self, width: int) -> Line:
        board = self.board
        left, right = (
            [Span(f"{label} ", "heading"), muted(cut_start(board.lens.file(side.shape.trace.files), width // 2 - 4))]
            for label, side in (("A", board.comparison.a), ("B", board.comparison.b))
        )
        return line(*halves(left, Span("│", "frame"), right, width))

    def clicked(self, row: int, target: int | None, *, column: int, twice: bool) -> None:
        window = self.board.window
        self.board.reading = False
        if window.top + row - 1 in window.shown:
            window.cursor = window.top + row - 1  # not a move, which would scroll


class SummaryPane(PagerPane):
    def __init__(self, board: Board, *, id: str) -> None:
        super().__init__(id=id)
        self.board, self._pager = board, Pager(summary_document(board))

    def title(self) -> list[Span]:
        return [Span("Summary", "bold")]

    def note(self) -> list[Span]:
        start, end = self._pager.extent
        return super().note() if self.active() or end - start >= 1 else [muted("o shows all")]

    def active(self) -> bool:
        return self.board.page == "summary"

    def scroller(self) -> Pager:
        return self._pager


class ChangePane(PagerPane):
    """What changed in the cursor's call."""

    def __init__(self, board: Board, workshop: Workshop) -> None:
        super().__init__()
        self.board = board
        self._document = PendingDocument(workshop)

    def active(self) -> bool:
        return self.board.reading

    def title(self) -> list[Span]:
        return row_title(self.board.row, self.board.lens) if self.board.row else []

    def current(self) -> PendingDocument:
        board = self.board
        recipe = partial(row_document, board, board.row, board.lens) if board.row else tuple
        self._document.show(board.place, recipe, board.lens)
        return self._document

    def scroller(self) -> Pager:
        return self.current().pager

    def clicked(self, row: int, target: int | None, *, column: int, twice: bool) -> None:
        self.board.reading = True
