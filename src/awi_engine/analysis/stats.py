"""Where a trace's time, tokens and money went. Names here are recorded text: show them through `safe_name`."""

from collections.abc import Iterator

from awi_engine.analysis.charges import Seniority, seniority
from awi_engine.analysis.shape import TOP, Shape
from awi_engine.analysis.totals import Meter, Totals
from awi_engine.core.model import Trace
from awi_engine.effects.git import MAY_USE_GIT, GitOperation, git_operations


def agent_of(shape: Shape, index: int) -> int:
    """The nearest agent above an operation, or `TOP`."""
    while (index := shape.owners[index]) != TOP and shape.operations[index].type != "agent":
        pass
    return index


def subagents(meter: Meter) -> dict[int, Totals]:
    """Each agent that another agent or a tool started, with its own work: that of its subagents stands apart."""
    shape = meter.shape
    agents = {TOP: TOP}
    work: dict[int, list[int]] = {}
    for owner in sorted(shape.lanes.keys() - {TOP}, key=shape.trace.depths.__getitem__):
        agent = agents[owner] = owner if shape.operations[owner].type == "agent" else agents[shape.owners[owner]]
        work.setdefault(agent, [agent]).extend(
            index for index in shape.lanes[owner] if shape.operations[index].type != "agent"
        )
    started = [index for index in shape.order if index in work and shape.owners[index] != TOP]
    return {
        agent: totals for agent in started if (totals := meter.totals(work[agent])).model_calls or totals.tool_calls
    }


def lacks_subagents(trace: Trace) -> bool:
    """Whether a call started one whose record is not here."""
    starters = {each.id for each in trace.operations if each.delegates}
    return bool(starters) and not starters <= {each.parent_id for each in trace.operations}


def seniority_of(shape: Shape) -> Seniority:
    start, end = shape.span or (0, 0)
    return seniority(start, lacks_subagents(shape.trace), len(shape.trace.files), end)


def peak_context(shape: Shape) -> int | None:
    """The largest prompt that one model call was given."""
    prompts = (shape.operations[index].usage for index in shape.model_calls)
    return max((usage.input for usage in prompts if usage and usage.input is not None), default=None)


def git_timeline(shape: Shape) -> Iterator[tuple[int, GitOperation]]:
    """In order, with the call that ran each. A declined call ran nothing."""
    for index in shape.where(lambda call: not call.declined, shape.in_order(shape.commands.may_run(MAY_USE_GIT))):
        for operation in git_operations(shape.operations[index]):
            yield index, operation
