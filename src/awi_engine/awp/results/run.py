"""`awp run`: a line for each event, and the summary."""

from datetime import datetime
from typing import Any, Literal

from msgspec import UNSET, UnsetType, field

from awi_engine.awp.diagnostics import Exit
from awi_engine.awp.results.common import Envelope, RefusedOutput, Sheet, safe
from awi_engine.awp.run.execution import Ended
from awi_engine.awp.run.failures import EXPIRED, INTERNAL, REJECTED
from awi_engine.core.result import Result, or_unset, to_dict
from awi_engine.core.times import MILLISECOND
from awi_engine.core.wording import counted, dollars, duration
from awi_engine.formats.logs.awp import BAD_CALL, MODEL_FINISHED, MODEL_STARTED, STEP_FINISHED, STEP_STARTED

_BAD = ("failed", "error", "deny", "cancelled")


class UsageValue(Result):
    """Unless `costKnown`, `costUsd` is a lower bound. `tokens` is left out where a call's are not known."""

    steps: int
    tool_calls: int
    cost_usd: float
    cost_known: bool
    duration_seconds: float
    tokens: int | UnsetType = UNSET


class Summary(Result):
    execution_id: str
    status: Literal["succeeded", "failed", "cancelled", "waitingForApproval"]
    environment: str
    usage: UsageValue
    audit_log: str
    reproducibility_record: str
    reason: str | UnsetType = field(default=UNSET, name="x-reason")
    message: str | UnsetType = field(default=UNSET, name="x-message")


class RunOutput(Envelope[Summary]):
    """What `awp run --output json` prints."""


Output = RunOutput | RefusedOutput


def exit_code(ended: Ended) -> Exit:
    if ended.status == "succeeded":
        return Exit.OK
    if ended.reason == INTERNAL:
        return Exit.UNABLE
    if ended.status == "failed" and ended.reason not in (REJECTED, EXPIRED):
        return Exit.RUN_FAILED
    return Exit.RUN_STOPPED


def summary(ended: Ended) -> Summary:
    used = ended.usage
    tokens, lasted = used.get("tokens", UNSET), used["durationMs"] / 1000
    usage = UsageValue(used["steps"], used["toolCalls"], used["costUsd"], used["costKnown"], lasted, tokens)
    paths = ended.log_path, ended.record_path
    why = or_unset(ended.reason), or_unset(ended.message)
    return Summary(ended.execution_id, ended.status, ended.environment, usage, *paths, *why)


def summary_line(ended: Ended) -> dict[str, Any]:
    """The last of JSON Lines."""
    return {"type": "x-awp.cli.summary"} | to_dict(summary(ended))


def write_summary(ended: Ended, sheet: Sheet) -> None:
    status = sheet.paint(ended.status, "good" if ended.status == "succeeded" else "bad")
    sheet.add(f"Execution {ended.execution_id}: {status}")
    if ended.message:
        sheet.add(f"Reason: {safe(ended.message)}")
    sheet.add(f"Audit log: {safe(ended.log_path)}", f"Record: {safe(ended.record_path)}")


def event_line(event: dict[str, Any], sheet: Sheet, step_width: int) -> str:
    """It holds no content, whatever the event does."""
    kind, data = event["type"], event["data"]
    clock = datetime.fromisoformat(event["time"]).astimezone().strftime("%H:%M:%S")
    subject = event.get("stepId") or (event["executionId"] if kind == "workflow.started" else data.get("status", ""))
    words = safe(" ".join(str(word) for word in _words(event) if word))
    bad = kind.endswith(("denied", "failed", "rejected", "expired")) or any(
        data.get(key) in _BAD for key in ("status", "outcome", "decision")
    )
    label = sheet.paint(kind.ljust(len(MODEL_FINISHED)), "bad" if bad else "bold")
    return f"{sheet.paint(clock, 'dim')} {label} {subject.ljust(step_width)} {words}".rstrip() + "\n"


def _words(event: dict[str, Any]) -> list[Any]:
    kind, data = event["type"], event["data"]
    action, model = data.get("action") or data.get("operation"), data.get("model", {})
    lasted = duration(data["durationMs"] * MILLISECOND) if "durationMs" in data else None
    if kind == "workflow.started":
        return ["{name}@{version}".format_map(event["workflow"]), f"env={event['environment']}"]
    if kind.startswith("workflow."):
        return [data.get("reason") and f"{data['reason']}:", _spent(data["usage"])]
    if kind == MODEL_FINISHED:
        used = data.get("usage")
        tokens = used and f"{used['inputTokens']:,} in, {used['outputTokens']:,} out"
        return [data.get("error") or tokens, used and used["costKnown"] and dollars(used["costUsd"]), lasted]
    by_kind = {
        STEP_STARTED: [data.get("type")],
        STEP_FINISHED: [data.get("status"), data.get("message") and f"({data['message']})"],
        MODEL_STARTED: [model.get("name")],
        BAD_CALL: [action, data.get("error")],
        "agent.started": [data.get("agentId"), f"({model.get('provider')}/{model.get('name')})"],
        "agent.completed": [data.get("status")],
        "agent.failed": [data.get("reason")],
        "tool.executed": [action, data.get("outcome"), data.get("exitCode") and f"exit {data['exitCode']}", lasted],
        "tool.denied": [action, f"reason={data.get('reason')}"],
        "policy.evaluated": [action, data.get("decision")],
        "policy.denied": [action, data.get("rule")],
        "artifact.created": [data.get("name"), data.get("declassified") and "(declassified)"],
    }
    return by_kind.get(kind, [action, data.get("approver")])


def _spent(usage: dict[str, Any]) -> str:
    known, amount = usage["costKnown"], usage["costUsd"]
    cost = dollars(amount, at_least=not known) if known or amount else "cost unknown"
    return f"{counted(usage['steps'], 'step')}, {cost}, {duration(usage['durationMs'] * MILLISECOND)}"
