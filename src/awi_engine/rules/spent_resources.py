"""Resources spent in a loop.

Finds: tokens or costs recorded on the very operations that AWI001 to AWI004 or AWI007 name.

Why it matters: it is what the trace itself says those operations used, with nothing estimated.

What to try: mend the related findings first, and give the run a budget of tokens or cost.
"""

import math
from collections.abc import Iterator

from awi_engine.analysis.needs import Need
from awi_engine.analysis.shape import Shape
from awi_engine.analysis.summary import usage_sums
from awi_engine.core.errors import LimitError
from awi_engine.core.wording import counted
from awi_engine.rules.rule import Context, Hit, Rule, WholeTrace


def find(shape: Shape, context: Context) -> Iterator[Hit]:
    related = [rule_id for rule_id in context.named if rule_id in context.rule.sums_up]
    named = sorted(set().union(*(context.named[rule_id] for rule_id in related)))
    spenders = shape.where(lambda each: each.cost or (each.usage and usage_sums([each.usage])), named)
    if spenders:
        parents = set(shape.parents)
        spenders = [index for index in spenders if index not in parents]
    if not spenders:
        return
    operations = [shape.operations[index] for index in spenders]
    costs: dict[str, float] = {}
    for cost in (operation.cost for operation in operations if operation.cost):
        costs[cost.currency] = costs.get(cost.currency, 0) + cost.amount  # one at a time, as AWI adds them
    if not all(map(math.isfinite, costs.values())):
        raise LimitError("Recorded costs add up to more than a JSON number can hold.")
    yield Hit(
        "Flagged operations used tokens or money",
        f"{counted(len(spenders), 'operation')} named by other findings recorded usage or a cost.",
        spenders,
        {
            "recordedUsage": usage_sums([operation.usage for operation in operations if operation.usage]),
            "recordedCosts": {f"currency-{place}": costs[code] for place, code in enumerate(sorted(costs), 1)},
            "relatedRules": related,
            "coverage": "Only what the flagged leaf operations record themselves.",
        },
    )


RULE = Rule(
    "AWI006",
    __doc__,
    WholeTrace(find),
    severity="medium",
    confidence="moderate",
    needs=(Need.ARGUMENTS,),
    sums_up=("AWI001", "AWI002", "AWI003", "AWI004", "AWI007"),
)
