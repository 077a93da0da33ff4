"""`awp simulate`."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

from msgspec import UNSET, UnsetType, field

from awi_engine.awp.decide.controls import start_approval, start_refusals
from awi_engine.awp.decide.decision import Decision, Setting, Verdict, combined
from awi_engine.awp.decide.potential import Potential, potentials
from awi_engine.awp.diagnostics import Diagnostic, Exit, count
from awi_engine.awp.manifest.expressions import as_text
from awi_engine.awp.manifest.inputs import input_values
from awi_engine.awp.manifest.model import Approval, Approver, Budget
from awi_engine.awp.manifest.vocabulary import seconds
from awi_engine.awp.results.common import Envelope, Identity, Outcome, RefusedOutput, Sheet, ceilings, safe
from awi_engine.core.result import Result, or_unset
from awi_engine.privacy.redact import Redactor

_MODEL_CALL = "(model call)"
_STYLES = {"allow": "good", "deny": "bad", "requireApproval": "warn"}


class Evaluated(Result):
    source: str
    result: Verdict
    detail: str | UnsetType = UNSET


class ApprovalValue(Result):
    approvers: list[Approver]
    min_approvals: int
    timeout: str | None
    on_timeout: str


class ActionValue(Result):
    """`determinable` is false where the decision rests on something that only a run knows."""

    action: str
    groups: list[str]
    decision: Verdict
    determinable: bool
    evaluated: list[Evaluated]
    approval: ApprovalValue | UnsetType = UNSET


class SimulatedStep(Result):
    """`x-modelCall` is there if calling the step's model is not simply allowed."""

    id: str
    type: str
    actions: list[ActionValue]
    agent: str | UnsetType = UNSET
    model_call: ActionValue | UnsetType = field(default=UNSET, name="x-modelCall")


class Tally(Result):
    allow: int
    deny: int
    require_approval: int


class Ceiling(Result):
    max_steps: int | None
    max_cost_usd: float | None
    max_duration_seconds: float | None


class Simulation(Result):
    """`x-start` is the approval that a critical risk needs before the first step."""

    workflow: Identity
    document: int
    environment: str | None
    inputs: dict[str, Any]
    steps: list[SimulatedStep]
    summary: Tally
    budget_ceiling: Ceiling
    diagnostics: list[Diagnostic]
    start: ApprovalValue | UnsetType = field(default=UNSET, name="x-start")


class SimulationOutput(Envelope[Simulation]):
    """What `awp simulate` prints."""


Output = SimulationOutput | RefusedOutput


def evaluated(decision: Decision) -> list[Evaluated]:
    return [Evaluated(each.source, each.result, or_unset(each.detail)) for each in decision.findings]


def simulation(setting: Setting, given: Mapping[str, str], actor: str | None, *, strict: bool) -> Outcome:
    """Raises `Refusal` for an input that is not valid."""
    workflow, budget = setting.workflow, setting.workflow.spec.budget or Budget()
    inputs = Redactor().value(input_values(workflow, given, complete=False))
    steps = potentials(setting, actor)
    refusals = (each._replace(severity="warning") for each in start_refusals(setting, steps))
    verdicts = Counter(decision.verdict for step in steps for decision in step.actions.values())
    start = start_approval(workflow)
    result = Simulation(
        Identity(workflow.metadata.name, workflow.metadata.version),
        workflow.document.index,
        setting.environment,
        inputs,
        [_step(each) for each in steps],
        Tally(verdicts["allow"], verdicts["deny"], verdicts["requireApproval"]),
        Ceiling(budget.max_steps, budget.max_cost_usd, seconds(budget.max_duration) if budget.max_duration else None),
        workflow.warnings + workflow.document.diagnostics(refusals),
        _approval(start) if start else UNSET,
    )
    clear = all(each.verdict != "deny" and each.determinable for step in steps for each in step.decisions())
    code = Exit.CHECK_FAILED if strict and (not clear or count(result.diagnostics, "warning")) else Exit.OK
    return Outcome(code, result, result.diagnostics, partial(_write, result, steps, budget))


def _approval(approval: Approval) -> ApprovalValue:
    return ApprovalValue(approval.approvers, approval.min_approvals, approval.timeout, approval.on_timeout)


def _action(action: str, decision: Decision) -> ActionValue:
    approval = _approval(combined(decision.requirements)) if decision.requirements else UNSET
    return ActionValue(action, decision.groups, decision.verdict, decision.determinable, evaluated(decision), approval)


def _step(potential: Potential) -> SimulatedStep:
    step, call = potential.step, potential.model_call
    actions = [_action(action, decision) for action, decision in potential.actions.items()]
    model_call = _action(_MODEL_CALL, call) if call and call.verdict != "allow" else UNSET
    return SimulatedStep(step.id, step.type, actions, or_unset(step.agent), model_call)


def reason(decision: Decision) -> str:
    """The sources behind a verdict other than allow."""
    return "; ".join(
        cause.source
        + ("" if not cause.detail else f".{cause.detail}" if _is_field(cause.detail) else f": {cause.detail}")
        for cause in decision.causes
    )


def _is_field(detail: str) -> bool:
    return detail.startswith("allow") and detail.endswith("=false")


def _write(result: Simulation, steps: list[Potential], budget: Budget, sheet: Sheet) -> None:
    inputs = " ".join(f"{name}={as_text(value)}" for name, value in result.inputs.items())
    sheet.add(sheet.paint("AWP Simulation", "bold"), "")
    sheet.add(f"Workflow:    {result.workflow.name} {result.workflow.version}")
    sheet.add(f"Environment: {safe(result.environment or 'none')}", f"Inputs:      {safe(inputs) or 'none'}", "")
    if result.start is not UNSET:
        sheet.add("The run needs an approval before its first step, as its risk is critical.", "")
    width = min(max((len(action) for each in steps for action in each.actions), default=0), 40)
    doubts: dict[str, None] = {}
    for each in steps:
        step, rows = each.step, dict(each.actions)
        if each.model_call and each.model_call.verdict != "allow":
            rows = {_MODEL_CALL: each.model_call} | rows
        sheet.add(sheet.paint(f"Step {step.id} ({' '.join(filter(None, (step.type, step.agent)))})", "bold"))
        for action, decision in rows.items():
            verdict = sheet.paint(decision.verdict, _STYLES[decision.verdict]) + " " * (15 - len(decision.verdict))
            groups = f"[{', '.join(decision.groups)}] " if decision.groups else ""
            sheet.add(f"  {safe(action).ljust(width)}  {verdict}  {groups}{safe(reason(decision))}".rstrip())
            for doubt in () if decision.determinable else (each for each in decision.findings if not each.certain):
                why = "only bindings say whether it is read-only" if doubt.source == "risk" else doubt.detail
                doubts[safe(f"{step.id}: {action}: {why}")] = None
    if doubts:
        sheet.add("")
        sheet.section("Not determinable before a run:", doubts)
    if result.diagnostics:
        sheet.add("")
        sheet.diagnostics(result.diagnostics)
    tally = result.summary
    denied = f"{tally.deny} action{'s' * (tally.deny != 1)} denied"
    sheet.add("", f"Result: {denied}, {tally.require_approval} require approval, {tally.allow} allowed")
    limits = zip(ceilings(budget), ("steps", "cost", "time"), strict=True)
    sheet.add("Budget ceiling: " + ", ".join(limit or f"unlimited {noun}" for limit, noun in limits))
