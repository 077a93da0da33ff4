"""What a rule needs a trace to record. Where that is lacking, the rule's silence proves nothing."""

from collections.abc import Callable
from enum import Enum

from awi_engine.analysis.blind_spots import BlindSpot
from awi_engine.analysis.shape import Shape
from awi_engine.analysis.strategy import Calls
from awi_engine.core.model import UNSET


class Need(Enum):
    """The value is a sentence that says what is lacking."""

    ARGUMENTS = "Some tool calls have no recorded name or arguments, or only redacted ones."
    RESULTS = "The results of tool calls are not recorded."
    OUTCOMES = "Whether tool calls failed is not recorded."
    TIMES = "Tool calls have no recorded times."
    MODEL_CALLS = "No model call is recorded."
    REPLIES = "The model's replies are not recorded."
    USAGE = "Some model calls have no recorded token counts."
    ENDING = "The record does not say how the run ended."

    def is_met(self, shape: Shape, calls: Calls) -> bool:
        return _IS_MET[self](shape, calls)


def _sees(*spots: BlindSpot) -> Callable[[Shape, Calls], bool]:
    return lambda shape, calls: calls.blind_spots.isdisjoint(spots)


def _has_results(shape: Shape, calls: Calls) -> bool:
    ended_well = [call.operation for lane in calls.lanes for call in lane.calls if call.operation.status != "error"]
    return len(ended_well) < 2 or any(call.result is not UNSET for call in ended_well)


def _has_replies(shape: Shape, calls: Calls) -> bool:
    return any(shape.operations[index].result is not UNSET for index in shape.model_calls)


def _has_usage(shape: Shape, calls: Calls) -> bool:
    answered = (shape.operations[index] for index in shape.model_calls if not shape.operations[index].failed)
    return bool(shape.model_calls) and all(each.usage and each.usage.input is not None for each in answered)


_IS_MET: dict[Need, Callable[[Shape, Calls], bool]] = {
    Need.ARGUMENTS: _sees(BlindSpot.NO_ARGUMENTS, BlindSpot.NO_IDENTITY, BlindSpot.REDACTED_ARGUMENTS),
    Need.RESULTS: _has_results,
    Need.OUTCOMES: _sees(BlindSpot.NO_OUTCOMES),
    Need.TIMES: _sees(BlindSpot.NO_TIMES),
    Need.MODEL_CALLS: lambda shape, calls: bool(shape.model_calls),
    Need.REPLIES: _has_replies,
    Need.USAGE: _has_usage,
    Need.ENDING: lambda shape, calls: shape.ending is not None,
}
