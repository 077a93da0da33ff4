"""The totals of one run or of many, by tool and by model. `stats` and `ls` both show them."""

from collections.abc import Sequence

from msgspec import Struct

from awi_engine.analysis.charges import Charge, totals_of
from awi_engine.analysis.totals import Totals, combined

UNKNOWN_MODEL = "(not recorded)"


class Tally(Struct):
    totals: Totals
    tools: dict[str, Totals]
    models: dict[str, Totals]
    peak_context: int | None
    findings: int
    waste: Totals

    @staticmethod
    def of(
        charges: Sequence[Charge], operations: int, peak_context: int | None, findings: int, waste: Totals | None
    ) -> "Tally":
        tools: dict[str, list[Charge]] = {}
        models: dict[str, list[Charge]] = {}
        others = []
        for charge in charges:
            if charge.tool is not None:
                tools.setdefault(charge.tool, []).append(charge)
            elif charge.model or charge.model_calls or charge.cost is not None or charge.input_tokens is not None:
                models.setdefault(charge.model or UNKNOWN_MODEL, []).append(charge)
            else:
                others.append(charge)
        by_tool, by_model = ({name: totals_of(group) for name, group in each.items()} for each in (tools, models))
        totals = combined([*by_tool.values(), *by_model.values(), totals_of(others)])
        totals.operations = operations
        return Tally(totals, by_tool, by_model, peak_context, findings, waste or Totals())
