"""With no path: this project's recent transcripts, and how else to get a trace."""

import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult

from awi_engine.core.times import MINUTE
from awi_engine.core.wording import compact, counted
from awi_engine.formats import AGENTS, sessions
from awi_tui.documents.lens import Lens
from awi_tui.screens import keys
from awi_tui.screens.base import PageScreen
from awi_tui.state.jobs import Job
from awi_tui.state.scrolling import Scrollable
from awi_tui.state.session import Session
from awi_tui.text.keys import Keys
from awi_tui.text.lines import BLANK, Line, Span, heading, line, muted
from awi_tui.widgets.menu import MenuPane

_DEMO = Path(__file__).parent.parent / "demo.jsonl"
_WAYS = {
    "awi-tui FILE": "a transcript, span export or event log",
    "awi-tui FOLDER": "every trace in it, worst first",
    "awi-tui FILE --follow": "a run that is still going",
    "awi-tui listen": "a running agent's OpenTelemetry spans",
    "awi-tui --help": "reports, policies, exports and the rest",
}


class HomeScreen(PageScreen):
    KEYS: ClassVar[Keys] = {"Home": [keys.OPEN]}

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.pane = MenuPane("Open a trace", lambda _: self._lines, self._open)
        self._paths: list[Path] = []
        self._lines: Sequence[Line] = [line(muted("Looking for this folder's transcripts…"))]
        Job(session.pool).call(lambda: list(islice(sessions.list_sessions(Path.cwd()), 10)), self._offer)

    def panes(self) -> ComposeResult:
        yield self.pane

    def scroller(self) -> Scrollable:
        return self.pane.menu

    def action_open(self) -> None:
        self.pane.open(self.pane.menu.target)

    def _open(self, number: int) -> None:
        self.session.open_paths([str(self._paths[number])])

    def _offer(self, recent: list[sessions.Session]) -> None:
        self._paths = [*(Path(each.path) for each in recent), _DEMO]
        found = [_entry(number, each, self.session.lens) for number, each in enumerate(recent)]
        self._lines = [
            BLANK,
            heading("Recent transcripts of this folder"),
            *(found or [line(muted("None: neither Claude Code nor Codex has run here."), indent=2)]),
            BLANK,
            heading("An example"),
            line("A run with faults in it, to try the keys on", indent=2, target=len(recent)),
            BLANK,
            heading("Other ways to get a trace"),
            *(line(Span(command.ljust(24), "command"), muted(what), indent=2) for command, what in _WAYS.items()),
        ]


def _entry(number: int, recent: sessions.Session, lens: Lens) -> Line:
    age, size = _age(time.time_ns() - recent.modified), f"{compact(recent.size)}B"
    name = muted(lens.title(Path(recent.path).stem.removeprefix("rollout-")[:30]))
    agent = Span(AGENTS[recent.agent].name.ljust(12), "tool")
    return line(age.ljust(16), agent, f"{size:>8}  ", name, indent=2, target=number)


def _age(nanoseconds: int) -> str:
    minutes = nanoseconds // MINUTE
    for size, unit in ((24 * 60, "day"), (60, "hour"), (1, "minute")):
        if minutes >= size:
            return f"{counted(minutes // size, unit)} ago"
    return "just now"
