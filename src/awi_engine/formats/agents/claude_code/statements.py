"""Claude Code's own totals: a transcript's `cost-state` lines, and a stream's `result` lines."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from awi_engine.core.damage import DamageKind
from awi_engine.core.model import Operation, Origin, Trace, Usage
from awi_engine.core.times import MILLISECOND, from_epoch
from awi_engine.formats.fields import count, dig, dollars, mapping, text
from awi_engine.formats.stated import Stated, reconciled

_KEYS = (
    "inputTokens",
    "outputTokens",
    "cacheReadInputTokens",
    "cacheCreationInputTokens",
    "cacheCreationEphemeral1hInputTokens",
    "webSearchRequests",
)
_API_KEYS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_ASKS_A_MODEL = {"WebSearch", "WebFetch"}  # in a request that the log does not record


class Spent(Struct, frozen=True):
    counts: tuple[int, ...] = (0,) * len(_KEYS)
    cost: float | None = 0.0

    def plus(self, other: "Spent", sign: int = 1) -> "Spent":
        cost = None if self.cost is None or other.cost is None else self.cost + sign * other.cost
        return Spent(tuple(ours + sign * theirs for ours, theirs in zip(self.counts, other.counts, strict=True)), cost)

    def usage(self) -> Usage:
        fresh, output, read, written, kept, searches = self.counts
        return Usage(fresh + read + written, output, None, read, written, kept, web_searches=searches)


ByModel = dict[str | None, Spent]


class _Statement(Struct):
    origin: Origin
    by_model: ByModel
    since: int | None
    clock: int | None  # when it was written
    responses: int  # how many the session had by then


class Statements:
    def __init__(self) -> None:
        self.inherited = False  # they include the spending of a session whose lines are not here
        self._saved: list[_Statement] = []
        self._streamed: _Statement | None = None
        self._running: ByModel = {}
        self._aliases: dict[str, str] = {}

    def add_saved(self, line: dict[str, Any], origin: Origin, clock: int | None, responses: int) -> None:
        """Each is a running total. It starts afresh if the session is resumed and it is not carried on."""
        since = from_epoch(line.get("startTime"), MILLISECOND)
        if not (by_model := self._by_model(line.get("modelUsage"), priced=not line.get("hasUnknownModelCost"))):
            return
        while self._saved and not (since and (written := self._saved[-1].clock) and since > written):
            self._saved.pop()
        self._saved.append(_Statement(origin, by_model, since, clock, responses))

    def add_result(self, line: dict[str, Any], origin: Origin, clock: int | None, responses: int) -> None:
        """Its `modelUsage` is a running total, and in a resumed session includes turns that this stream lacks."""
        turn = Spent((*(count(dig(line, "usage", key)) or 0 for key in _API_KEYS), 0, 0), None)
        running = self._by_model(line.get("modelUsage"))
        if "model_usage_since_last_result" in line:
            new = self._by_model(line["model_usage_since_last_result"])
        elif running:
            new = _growth(running, self._running, turn)
        else:
            cost = dollars(line.get("total_cost_usd", line.get("cost_usd")))
            new = {None: replace(turn, cost=cost.amount if cost else None)} if any(turn.counts) else {}
        self._running = running or self._running
        if new or self._streamed:
            sums = dict(self._streamed.by_model) if self._streamed else {}
            sums |= {model: sums.get(model, Spent()).plus(spent) for model, spent in new.items()}
            self._streamed = _Statement(origin, sums, None, clock, responses)

    def _by_model(self, recorded: Any, *, priced: bool = True) -> ByModel:
        found: ByModel = {}
        for name, figures in mapping(recorded).items():
            figures, model = mapping(figures), name.removesuffix("[1m]")
            self._aliases[model] = text(figures.get("canonicalModel")) or model
            # A model that it does not know is priced as if it were one of its own.
            known = priced and figures.get("costBasis") != "unknown" and "claude" in self._aliases[model].lower()
            cost = dollars(figures.get("costUSD")) if known else None
            spent = Spent(tuple(count(figures.get(key)) or 0 for key in _KEYS), cost.amount if cost else None)
            if any(spent.counts):
                found[model] = found.get(model, Spent()).plus(spent)
        return found

    def applied(self, trace: Trace, responses: int) -> Trace:
        """`responses` is how many the session has now."""
        statements = self._saved if self._saved and not self.inherited else list(filter(None, [self._streamed]))
        if not statements:
            return trace
        streamed, goes_on = statements[-1] is self._streamed, responses > statements[-1].responses
        explained = streamed or any(map(_hides_calls, trace.operations))
        models = {each.model for each in trace.operations if each.usage}
        stated = []
        for each in statements:
            until = each.clock + 1 if each.clock and (goes_on or each is not statements[-1]) else None
            stated += [
                Stated(
                    each.origin, spent.usage(), spent.cost, model, since=each.since, until=until, explained=explained
                )
                for model, spent in self._as_the_calls_name_them(each.by_model, models).items()
            ]
        checked = reconciled(trace, stated)
        if goes_on and statements[-1].clock is None:  # with no times, the later calls cannot be told apart
            checked.damage = [each for each in checked.damage if each.kind is not DamageKind.ABOVE_STATED]
            checked.totalled, checked.stated_cost = False, None
        return checked

    def _as_the_calls_name_them(self, by_model: ByModel, models: set[str | None]) -> ByModel:
        """A total goes by the name that was asked for, and a call by the one that answered. None is any other."""
        names = {model: model if model in models else self._aliases.get(model or "") for model in by_model}
        strangers = models - set(names.values())
        named: ByModel = {}
        for model, spent in by_model.items():
            name = names[model] if None not in by_model and (names[model] in models or not strangers) else None
            named[name] = named.get(name, Spent()).plus(spent)
        return named


def _growth(running: ByModel, before: ByModel, turn: Spent) -> ByModel:
    """A total that has grown by less than the turn's own usage is that of a new process."""
    grown = {model: running.get(model, Spent()).plus(before.get(model, Spent()), -1) for model in running | before}
    whole = [sum(column) for column in zip(*(spent.counts for spent in grown.values()), strict=True)]
    restarted = any(min(spent.counts) < 0 for spent in grown.values()) or any(map(int.__lt__, whole, turn.counts))
    return running if restarted else grown


def _hides_calls(operation: Operation) -> bool:
    return operation.mark in ("compaction", "retry") or operation.delegates or operation.tool in _ASKS_A_MODEL
