"""A resumed or forked session repeats calls that were paid for once. Among several runs, the first keeps them."""

from collections.abc import Callable

from msgspec.structs import replace

from awi_engine.loading.survey import Survey
from awi_engine.results.cost.build import CostJob, TraceCost
from awi_engine.sources.inputs import Input


def counted_once(
    inputs: list[Input], job: CostJob, survey: Callable[[list[Input], CostJob], Survey[TraceCost]]
) -> Survey[TraceCost]:
    """The runs that hold copies are read a second time, since only all the runs together tell which those are."""
    found = survey(inputs, job)
    seen: set[str] = set()
    paid: dict[str, frozenset[str]] = {}
    for trace in sorted(found.results, key=lambda trace: trace.seniority):
        if copies := trace.receipts & seen:
            paid[trace.id] = copies
        seen |= trace.receipts
    if not paid:
        return found
    files = {file for trace in found.results if trace.id in paid for file in trace.files}
    again = survey([each for each in inputs if each.path in files], replace(job, paid=paid))
    redone = {trace.id: trace for trace in again.results if trace.id in paid}
    return found.with_results([redone.get(trace.id, trace) for trace in found.results])
