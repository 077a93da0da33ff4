"""Gives every input token and every cent of a run a source."""

from itertools import pairwise

from awi_engine.analysis.cost.context import Context
from awi_engine.analysis.cost.misses import cache_misses
from awi_engine.analysis.cost.model import ContextHistory, Costs, Source, SourceKind
from awi_engine.analysis.cost.prices import prices_of
from awi_engine.analysis.cost.threads import Link, Thread, threads_of
from awi_engine.analysis.pricing import Price
from awi_engine.analysis.shape import Shape
from awi_engine.analysis.totals import Meter
from awi_engine.core.messages import is_block, newly_given, text_of
from awi_engine.core.model import UNSET, Operation, Usage, resolve

_ATTACHMENT_CHARACTERS = 5_000  # a picture costs about as much as this much text, whatever its bytes
_NO_USAGE = Usage()


def costs_of(meter: Meter, copied: frozenset[int] = frozenset()) -> Costs:
    """The `copied` calls fill the context, but cost nothing. Raises `AwiError` if the trace's file has changed."""
    shape, prices = meter.shape, {index: price for index, price in prices_of(meter).items() if index not in copied}
    threads = [thread for thread in threads_of(shape) if thread.opens_lane or len(thread.links) > 1]
    attribution = _Attribution(shape, prices, copied)
    contexts = [attribution.follow(thread) for thread in threads]
    sources = [source for source in attribution.finish() if not copied or source.calls or source.cost]
    sources.sort(key=lambda source: (-round(source.cost or 0, 10), -source.carried, source.operation))
    misses = [miss for context in contexts for miss in cache_misses(meter, context, attribution.compacted, prices)]
    misses = [miss for miss in misses if miss.operation not in copied]
    misses.sort(key=lambda miss: (-(miss.extra_cost or 0), -miss.tokens, miss.operation))
    contexts.sort(key=lambda context: (_depth(shape, context.agent), -len(context.calls)))
    totals = meter.totals()
    results = {source.operation: source for source in sources if source.kind == "tool"}
    total = totals.cost and sum(price.total for price in prices.values()) if copied else totals.cost
    at_least = totals.cost_is_floor or not copied <= shape.model_calls
    return Costs(sources, misses, contexts, total, at_least, results, prices, copied)


def _depth(shape: Shape, owner: int) -> int:
    return 0 if owner < 0 else shape.trace.depths[owner]


class _Attribution:
    def __init__(self, shape: Shape, prices: dict[int, Price], copied: frozenset[int]) -> None:
        self._shape, self._prices, self._copied = shape, prices, copied
        self._sources: list[Source] = []
        self._replies: dict[int, Source] = {}  # those that entered a prompt, by model call
        self._carriers: set[int] = set()  # the calls whose input is accounted for
        self.compacted: set[int] = set()  # the calls that follow a compaction

    def follow(self, thread: Thread) -> ContextHistory:
        context = Context(sum(len(link.arrived) + 2 for link in thread.links))
        history, previous, arrived = ContextHistory(thread.owner), None, []
        for link in thread.links:
            usage = self._usage(link.call)
            prompt = usage.input or 0
            arrived += link.arrived
            if previous is None:
                self._sources.append(context.add("start", link.call, prompt))
            elif link.compaction is not None:
                self.compacted.add(link.call)
                context.shrink_to(min(context.start_tokens, prompt))
                self._add(context, "summary", link.compaction, prompt - context.tokens)
            elif prompt < context.start_tokens and not self._shape.trace.conversational:
                continue  # too short to hold what the agent started with, so it is about something else
            elif prompt <= context.tokens:
                context.shrink_to(prompt)
            else:
                self._grow(context, previous, Link(link.call, arrived, None), prompt)
            if link.call not in self._copied:
                context.carry(_by_position(usage, self._prices.get(link.call)))
            self._carriers.add(link.call)
            history.calls.append(link.call)
            history.sizes.append(context.sizes)
            previous, arrived = link.call, []
        context.close()
        return history

    def finish(self) -> list[Source]:
        """Adds what is paid for once: output, fees, and input that builds on nothing."""
        shape, sources = self._shape, self._sources
        for index in sorted((shape.metered | self._prices.keys()) - self._copied):
            usage, price = self._usage(index) if index in shape.metered else _NO_USAGE, self._prices.get(index)
            rest = price.total if price else None
            if index in shape.model_calls and (usage.output or (price and price.output)):
                if (reply := self._replies.get(index)) is None:
                    sources.append(reply := Source("reply", index, usage.output or 0))
                if price and not price.unsplit:
                    reply.cost, rest = (reply.cost or 0.0) + price.output, price.total - price.output
            if index in self._carriers:
                if price and price.fees:
                    sources.append(Source("other", index, 0, cost=price.fees))
            elif usage.input or rest:
                sources.append(Source("other", index, usage.input or 0, int(bool(usage.input)), usage.input or 0, rest))
        return sources

    def _grow(self, context: Context, previous: int, link: Link, prompt: int) -> None:
        if replied := min(self._usage(previous).output or 0, prompt - context.tokens):
            self._replies[previous] = context.add("reply", previous, replied)
            self._sources.append(self._replies[previous])
        if (growth := prompt - context.tokens) > 0:
            newcomers = self._newcomers(link)
            for (kind, index, _), tokens in zip(newcomers, _shares(growth, [n[2] for n in newcomers]), strict=True):
                self._add(context, kind, index, tokens)

    def _newcomers(self, link: Link) -> list[tuple[SourceKind, int, int]]:
        """What may have made a prompt grow, each with its size in characters."""
        operations = self._shape.operations
        tools = [index for index in link.arrived if operations[index].type == "tool"]
        turns = [index for index in link.arrived if operations[index].type != "tool"]
        said = sum(len(each.text) for each in newly_given(operations[link.call]) if each.role == "user")
        spoken: list[tuple[SourceKind, int, int]] = [("user", (turns or [link.call])[-1], said)] * bool(said or turns)
        if len(tools) == 1 and not spoken:  # spares reading the result back from disk
            return [("tool", tools[0], 1)]
        results: list[tuple[SourceKind, int, int]] = [("tool", index, _size(operations[index])) for index in tools]
        return [*results, *spoken] or [("other", link.call, 1)]

    def _add(self, context: Context, kind: SourceKind, index: int, tokens: int) -> None:
        if tokens:
            self._sources.append(context.add(kind, index, tokens))

    def _usage(self, index: int) -> Usage:
        return self._shape.operations[index].usage or _NO_USAGE


def _by_position(usage: Usage, price: Price | None) -> list[tuple[int, float]] | None:
    """The oldest tokens of a prompt are its cache reads, then come its cache writes, then plain input."""
    if price is None or price.unsplit:
        return None
    prompt = usage.input or 0
    read = min(usage.cache_read or 0, prompt)
    written = min(usage.cache_write or 0, prompt - read)
    parts = [(read, price.cache_read), (written, price.cache_write), (prompt - read - written, price.input)]
    stray = sum(dollars for tokens, dollars in parts if not tokens) / prompt  # where the counts contradict each other
    return [(tokens, dollars / tokens + stray) for tokens, dollars in parts if tokens]


def _size(call: Operation) -> int:
    result = resolve(call.result)
    if result is UNSET and call.error:
        result = resolve(call.error.message)
    attachments = sum(is_block(block) and "text" not in block for block in result) if type(result) is list else 0
    return len(text_of(result)) + attachments * _ATTACHMENT_CHARACTERS


def _shares(whole: int, sizes: list[int]) -> list[int]:
    """In proportion, and adding up exactly. Where no size is recorded, equal."""
    sizes = sizes if any(sizes) else [1] * len(sizes)
    total, reached, edges = sum(sizes), 0, [0]
    for size in sizes:
        reached += size
        edges.append((2 * whole * reached + total) // (2 * total))
    return [after - before for before, after in pairwise(edges)]
