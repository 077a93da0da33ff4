"""Where the reader is in a comparison. Plain Python."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Literal

from awi_engine.analysis.diff.rows import Row
from awi_engine.results.diff.build import counts_of
from awi_engine.results.diff.comparison import Comparison
from awi_engine.rules.findings import Finding, entries
from awi_tui.state.lens import Lens
from awi_tui.state.scrolling import Window
from awi_tui.state.tree import next_of

Page = Literal["calls", "summary", "help"]


class Board:
    """A row's *place* is its number among all the rows, whether or not they are shown."""

    def __init__(self, comparison: Comparison, lens: Lens) -> None:
        self.comparison, self.lens = comparison, lens
        rows = comparison.rows
        self.counts = counts_of(rows)
        self.differences = [place for place, row in enumerate(rows) if row.is_difference]
        self.gone, self.new = _by_operation(comparison.gone), _by_operation(comparison.new)
        self.findings = self._places_of_findings()
        self.shown: Sequence[int] = range(len(rows))
        self.window = Window(len(rows))
        self.page: Page = "calls"
        self.reading = self.zoomed = False  # `reading`: the keys act on the detail pane
        self.notice = ""
        if self.differences:
            self._go_to(self.differences[0])

    @property
    def place(self) -> int | None:
        return self.shown[self.window.cursor] if self.shown else None

    @property
    def row(self) -> Row | None:
        return None if self.place is None else self.comparison.rows[self.place]

    @property
    def filtered(self) -> bool:
        return self.shown is self.differences

    def step_difference(self, step: int) -> None:
        self._step_among(self.differences, step, "The runs' calls do not differ.")

    def step_finding(self, step: int) -> None:
        if self.filtered and self.findings:
            self.toggle_filter()  # a finding may begin with a call that both runs made
        self._step_among(self.findings, step, "No finding about these calls is new or gone.")

    def toggle_filter(self) -> None:
        place = self.place or 0
        self.shown = range(len(self.comparison.rows)) if self.filtered else self.differences
        self.window.refill(len(self.shown), bisect_left(self.shown, place))

    def turn_to(self, page: Page) -> None:
        self.page = "calls" if page == self.page else page

    def back(self) -> None:
        if self.page != "calls":
            self.page = "calls"
        elif self.reading or self.zoomed:
            self.reading = self.zoomed = False
        elif self.filtered:
            self.toggle_filter()

    def _step_among(self, places: list[int], step: int, none: str) -> None:
        if not places:
            self.notice = none
            return
        here = self.place or 0
        place = places[next_of(places, here, step)]
        if (place - here) * step <= 0:
            self.notice = f"Went round to the {'first' if step > 0 else 'last'}."
        self._go_to(place)

    def _go_to(self, place: int) -> None:
        self.page = "calls"
        self.window.jump_to(bisect_left(self.shown, place))

    def _places_of_findings(self) -> list[int]:
        """The first row of each."""
        rows, places = self.comparison.rows, set()
        for findings, steps in (
            (self.comparison.gone, [row.a for row in rows]),
            (self.comparison.new, [row.b for row in rows]),
        ):
            place_of = {step.index: place for place, step in enumerate(steps) if step}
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
