"""Where a run's money went and what would have saved most, in a few sentences that hold no recorded text."""

from collections.abc import Iterator

from awi_engine.analysis.cost.model import CacheMiss, Costs, Source
from awi_engine.analysis.shape import Shape
from awi_engine.core.model import operation_alias
from awi_engine.core.wording import compact, counted, dollars

_MOST_SENTENCES = 3
_WORTH_SAYING = 0.05  # of the run
_LARGEST_RESULTS = 3
_MODEST_RESULT = 2_000  # tokens
_CAUSES = {"idle": "after idle gaps", "model": "on a change of model"}


def headline(shape: Shape, costs: Costs) -> list[str]:
    """Without prices, it speaks of input tokens. Without usage, it says what to switch on."""
    if not costs.sources:
        if not shape.model_calls:
            return ["No model call is recorded, so there is no cost to explain."]
        if shape.trace.agent:  # nothing that its user sets would add it
            return ["No token usage is recorded in this agent's log, so the cost is unknown."]
        return [
            "No token usage is recorded, so the cost is unknown. Have the agent record each model call's usage: with "
            "OpenTelemetry, the gen_ai.usage attributes; when streaming, ask the provider to include usage."
        ]
    scale = _Scale(costs)
    if not any(source.calls and source.kind != "other" for source in costs.sources):
        return ["Usage is recorded only in totals, not for each model call, so it cannot be traced to its sources."]
    weighed = sorted(_sentences(costs, scale), key=lambda pair: -pair[0])
    sentences = [sentence for weight, sentence in weighed if weight >= _WORTH_SAYING * scale.whole]
    if costs.total is None:
        unpriced = 'No price is known for this run\'s models: give them under "prices" in the config.'
        return [*sentences[: _MOST_SENTENCES - 1], unpriced]
    if costs.total and not scale.priced:
        unsplit = 'The run records its cost, but not by kind of token: give its models\' "prices" in the config.'
        return [*sentences[: _MOST_SENTENCES - 1], unsplit]
    return sentences[:_MOST_SENTENCES]


class _Scale:
    """Weighs sources in dollars, or else in tokens carried."""

    def __init__(self, costs: Costs) -> None:
        self.priced = any(source.cost for source in costs.sources if source.kind != "other")
        self.whole = self.weight(costs.sources)

    def weight(self, sources: list[Source]) -> float:
        return sum((source.cost or 0) if self.priced else source.carried for source in sources)

    def amount(self, weight: float) -> str:
        return dollars(weight) if self.priced else f"{compact(round(weight))} tokens"

    def share(self, weight: float) -> str:
        return f"{weight / self.whole:.0%} of the {'cost' if self.priced else 'input'} ({self.amount(weight)})"


def _sentences(costs: Costs, scale: _Scale) -> Iterator[tuple[float, str]]:
    def of_kind(*kinds: str) -> list[Source]:
        return [source for source in costs.sources if source.kind in kinds]

    if weight := scale.weight(results := of_kind("tool")):
        yield weight, _results(results, weight, scale)
    if weight := scale.weight(starts := of_kind("start")):
        yield weight, _starts(starts, weight, scale)
    if weight := scale.weight(of_kind("reply")):
        output = sum(price.output for price in costs.prices.values())
        writing = f", of which {dollars(output)} was for writing them" if output else ""
        yield weight, f"The model's own replies make {scale.share(weight)}{writing}."
    if weight := scale.weight(prompts := of_kind("user")):
        dearest = f"{operation_alias(prompts[0].operation)}, at {compact(prompts[0].tokens)} tokens"
        yield weight, f"Later prompts make {scale.share(weight)}; the dearest is {dearest}."
    if weight := scale.weight(summaries := of_kind("summary")):
        yield weight, f"What {counted(len(summaries), 'compaction')} kept makes {scale.share(weight)}."
    if weight := scale.weight(of_kind("other")):
        yield weight, f"Fees, totals and prompts that build on nothing make {scale.share(weight)}."
    if scale.priced and (weight := sum(miss.extra_cost or 0 for miss in costs.misses)):
        yield 2 * weight, _misses(costs.misses, weight)  # all of it could be saved, so it ranks higher


def _results(results: list[Source], weight: float, scale: _Scale) -> str:
    sentence = f"Tool results make {scale.share(weight)}"
    large = [source for source in results if source.tokens > 2 * _MODEST_RESULT][:_LARGEST_RESULTS]
    saving = sum(scale.weight([source]) * (1 - _MODEST_RESULT / source.tokens) for source in large)
    if saving < _WORTH_SAYING * scale.whole:
        return f"{sentence}, over {counted(len(results), 'call')}."
    named = ", ".join(operation_alias(source.operation) for source in large)
    each = " each" if len(large) > 1 else ""
    return f"{sentence}; cutting {named} to 2k tokens{each} would have saved {scale.amount(saving)}."


def _starts(starts: list[Source], weight: float, scale: _Scale) -> str:
    if len(starts) > 1:
        return f"The first prompts of {len(starts):,} agents, with instructions and tools, make {scale.share(weight)}."
    start = starts[0]
    sent = f"{compact(start.tokens)} tokens, sent {counted(start.calls, 'time')}"
    sent += ", later only in part" * (start.carried < start.tokens * start.calls)
    return f"The first prompt, with instructions and tools ({sent}), makes {scale.share(weight)}."


def _misses(misses: list[CacheMiss], extra: float) -> str:
    sentence = f"{counted(len(misses), 'cache miss', 'cache misses')} cost {dollars(extra)} extra"
    for cause, words in _CAUSES.items():
        if number := sum(miss.cause == cause for miss in misses):
            words = "after an idle gap" if cause == "idle" and number == 1 else words
            sentence += f", {words}" if number == len(misses) else f", {number:,} of them {words}"
    return sentence + "."
