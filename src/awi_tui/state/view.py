"""One open trace: its tree, the selected finding, the search, the filter and the marks."""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Literal

from msgspec.structs import replace

from awi_engine.core.model import operation_alias
from awi_tui.documents.concerns import DIAGNOSING, Concern, Concerns
from awi_tui.documents.lens import Lens
from awi_tui.feed.loaded import LoadedTrace
from awi_tui.state.filter import Filter, apply_filter
from awi_tui.state.jobs import Job, JobPool
from awi_tui.state.notes import Notes
from awi_tui.state.scrolling import Window
from awi_tui.state.search import Search, scan_tree
from awi_tui.state.tree import Subset, Tree, holds, moved, next_of

Focus = Literal["tree", "detail", "findings"]
Topic = Literal["operation", "changes", "concern"]

_PANES: tuple[Focus, ...] = ("tree", "detail", "findings")
_NUMBERED = 1000
_FITS_A_SCALE = 60  # operations; with more, each bar would be a speck on the whole run's scale


class View:
    def __init__(self, loaded: LoadedTrace, lens: Lens, pool: JobPool, say: Callable[[str], None]) -> None:
        self.lens, self.say = lens, say
        for index in loaded.outline.indices[:_NUMBERED] if lens.private else ():
            lens.name(loaded.shape.operations[index])  # so that the numbers count down the tree
        self.tree = Tree(loaded)
        self.concerns = Concerns(loaded, lens)
        self.listed = Window(len(self.concerns.items))  # of the findings pane
        self.listed.cursor = self.concerns.foremost
        self.selected: int | None = None
        self.named: Sequence[int] = ()  # the places of the selected concern's operations, in order
        self.marks: list[int] = []  # places, in order
        self.search = Search(pool)
        self.notes = Notes(loaded.shape, pool, lambda error: say(lens.problem(str(error))))
        self.filter = Filter()
        self.focus: Focus = "tree"
        self.topic: Topic = "operation"  # of the detail pane
        self.zoomed = False
        self.came_from: str | None = None  # the screen that led to the cursor's operation, to which Esc returns
        self.whole_scale: bool | None = None  # None until its user has chosen
        self._call = 0  # the rank among the selected concern's operations of the one last gone to
        self._anchor: int | None = None
        self._latest = loaded
        self._rebuild = Job(pool)

    @property
    def loaded(self) -> LoadedTrace:
        return self.tree.loaded

    @property
    def concern(self) -> Concern | None:
        return None if self.selected is None else self.concerns.items[self.selected]

    @property
    def noted(self) -> list[int]:
        """The places that have notes, in order."""
        ids = self.loaded.shape.places if self.notes.texts else {}
        return sorted(self.loaded.outline.places[ids[each]] for each in self.notes.texts if each in ids)

    @property
    def follows(self) -> bool:
        """Whether the cursor moves with new rows: it is on the last, and its user is not reading about that."""
        tree = self.tree
        reading = self.focus != "tree" or (tree.place is not None and holds(self.named, tree.place))
        return tree.window.cursor >= len(tree.rows) - 1 and not reading

    @property
    def filtering(self) -> bool:
        return self._rebuild.running and self.filter != Filter()

    @property
    def shows_whole_run(self) -> bool:
        return len(self.tree.folded) <= _FITS_A_SCALE if self.whole_scale is None else self.whole_scale

    def go_to(self, index: int) -> None:
        self.reveal(self.loaded.outline.places[index])

    def reveal(self, place: int) -> None:
        hidden = not self.tree.keeps(place)
        if hidden:
            self.filter = Filter()
            self._install((self.concerns, None))
            self.say(f"The filter is off: it hid {operation_alias(self.loaded.outline.indices[place])}.")
        self.tree.reveal(place)
        self.leave_concern()
        if hidden:
            self._start_rebuild()

    def visit(self, index: int, version: LoadedTrace) -> None:
        """Goes to an operation of some version of the trace, with the finding that it is part of selected."""
        if (place := moved(version, self.loaded, version.outline.places[index])) is not None:
            self.focus, self.zoomed = "tree", False
            self.select(self.concerns.worst.get(place), self.loaded.outline.indices[place])
            self.reveal(place)

    def enter(self) -> None:
        """From the findings to the tree, from the tree to the detail, and back."""
        if self.focus == "tree":
            self.focus = "detail"
        else:
            self.focus = "tree"
            self.leave_concern()

    def leave_concern(self) -> None:
        """The cursor has moved, so the detail pane goes back to it."""
        if self.topic == "concern" and self.focus != "findings":
            self.topic = "operation"

    def select(self, number: int | None, index: int | None = None) -> None:
        """Selects a concern and goes to one of its operations, by default the first."""
        self._choose(number)
        if (concern := self.concern) is None:
            return
        if concern.operations:
            self._call = concern.operations.index(index) if index in concern.operations else 0
            self.go_to(concern.operations[self._call])
        if not concern.operations or self.focus == "findings":
            self.topic = "concern"

    def step_concern(self, step: int, wanted: Callable[[Concern], bool], otherwise: str) -> None:
        stops = [number for number, concern in enumerate(self.concerns.items) if wanted(concern)]
        if stops:
            self.select(stops[next_of(stops, -1 if self.selected is None else self.selected, step)])
        else:
            self.say(otherwise if self.loaded.summary.diagnosed else DIAGNOSING)

    def step_finding(self, step: int) -> None:
        """The first step forward goes to the worst."""
        concerns = self.concerns
        if self.selected is None and step > 0 and concerns.items and concerns.items[concerns.foremost].is_stop:
            self.select(concerns.foremost)
        else:
            self.step_concern(step, lambda concern: concern.is_stop, "No findings.")

    def select_worst(self) -> None:
        """Of the newest version, which may still be on its way to the screen."""
        if self._latest is not self.loaded:
            self._finish_rebuild((Concerns(self._latest, self.lens), None))
            self.filter = Filter()
        self.select(self.concerns.foremost if self.concerns.items else None)

    def step_call(self, step: int) -> None:
        if self.concern is None:  # take up the finding under the cursor, or else the first
            number = self.concerns.worst.get(-1 if self.tree.place is None else self.tree.place)
            if number is None:
                self.step_finding(1)
                return
            self.select(number, self.tree.index)
        if not (operations := self.concern.operations if self.concern else []):
            self.say("This is about the whole run, and names no operation.")
            return
        self._call = (self.call_rank + step) % len(operations)
        self.go_to(operations[self._call])
        if self.topic == "concern":
            self.topic = "operation"

    @property
    def call_rank(self) -> int:
        """Of the cursor among the selected concern's operations or, if it has left them, of the last one it was on."""
        operations, place = self.concern.operations if self.concern else [], self.tree.place
        if place is not None and holds(self.named, place):
            return operations.index(self.loaded.outline.indices[place])
        return min(self._call, max(len(operations) - 1, 0))

    def step_among(self, places: Sequence[int], step: int, noun: str) -> None:
        """To the next or previous of the sorted `places`."""
        if not places:
            self.say(f"No {noun}.")
            return
        here = self.tree.place or 0
        rank = next_of(places, here, step)
        self.say(f"{noun.capitalize()} {rank + 1:,} of {len(places):,}" + _wrap_note(places[rank] - here, step))
        self.reveal(places[rank])

    def step_error(self, step: int) -> None:
        failed, tree = self.loaded.outcomes.stops, self.tree
        kept = failed if tree.subset is None else [place for place in failed if tree.keeps(place)]
        self.step_among(kept or failed, step, "failure")

    def toggle_mark(self) -> None:
        if (place := self.tree.place) in self.marks:
            self.marks.remove(place)
        elif place is not None:
            insort(self.marks, place)

    def show(self, topic: Topic) -> None:
        """Turns the detail pane to a topic, or back if it is there."""
        self.topic = "operation" if self.topic == topic else topic
        if self.zoomed:
            self.focus = "detail"

    def explain(self) -> None:
        if self.selected is None and self.concerns.items:
            self.select(self.concerns.worst.get(self.tree.place or 0, self.concerns.foremost), self.tree.index)
            self.topic = "operation"
        if self.selected is None:
            self.say("No findings." if self.loaded.summary.diagnosed else DIAGNOSING)
        else:
            self.show("concern")

    def step_pane(self, step: int) -> None:
        self.focus = _PANES[(_PANES.index(self.focus) + step) % len(_PANES)]
        if self.focus == "findings" and self.concerns.items:
            self.select(self.listed.cursor if self.selected is None else self.selected, self.tree.index)
        elif self.focus == "tree" and self.concern and self.concern.operations:
            self.leave_concern()

    def find(self, text: str, origin: int | None = None, arrived: Callable[[], None] = lambda: None) -> None:
        """With an `origin`, goes to the first match from there on."""

        def arrive(place: int) -> None:
            self.reveal(place)
            arrived()

        start = self.tree.place or 0 if origin is None else origin
        scan = scan_tree(text, self.loaded, self.lens, self.tree.kept, start)
        self.search.start(text, scan, start, None if origin is None else arrive)

    def set_filter(self, wanted: Filter, anchor: int | None = None) -> None:
        """The cursor goes as near as it can to the place `anchor`, which a half-typed filter may have hidden."""
        self.filter, self._anchor = wanted, anchor
        self._start_rebuild()

    def look_through(self, lens: Lens) -> None:
        self.lens = lens
        if self.filter.words:
            self._start_rebuild()
        else:
            self.find(self.search.text)

    def back(self) -> bool:
        """Undoes the most passing thing. False if there was none."""
        if self.zoomed or self.focus != "tree" or self.topic != "operation":
            self.zoomed, self.focus, self.topic = False, "tree", "operation"
        elif self.search.text:
            self.find("")
        elif self.filter.text:
            self.set_filter(Filter(lean=self.filter.lean))
        elif self.selected is not None:
            self._choose(None)
        else:
            return False
        return True

    def toggle_plumbing(self) -> None:
        self.set_filter(replace(self.filter, lean=not self.filter.lean))

    def adopt(self, loaded: LoadedTrace) -> None:
        """A newer version of the trace. The old one stays on the screen until this one is ready."""
        self._latest = loaded
        if not self._rebuild.running:  # else a trace that grows fast would never be shown
            self._start_rebuild()

    def _start_rebuild(self) -> None:
        self._rebuild.start(_rebuilt(self._latest, self.concerns, self.filter, self.lens), self._finish_rebuild)

    def _finish_rebuild(self, parts: tuple[Concerns, Subset | None]) -> None:
        self._rebuild.cancel()
        self._install(parts)
        if self._latest is not self.loaded:
            self._start_rebuild()

    def _install(self, parts: tuple[Concerns, Subset | None]) -> None:
        (concerns, subset), anchor, self._anchor = parts, self._anchor, None
        old, loaded = self.tree, concerns.loaded
        grown, diagnosed = loaded.outline is not old.outline, old.loaded.summary.diagnosed
        following = grown and self.follows
        if grown or subset is not old.subset:
            self.tree = Tree(loaded, subset)
            self.tree.inherit(old)
            self.marks = sorted(at for at in map(partial(moved, old.loaded, loaded), self.marks) if at is not None)
            if following:
                self.tree.window.move_to(len(self.tree.rows))
            elif anchor is not None and not grown:
                self.tree.window.move_to(bisect_left(self.tree.rows, anchor))
            self.find(self.search.text)
        self.tree.loaded = loaded
        if concerns is not self.concerns:
            identity = None if self.selected is None else self.concerns.identity(self.selected)
            self.concerns = concerns
            self.listed.refill(len(concerns.items), self.listed.cursor)
            self._choose(None if identity is None else concerns.find(identity))
            if not diagnosed and self.tree.place in concerns.worst:  # `--at` came before its finding did
                self.select(concerns.worst[self.tree.place], self.tree.index)

    def _choose(self, number: int | None) -> None:
        self.selected = number
        if number is None:
            self.named = ()
            self.topic = "operation" if self.topic == "concern" else self.topic
        else:
            self.named = sorted(map(self.loaded.outline.places.__getitem__, self.concerns.items[number].operations))
            self.listed.move_to(number)


def _rebuilt(
    loaded: LoadedTrace, known: Concerns, wanted: Filter, lens: Lens
) -> Iterator[tuple[Concerns, Subset | None] | None]:
    concerns = known.for_version(loaded, lens)
    if wanted == Filter():
        yield concerns, None
    else:
        for subset in apply_filter(wanted, loaded, lens, concerns.worst):
            yield None if subset is None else (concerns, subset)


def _wrap_note(distance: int, step: int) -> str:
    return "" if distance * step >= 0 else ", from the top again" if step > 0 else ", from the bottom again"
