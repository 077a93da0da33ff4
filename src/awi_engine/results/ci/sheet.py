"""What a CI report says, whatever its form. Every text in it is sanitized, and none is escaped."""

from typing import Any, Literal

from msgspec import Struct

from awi_engine.core.model import trace_alias
from awi_engine.results.origins import Origins
from awi_engine.results.report.text import listed_operations


class Topic(Struct):
    """A rule of ours, or of a policy."""

    id: str
    title: str
    explanation: str = ""
    advice: str = ""
    place: tuple[str, int] | None = None  # the policy file and its line


class Row(Struct):
    topic: Topic
    trace: int
    label: str  # a severity or a verdict
    level: Literal["error", "warning", "note", "none"]
    state: Literal["failed", "skipped", "passed"]  # at the gate
    headline: str
    message: str
    operations: list[int]
    quotes: list[str]  # recorded content, redacted; empty unless it was asked for
    properties: dict[str, Any]
    digest: str  # the same for the same fault in another recording
    origins: Origins

    @property
    def where(self) -> str:
        named = self.origins.label(self.operations)
        return " ".join(
            filter(None, [trace_alias(self.trace), listed_operations(self.operations), named and f"({named})"])
        )


class Sheet(Struct):
    subject: Literal["findings", "verdicts"]
    overview: str
    conclusion: str
    files: list[str | None]  # by trace; None unless names were asked for
    rows: list[Row]  # worst first
    notes: list[str]
    warnings: list[str]
    complete: bool
