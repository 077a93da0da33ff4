"""The home screen's list, and what there is to say of the session under its cursor."""

from collections.abc import Callable

from awi_engine.core.model import operation_alias
from awi_engine.core.wording import counted
from awi_tui.documents.facts import cost_of, time_of, tokens_of
from awi_tui.documents.sessions import agent_name, error_phrase, findings_of, project_of, session_document, started
from awi_tui.state.home import ORDERS, Entry, Home
from awi_tui.state.scrolling import Pager, Window
from awi_tui.text.lines import Line, Span, cells, cut, fitted, highlighted, joined, line, muted, smart_case
from awi_tui.widgets.pane import PagerPane, TablePane, centred, cursor_row

_GAP = 2
_FIGURES = ("time", "tokens", "cost")
_WIDEST = 24  # cells of any column but the last
_ROOM_FOR_TEXT = 32  # cells; columns give way until a title or a match has them
_LEAD = 8  # characters kept before a match that would be out of sight
_GIVE_WAY = ("tokens", "run", "time", "agent")


class SessionsPane(TablePane):
    def __init__(self, home: Home, opened: Callable[[], None]) -> None:
        super().__init__()
        self.home, self._opened = home, opened
        self._widest: dict[str, int] = {}  # so far, or the columns would jump about in scrolling

    def scroller(self) -> Window:
        return self.home.window

    def title(self) -> list[Span]:
        home, survey = self.home, self.home.past.survey
        wanted = Span(cut(home.wanted, 30), "warning")
        if home.listed == "errors":
            return joined([Span("Errors that recur", "bold"), wanted])
        if home.listed == "matches":
            runs = counted(len({entry.run.id for entry in home.entries}), "session")
            count = f"{counted(len(home.entries), 'match', 'matches')} in {runs}"
            unread = sum(bool(found.error) for found in home.found.values()) + len(survey.failed)
            problems = Span(f"{unread:,} not searched" if unread else "", "warning")
            return joined([Span(f"/{cut(home.sought, 30)}", "bold"), muted(count), wanted, problems])
        recurring = Span(counted(len(survey.recurring), "recurring error") if survey.recurring else "", "warning")
        failed = Span(f"{counted(len(survey.failed), 'file')} unreadable" if survey.failed else "", "warning")
        return joined([Span("Sessions", "bold"), wanted, recurring, failed])

    def body(self, width: int, height: int) -> list[Line]:
        home = self.home
        if not home.entries:
            return centred([line(muted(self._why_empty()))], width, height)
        home.window.resize(height - 1)
        home.fetch_titles()
        rows = {row: self._cells(home.entries[row]) for row in home.window.shown}
        sizes = self._sizes(list(rows.values()), width - 2)
        self.columns = {"": 2} | {name: size + _GAP for name, size in sizes.items()}
        room = width - sum(self.columns.values())
        heads = {name: self._head(name) for name in sizes}
        text = "title" if home.listed == "sessions" and home.session.lens.content else ""
        return [
            line("  ", *_aligned(heads, sizes), Span(text, "faint")),
            *(
                cursor_row(
                    [*_aligned(each, sizes), *self._text(home.entries[row], room)], here=row == home.window.cursor
                )
                for row, each in rows.items()
            ),
        ]

    def heading_clicked(self, name: str) -> None:
        if name in ORDERS:
            self.home.sort_by(name)

    def open_current(self) -> None:
        self._opened()

    def _why_empty(self) -> str:
        home = self.home
        if not home.past.survey.current:
            return "Reading the sessions…"
        if home.searching:
            return "Searching…"
        if home.wanted:
            return "Nothing passes the filter. Esc clears it."
        return "No match in any session." if home.listed == "matches" else "No error recurs in a project."

    def _cells(self, entry: Entry) -> dict[str, Span]:
        home, run = self.home, entry.run
        when = Span("● running", "ok") if run.running else muted(started(run))
        chosen = home.chosen is not None and home.chosen.id == run.id
        where = {
            "started": Span("◆ A of the diff", "warning") if chosen else when,
            "project": Span(project_of(run, home.session.lens), "heading" * (run.project in home.past.survey.here)),
            "agent": muted(agent_name(run.agent or run.format)),
        }
        if entry.operation is not None:
            return where | {"run": Span(run.id, "faint"), "at": Span(operation_alias(entry.operation), "link")}
        return where | {
            "time": muted(time_of(run.start and run.end and run.end - run.start)),
            "tokens": muted(tokens_of(run.totals)),
            "cost": Span(cost_of(run.totals)),
            "findings": findings_of(run),
            "run": Span(run.id, "faint"),
        }

    def _text(self, entry: Entry, room: int) -> list[Span]:
        home, lens = self.home, self.home.session.lens
        if entry.error is not None:
            return [Span(error_phrase(home.past.survey.recurring[entry.error], lens))]
        if (match := entry.match) is None:
            return [Span(home.title(entry.run))]
        of_call = match.part in ("arguments", "result", "name")
        part = muted(f"{lens.label(match.type, match.name)} " * of_call + f"{match.part}  ")
        text, pattern = (match.line or "") * lens.content, smart_case(home.sought)
        if (found := pattern.search(text)) and found.end() + cells(part.text) >= room:
            text = "…" * (found.start() > _LEAD) + text[max(found.start() - _LEAD, 0) :]
        return [part, *highlighted([Span(text)], pattern)]

    def _sizes(self, rows: list[dict[str, Span]], width: int) -> dict[str, int]:
        home = self.home
        for name in rows[0]:
            self._widest[name] = max(self._widest.get(name, len(name) + 1), *(cells(row[name].text) for row in rows))
        sizes = {name: min(self._widest[name], _WIDEST, width // 4) for name in rows[0]}
        has_text = home.listed != "sessions" or home.session.lens.content
        for name in _GIVE_WAY:
            if sum(sizes.values()) + _GAP * len(sizes) + _ROOM_FOR_TEXT * has_text > width + _GAP * (not has_text):
                sizes.pop(name, None)
        return sizes

    def _head(self, name: str) -> Span:
        return Span(f"{name}▾", "accent") if name == self.home.order else Span(name, "faint")


def _aligned(row: dict[str, Span], sizes: dict[str, int]) -> list[Span]:
    spans = []
    for name, size in sizes.items():
        lead = " " * (size - cells(row[name].text)) if name in _FIGURES else ""
        spans += [*fitted([Span(lead), row[name]], size), Span(" " * _GAP)]
    return spans


class SessionPane(PagerPane):
    def __init__(self, home: Home) -> None:
        super().__init__()
        self.home = home
        self._pager = Pager()

    def active(self) -> bool:
        return False

    def title(self) -> list[Span]:
        if (entry := self.home.current) is None:
            return []
        run = entry.run
        return joined([Span(run.id, "bold"), agent_name(run.agent or run.format), muted(self.home.title(run))])

    def scroller(self) -> Pager:
        home, survey, session = self.home, self.home.past.survey, self.home.session
        lines = []
        if home.current:
            lines = session_document(home.current.run, session.loader.analyzer.rules, survey.recurring, session.lens)
        errors = [found.error for found in home.found.values() if found.error] if home.listed == "matches" else []
        lines += [
            line(Span(why, "warning")) for why in dict.fromkeys(map(session.lens.problem, survey.failed + errors))
        ]
        if lines != self._pager.lines:
            self._pager = Pager(lines)
        return self._pager
