"""Which document the detail pane shows."""

from functools import partial

from awi_tui.documents.call_change import call_change_document
from awi_tui.documents.finding import concern_document
from awi_tui.documents.operation import operation_document
from awi_tui.state.pending import PendingDocument, Recipe
from awi_tui.state.tree import holds
from awi_tui.state.view import View


def show_detail(document: PendingDocument, view: View) -> None:
    loaded, index = view.loaded, view.tree.index
    about = None if view.selected is None else view.concerns.identity(view.selected)
    cursor = None if index is None or view.topic == "concern" else loaded.shape.operations[index].id
    subject = (loaded.summary.trace_id, view.topic, cursor, about)
    document.show(subject, _recipe(view), view.lens, view.search.pattern, loaded)


def _recipe(view: View) -> Recipe:
    loaded, lens, concern, place = view.loaded, view.lens, view.concern, view.tree.place
    if view.topic == "concern" and concern:
        return partial(concern_document, loaded, concern, lens)
    if place is None:
        return tuple
    index = loaded.outline.indices[place]
    if view.topic == "changes":
        return partial(call_change_document, loaded, index, lens)
    finding = concern.entry.lead if concern and concern.entry and holds(view.named, place) else None
    return partial(operation_document, loaded, index, lens, finding)
