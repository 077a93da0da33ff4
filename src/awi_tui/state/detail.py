"""Which document the detail pane shows."""

from functools import partial

from awi_engine.analysis.cost.model import Costs
from awi_tui.documents.call_change import call_change_document
from awi_tui.documents.finding import concern_document
from awi_tui.documents.operation import operation_document
from awi_tui.state.derived import Derived
from awi_tui.state.jobs import JobPool
from awi_tui.state.pending import PendingDocument, Recipe
from awi_tui.state.tree import holds
from awi_tui.state.view import View

_QUICK_TO_COST = 5_000  # operations; a longer run that still grows is not traced anew for each row


class Detail:
    def __init__(self, pool: JobPool) -> None:
        self.document = PendingDocument(pool)
        self._costs: Derived[Costs] = Derived(pool, lambda loaded: loaded.analysis.costs)

    def show(self, view: View, *, live: bool) -> None:
        loaded, index = view.loaded, view.tree.index
        about = None if view.selected is None else view.concerns.identity(view.selected)
        cursor = None if index is None or view.topic == "concern" else loaded.shape.operations[index]
        costs = None
        if cursor and cursor.type in ("tool", "model") and loaded.summary.prices and loaded.summary.totals.tokens:
            held = live and len(loaded.shape.operations) > _QUICK_TO_COST
            if not held and self._costs.of(view) and self._costs.loaded is loaded:
                costs = self._costs.value
        subject = (loaded.summary.trace_id, view.topic, cursor and cursor.id, about)
        self.document.show(
            subject, _recipe(view, costs), view.lens, view.search.pattern, (loaded, costs, view.notes.texts)
        )


def _recipe(view: View, costs: Costs | None) -> Recipe:
    loaded, lens, concern, place = view.loaded, view.lens, view.concern, view.tree.place
    if view.topic == "concern" and concern:
        return partial(concern_document, loaded, concern, lens)
    if place is None:
        return tuple
    index = loaded.outline.indices[place]
    if view.topic == "changes":
        return partial(call_change_document, loaded, index, lens)
    finding = concern.entry.lead if concern and concern.entry and holds(view.named, place) else None
    notes = view.notes.texts.get(loaded.shape.operations[index].id, ())
    return partial(operation_document, loaded, index, lens, finding, costs, notes)
