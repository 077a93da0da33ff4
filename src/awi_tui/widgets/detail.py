"""The pane that shows the cursor's operation, what changed in it, or the selected finding."""

from awi_engine.core.model import operation_alias
from awi_tui.state.detail import Detail
from awi_tui.state.pending import PendingDocument
from awi_tui.state.scrolling import Pager
from awi_tui.state.session import Session
from awi_tui.text.lines import Span, joined
from awi_tui.widgets.pane import PagerPane


class DetailPane(PagerPane):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._detail = Detail(session.pool)

    def active(self) -> bool:
        return self.session.view is not None and self.session.view.focus == "detail"

    def current(self) -> PendingDocument:
        if self.session.view:
            self._detail.show(self.session.view, live=self.session.live and not self.session.paused)
        return self._detail.document

    def scroller(self) -> Pager:
        return self.current().pager

    def title(self) -> list[Span]:
        view = self.session.view
        if view and view.topic == "concern" and view.concern:
            return [Span("Finding" if view.concern.entry else "Verdict" if view.concern.verdict else "Warning", "bold")]
        if view is None or (index := view.tree.index) is None:
            return []
        operation = view.loaded.shape.operations[index]
        changes = Span("what changed", "warning") if view.topic == "changes" else None
        kind = Span(operation.type, operation.type)
        return joined([Span(operation_alias(index), "bold"), changes, kind, view.lens.name(operation)])

    def clicked(self, row: int, target: int | None, *, column: int, twice: bool) -> None:
        if view := self.session.view:
            view.focus = "detail"
            if target is not None:
                view.focus = "detail" if view.zoomed else "tree"
                view.go_to(target)
