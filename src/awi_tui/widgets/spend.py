"""A month's spend, a column for each day, stacked by agent."""

from collections import Counter
from collections.abc import Iterable
from typing import cast

from awi_engine.analysis.totals import Totals, combined
from awi_engine.core.wording import dollars
from awi_engine.history.dates import local
from awi_tui.documents.facts import cost_of
from awi_tui.documents.sessions import agent_name
from awi_tui.state.home import Home
from awi_tui.state.past import Day
from awi_tui.text.lines import Line, Span, joined, muted
from awi_tui.text.plots import Stacks, swatch
from awi_tui.widgets.pane import Pane
from awi_tui.widgets.themed import ThemedApp

_FILLS = ("start", "tool", "user", "reply", "other")  # the last takes all further agents
_MILLIONTHS = 10**6


def spent_on(days: Iterable[Day]) -> Totals:
    return combined(totals for day in days for totals in day.agents.values())


class SpendPane(Pane):
    def __init__(self, home: Home) -> None:
        super().__init__()
        self.home = home

    @property
    def _shaded(self) -> bool:
        return cast(ThemedApp, self.app).look == "plain"

    def active(self) -> bool:
        return False

    def title(self) -> list[Span]:
        days = self.home.past.survey.days
        period = f"{days[0].date} to {days[-1].date}" if days else ""
        return joined([Span("Daily spend", "bold"), muted(period), cost_of(spent_on(days))])

    def note(self) -> list[Span]:
        names = list(map(agent_name, self._agents()))
        if len(names) > len(_FILLS):
            names[len(_FILLS) - 1 :] = ["others"]
        keys = [
            (swatch(_FILLS, fill, shaded=self._shaded), muted(f" {name}"))
            for fill, name in zip(_FILLS, names, strict=False)
        ]
        return [span for key in keys for span in (Span("  "), *key)][1:]

    def body(self, width: int, height: int) -> list[Line]:
        days, entry = self.home.past.survey.days, self.home.current
        if not days:
            return []
        places = {agent: min(place, len(_FILLS) - 1) for place, agent in enumerate(self._agents())}
        piles = [[0] * len(_FILLS) for _ in days]
        for pile, day in zip(piles, days, strict=True):
            for agent, totals in day.agents.items():
                pile[places[agent]] += round((totals.cost or 0) * _MILLIONTHS)
        stacks = Stacks(piles, range(len(days)), width)
        here = (local(entry.run.time, None).date() - days[0].date).days if entry else -1
        return [
            *stacks.rows(_FILLS, height - 1, dollars(stacks.top / _MILLIONTHS), shaded=self._shaded),
            stacks.axis(range(here, here + 1) if 0 <= here < len(days) else range(0), {}),
        ]

    def clicked(self, row: int, target: int | None, *, column: int, twice: bool) -> None:
        if target is not None:
            self.home.filter(str(self.home.past.survey.days[target].date))

    def _agents(self) -> list[str]:
        """Dearest first."""
        costs: Counter[str] = Counter()
        for day in self.home.past.survey.days:
            costs.update({agent: round((each.cost or 0) * _MILLIONTHS) for agent, each in day.agents.items()})
        return [agent for agent, _ in costs.most_common()]
