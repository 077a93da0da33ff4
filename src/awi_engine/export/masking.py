"""A trace's redacted copy. It gives the same findings, as what the rules read in masked text is kept as facts."""

from typing import Any

from msgspec.structs import replace

from awi_engine.analysis.calls import is_blank
from awi_engine.core.jsontext import dump
from awi_engine.core.model import UNSET, Failure, Operation, Request, TestRun, Trace, resolve
from awi_engine.effects import output_text
from awi_engine.export.ids import with_portable_ids
from awi_engine.export.readings import readings_of
from awi_engine.formats.fields import mapping, objects, text
from awi_engine.privacy.masker import Masker
from awi_engine.privacy.redact import Level
from awi_engine.rules.broken_tool import error_kind
from awi_engine.trace_analysis import TraceAnalysis


def masked_traces(runs: list[TraceAnalysis], level: Level) -> tuple[list[Trace], Masker]:
    """In the same order, as are their operations, so that every alias still holds. No payload is left deferred."""
    masker = Masker(level)
    traces = [_Copy(masker).trace(run) for run in runs]
    if masker.credentials:  # a password that its key gave away in one place may stand bare in another
        masker = Masker(level, masker.credentials)
        traces = [_Copy(masker).trace(run) for run in runs]
    ids = (each for trace in traces for operation in trace.operations for each in (operation.id, operation.parent_id))
    if any(each and masker.text(each) != each for each in (*(trace.id for trace in traces), *ids)):
        traces = with_portable_ids(traces, keep=False)
    return traces, masker


class _Copy:
    def __init__(self, masker: Masker) -> None:
        self.masker = masker
        self._kinds: dict[str, str] = {}

    def trace(self, run: TraceAnalysis) -> Trace:
        trace, tests = run.trace, dict(run.test_runs)
        operations = [self._operation(each, tests.get(index)) for index, each in enumerate(trace.operations)]
        self._setups(run, operations)
        for index, reading in readings_of(run).items():
            operations[index].reading = reading
        return replace(
            trace,
            operations=operations,
            name=self._text(trace.name),
            cwd=self._text(trace.cwd),
            harness=self._text(trace.harness),
            metadata=self.masker.value(trace.metadata),
        )

    def _operation(self, operation: Operation, tests: TestRun | None) -> Operation:
        metadata = mapping(resolve(operation.extra)).get("metadata")
        return replace(
            operation,
            name=self.masker.text(operation.name),
            tool=self._text(operation.tool),
            arguments=self.masker.value(resolve(operation.arguments)),
            result=self._result(operation),
            error=operation.error and self._error(operation.error),
            messages=[self._message(each) for each in objects(resolve(operation.messages))] or None,
            requests=tuple(map(self._request, operation.requests)),
            extra={"metadata": self.masker.value(metadata)} if mapping(metadata) else None,
            model=self._text(operation.model),
            provider=self._text(operation.provider),
            call_id=self._text(operation.call_id),
            cwd=self._text(operation.cwd),
            tests=tests or operation.tests,
            instructions=None,
            tool_definitions=None,
        )

    def _setups(self, run: TraceAnalysis, copies: list[Operation]) -> None:
        """Spans repeat the instructions and tools on every call. A copy has them where they are new to its agent."""
        latest: dict[tuple[int, str], Any] = {}
        for index in run.shape.order:
            for name, masked in (("instructions", self.masker.content), ("tool_definitions", self.masker.value)):
                recorded, key = resolve(getattr(run.trace.operations[index], name)), (run.shape.owners[index], name)
                if recorded is not None and recorded != latest.get(key):
                    latest[key] = recorded
                    setattr(copies[index], name, masked(recorded))

    def _text(self, recorded: str | None) -> str | None:
        return recorded and self.masker.text(recorded)

    def _result(self, operation: Operation) -> Any:
        result = resolve(operation.result)
        if result is UNSET or result in (None, []) or (type(result) is str and not result.strip()):
            return result
        shown = self.masker.content(result)
        if type(shown) is not type(result) and not output_text(replace(operation, result=result, error=None)).strip():
            return {"text": "", "rest": shown}  # a poll that printed nothing brought no news
        return shown

    def _error(self, error: Failure) -> Failure:
        message = resolve(error.message)
        shown = self.masker.content(message) if not is_blank(message) else message if type(message) is str else None
        return Failure(self._text(error.code), shown, self._kind(error))

    def _kind(self, error: Failure) -> str:
        kind = error_kind(error)
        return self._kinds.setdefault(kind, str(len(self._kinds) + 1)) if kind else ""

    def _request(self, request: Request) -> Request:
        arguments = self.masker.value(resolve(request.arguments))
        return Request(self.masker.text(request.tool), arguments, self._text(request.call_id))

    def _message(self, message: dict[str, Any]) -> dict[str, Any]:
        shown: dict[str, Any] = {"role": self.masker.text(text(message.get("role")) or "user")}
        content = message.get("content")
        if call_id := text(message.get("tool_call_id")):
            # An answer is the result of a call that left no operation, and is compared without the call's id.
            answer = (content if type(content) is str else dump(content)).replace(call_id, "")
            shown |= {"tool_call_id": self.masker.text(call_id), "is_error": bool(message.get("is_error"))}
            if shown["is_error"]:
                shown["error_kind"] = self._kind(Failure(None, answer, message.get("error_kind")))
            content = answer if self.masker.level == "strict" else content
        if self.masker.level != "strict" and (calls := objects(message.get("tool_calls"))):
            shown["tool_calls"] = self.masker.value(calls)
        return shown | {"content": content and self.masker.content(content)}
