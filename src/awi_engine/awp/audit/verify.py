"""Runs every check over some logs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from msgspec import Struct

from awi_engine.awp.audit.envelope import content_fields, envelope_faults
from awi_engine.awp.audit.log import CONTENT, ENVELOPE, RECORD, Place, entries
from awi_engine.awp.audit.order import Order
from awi_engine.awp.audit.shapes import Approvals, AuditOutput, Diagnostic, ExecutionResult, Severity, Workflow
from awi_engine.core.errors import AwiError
from awi_engine.formats.fields import dig, mapping, text
from awi_engine.formats.logs.awp_chain import MISSING, Chain
from awi_engine.privacy.names import safe_name
from awi_engine.sources.inputs import Input, shown

Payload = Literal["metadata", "full"]
_STATUSES: dict[str | None, Literal["succeeded", "failed", "cancelled"]] = {
    "workflow.completed": "succeeded",
    "workflow.failed": "failed",
    "workflow.cancelled": "cancelled",
}
_SUMMARY = "x-awp.cli.summary"  # `awp run` ends its output with this, and it is no event


class Expected(Struct, frozen=True):
    """What the workflow's manifest says of its log. The log itself does not tell."""

    payload: Payload | None = None
    integrity: Literal["none", "hash-chain"] = "none"


class Execution:
    def __init__(self, execution_id: str, first: Place, expected: Expected) -> None:
        self.id, self.expected = execution_id, expected
        self.diagnostics: list[Diagnostic] = []
        self.chain = Chain()
        self.denials: Counter[str] = Counter()  # by reason, safe to show
        self.has_record = False
        self._order = Order(self.diagnostics)
        self._opening, self._started = first, dict[str, Any]()
        self._kinds: Counter[str | None] = Counter()
        self._ids: set[str | None] = set()

    def add(self, event: dict[str, Any], place: Place) -> None:
        kind, event_id = text(event.get("type")), text(event.get("id"))
        found = [(ENVELOPE, fault) for fault in envelope_faults(event)]
        if event_id and event_id in self._ids:
            found.append((ENVELOPE, "id is that of an earlier event"))
        if broken := self.chain.follow(event):
            found.append((broken.code, broken.what))
        if self.expected.payload == "metadata" and (fields := content_fields(event)):
            found.append((CONTENT, f"values, not digests, are recorded in {', '.join(fields)}"))
        self.diagnostics += [place.diagnostic(code, message) for code, message in found]
        self._order.add(event, place)
        self._ids.add(event_id)
        self._kinds[kind] += 1
        if kind == "workflow.started" and not self._started:
            self._opening, self._started = place, event
        elif kind == "tool.denied":
            why = (text(dig(event, "data", "reason")) or "unknown", text(dig(event, "data", "policy")))
            self.denials[safe_name(": ".join(filter(None, why)))] += 1

    def finish(self) -> None:
        self._order.finish()
        required = self.expected.integrity
        if not self.chain.present:
            message = "the execution has no hash chain, so a change to its events cannot be detected"
            severity: Severity = "warning" if required == "none" else "error"
            self.diagnostics.append(self._opening.diagnostic(MISSING, message, severity))

    def compare(self, record: dict[str, Any]) -> None:
        """With the execution's reproducibility record."""
        self.has_record = True
        logged = self._started | {"status": _STATUSES.get(self._order.ending)}
        for field in ("workflow.digest", "workflow.name", "workflow.version", "environment", "status"):
            ours, theirs = (dig(holder, *field.split(".")) for holder in (logged, record))
            if ours is not None and theirs is not None and ours != theirs:
                self.diagnostics.append(self._opening.diagnostic(RECORD, f"{field} differs from the record's"))
            elif field == "workflow.digest" and theirs is None:
                self.diagnostics.append(self._opening.diagnostic(RECORD, "the record has no workflow.digest"))
            elif field == "workflow.digest" and ours is None:  # AWP lets a log leave it out
                message = "the log has no workflow.digest to compare with the record's"
                self.diagnostics.append(self._opening.diagnostic(RECORD, message, "warning"))

    def result(self) -> ExecutionResult:
        name, version = (text(dig(self._started, "workflow", key)) for key in ("name", "version"))
        chain, kinds, order = self.chain, self._kinds, self._order
        return ExecutionResult(
            executionId=safe_name(self.id),
            workflow=Workflow(name=name and safe_name(name), version=version and safe_name(version)),
            status=_STATUSES.get(order.ending) or ("waitingForApproval" if order.undecided_approvals else "running"),
            events=chain.events,
            integrity="signed" if chain.signed else "hash-chain" if chain.present else "none",
            chainVerified=chain.present and not chain.broken,
            anchored=False,
            approvals=Approvals(
                requested=kinds["approval.requested"],
                granted=kinds["approval.granted"],
                rejected=kinds["approval.rejected"],
                expired=kinds["approval.expired"],
            ),
            deniedActions=kinds["tool.denied"],
        )


class Audit(Struct):
    executions: list[Execution]
    strays: list[Diagnostic]  # of lines and files that belong to no execution
    strict: bool = False  # a warning fails it too

    @property
    def ok(self) -> bool:
        return not any(self.strict or diagnostic["severity"] == "error" for diagnostic in self.diagnostics())

    def diagnostics(self) -> list[Diagnostic]:
        """By file, and in the order of its lines."""
        found = self.strays + [each for execution in self.executions for each in execution.diagnostics]
        return sorted(found, key=lambda each: (dig(each, "source", "file"), int(each["path"][1:] or 0)))

    def value(self) -> AuditOutput:
        executions = [execution.result() for execution in self.executions]
        return AuditOutput(
            awp="v1alpha1",
            command="audit",
            ok=self.ok,
            result={"mode": "log", "executions": executions, "diagnostics": self.diagnostics()},
        )


def verify(logs: Iterable[Input], record: Input | None, expected: Expected) -> Audit:
    """An execution may go on from one log into the next. Raises `AwiError` for a file that cannot be read."""
    executions: dict[str, Execution] = {}
    strays: list[Diagnostic] = []
    for log in logs:
        for event, place in _events(log, strays):
            if (execution_id := event["executionId"]) not in executions:
                executions[execution_id] = Execution(execution_id, place, expected)
            executions[execution_id].add(event, place)
    for execution in executions.values():
        execution.finish()
    if record is not None:
        document = _record(record)
        if recorded := executions.get(text(document.get("executionId")) or ""):
            recorded.compare(document)
        else:
            strays.append(Place(record.path).diagnostic(RECORD, "the record's executionId is not in the log"))
    return Audit(list(executions.values()), strays)


def _events(log: Input, faults: list[Diagnostic]) -> Iterator[tuple[dict[str, Any], Place]]:
    """Those that name their execution."""
    empty = True
    for value, place in entries(log, faults):
        if type(value) is not dict:
            faults.append(place.diagnostic(ENVELOPE, "the entry is not an object"))
        elif value.get("type") == _SUMMARY:
            continue
        elif text(value.get("executionId")) is None:
            faults += [place.diagnostic(ENVELOPE, fault) for fault in envelope_faults(value)]
        else:
            empty = False
            yield value, place
    if empty:
        faults.append(Place(log.path).diagnostic(ENVELOPE, "the file holds no AWP event"))


def _record(source: Input) -> dict[str, Any]:
    faults: list[Diagnostic] = []
    documents = [value for value, _ in entries(source, faults)]
    if faults or len(documents) != 1:
        raise AwiError(f"{shown(source.path)}: expected a reproducibility record, which is one JSON or YAML object.")
    return mapping(documents[0])
