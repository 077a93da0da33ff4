"""The rows of the tree: what is folded or hidden, and where the cursor is."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

from msgspec import Struct

from awi_tui.feed.loaded import LoadedTrace
from awi_tui.state.scrolling import Window


class Subset(Struct):
    """The operations that a filter leaves."""

    places: Sequence[int]  # in order
    levels: Sequence[int]  # by place: how far it is indented, now that some ancestors may be gone
    problem: str = ""  # why there are none, if it is more than that none passed


class Tree:
    def __init__(self, loaded: LoadedTrace, subset: Subset | None = None) -> None:
        self.loaded = loaded
        self.outline = loaded.outline
        self.subset = subset
        self.folded = bytearray(len(self.outline.indices))  # by place
        self.rows: Sequence[int] = self.kept  # the place on each row
        self.window = Window(len(self.rows))

    @property
    def place(self) -> int | None:
        return self.rows[self.window.cursor] if self.rows else None

    @property
    def index(self) -> int | None:
        """The cursor's operation."""
        return None if self.place is None else self.outline.indices[self.place]

    @property
    def hidden(self) -> int:
        return len(self.folded) - len(self.kept)

    @property
    def why_empty(self) -> str:
        if not self.folded:
            return "No operations."
        return f"{(self.subset and self.subset.problem) or 'Nothing passes the filter.'} Esc clears it."

    @property
    def kept(self) -> Sequence[int]:
        return range(len(self.folded)) if self.subset is None else self.subset.places

    def level(self, place: int) -> int:
        if self.subset is not None:
            return self.subset.levels[place]
        return self.loaded.shape.trace.depths[self.outline.indices[place]] - 1

    def keeps(self, place: int) -> bool:
        return holds(self.kept, place)

    def is_parent(self, place: int) -> bool:
        after = bisect_right(self.kept, place)
        return after < len(self.kept) and self.kept[after] < self.outline.ends[place]

    def reveal(self, place: int) -> None:
        """Unfolds whatever hides a place, and puts the cursor on it in the middle of the view."""
        closed = [above for above in self._ancestors(place) if self.folded[above]]
        for above in closed:
            self.folded[above] = False
        if closed:
            self._redo(closed[-1], self.outline.ends[closed[-1]])
        self.window.jump_to(bisect_left(self.rows, place))

    def fold(self) -> None:
        """Folds the cursor's operation or, if there is nothing to fold, goes to its parent."""
        if (place := self.place) is None:
            return
        if self.is_parent(place) and not self.folded[place]:
            self.toggle()
        elif (parent := next(filter(self.keeps, self._ancestors(place)), None)) is not None:
            self.window.move_to(bisect_left(self.rows, parent))

    def unfold(self) -> None:
        """Unfolds the cursor's operation or, if it is open, goes to its first child."""
        if (place := self.place) is not None and self.is_parent(place):
            if self.folded[place]:
                self.toggle()
            else:
                self.window.move(1)

    def toggle(self) -> None:
        if (place := self.place) is not None and self.is_parent(place):
            self.folded[place] ^= 1
            self._redo(place, self.outline.ends[place])

    def fold_all(self) -> None:
        """Wrappers around the whole run stay open, as one row would say nothing, unless all else is folded."""
        ends, total = self.outline.ends, len(self.folded)
        wrappers = 0
        while wrappers < total and ends[wrappers] == total:
            wrappers += 1
        if self.folded[wrappers:] == self.outline.branches[wrappers:]:
            wrappers = 0
        self.folded = bytearray(wrappers) + self.outline.branches[wrappers:]
        self._redo(0, total)

    def unfold_all(self) -> None:
        self.folded = bytearray(len(self.folded))
        self._redo(0, len(self.folded))

    def inherit(self, old: "Tree") -> None:
        """Takes over the folds, cursor and window of an earlier version of the same trace."""
        at = -1
        while (at := old.folded.find(1, at + 1)) >= 0:
            if (place := moved(old.loaded, self.loaded, at)) is not None:
                self.folded[place] = True
        self._redo(0, len(self.folded))
        cursor = None if old.place is None else moved(old.loaded, self.loaded, old.place)
        self.window = old.window
        self.window.refill(len(self.rows), old.window.cursor if cursor is None else bisect_right(self.rows, cursor) - 1)

    def _ancestors(self, place: int) -> Iterable[int]:
        return map(self.outline.places.__getitem__, self.loaded.shape.ancestors(self.outline.indices[place]))

    def _redo(self, start: int, end: int) -> None:
        """Works out the rows for the places of one subtree, or of all, in time that goes with the folds in view."""
        cursor, kept = self.place or 0, self.kept
        if 1 not in self.folded:
            self.rows = kept
        else:
            rows, ends, whole = self.rows, self.outline.ends, self.subset is None
            shown, at = array("i", rows[: bisect_left(rows, start)]), start
            while at < end:
                fold = self.folded.find(1, at, end)
                stop = end if fold < 0 else fold + 1
                shown.extend(kept[at:stop] if whole else kept[bisect_left(kept, at) : bisect_left(kept, stop)])
                at = ends[fold] if fold >= 0 and (whole or holds(kept, fold)) else stop
            shown.extend(rows[bisect_left(rows, end) :])
            self.rows = shown
        self.window.refill(len(self.rows), bisect_right(self.rows, cursor) - 1)


def holds(places: Sequence[int], place: int) -> bool:
    at = bisect_left(places, place)
    return at < len(places) and places[at] == place


def next_of(places: Sequence[int], place: int, step: int) -> int:
    """The rank in the sorted `places` of the one after or before `place`, going round at the ends."""
    return (bisect_right(places, place) if step > 0 else bisect_left(places, place) - 1) % len(places)


def moved(old: LoadedTrace, new: LoadedTrace, place: int) -> int | None:
    """An old place's new one. It goes by recorded id, because aliases and places shift as spans arrive."""
    if old.outline is new.outline:
        return place
    index = new.shape.places.get(old.shape.operations[old.outline.indices[place]].id)
    return None if index is None else new.outline.places[index]
