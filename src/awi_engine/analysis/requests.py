"""Calls that a model asked for and that left no operation, as when a framework refuses their arguments."""

from itertools import zip_longest
from typing import Any

from awi_engine.analysis.shape import TOP, Shape
from awi_engine.core.jsontext import dump
from awi_engine.core.model import UNSET, Failure, Later, Operation, Request, resolve


def unanswered(shape: Shape, lane: list[int]) -> dict[int, list[Operation]]:
    """By the model call that asked: a stand-in for each such call. They are for the rules alone, and in no trace."""
    operations = shape.operations
    if shape.requesters.isdisjoint(lane):
        return {}
    ran: dict[int | None, list[Operation]] = {}
    for index in lane:
        if operations[index].type == "tool":
            ran.setdefault(shape.issuer(index), []).append(operations[index])
    models = [index for index in lane if index in shape.model_calls]
    missing = {}
    for index, following in zip_longest(models, models[1:]):
        calls = ran.get(index, [])
        answered = {call.call_id for call in calls if call.call_id} | {call.identity for call in calls}
        # A tool's span may go by another name than the model knows, so enough calls answer every request.
        if len(calls) < len(operations[index].requests):
            missing[index] = [
                _stand_in(shape, index, request, None if following is None else operations[following])
                for request in operations[index].requests
                if request.call_id not in answered and request.tool not in answered
            ]
    return missing


def _stand_in(shape: Shape, index: int, request: Request, following: Operation | None) -> Operation:
    model = shape.operations[index]
    call = Operation(model.id, "tool", request.tool, model.origin, start=model.end, arguments=request.arguments)
    if following is not None:
        call.result = Later(_reply_to, (request.call_id, following.messages))
    step = shape.operations[parent] if (parent := shape.parents[index]) != TOP else None
    if step and step.failed and step.type != "agent" and len(shape.children[parent]) == 1:
        call.status, call.error, call.result = "error", step.error, UNSET  # the refusal is on the step around it
    elif following is not None and (answer := _answer(request.call_id, resolve(following.messages))).get("is_error"):
        call.status, call.error = "error", Failure(None, call.result, answer.get("error_kind"))
    return call


def _answer(call_id: str | None, messages: Any) -> dict[str, Any]:
    answers = (each for each in reversed(messages or ()) if call_id and each.get("tool_call_id") == call_id)
    return next(answers, {})


def _reply_to(call_id: str | None, messages: Any) -> Any:
    if not call_id or not (answer := _answer(call_id, messages)):
        return UNSET
    content = answer.get("content")
    return (content if type(content) is str else dump(content)).replace(call_id, "")
