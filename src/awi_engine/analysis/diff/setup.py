"""How two runs differ in their set-up and their outcome."""

from typing import Literal

from msgspec import Struct

from awi_engine.analysis.conversation import Conversation
from awi_engine.analysis.diff.aspects import likeness
from awi_engine.analysis.shape import Shape
from awi_engine.core.messages import Message

RunAspect = Literal["instructions", "prompt", "tools", "model", "answer"]


class AspectChange(Struct, frozen=True):
    """Recorded text, unredacted."""

    aspect: RunAspect
    before: str
    after: str


def setup_of(shape: Shape) -> dict[RunAspect, str]:
    """Each aspect as text, which is empty where it is not recorded. All but `model` are the main agent's."""
    conversation = Conversation(shape)
    steps = [step for step in conversation.steps if step.depth == 0]
    first_reply = next((place for place, step in enumerate(steps) if step.kind == "reply"), len(steps))
    asking = [step for place, step in enumerate(steps) if place <= first_reply or step.kind == "prompt"]
    said = [message for step in asking for message in conversation.messages(step)]
    models = (shape.operations[index].model for index in shape.model_calls)
    answer = conversation.answer()
    return {
        "instructions": _joined(said, "system"),
        "prompt": _joined(said, "user"),
        "tools": "",
        "model": "\n".join(sorted(set(filter(None, models)))),
        "answer": answer.text if answer else "",
    }


def changed_aspects(a: Shape, b: Shape) -> tuple[list[AspectChange], list[RunAspect]]:
    """Those that differ in more than ids and times, and those that only one run records."""
    before, after = setup_of(a), setup_of(b)
    changes = [
        AspectChange(aspect, text, after[aspect])
        for aspect, text in before.items()
        if text and after[aspect] and likeness("result", text, after[aspect]) == "changed"
    ]
    return changes, [aspect for aspect, text in before.items() if bool(text) != bool(after[aspect])]


def _joined(messages: list[Message], role: str) -> str:
    return "\n\n".join(message.text for message in messages if message.role == role)
