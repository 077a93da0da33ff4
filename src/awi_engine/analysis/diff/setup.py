"""How two runs differ in their set-up and their outcome."""

from typing import Any, Literal

from msgspec import Struct

from awi_engine.analysis.conversation import Conversation
from awi_engine.analysis.shape import Shape
from awi_engine.core.jsontext import dump
from awi_engine.core.messages import Message, text_of
from awi_engine.core.model import resolve
from awi_engine.privacy.masks import REDACTED

RunAspect = Literal["instructions", "prompt", "tools", "model", "answer"]


class AspectChange(Struct, frozen=True):
    """Recorded text, unredacted."""

    aspect: RunAspect
    before: str
    after: str


def setup_of(shape: Shape, conversation: Conversation) -> dict[RunAspect, str]:
    """Each aspect as text, which is empty where it is not recorded. All but `model` are the main agent's."""
    steps = [step for step in conversation.steps if step.depth == 0]
    first_reply = next((place for place, step in enumerate(steps) if step.kind == "reply"), len(steps))
    asking = [step for place, step in enumerate(steps) if place <= first_reply or step.kind == "prompt"]
    said = [message for step in asking if step.kind != "event" for message in conversation.messages(step)]
    speakers = [shape.operations[step.index] for step in steps if step.kind in ("reply", "agent")]
    instructions = next((each.instructions for each in speakers if each.instructions is not None), None)
    tools = next((each.tool_definitions for each in speakers if each.tool_definitions is not None), None)
    models = (shape.operations[index].model for index in shape.model_calls)
    answer = conversation.answer()
    return {
        "instructions": text_of(resolve(instructions)).strip() or _joined(said, "system"),
        "prompt": _joined(said, "user"),
        "tools": _tools(resolve(tools)),
        "model": "\n".join(sorted(set(filter(None, models)))),
        "answer": answer.text.strip() if answer else "",
    }


def changed_aspects(
    before: dict[RunAspect, str], after: dict[RunAspect, str]
) -> tuple[list[AspectChange], list[RunAspect]]:
    """Those that differ, and those that cannot be compared: only one run records them, or an export masked them."""
    changes: list[AspectChange] = []
    unknown: list[RunAspect] = []
    for aspect, first in before.items():
        second = after[aspect]
        masked = [bool(REDACTED.search(text)) for text in (first, second)]
        if bool(first) != bool(second) or masked[0] != masked[1] or (masked[0] and first == second):
            unknown.append(aspect)
        elif first != second:
            changes.append(AspectChange(aspect, first, second))
    return changes, unknown


def _joined(messages: list[Message], role: str) -> str:
    return "\n\n".join(message.text.strip() for message in messages if message.role == role)


def _tools(definitions: Any) -> str:
    """In order of name, and spread over lines so that a diff shows the part that changed."""
    listed = [each for each in definitions if type(each) is dict] if type(definitions) is list else []
    return "\n".join(dump(each, indent=True) for each in sorted(listed, key=lambda each: str(each.get("name"))))
