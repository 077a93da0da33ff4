"""A run as lanes of steps: its calls and agents, without the wrappers that differ from format to format."""

from collections.abc import Hashable, Iterator
from typing import Any

import orjson
from msgspec import Struct

from awi_engine.analysis.diff.aspects import bare, value_of
from awi_engine.analysis.diff.folders import without_folder
from awi_engine.analysis.requests import unanswered
from awi_engine.analysis.shape import TOP, Shape
from awi_engine.core.canonical import canonical
from awi_engine.core.model import UNSET, Operation
from awi_engine.privacy.masks import REDACTED


class Step(Struct, gc=False):
    index: int  # of its operation, or of the model call that asked for a call that never ran
    operation: Operation
    keys: tuple[Hashable, Hashable, Hashable]  # equal for the same outcome; the same call; the same tool
    lane: list["Step"]  # what ran beneath it
    whole: bool = True  # all that is compared was recorded, so equal keys mean equal calls
    batch: int = 0  # neighbours share it if they ran side by side, in no order that means anything


def agent_names(shape: Shape) -> set[str]:
    return {operation.name for operation in shape.operations if operation.type == "agent"}


def steps_of(shape: Shape, agents: set[str], ignore_paths: tuple[str, ...], folder: str, *, models: bool) -> list[Step]:
    """The top lane. An agent that is not among `agents` gives way to its own steps. With `models`, those are steps."""
    lanes: dict[int, list[Step]] = {}
    for owner in sorted(shape.lanes, key=lambda owner: 0 if owner == TOP else -shape.trace.depths[owner]):
        lane = lanes[owner] = []
        for index, operation in _members(shape, shape.lanes[owner], models):
            beneath = lanes.pop(index, [])
            if operation.type != "agent":
                lane.append(_call(index, operation, beneath, ignore_paths, folder))
            elif operation.name in agents and not _only_wraps(operation, beneath):
                lane.append(_agent(index, operation, beneath))
            else:
                lane += beneath
        _set_batches(shape, lane)
    return lanes.get(TOP, [])


def _members(shape: Shape, lane: list[int], models: bool) -> Iterator[tuple[int, Operation]]:
    stand_ins = {} if models else unanswered(shape, lane)
    for index in lane:
        operation = shape.operations[index]
        if operation.type in ("tool", "agent") or (models and index in shape.model_calls):
            yield index, operation
        elif index in stand_ins:
            yield from ((index, call) for call in stand_ins[index])


def _only_wraps(agent: Operation, lane: list[Step]) -> bool:
    return len(lane) == 1 and lane[0].operation.type == "agent" and lane[0].operation.name == agent.name


def _call(index: int, operation: Operation, lane: list[Step], ignore_paths: tuple[str, ...], folder: str) -> Step:
    arguments = value_of(operation, "arguments", ignore_paths)
    given, got = _spelled(bare(arguments)), _spelled(value_of(operation, "result"))
    failure = _spelled(value_of(operation, "error")) if operation.error else b""
    if folder:
        given, got, failure = (without_folder(each.decode(), folder).encode() for each in (given, got, failure))
    tool = operation.identity if operation.type == "tool" else None
    call = hash((tool, given))
    names = frozenset(arguments) if type(arguments) is dict else None
    outcome = hash((call, names, operation.status, operation.declined, got, failure))
    recorded = given and operation.status != "unknown" and (got if operation.status == "ok" else failure)
    return Step(index, operation, (outcome, call, tool), lane, bool(recorded) and not REDACTED.search(given.decode()))


def _spelled(value: Any) -> bytes:
    """Ten times quicker than canonical JSON. It tells 1 from 1.0, which the closer look at a pair then puts right."""
    if value is UNSET:
        return b""
    try:
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:  # a lone surrogate, or an integer past 64 bits
        return canonical(value).encode()


def _agent(index: int, operation: Operation, lane: list[Step]) -> Step:
    """Agents of one name are told apart by all that they did, and failing that by how they began."""
    name = "agent", operation.name
    work = hash((name, operation.failed, *sorted(hash(step.keys[0]) for step in lane)))
    return Step(index, operation, (work, hash((name, *(step.keys[1] for step in lane[:1]))), name), lane)


def _set_batches(shape: Shape, lane: list[Step]) -> None:
    """Steps that all overlap in time, or that one model response is recorded to have asked for."""
    batch, first_end, last_response = 0, None, None
    for step in lane:
        start, end, response = step.operation.start, step.operation.end, _response(shape, step)
        overlaps = start is not None and first_end is not None and start < first_end
        if overlaps or (response is not None and response == last_response):
            first_end = min((time for time in (first_end, end) if time is not None), default=None)
        else:
            batch, first_end = batch + 1, end
        step.batch, last_response = batch, response


def _response(shape: Shape, step: Step) -> Hashable:
    if step.operation.issued_by is not None or step.operation.type != "tool":
        return step.operation.issued_by
    issuer = shape.issuer(step.index) if shape.model_calls else None
    return issuer if issuer is not None and len(shape.operations[issuer].requests) > 1 else None
