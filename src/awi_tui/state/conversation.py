"""A reader's place in a conversation. Only the steps in view are laid out, outwards from the cursor's."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from msgspec import Struct

from awi_engine.analysis.conversation import Step
from awi_tui.documents.conversation import Passage, bare_passage, passage_of
from awi_tui.documents.notes import note_lines
from awi_tui.feed.loaded import LoadedTrace
from awi_tui.state.derived import Derived
from awi_tui.state.jobs import Job, JobPool
from awi_tui.state.scrolling import FAR
from awi_tui.state.tree import Subset, moved
from awi_tui.state.view import View
from awi_tui.text.lines import Line, wrapped

NESTING = 2  # cells for each level of subagents
_DEEPEST = 6
_KEPT = 2_000  # passages
_AHEAD = 8  # steps laid out beyond the view, so that a key seldom waits
_STRIDE = 3  # rows that a key scrolls within a long passage


class Script(Struct):
    """The steps that the filter leaves, of one version of the trace."""

    loaded: LoadedTrace
    steps: Sequence[Step]
    places: Sequence[int]  # of each step, in order
    recorded: bool


class Shown(Struct):
    rank: int  # among the steps
    row: Line | None  # None for the blank before a passage
    first: bool


def _script(loaded: LoadedTrace, subset: Subset | None) -> Script:
    conversation, places = loaded.analysis.conversation, loaded.outline.places
    steps = conversation.steps
    if subset is not None:
        kept = set(subset.places)
        steps = [step for step in steps if places[step.index] in kept]
    return Script(loaded, steps, [places[step.index] for step in steps], conversation.recorded)


def depth_of(step: Step) -> int:
    return min(step.depth, _DEEPEST)


class ConversationView:
    """The cursor is the tree's. `_offset` is the row of the screen at which its passage starts, or would."""

    def __init__(self, pool: JobPool, view: View) -> None:
        self.view = view
        self.derived: Derived[Script] = Derived(pool, _script)
        self.script = Script(view.loaded, (), (), False)
        self.rank = 0
        self.width, self.height = 80, 20
        self.shown: list[Shown] = []
        self.unfolded: set[str] = set()  # recorded ids
        self._peeked: str | None = None  # unfolded for as long as the cursor stays on it
        self._offset = 0
        self._unsettled: str | None = None  # how to bring the cursor's passage into view, once its size is known
        self._place: int | None = None
        self._passages: dict[tuple[str, bool], tuple[LoadedTrace, Passage]] = {}
        self._style: object = None
        self._wanted: dict[int, None] = {}
        self._asked: set[int] = set()
        self._job = Job(pool)

    @property
    def extent(self) -> tuple[float, float]:
        count = len(self.script.steps)
        return (self.shown[0].rank / count, (self.shown[-1].rank + 1) / count) if self.shown and count else (0, 1)

    def update(self) -> None:
        """Catches up with the trace, and with a cursor that something else has moved."""
        view, before = self.view, self.script
        self.script = script = self.derived.of(view, view.tree.subset) or Script(view.loaded, (), (), False)
        if (view.lens, self.width) != self._style or len(self._passages) > _KEPT:
            self._style, self._passages = (view.lens, self.width), {}
            self._job.cancel()
        if script is not before:
            self._job.cancel()
            self.shown = []
        if not script.steps or view.tree.place is None:
            return
        place = moved(view.loaded, script.loaded, view.tree.place)
        if script is before and place == self._place:
            return
        self.rank = min(
            len(script.steps) if place is None else bisect_left(script.places, place), len(script.steps) - 1
        )
        if place != self._place:
            tops = (row for row, each in enumerate(self.shown) if each.rank == self.rank)
            self._offset, self._unsettled = next(tops, self.height // 4), "start"
        self._place = place

    def layout(self, width: int, height: int) -> list[Shown]:
        self.width, self.height = width, max(height, 1)
        self.update()
        if not self.script.steps:
            self.shown = []
            return self.shown
        self._wanted = {}
        self._lay_out()
        if self._fetch():
            self._wanted = {}
            self._lay_out()
        return self.shown

    # Keys

    def move(self, rows: int) -> None:
        self.update()
        if not self.script.steps:
            return
        if abs(rows) >= FAR:
            self._go(0 if rows < 0 else len(self.script.steps) - 1, 0, "start" if rows < 0 else "end")
        elif abs(rows) > 1:
            self._page(rows)
        elif rows > 0 and self._offset + self._size(self.rank) > self.height:
            self._offset -= _STRIDE
        elif rows < 0 and self._offset < 0:
            self._offset = min(self._offset + _STRIDE, 0)
        elif (rank := self._neighbour(rows)) is not None:
            offset = self._offset + self._size(self.rank) if rows > 0 else self._offset - self._size(rank)
            self._go(rank, offset, "start" if rows > 0 else "end")

    def scroll(self, rows: int) -> None:
        """The cursor is taken along when its passage leaves the view."""
        if self.script.steps:
            self._offset -= rows
            self._settle_on(min(max(self._offset, 0), self.height - 1))

    def seek(self, share: float) -> None:
        if self.script.steps:
            self._go(round(share * (len(self.script.steps) - 1)), 0, "start")

    def point_at(self, row: int) -> None:
        if row < len(self.shown):
            self._settle_on(row)

    def fold(self, *, unfold: bool | None = None) -> None:
        self.update()
        if self.script.steps:
            opens = not self._is_unfolded(self.rank) if unfold is None else unfold
            (self.unfolded.add if opens else self.unfolded.discard)(self._id(self.rank))
            self._peeked, self._unsettled = None, "start"

    def peek(self) -> None:
        """A jump has brought the cursor here, so its reader wants to see why."""
        self.update()
        self._peeked = self._id(self.rank) if self.script.steps else None
        self._unsettled = "match"

    def step_turn(self, step: int) -> bool:
        self.update()
        if not (steps := self.script.steps):
            return False
        for rank in range(self.rank + step, len(steps) if step > 0 else -1, step):
            if steps[rank].kind in ("prompt", "agent"):
                self._go(rank, 0, "start")
                return True
        return False

    def _page(self, rows: int) -> None:
        row = min(max(self._offset, 0), self.height - 1)
        self._offset -= rows
        self._settle_on(row)

    def _settle_on(self, row: int) -> None:
        """Gives the cursor to the passage that is on a row of the screen."""
        rank, offset = self.rank, self._offset
        while offset + self._size(rank) <= row and rank + 1 < len(self.script.steps):
            rank, offset = rank + 1, offset + self._size(rank)
        while offset > row and rank > 0:
            rank, offset = rank - 1, offset - self._size(rank - 1)
        self._go(rank, offset, None)

    def _neighbour(self, step: int) -> int | None:
        ranks = range(self.rank + step, len(self.script.steps) if step > 0 else -1, step)
        return next((rank for rank in ranks if self._size(rank)), None)

    def _go(self, rank: int, offset: int, unsettled: str | None) -> None:
        if rank != self.rank:
            self._peeked = None
        self.rank, self._offset, self._unsettled, self._place = rank, offset, unsettled, self.script.places[rank]
        if (place := moved(self.script.loaded, self.view.loaded, self._place)) is not None:
            self.view.reveal(place)

    # Layout

    def _lay_out(self) -> None:
        own = self._rows(self.rank)
        offset, height = self._settled(own), self.height
        after = list(self._outwards(1, height - offset - len(own)))
        offset = max(offset, height - len(own) - len(after))  # no gap at the bottom
        before = list(self._outwards(-1, offset))
        if len(before) < offset:  # nor at the top
            offset = len(before)
            after = list(self._outwards(1, height - offset - len(own)))
        rows = [*reversed(before[: max(offset, 0)]), *own[max(-offset, 0) : height - offset], *after]
        self.shown = rows[:height]
        if not self._wanted:
            self._offset, self._unsettled = offset, None
        for rank in range(
            max(self.shown[0].rank - _AHEAD, 0), min(self.shown[-1].rank + _AHEAD, len(self.script.steps))
        ):
            self._passage(rank)

    def _settled(self, own: list[Shown]) -> int:
        spare = self.height - len(own)
        if self._unsettled is None:
            return min(max(self._offset, 1 - len(own)), self.height - 1)
        if spare >= 0:
            return min(max(self._offset, 0), spare)
        if self._unsettled == "match" and (pattern := self.view.search.pattern):
            row = next((at for at, each in enumerate(own) if each.row and pattern.search(each.row.text)), 0)
            return 0 if row < self.height else self.height // 3 - row
        return spare if self._unsettled == "end" else 0

    def _outwards(self, step: int, count: int) -> Iterator[Shown]:
        """At least `count` rows from the cursor's passage on, if there are as many."""
        for rank in range(self.rank + step, len(self.script.steps) if step > 0 else -1, step):
            if count <= 0:
                return
            rows = self._rows(rank)[::step][:count]
            count -= len(rows)
            yield from rows

    def _rows(self, rank: int) -> list[Shown]:
        passage = self._passage(rank)
        rows = [Shown(rank, row, not at) for at, row in enumerate(passage.rows)]
        return [Shown(rank, None, False), *rows] if passage.spaced and rank else rows

    def _size(self, rank: int) -> int:
        passage = self._passage(rank)
        return len(passage.rows) + bool(passage.spaced and rank)

    def _passage(self, rank: int) -> Passage:
        if not (texts := self.view.notes.texts.get(self._id(rank))):
            return self._said(rank)
        passage, width = self._said(rank, always=True), self._width_of(self.script.steps[rank])
        notes = [row for each in note_lines(texts, self.view.lens) for row in wrapped(each, width)]
        return Passage([*passage.rows, *notes], passage.spaced)

    def _said(self, rank: int, *, always: bool = False) -> Passage:
        """Until it is ready, the one from before the trace grew, or else a bare row."""
        script, lens, step = self.script, self.view.lens, self.script.steps[rank]
        if lens.content:
            loaded, passage = self._passages.get((self._id(rank), self._is_unfolded(rank)), (None, None))
            if loaded is not script.loaded:
                self._wanted[rank] = None
            calls_follow = rank + 1 < len(script.steps) and script.steps[rank + 1].kind == "call"
            if passage and (passage.rows or (calls_follow and rank != self.rank and not always)):
                return passage
        return bare_passage(script.loaded, step, lens, self._width_of(step))

    def _fetch(self) -> bool:
        """Starts on the passages that are missing, nearest first. False if there is nothing new to start."""
        if not self._wanted or (self._job.running and self._asked.issuperset(self._wanted)):
            return False
        self._asked = set(self._wanted)
        loaded, lens = self.script.loaded, self.view.lens
        orders = [(self._id(rank), self._is_unfolded(rank), self.script.steps[rank]) for rank in self._wanted]
        passages = self._passages

        def take(made: tuple[str, bool, Passage]) -> None:
            passages[made[0], made[1]] = loaded, made[2]

        widths = [self._width_of(step) for *_, step in orders]
        self._job.start(
            (
                (name, unfolded, passage_of(loaded, step, lens, width, unfolded=unfolded))
                for (name, unfolded, step), width in zip(orders, widths, strict=True)
            ),
            take,
        )
        return True

    def _width_of(self, step: Step) -> int:
        return max(self.width - NESTING * depth_of(step), 10)

    def _id(self, rank: int) -> str:
        return self.script.loaded.shape.operations[self.script.steps[rank].index].id

    def _is_unfolded(self, rank: int) -> bool:
        return (name := self._id(rank)) in self.unfolded or name == self._peeked
