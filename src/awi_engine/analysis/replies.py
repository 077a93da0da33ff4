"""What became of a model's replies: which called no tool, and which the harness would not take."""

import re

from awi_engine import effects
from awi_engine.analysis.noise import without_noise
from awi_engine.analysis.shape import Shape
from awi_engine.core.messages import newly_given, reply_of
from awi_engine.core.model import Operation

_COMPLAINT = (
    r"\s*+(?:Please always provide EXACTLY ONE action"  # mini-swe-agent, as are the next two lines
    r"|(?:Tool call|Format) error:\s+<error>|No tool calls found in the response"
    r"|Your previous response reached the output token limit"
    r"|Previous response had parsing errors"  # Terminus. After "had warnings" the commands do run.
    r"|ERROR!! NONE of the actions you just requested were performed"  # Terminus, of a reply past the output limit
    r"|Your output was not formatted correctly"  # SWE-agent
    r"|\[ERROR\] You did not use a tool in your previous response)"  # Cline and its forks
)


def bare_replies(shape: Shape, members: list[int]) -> dict[int, int]:
    """The model calls of a lane after which no tool ran, each with its place there."""
    bare: dict[int, int] = {}
    operations, model_calls, latest = shape.operations, shape.model_calls, None
    for place, index in enumerate(members):
        if index in model_calls:
            if latest is not None:
                bare[members[latest]] = latest
            latest = place
        elif operations[index].type == "tool":
            latest = None
    if latest is not None:
        bare[members[latest]] = latest
    return {index: place for index, place in bare.items() if not operations[index].failed}


def was_rejected(shape: Shape, members: list[int], place: int) -> bool:
    """Whether the harness answered the bare reply at that place with a complaint about its form."""
    if reading := shape.operations[members[place]].reading:
        return reading.rejected
    for later in range(place + 1, len(members)):
        operation = shape.operations[members[later]]
        if operation.type == "model" or operation.mark == "turn":
            return any(re.match(_COMPLAINT, message.text) for message in newly_given(operation))
        if re.match(_COMPLAINT, effects.output_text(operation)):
            return True
    return False


def reply_digest(operation: Operation) -> int | None:
    """Equal for replies that say the same. None where it asks for a tool, or nothing that it said is recorded."""
    if operation.reading:
        return operation.reading.result
    reply = None if operation.requests else reply_of(operation)
    if reply is None or reply.calls or not reply.text.strip() or re.fullmatch(r"[\[<][\w :]{1,30}[\]>]", reply.text):
        return None
    return hash(" ".join(without_noise(reply.text).split()))
