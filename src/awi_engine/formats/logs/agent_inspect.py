"""AgentInspect's JSON Lines, schemas 0.1, 0.2 and 1.0. A step is a start row and an end row, or one row."""

import re
from typing import Any

from msgspec.structs import replace

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.jsontext import embedded
from awi_engine.core.model import UNSET, Ending, Failure, Operation, OperationType, Origin, Status, Trace, Usage
from awi_engine.core.profiles import Profile
from awi_engine.core.times import MILLISECOND, from_epoch, parse_time
from awi_engine.formats.clock import is_unread
from awi_engine.formats.fields import count, dig, mapping, minted_id, text
from awi_engine.formats.reader import LogReader
from awi_engine.sources.records import Record

_VERSIONS = ("0.1", "0.2", "1.0")
_TYPES: dict[str, OperationType] = {
    "tool": "tool",
    "llm": "model",
    "agent": "agent",
    "run": "agent",
    "chain": "workflow",
    "logic": "workflow",
}
_STATUSES: dict[str | None, Status] = {"success": "ok", "ok": "ok", "passed": "ok", "error": "error", "failed": "error"}
_PREFIX = re.compile(r"\A(?:tool|function|mcp-tools|llm|generation):")
_ARGUMENTS = ("arguments", "args", "input", "parameters")
_PREVIEWS = ("inputPreview", "argumentSummary")
_RESULTS = ("result", "output", "outputPreview", "resultPreview", "resultSummary")
_MODELS = ("model", "modelId", "responseModelId", "modelName", "model_name")
_TIMES = ("timestamp", "startTime", "startedAt", "endTime", "endedAt")
_CUT = ("…", "...", "[truncated]")
_HINT = "AgentInspect records arguments only where a step is given them, as `metadata.arguments`."


def _time(value: Any) -> int | None:
    return parse_time(value) if type(value) is str else from_epoch(value, MILLISECOND)


def _first(facts: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((facts[key] for key in keys if facts.get(key) is not None), UNSET)


def _whole(preview: Any) -> bool:
    """A preview that was cut, or that gives only a shape, is no proof that two values are equal."""
    if type(preview) is str:
        return not preview.endswith(_CUT) and not re.fullmatch(r"(?:object|array)\W.{0,40}", preview)
    return preview is not UNSET and not (mapping(preview).keys() & {"keyCount", "truncated"})


class _Step:
    def __init__(self, operation: Operation, parent: str | None) -> None:
        self.operation, self.parent = operation, parent
        self.facts: dict[str, Any] = {}
        self.opened = False


class _Run:
    def __init__(self) -> None:
        self.steps: dict[str, _Step] = {}
        self.aliases: dict[str, _Step] = {}  # by event id: a parent may be named by either
        self.root: _Step | None = None
        self.known = True
        self.captured = False  # by `awi_engine.capture`, which cuts no value and marks the calls that it stopped


class AgentInspectReader(LogReader):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._runs: dict[str, _Run] = {}

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        return line.get("schemaVersion") in _VERSIONS and "runId" in line

    def add_line(self, record: Record) -> None:
        row = record.value
        attributes = mapping(row.get("attributes"))
        event = text(row.get("event")) or text(attributes.get("legacyEvent")) or ""
        kind = (text(row.get("kind")) or text(row.get("type")) or "").lower()
        key = text(row.get("stepId")) or text(row.get("outcomeId")) or text(attributes.get("stepId"))
        is_run = event.startswith("run_") or (row.get("kind") == "RUN" and not key and not row.get("parentId"))
        key = "" if is_run else key or text(row.get("eventId"))
        if key is None or (run_id := text(row.get("runId"))) is None:
            if event.startswith("step_") or kind:
                self.warn(DamageKind.UNPLACED_EVENT, record.origin)
            return
        run = self._runs.get(run_id) or self._runs.setdefault(run_id, _Run())
        run.known = run.known and row.get("schemaVersion") in _VERSIONS and row.get("awiCapture", 1) == 1
        run.captured = run.captured or "awiCapture" in row
        if (step := run.steps.get(key)) is None:
            step = run.steps[key] = _Step(Operation(minted_id(len(run.steps)), "generic", "step", record.origin), None)
            run.root = step if is_run else run.root
        if event_id := text(row.get("eventId")):
            run.aliases[event_id] = step
        if any(is_unread(row[key], _time(row[key])) for key in _TIMES if key in row):
            self.warn(DamageKind.UNREADABLE_TIME, record.origin)
        closing = event.endswith("_completed")
        if not step.opened:  # a closing row may have a made-up kind and name
            step.opened = not closing
            _open(step, row, "run" if is_run else "outcome" if event == "outcome_observed" else kind, record.origin)
        for facts in (row.get("metadata"), attributes.get("metadata"), attributes):
            step.facts |= {name: value for name, value in mapping(facts).items() if value is not None}
        step.facts.pop("metadata", None)
        _progress(step.operation, row, closing)
        _describe(step.operation, step.facts, row)
        if run.captured:
            step.operation.result = step.facts.get("result", step.operation.result)
            step.operation.declined = row.get("declined") is True

    def traces(self) -> list[Trace]:
        return [self._trace(run_id, run) for run_id, run in self._runs.items()]

    @staticmethod
    def _trace(run_id: str, run: _Run) -> Trace:
        root = run.root.operation if run.root else None
        operations, ending = [], None
        for step in run.steps.values():
            parent = run.steps.get(step.parent) or run.aliases.get(step.parent) if step.parent else None
            above = parent.operation if parent and parent is not step else None if step is run.root else root
            issuer = above.id if above and above.type == "model" and step.operation.type == "tool" else None
            operations.append(replace(step.operation, parent_id=above.id if above else None, issued_by=issuer))
        if root and root.status != "unknown":
            ending = Ending("completed" if root.status == "ok" else "error", root.id)
        trace = Trace(run_id, operations, root.name if root else None, ordered=True, ending=ending)
        trace.harness, trace.harness_known, trace.capture_hint = "AgentInspect", run.known, _HINT
        if run.captured:
            trace.harness, trace.capture_hint = "awi_engine.capture", None
        trace.damage = [
            Damage(DamageKind.UNOPENED_STEP, step.operation.origin)
            for step in run.steps.values()
            if not step.opened and step is not run.root
        ]
        return trace


def _open(step: _Step, row: dict[str, Any], kind: str, origin: Origin) -> None:
    operation, name = step.operation, text(row.get("name"))
    operation.type, operation.origin = _TYPES.get(kind, "generic"), origin
    operation.name, operation.unnamed = name or "step", name is None
    operation.mark = "outcome" if kind == "outcome" else None
    step.parent = text(row.get("parentId"))
    stamp = _time(row.get("timestamp")) if step.opened else None
    operation.start = _time(row.get("startTime")) or _time(row.get("startedAt")) or stamp


def _progress(operation: Operation, row: dict[str, Any], closing: bool) -> None:
    status = text(dig(row, "attributes", "outcomeStatus")) or text(row.get("status"))
    if status in (None, "running") and not closing:
        return
    operation.status = _STATUSES.get(status, "unknown")
    operation.end = _time(row.get("endTime")) or _time(row.get("endedAt"))
    if operation.end is None and operation.start is not None:
        lasted = 0 if row.get("durationMs") == 0 or operation.mark else from_epoch(row.get("durationMs"), MILLISECOND)
        operation.end = operation.start + lasted if lasted is not None else None
    if operation.end is None and closing:
        operation.end = _time(row.get("timestamp"))
    if error := row.get("error"):
        code = text(dig(error, "code")) or text(dig(error, "name"))
        # Every plain JavaScript error is called Error, which would make them all the same one.
        operation.error = Failure(None if code == "Error" else code, text(dig(error, "message")) or text(error))


def _describe(operation: Operation, facts: dict[str, Any], row: dict[str, Any]) -> None:
    operation.extra = {"metadata": facts} if facts else None
    bare = _PREFIX.sub("", operation.name)
    if operation.type == "tool":
        operation.tool = text(_first(facts, ("toolName", "tool"))) or bare
        operation.call_id = text(facts.get("toolCallId"))
        preview, recorded = _first(facts, _PREVIEWS), _first(facts, _ARGUMENTS)
        if "originalApproxBytes" in mapping(recorded):  # what stands in for a value that was too large
            recorded = UNSET
        operation.arguments = embedded(preview if recorded is UNSET and _whole(preview) else recorded)
    elif operation.type == "model":
        operation.model = text(_first(facts, _MODELS)) or (bare if bare != operation.name else None)
        operation.provider = text(facts.get("provider"))
        tokens = mapping(row.get("tokenUsage")) or (mapping(facts.get("tokens")) if operation.usage is None else {})
        tokens = tokens or mapping(dig(row, "metadata", "tokens") or dig(row, "attributes", "metadata", "tokens"))
        counts = [count(tokens.get(key)) for key in ("input", "output", "total", "cached")]
        if any(number is not None for number in counts):  # a run's row repeats the total: only a model's counts
            operation.usage = Usage(counts[0], counts[1], counts[2], counts[3], count(tokens.get("cacheWrite")))
    if _whole(result := _first(facts, _RESULTS)):
        operation.result = result
    if operation.mark == "outcome":
        told = {**facts, **row}
        operation.result = {key: told[key] for key in ("expectation", "actual", "method", "evidence") if key in told}
