"""Where the reader is in a comparison."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from awi_engine.analysis.diff.rows import Row
from awi_engine.analysis.diff.setup import AspectChange
from awi_engine.results.diff.comparison import Comparison
from awi_engine.rules.findings import Finding, entries
from awi_tui.documents.diff import Flagged, aspect_texts
from awi_tui.documents.lens import Lens
from awi_tui.state.jobs import JobPool
from awi_tui.state.scrolling import Window
from awi_tui.state.search import Search, matcher, scan
from awi_tui.state.tree import holds, next_of
from awi_tui.text.lines import smart_case

NO_DIFFERENCE = "The runs do not differ in what they record."


class DiffView:
    """Changes of set-up come before the calls, and the answer after. A row's *place* counts hidden rows too."""

    def __init__(self, comparison: Comparison, pool: JobPool, say: Callable[[str], None]) -> None:
        self.comparison, self.say = comparison, say
        set_up = [change for change in comparison.aspects if change.aspect != "answer"]
        rows: list[Row | AspectChange] = [*set_up, *comparison.rows, *comparison.aspects[len(set_up) :]]
        self.rows, self._first_call = rows, len(set_up)
        self.differences = [at for at, row in enumerate(rows) if isinstance(row, AspectChange) or row.is_difference]
        self.flagged = Flagged(_by_operation(comparison.gone), _by_operation(comparison.new))
        self.findings = self._places_of_findings()
        self.shown: Sequence[int] = range(len(rows))
        self.window = Window(len(rows))
        self.search = Search(pool)
        self.summarising = False  # the summary has the screen
        self.reading = self.zoomed = False  # `reading`: the keys act on the detail pane
        if self.differences:
            self.go_to(self.differences[0])

    @property
    def place(self) -> int | None:
        return self.shown[self.window.cursor] if self.shown else None

    @property
    def row(self) -> Row | AspectChange | None:
        return None if self.place is None else self.rows[self.place]

    @property
    def filtered(self) -> bool:
        return self.shown is self.differences

    def step_difference(self, step: int) -> None:
        self._step_among(self.differences, step, NO_DIFFERENCE)

    def step_finding(self, step: int) -> None:
        if self.filtered and self.findings:
            self.toggle_filter()  # a finding may begin with a call that both runs made
        self._step_among(self.findings, step, "No finding about these calls is new or gone.")

    def toggle_filter(self) -> None:
        place = self.place or 0
        self.shown = range(len(self.rows)) if self.filtered else self.differences
        self.window.refill(len(self.shown), bisect_left(self.shown, place))

    def step_match(self, step: int) -> None:
        self._step_among([place for place in self.search.matches if holds(self.shown, place)], step, "No match.")

    def find(self, text: str, lens: Lens, origin: int | None = None) -> None:
        """In either run. With an `origin`, goes to the first match from there on."""
        comparison, start = self.comparison, self.place or 0 if origin is None else origin
        in_a, in_b = (matcher(text, side.shape.operations, lens) for side in (comparison.a, comparison.b))

        def matches(place: int) -> bool:
            if isinstance(row := self.rows[place], AspectChange):
                before, after = aspect_texts(row, lens)
                return any(map(smart_case(text).search, [row.aspect, *before, *after]))
            return bool((row.a and in_a(row.a.index)) or (row.b and in_b(row.b.index)))

        self.search.start(text, scan(matches, self.shown, start, lens), start, None if origin is None else self.go_to)

    def back(self, lens: Lens) -> bool:
        """Undoes the most passing thing. False if there was none."""
        if self.summarising:
            self.summarising = False
        elif self.reading or self.zoomed:
            self.reading = self.zoomed = False
        elif self.search.text:
            self.find("", lens)
        elif self.filtered:
            self.toggle_filter()
        else:
            return False
        return True

    def _step_among(self, places: Sequence[int], step: int, none: str) -> None:
        if not places:
            self.say(none)
            return
        here = self.place or 0
        place = places[next_of(places, here, step)]
        if (place - here) * step <= 0:
            self.say(f"Went round to the {'first' if step > 0 else 'last'}.")
        self.go_to(place)

    def go_to(self, place: int) -> None:
        self.summarising = False
        self.window.jump_to(bisect_left(self.shown, place))

    def _places_of_findings(self) -> list[int]:
        """The first row of each."""
        rows, places = self.comparison.rows, set()
        for findings, steps in (
            (self.comparison.gone, [row.a for row in rows]),
            (self.comparison.new, [row.b for row in rows]),
        ):
            place_of = {step.index: place for place, step in enumerate(steps, self._first_call) if step}
            for entry in entries(findings):
                places.update([place_of[index] for index in entry.lead.operations if index in place_of][:1])
        return sorted(places)


def _by_operation(findings: list[Finding]) -> dict[int, list[Finding]]:
    """Worst first, as they are given."""
    naming: dict[int, list[Finding]] = {}
    for finding in findings:
        for index in finding.operations:
            naming.setdefault(index, []).append(finding)
    return naming
