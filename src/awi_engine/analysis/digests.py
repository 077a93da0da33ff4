"""Names for calls and runs that stay the same from one recording to the next. Baselines store them.

They leave out ids, times, places and the run's folder. Secrets are masked first, so that none can be guessed from one.
"""

import json
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from awi_engine.analysis.conversation import Conversation
from awi_engine.analysis.fingerprint import without
from awi_engine.analysis.shape import Shape
from awi_engine.core.config import Config
from awi_engine.core.model import UNSET, Operation
from awi_engine.core.storage import digest
from awi_engine.effects.calls import comparable_arguments
from awi_engine.privacy.redact import Redactor


class Digests:
    def __init__(self, shape: Shape, config: Config) -> None:
        self._shape, self._ignored, self._redactor = shape, config.ignore_paths, Redactor()

    def of_calls(self, rule: str, operations: Iterable[Operation]) -> str:
        """In any order and number. What is no tool call, or has no arguments, is told apart by its run's task."""
        return digest([rule, sorted({self._named(each) for each in operations}) or self._task])

    def of_task(self, rule: str, fault: str) -> str:
        """For a fault of a whole run, in any recording of the same task."""
        return digest([rule, fault, self._task])

    def of_recording(self, rule: str, fault: str) -> str:
        """For a fault of this one record."""
        shape = self._shape
        return digest([rule, fault, shape.trace.id, len(shape.operations), self._task])

    def _named(self, operation: Operation) -> str:
        if (arguments := comparable_arguments(operation)) is not UNSET and operation.type != "model":
            # The same `rm -r *` is another call in another folder.
            moved = [] if operation.cwd in (None, self._shape.trace.cwd) else [operation.cwd]
            return self._text([operation.identity, without(arguments, self._ignored), *moved])
        name = (operation.model or "") if operation.type == "model" else operation.mark or operation.identity
        named = [operation.name] if operation.mark == "outcome" else []
        return self._text([operation.type, name, *named, operation.error and operation.error.code]) + self._task

    @cached_property
    def _task(self) -> str:
        """The first prompt or, where none is recorded, the run's id."""
        conversation = Conversation(self._shape)
        for step in conversation.steps:
            prompts = [message.text for message in conversation.messages(step) if message.role == "user"]
            if prompts:
                return self._text(prompts)
            if step.kind == "reply":
                break
        return self._shape.trace.id

    def _text(self, value: Any) -> str:
        text = json.dumps(self._redactor.value(value), sort_keys=True, default=str)
        folder = json.dumps((self._shape.trace.cwd or "").rstrip("/\\"))[1:-1]
        return text.replace(folder, ".") if len(folder) > 3 else text
