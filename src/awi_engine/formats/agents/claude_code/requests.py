"""The instructions and tools that a model call was given, in the versions that record their requests."""

from typing import Any

from awi_engine.formats.agents.claude_code import payloads
from awi_engine.formats.fields import text
from awi_engine.sources.records import Record

Setup = tuple[Any, Any]  # payloads: the instructions, and the tools' definitions


class Requests:
    def __init__(self) -> None:
        self.setups: dict[str, Setup] = {}  # by a request's id, which its response names
        self._shapes: dict[str | None, Setup] = {}

    def add_shape(self, record: Record) -> None:
        setup = record.keep(payloads.instructions), record.keep(payloads.tools)
        self._shapes[text(record.value.get("shapeHash"))] = setup

    def add_request(self, line: dict[str, Any]) -> None:
        if (request := text(line.get("id"))) and (setup := self._shapes.get(text(line.get("shapeHash")))):
            self.setups[request] = setup
