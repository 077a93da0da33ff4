"""`awp plan`."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

from msgspec import UNSET, UnsetType

from awi_engine.awp.decide.controls import controls, start_approval, start_refusals
from awi_engine.awp.decide.decision import Setting, risk_of
from awi_engine.awp.decide.potential import Potential, potentials
from awi_engine.awp.dependencies import Dependencies, Dependency
from awi_engine.awp.diagnostics import Diagnostic, Exit, count, pointer
from awi_engine.awp.manifest.model import Approval, Approver, Budget, Permissions, Reference
from awi_engine.awp.manifest.resolve import Agent, Workflow
from awi_engine.awp.manifest.vocabulary import SHELL, WELL_KNOWN, seconds
from awi_engine.awp.results.common import Envelope, Outcome, RefusedOutput, Sheet, ceilings, safe
from awi_engine.awp.results.drawing import rails
from awi_engine.core.result import Result, or_unset

_Kind = Literal["action", "step", "environment", "risk"]


class ModelValue(Result):
    provider: str
    name: str
    version: str | UnsetType = UNSET


class AgentValue(Result):
    id: str
    form: Literal["inline", "reference", "remote"]
    model: ModelValue | UnsetType = UNSET
    ref: Reference | UnsetType = UNSET
    endpoint: str | UnsetType = UNSET


class ToolValue(Result):
    key: str
    allow: bool


class ControlValue(Result):
    """`source` is a JSON Pointer."""

    id: str
    label: str
    status: Literal["enforced", "unenforceable"]
    source: str


class PlannedApproval(Result):
    kind: _Kind
    label: str
    approvers: list[Approver]
    min_approvals: int
    on_timeout: str
    timeout: str | UnsetType = UNSET
    action: str | UnsetType = UNSET
    step: str | UnsetType = UNSET
    environment: str | UnsetType = UNSET
    level: str | UnsetType = UNSET


class PlannedStep(Result):
    id: str
    type: str
    depends_on: list[str]
    agent: str | UnsetType = UNSET
    image: str | UnsetType = UNSET


class Maximum(Result):
    """The workflow's own budget. Null is no limit."""

    steps: int | None
    cost_usd: float | None
    duration_seconds: float | None


class Plan(Result):
    """The workflow's digest is computed, whatever the manifest says. Steps are in the order that they run in."""

    workflow: Reference
    document: int
    environment: str | None
    agents: list[AgentValue]
    tools: list[ToolValue]
    controls: list[ControlValue]
    approvals: list[PlannedApproval]
    steps: list[PlannedStep]
    dependencies: list[Dependency]
    estimated_maximum: Maximum
    diagnostics: list[Diagnostic]


class PlanOutput(Envelope[Plan]):
    """What `awp plan` prints."""


Output = PlanOutput | RefusedOutput


def plan(setting: Setting, *, strict: bool, verbose: bool) -> Outcome:
    """Raises `Refusal` for a dependency that cannot be resolved."""
    workflow, budget = setting.workflow, setting.workflow.spec.budget or Budget()
    dependencies, steps = Dependencies(workflow, setting.bindings), potentials(setting)
    declared = controls(setting, steps)
    problems = [control.problem() for control in declared if control.obstacle]
    problems += [each._replace(severity="warning") for each in start_refusals(setting, steps)]
    own = workflow.document.diagnostics(problems)
    result = Plan(
        Reference(workflow.metadata.name, workflow.metadata.version, workflow.digest),
        workflow.document.index,
        setting.environment,
        [_agent(agent) for agent in workflow.agents.values()],
        [ToolValue(key, True) for key in dict.fromkeys(_tools(workflow))],
        [
            ControlValue(
                each.label.replace(" ", "-"),
                each.label,
                "unenforceable" if each.obstacle else "enforced",
                pointer(each.path),
            )
            for each in declared
        ],
        list(_approvals(setting, steps)),
        [
            PlannedStep(step.id, step.type, step.depends_on, or_unset(step.agent), or_unset(step.image))
            for step in workflow.steps
        ],
        dependencies.listed,
        Maximum(budget.max_steps, budget.max_cost_usd, seconds(budget.max_duration) if budget.max_duration else None),
        own + workflow.warnings,
    )
    failed = count(own, "error") or (strict and result.diagnostics)
    shown = result.diagnostics if strict else own
    write = partial(_write, result, workflow, shown, verbose)
    return Outcome(Exit.CHECK_FAILED if failed else Exit.OK, result, result.diagnostics, write)


def _agent(agent: Agent) -> AgentValue:
    model = agent.model
    return AgentValue(
        agent.id,
        agent.form,
        ModelValue(model.provider, model.name, or_unset(model.version)) if model else UNSET,
        agent.source.reference if agent.source else UNSET,
        or_unset(agent.entry.endpoint),
    )


def _unrestricted(workflow: Workflow) -> list[str] | None:
    """The actions that no permissions object covers. None if every agent and command has one."""
    if workflow.spec.permissions:
        return None
    bare = [agent for agent in workflow.agents.values() if not agent.permissions]
    commands = [SHELL] if any(step.type == "command" for step in workflow.steps) else []
    if workflow.agents and not bare and not commands:
        return None
    return [action for agent in bare for action in agent.exposed] + commands


def _applying(workflow: Workflow) -> Iterator[list[Permissions]]:
    """The permissions objects of commands, and of each agent, where there are any."""
    return filter(None, map(workflow.permissions_of, (None, *workflow.agents.values())))


def _tools(workflow: Workflow) -> Iterator[str]:
    everywhere = workflow.permissions_of(None)
    denied = {key for each in everywhere for key, grant in each.tools.items() if not grant.allow}
    for permissions in everywhere + [each for agent in workflow.agents.values() for each in agent.permissions]:
        yield from (key for key, grant in permissions.tools.items() if grant.allow and key not in denied)
    yield from _unrestricted(workflow) or ()


def _approvals(setting: Setting, steps: list[Potential]) -> Iterator[PlannedApproval]:
    workflow, spec = setting.workflow, setting.workflow.spec
    usual = spec.approval or Approval()

    def entry(kind: _Kind, label: str, approval: Approval = usual, **subject: str) -> PlannedApproval:
        approvers, needed, timeout = approval.approvers, approval.min_approvals, or_unset(approval.timeout)
        return PlannedApproval(kind, label, approvers, needed, approval.on_timeout, timeout, **subject)

    def before(action: str, approval: Approval = usual) -> PlannedApproval:
        return entry("action", action.rpartition(".")[2] if action in WELL_KNOWN else action, approval, action=action)

    yield from map(before, dict.fromkeys(usual.required_for))
    by_rules = {
        (action, cause.source): cause.approval
        for each in steps
        for action, decision in [*each.actions.items(), ("a model call", each.model_call)]
        for cause in (decision.causes if decision else ())
        if cause.approval and cause.source.startswith("policy ")
    }
    yield from (before(action, approval) for (action, _), approval in by_rules.items())
    yield from (entry("step", step.id, step.approval, step=step.id) for step in workflow.steps if step.approval)
    for name, environment in (spec.environments or {}).items():
        if environment.autonomy == "approval-required" and setting.environment in (None, name):
            yield entry("environment", name, environment=name)
    if start_approval(workflow):
        yield entry("risk", "the start of the run, and every action that is not read-only", level="critical")
    elif any(risk_of(workflow, agent) == "high" for agent in (None, *workflow.working_agents)):
        yield entry("risk", "every action that is not read-only", level="high")


def _approval_line(approval: PlannedApproval) -> str:
    lead = {"action": "required before", "step": "approval step", "environment": "every action in"}
    return f"{lead.get(approval.kind) or f'risk {approval.level}:'} {safe(approval.label)}"


def _agent_target(agent: Agent) -> str:
    return f"ref {agent.entry.ref}" if agent.source else f"a2a {agent.host}" if agent.host else str(agent.model)


def _step_lines(workflow: Workflow, sheet: Sheet) -> Iterator[str]:
    steps = workflow.steps
    kinds = [" ".join(filter(None, (step.type, step.agent))) for step in steps]
    id_width, kind_width = max((len(step.id) for step in steps), default=0), max(map(len, kinds), default=0)
    drawn = rails(steps, unicode=sheet.look.unicode) or ["-"] * len(steps)
    for step, kind, rail in zip(steps, kinds, drawn, strict=True):
        after = f"after {', '.join(step.depends_on)}" if step.depends_on else ""
        yield f"{rail}  {step.id.ljust(id_width)}  " + sheet.paint(f"{kind.ljust(kind_width)}  {after}".rstrip(), "dim")


def _write(result: Plan, workflow: Workflow, shown: list[Diagnostic], verbose: bool, sheet: Sheet) -> None:
    sheet.add(sheet.paint("AWP Execution Plan", "bold"), "")
    sheet.add(f"Workflow: {result.workflow.name}", f"Version: {result.workflow.version}")
    if result.environment is not None:
        sheet.add(f"Environment: {safe(result.environment)}")
    arrow, width = "→" if sheet.look.unicode else "->", max(map(len, workflow.agents), default=0)
    tools = [safe(tool.key) for tool in result.tools]
    if _unrestricted(workflow) is not None:
        tools.append("(no permissions object: all exposed tools)")
    elif any(all(each.default == "allow" for each in applying) for applying in _applying(workflow)):
        tools.append("(default allow: any other exposed tool too)")
    sections = {
        "Agents:": [
            f"{name.ljust(width)} {arrow} {safe(_agent_target(each))}" for name, each in workflow.agents.items()
        ],
        "Tools:": tools,
        "Policies:": [f"{sheet.mark(each.status == 'enforced')} {each.label}" for each in result.controls],
        "Human approval:": list(dict.fromkeys(map(_approval_line, result.approvals))),
        "Estimated maximum:": [limit or "unlimited" for limit in ceilings(workflow.spec.budget or Budget())],
    }
    if verbose:
        sections["Dependencies:"] = [
            safe(f"{each.type} {each.reference} {each.digest or each.url or ''}".rstrip())
            for each in result.dependencies
        ]
    sections["Steps:" if verbose else "Order of steps:"] = list(_step_lines(workflow, sheet))
    if verbose:
        sections["Warnings:"] = [sheet.finding(each) for each in result.diagnostics if each.severity != "error"]
    for title, lines in sections.items():
        sheet.add("")
        sheet.section(title, lines)
    if shown := [each for each in shown if each.severity == "error" or not verbose]:
        sheet.add("")
        sheet.diagnostics(shown)
