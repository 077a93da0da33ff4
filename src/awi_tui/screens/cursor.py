"""What the screens on the tree's cursor share: the keys that take it to findings, failures and matches."""

from functools import partial

from awi_engine.core.errors import AwiError
from awi_tui.screens.base import RunScreen
from awi_tui.state.filter import EXAMPLE, parse_filter
from awi_tui.state.prompt import Prompt
from awi_tui.text.keys import Key
from awi_tui.text.lines import Span
from awi_tui.widgets.bars import search_progress

FIND_KEYS = [
    Key("]", "finding(1)", "Next finding", "next finding", 1),
    Key("[", "finding(-1)", "Previous finding"),
    Key("}", "call(1)", "Next call of the finding", "next call", 4),
    Key("{", "call(-1)", "Previous call of the finding"),
    Key("e", "error(1)", "Next failure, failed tests or decline", "error", 3),
    Key("E", "error(-1)", "Previous failure"),
    Key("/", "search", "Search names, op-N and shown content", "search", 5),
    Key("n", "match(1)", "Next match"),
    Key("N", "match(-1)", "Previous match"),
    Key("f", "filter", "Filter the operations", "filter", 7),
    Key("m", "mark", "Mark or unmark the operation"),
    Key("a", "note", "Add a note to the operation"),
    Key("'", "next_mark", "Next mark or note"),
]


class CursorScreen(RunScreen):
    def arrived(self) -> None:
        """A key has taken the cursor to something that was looked for."""

    def progress(self) -> list[Span]:
        view = self.session.view
        return search_progress(self.session, view.search, view.tree.place) if view else []

    def offers(self, action: str) -> bool:
        if view := self.session.view:
            match action:
                case "finding(1)":
                    return bool(view.concerns.items and view.concerns.items[0].is_stop)
                case "call(1)" | "explain":
                    return view.concern is not None
                case "error(1)":
                    return bool(view.loaded.outcomes.stops)
        return super().offers(action)

    def action_finding(self, step: int) -> None:
        self.view.step_finding(step)
        self.arrived()

    def action_call(self, step: int) -> None:
        self.view.step_call(step)
        self.arrived()

    def action_error(self, step: int) -> None:
        self.view.step_error(step)
        self.arrived()

    def action_match(self, step: int) -> None:
        search = self.view.search
        if not search.text:
            self.session.say("Nothing has been searched for: press /.")
        elif search.matches or not search.running:
            self.view.step_among(search.matches, step, "match")
            self.arrived()

    def action_mark(self) -> None:
        self.view.toggle_mark()

    def action_next_mark(self) -> None:
        self.view.step_among(sorted({*self.view.marks, *self.view.noted}), 1, "mark")

    def action_note(self) -> None:
        view, session = self.view, self.session
        shape, index = view.loaded.shape, view.tree.index

        def accepted(text: str) -> None:
            try:
                session.say(view.notes.add(shape, index, text))
            except AwiError as error:
                session.say(session.lens.problem(str(error)))

        session.prompt = Prompt("note", "kept with this run, on this operation", "", accepted=accepted)

    def action_search(self) -> None:
        view = self.view
        origin, view.came_from = view.tree.place or 0, None

        def cancelled() -> None:
            view.find("")
            if view.tree.place not in (origin, None) and view.tree.keeps(origin):
                view.reveal(origin)

        example = "a name, op-14, or any shown text" if view.lens.content else "a name or op-14; with c on, content too"
        changed = partial(view.find, origin=origin, arrived=self.arrived)
        self.session.prompt = Prompt("/", example, "", changed, cancelled)

    def action_filter(self) -> None:
        view = self.view
        before, anchor, view.came_from = view.filter, view.tree.place, None

        def changed(text: str) -> None:
            view.set_filter(parse_filter(text, lean=before.lean), anchor)

        self.session.prompt = Prompt("filter", EXAMPLE, before.text, changed, partial(view.set_filter, before, anchor))
