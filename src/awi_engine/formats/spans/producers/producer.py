"""What is asked of a producer's own reader."""

from abc import ABC, abstractmethod
from collections.abc import Container
from typing import Any

from msgspec.structs import replace

from awi_engine.core.model import Operation, Origin, Trace
from awi_engine.formats.spans import dialects
from awi_engine.formats.spans.span import Event, InMemory, Span


class Producer(ABC):
    name: str
    hint: str  # what to switch on so that arguments are recorded
    events: Container[str]  # the log events that `relate` wants
    chatters = False  # it also traces its own housekeeping, in traces without a call

    def run_of(self, attributes: dict[str, Any]) -> str | None:
        """The run of a span or log event, where that is more than its trace."""
        return None

    @abstractmethod
    def restated(self, span: Span) -> dict[str, Any]:
        """What a span says in its own way, in the GenAI conventions."""

    @abstractmethod
    def relate(self, operations: list[Operation], logged: list[Event], trace: Trace) -> list[Operation]:
        """Its operations as they are shown. They are copies, which it may change, as it may `trace`."""

    def convert(self, span: Span, origin: Origin, index: int) -> Operation:
        restated = {key: value for key, value in self.restated(span).items() if value is not None}
        operation = dialects.convert(replace(span, attributes=span.attributes | restated), origin, index)
        operation.extra = InMemory(span)
        return operation


def span_of(operation: Operation) -> Span:
    span: Span = operation.extra.span()
    return span


def is_false(value: Any) -> bool:
    """Log events have their flags as text."""
    return value is False or value == "false"
