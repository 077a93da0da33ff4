"""What the cost screen lists, and each entry as a row."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from awi_engine.analysis.cost.groups import GROUPINGS, NEEDS_CONTENT, Group, Grouping, groups_of
from awi_engine.analysis.cost.headline import headline
from awi_engine.analysis.cost.model import CacheMiss, Costs, Source
from awi_engine.core.model import operation_alias
from awi_engine.core.wording import compact, dollars
from awi_engine.privacy.names import safe_name
from awi_engine.results.cost.text import SOURCE_NAMES
from awi_tui.documents.facts import alias_width, cause_of
from awi_tui.documents.lens import Lens
from awi_tui.feed.loaded import LoadedTrace
from awi_tui.text.lines import Span, call_row, muted
from awi_tui.text.plots import share_bar

By = Literal["source", "misses"] | Grouping
Entry = Source | Group | CacheMiss

BREAKDOWNS: tuple[By, ...] = ("source", "misses", *GROUPINGS)
OF_RESULTS = ("tool", "file", "command")  # their groups hold sources
KIND_NAMES = {
    "start": "start",
    "summary": "summaries",
    "user": "prompts",
    "tool": "results",
    "reply": "replies",
    "other": "other",
}
NOTHING: dict[By, str] = {
    "misses": "No call missed the cache, or the run does not record its use of one.",
    "tool": "No tool's result was carried into a later prompt.",
    "file": "No result that was carried on is of one file.",
    "command": "No result that was carried on is of a shell command.",
}
_TOKEN_NAMES = {
    "input": "plain input",
    "cacheRead": "read from the cache",
    "cacheWrite": "written to the cache",
    "other": "fees and totals",
}
_ROOMY = 90  # cells from which a row has its share
_AMPLE = 120  # and a long bar


class CostStory(Struct):
    costs: Costs
    sentences: list[str]


class Breakdown(Struct):
    by: By
    entries: Sequence[Entry]  # dearest first
    priced: bool  # else entries are weighed by their tokens
    whole: float

    def weight(self, entry: Entry) -> float:
        cost, tokens = (entry.extra_cost, entry.tokens) if isinstance(entry, CacheMiss) else (entry.cost, entry.carried)
        return (cost or 0) if self.priced else tokens


def cost_story(loaded: LoadedTrace) -> CostStory:
    return CostStory(loaded.analysis.costs, headline(loaded.shape, loaded.analysis.costs))


def breakdown_of(loaded: LoadedTrace, by: By, within: str | None = None) -> Breakdown:
    """`within` names a group of results, whose sources are then listed."""
    costs = loaded.analysis.costs
    whole = costs.total or sum(source.carried for source in costs.sources)
    entries: Sequence[Entry]
    if by == "source":
        entries = costs.sources
    elif by == "misses":
        entries = costs.misses
    else:
        entries = groups = groups_of(loaded.shape, costs, by)
        if within is not None:
            by, entries = "source", [costs.by_operation[at] for g in groups if g.name == within for at in g.members]
        elif by == "token" and not costs.total:
            whole = sum(group.carried for group in groups)
    return Breakdown(by, entries, bool(costs.total), whole)


def subject_of(loaded: LoadedTrace, source: Source) -> int:
    """The operation whose gist says what a source is: for a reply, the first call that it asked for."""
    if source.kind == "reply":
        after = loaded.outline.places[source.operation] + 1
        for index in loaded.outline.indices[after : after + 1]:
            if loaded.shape.operations[index].type == "tool" and loaded.shape.issuer(index) == source.operation:
                return index
    return source.operation


def group_name(by: By, name: str, number: int, lens: Lens) -> str:
    if by in NEEDS_CONTENT:
        return safe_name(name) if lens.content else f"{by}-{number + 1}"
    if by in ("tool", "model"):
        return lens.label(by, name)
    return _TOKEN_NAMES.get(name, name)


class CostRows:
    """Lays a breakdown's entries out in columns."""

    def __init__(self, loaded: LoadedTrace, breakdown: Breakdown, lens: Lens, width: int) -> None:
        self.loaded, self.breakdown, self.lens, self.width = loaded, breakdown, lens, width
        self._roomy = width >= _ROOMY
        self._bar = 12 if width >= _AMPLE else 6 * (width >= 70)
        self._alias = alias_width(len(loaded.shape.operations)) + 1

    def heads(self) -> list[Span]:
        match self.breakdown.by:
            case "source":
                titles = ["size", "calls", "carried"]
            case "misses":
                titles = ["tokens"]
            case "token":
                titles = ["calls", "tokens"]
            case by:
                titles = ["results", "carried"] if by in OF_RESULTS else ["calls", "input"]
        last = "extra" if self.breakdown.by == "misses" else "cost"
        right = [Span(each.text, "faint") for each in self._figures(titles, last, "share", 0)]
        hint = "c shows their names" if self.breakdown.by in NEEDS_CONTENT and not self.lens.content else ""
        return call_row([Span("" if self.lens.private else hint, "faint")], (), "", right, self.width)

    def row(self, number: int, gist: str) -> list[Span]:
        breakdown, entry = self.breakdown, self.breakdown.entries[number]
        alias = "" if entry.operation is None else operation_alias(entry.operation)
        head = [Span(alias.ljust(self._alias), "link")] if alias or breakdown.by in ("turn", "agent") else []
        if isinstance(entry, CacheMiss):
            head.append(Span(cause_of(entry)))
            figures, cost, gist = [compact(entry.tokens)], entry.extra_cost, ""
        elif isinstance(entry, Source):
            head += [Span("■ ", f"fill-{entry.kind}"), self._source_name(entry)]
            figures = [compact(entry.tokens), f"×{entry.calls:,}", compact(entry.carried)]
            cost, gist = entry.cost, gist if entry.kind in ("tool", "user", "reply") else ""
        else:
            head.append(Span(self._group_name(entry, number)))
            figures, cost = [f"{len(entry.members):,}", compact(entry.carried)], entry.cost
            if breakdown.by == "file" and self.lens.content:  # so that a long path keeps its end
                head, gist = [], head[-1].text
        weight, heaviest = breakdown.weight(entry), breakdown.weight(breakdown.entries[0])
        share = f"{weight / breakdown.whole:.1%}" if breakdown.whole else ""
        right = self._figures(figures, "unpriced" if cost is None else dollars(cost), share, weight / (heaviest or 1))
        return call_row(head, (), gist, right, self.width)

    def _figures(self, figures: list[str], cost: str, share: str, bar: float) -> list[Span]:
        return [
            muted("".join(figure.rjust(9 if self.width >= _AMPLE else 8) for figure in figures)),
            Span(cost.rjust(10) * self.breakdown.priced),
            muted(share.rjust(7) * self._roomy),
            Span(f"  {share_bar(min(bar, 1), self._bar)}" if self._bar else "", "plot"),
        ]

    def _source_name(self, source: Source) -> Span:
        if source.kind == "tool":
            return Span(self.lens.name(self.loaded.shape.operations[source.operation]))
        if source.kind != "reply":
            return Span(SOURCE_NAMES[source.kind])
        call = subject_of(self.loaded, source)
        asked = "" if call == source.operation else f" → {self.lens.name(self.loaded.shape.operations[call])}"
        return Span(f"reply{asked}")

    def _group_name(self, group: Group, number: int) -> str:
        if group.operation is None:
            return group_name(self.breakdown.by, group.name, number, self.lens)
        return self.lens.name(self.loaded.shape.operations[group.operation])
