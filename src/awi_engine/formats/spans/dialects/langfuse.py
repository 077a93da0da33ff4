"""Langfuse's observation attributes, which its SDKs send and its exports are restated in."""

from typing import Any

from awi_engine.core.jsontext import embedded
from awi_engine.formats.fields import count, dig, mapping
from awi_engine.formats.spans.dialects import dialect as ours
from awi_engine.formats.spans.dialects import langchain
from awi_engine.formats.spans.dialects.dialect import Dialect, Facts, offer, offer_content, offer_kind
from awi_engine.formats.spans.dialects.payloads import bound
from awi_engine.formats.spans.dialects.usage import offer_usage
from awi_engine.formats.spans.span import Span

PREFIX = "langfuse.observation."
_WRITES = ("cache_creation", "cache_write", "ephemeral")
_KINDS = {"tool": ours.TOOL_CALL, "generation": ours.MODEL_CALL, "embedding": "embeddings", "agent": ours.AGENT_RUN}


def _translate(span: Span, facts: Facts) -> None:
    kind = facts.get(PREFIX + "type")
    metadata = mapping(embedded(facts.get(PREFIX + "metadata")))
    given, returned = (_decoded(facts.get(PREFIX + side)) for side in ("input", "output"))
    if str(kind).lower() == "span" and (facts.get(ours.TOOL) or langchain.is_result_of(span.name, returned)):
        kind = "tool"  # older versions had no such type
    offer_kind(facts, kind, _KINDS)
    offer_content(facts, bound(given), returned)
    langchain.restate(span, facts, metadata)
    if usage := mapping(embedded(facts.get(PREFIX + "usage_details"))):
        _usage(facts, usage)
    offer(facts, ours.COST, dig(embedded(facts.get(PREFIX + "cost_details")), "total"))
    if facts.get(PREFIX + "level") == "ERROR":
        facts[ours.TOOL_STATUS] = "error"


def _decoded(value: Any) -> Any:
    """Exports encode some values twice. The outer layer comes off here, the inner when it is read."""
    return embedded(value) if type(value) is str and value.startswith(('"', '{"args"')) else value


def _usage(facts: Facts, usage: dict[str, Any]) -> None:
    """Langfuse's counts do not overlap: `input` leaves out `input_cache_read` and its like."""
    if "input" not in usage and "output" not in usage:
        offer_usage(facts, usage)
        return
    counts = {key: number for key, value in usage.items() if (number := count(value)) is not None}
    for side, key in (("input", ours.INPUT), ("output", ours.OUTPUT)):
        if shares := [number for name, number in counts.items() if side in name.split("_")]:
            offer(facts, key, sum(shares))
    offer(facts, ours.TOTAL, counts.get("total"))
    for name, number in counts.items():
        if "cache" in name and not any(word in name for word in _WRITES):
            offer(facts, ours.CACHE_READ, number)
    if written := {name: number for name, number in counts.items() if any(word in name for word in _WRITES)}:
        offer(facts, ours.CACHE_WRITE, sum(written.values()))
        offer(facts, ours.CACHE_WRITE_1H, sum(number for name, number in written.items() if "1h" in name))


DIALECT = Dialect(
    (PREFIX + "type",),
    {PREFIX + "model.name": ours.ANSWERING_MODEL, PREFIX + "status_message": ours.ERROR_MESSAGE},
    _translate,
    hint="In Langfuse, ask the API for the `io` fields, and leave capture_input and capture_output on.",
)
