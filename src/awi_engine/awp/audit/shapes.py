"""The JSON of `awp audit`, which is AWP's."""

from typing import Literal, NotRequired, TypedDict

Severity = Literal["error", "warning"]
Integrity = Literal["none", "hash-chain", "signed"]


class Source(TypedDict):
    file: str
    line: NotRequired[int]


class Diagnostic(TypedDict):
    severity: Severity
    code: str
    message: str
    path: str  # "/N" for line N, or for the Nth event of an array or of YAML; "" for a whole file
    source: NotRequired[Source]


class Workflow(TypedDict):
    name: str | None
    version: str | None


class Approvals(TypedDict):
    requested: int
    granted: int
    rejected: int
    expired: int


class ExecutionResult(TypedDict):
    executionId: str
    workflow: Workflow
    status: Literal["succeeded", "failed", "cancelled", "waitingForApproval", "running"]
    events: int
    integrity: Integrity
    chainVerified: bool
    anchored: bool
    approvals: Approvals
    deniedActions: int


class AuditResult(TypedDict):
    mode: Literal["log"]
    executions: list[ExecutionResult]
    diagnostics: list[Diagnostic]


class AuditOutput(TypedDict):
    awp: Literal["v1alpha1"]
    command: Literal["audit"]
    ok: bool
    result: AuditResult
