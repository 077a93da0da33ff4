"""The changes screen's panes."""

from collections.abc import Callable

from awi_engine.analysis.changes import ChangedFile
from awi_engine.core.model import operation_alias
from awi_engine.core.wording import counted
from awi_engine.privacy.names import safe_name
from awi_engine.results.changes.text import ACTION_NAMES
from awi_tui.documents.changes import change_counts, no_changes, path_of, turn_of
from awi_tui.documents.facts import line_counts
from awi_tui.state.changes import ChangesView, Row
from awi_tui.state.scrolling import Pager, Window
from awi_tui.text.lines import Line, Span, cut_start, joined, line, muted, spread, width_of
from awi_tui.widgets.pane import PagerPane, Pane, centred, cursor_row

_BAR = 8
_LAST_ACTIONS = {"delete": "deleted", "move": "moved"}


class FilesPane(Pane):
    def __init__(self, state: Callable[[], ChangesView]) -> None:
        super().__init__()
        self._state = state

    def active(self) -> bool:
        return not self._state().reading

    def scroller(self) -> Window:
        return self._state().window

    def title(self) -> list[Span]:
        state = self._state()
        files, folder = state.files, safe_name(state.folder) if state.view.lens.content else ""
        counts = [Span(" "), *joined(line_counts(files), " ")] if files else []
        return [
            *joined([Span("Changes", "bold"), counted(len(files), "file") if files else None]),
            *counts,
            muted(folder and f" in {folder}"),
        ]

    def body(self, width: int, height: int) -> list[Line]:
        state = self._state()
        if not state.rows:
            return centred([line(muted(state.changed.status or no_changes(state.view.loaded)))], width, height)
        window = state.window
        window.resize(height)
        largest = max(map(_size, state.files))
        return [
            cursor_row(self._spans(state.rows[at], largest, width - 2), here=at == window.cursor, active=self.active())
            for at in window.shown
        ]

    def clicked(self, row: int, target: int | None, *, column: int, twice: bool) -> None:
        state = self._state()
        state.reading = False
        if (at := state.window.top + row) in state.window.shown:
            state.window.cursor = at
            if twice:
                state.open()

    def _spans(self, row: Row, largest: int, width: int) -> list[Span]:
        state, (number, of_file) = self._state(), row
        file, lens = state.files[number], state.view.lens
        if of_file is not None and state.changed.loaded:
            change = file.changes[of_file]
            turn = muted(turn_of(state.changed.loaded, change.operation, lens))
            words = joined([ACTION_NAMES[change.action], turn])
            left = [Span(f"    {operation_alias(change.operation)} ", "link"), *words]
            return spread(left, [*_columns(change_counts(change)), Span(" " * (_BAR + 1))], width)
        counts = line_counts([file])
        last = _LAST_ACTIONS.get(file.changes[-1].action) or ("new" if file.changes[0].action == "create" else "")
        by_command = [Span("by a command".ljust(_BAR + 8), "faint")] * (file.changes[-1].action == "shell")
        right = [*_columns(counts), *_bar(file, largest)] if counts else by_command
        note = Span(f" {last}" * bool(last) + f" ×{len(file.changes):,}" * (len(file.changes) > 1), "faint")
        path = cut_start(
            path_of(file, number, lens).removeprefix(safe_name(state.folder)), width - width_of([*right, note]) - 3
        )
        folder, slash, name = path.rpartition("/")
        sign = muted("▾ " if file.path in state.unfolded else "▸ ")
        return spread([sign, muted(folder + slash), Span(name), note], right, width)


def _size(file: ChangedFile) -> int:
    return (file.added or 0) + (file.removed or 0)


def _columns(counts: list[Span]) -> list[Span]:
    return [Span(span.text.rjust(5) if at == 0 else f" {span.text:>4}", span.role) for at, span in enumerate(counts)]


def _bar(file: ChangedFile, largest: int) -> list[Span]:
    added, removed = (max(round(_BAR * n / largest), 1) if n else 0 for n in (file.added, file.removed))
    added = min(added, _BAR - bool(removed))
    removed = min(removed, _BAR - added)
    return [Span(" " + "━" * added, "added"), Span(("━" * removed).ljust(_BAR - added), "removed")]


class DiffsPane(PagerPane):
    def __init__(self, state: Callable[[], ChangesView]) -> None:
        super().__init__()
        self._state = state

    def active(self) -> bool:
        return self._state().reading

    def scroller(self) -> Pager:
        return self._state().document().pager

    def title(self) -> list[Span]:
        state = self._state()
        if (row := state.row) is None:
            return []
        file = state.files[row[0]]
        count = len(file.changes)
        which = counted(count, "change") if row[1] is None else f"change {row[1] + 1:,} of {count:,}"
        return joined(
            [Span(cut_start(path_of(file, row[0], state.view.lens), self.size.width - 28), "bold"), muted(which)]
        )

    def clicked(self, row: int, target: int | None, *, column: int, twice: bool) -> None:
        state = self._state()
        if target is None:
            state.reading = True
        else:
            state.session.visit(target, state.changed.loaded)
