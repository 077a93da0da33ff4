"""LiteLLM's `otel` callback."""

from awi_engine.formats.spans.dialects import dialect as ours
from awi_engine.formats.spans.dialects.dialect import Dialect, Facts
from awi_engine.formats.spans.span import Span


def _translate(span: Span, facts: Facts) -> None:
    # Inside another's span it starts none of its own, and each call writes over the counts of the one before.
    if span.scope.get("name") not in (None, "litellm") and span.name != "litellm_request":
        facts[ours.AT_LEAST] = True


DIALECT = Dialect(("gen_ai.cost.original_cost",), {"gen_ai.cost.total_cost": ours.COST}, _translate)
