"""The traces that the server was given, and what it may say of their operations."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from awi_engine.analysis.shape import TOP
from awi_engine.core.aliases import index_of
from awi_engine.core.content import operation_content
from awi_engine.core.model import operation_alias, trace_alias
from awi_engine.core.result import milliseconds
from awi_engine.core.values import present
from awi_engine.privacy.names import safe_name
from awi_engine.privacy.redact import Redactor
from awi_engine.results.call_line import call_gist
from awi_engine.rules.findings import Finding
from awi_engine.trace_analysis import TraceAnalysis

_SEARCHED = ("arguments", "error", "result", "messages")
_AROUND_A_MATCH = 80


class Run:
    """With no `redactor`, nothing recorded leaves it but names."""

    def __init__(self, number: int, analysis: TraceAnalysis, redactor: Redactor | None) -> None:
        self.number, self.analysis, self._redactor = number, analysis, redactor
        self.trace, self.shape = analysis.trace, analysis.shape

    @cached_property
    def findings_on(self) -> dict[int, list[Finding]]:
        naming: dict[int, list[Finding]] = {}
        for finding in self.analysis.priced_diagnosis.findings:
            for index in finding.operations:
                naming.setdefault(index, []).append(finding)
        return naming

    def index_of(self, alias: str) -> int:
        return index_of(alias, "op", len(self.trace.operations))

    def status(self, index: int) -> str:
        operation = self.trace.operations[index]
        return "declined" if operation.declined else operation.status

    def rule_ids(self, index: int) -> list[str]:
        return sorted({finding.rule_id for finding in self.findings_on.get(index, ())})

    def row(self, index: int) -> dict[str, Any]:
        operation, parent, span = self.trace.operations[index], self.shape.parents[index], self.shape.span
        usage = operation.usage
        return present(
            traceId=trace_alias(self.number),
            operationId=operation_alias(index),
            parentId=None if parent == TOP else operation_alias(parent),
            type=operation.type,
            mark=operation.mark,
            name=safe_name(operation.identity),
            status=self.status(index),
            exitCode=operation.exit_code,
            atMs=None if span is None or operation.start is None else milliseconds(operation.start - span[0]),
            durationMs=None if operation.duration is None else milliseconds(operation.duration),
            inputTokens=usage and usage.input,
            outputTokens=usage and usage.output,
            ruleIds=self.rule_ids(index) or None,
            gist=call_gist(operation, self._redactor) if self._redactor and operation.type == "tool" else None,
        )

    def content(self, index: int) -> dict[str, Any] | None:
        if self._redactor is None:
            return None
        recorded = operation_content(self.trace.operations[index], self.trace)
        parts = {part: recorded[part] for part in (*_SEARCHED, "metadata") if part in recorded}
        if "resultMetadata" in recorded:
            parts.setdefault("result", recorded["resultMetadata"])
        redacted: dict[str, Any] = self._redactor.value(parts)
        return redacted

    def match(self, index: int, pattern: re.Pattern[str]) -> dict[str, str] | None:
        """Where an operation holds a text. Masked values are not searched, or a search could spell them out."""
        if pattern.search(safe_name(self.trace.operations[index].identity)):
            return {"matchedIn": "name"}
        if self._redactor is None:
            return None
        recorded = operation_content(self.trace.operations[index], self.trace)
        if not any(map(pattern.search, _texts(recorded))):  # redacting is the slow part
            return None
        content = self.content(index) or {}
        for part in _SEARCHED:
            for text in _texts(content.get(part)):
                if found := pattern.search(text):
                    excerpt = text[max(0, found.start() - _AROUND_A_MATCH) : found.end() + _AROUND_A_MATCH]
                    return {"matchedIn": part, "excerpt": excerpt}
        return None


def _texts(value: Any) -> Iterator[str]:
    waiting = [value]
    while waiting:
        if isinstance(value := waiting.pop(), dict):
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
        elif value is not None:
            yield str(value)
