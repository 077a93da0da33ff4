"""The controls that a workflow declares, whether `run` can enforce each, and what else would stop it from starting."""

from collections.abc import Iterator

from msgspec import Struct

from awi_engine.awp.decide.decision import Setting, environment_denials, model_denials, risk_of
from awi_engine.awp.decide.potential import Potential
from awi_engine.awp.decide.reach import reach_of
from awi_engine.awp.diagnostics import Path, Problem
from awi_engine.awp.manifest.digest import own_mismatch
from awi_engine.awp.manifest.model import Approval, Budget, Permissions
from awi_engine.awp.manifest.resolve import Workflow
from awi_engine.awp.manifest.vocabulary import CLASS_RANKS, SHORTHANDS, seconds

_REFUSED = "plan.start-refused"


class Control(Struct):
    label: str
    path: Path  # the first place that declares it
    obstacle: str | None = None  # why it cannot be enforced

    def problem(self) -> Problem:
        message = f"{self.label} cannot be enforced: {self.obstacle}"
        return Problem("plan.control-unenforceable", self.path, message, at_key=True)


def controls(setting: Setting, steps: list[Potential]) -> list[Control]:
    """One that we could not enforce is no obstacle where no step depends on it."""
    first: dict[str, Control] = {}
    for control in (*_limits(setting.workflow), *_confinement(setting, steps), *_governance(setting, steps)):
        first.setdefault(control.label, control)
    return list(first.values())


def _limits(workflow: Workflow) -> Iterator[Control]:
    # A referenced agent's budget is in another file, so its place is that of the reference.
    budgets: list[tuple[Path, Budget | None, bool]] = [(("spec", "budget"), workflow.spec.budget, True)]
    for agent in workflow.agents.values():
        budgets.append(((*agent.path, "budget"), agent.entry.budget, True))
        budgets.append(((*agent.path, "ref"), agent.definition.budget if agent.source else None, False))
    budgets += [((*path, "budget"), step.budget, True) for path, step in workflow.manifest.steps]
    found: dict[str, Path] = {}
    for path, budget, here in budgets:
        for label, within, limit in _limits_of(budget) if budget else ():
            if limit is not None:
                found.setdefault(label, (*path, *within) if here else path)
    for path, step in workflow.manifest.steps:
        if step.timeout:
            found.setdefault("time limit", (*path, "timeout"))
    labels = (label for label, _, _ in _limits_of(Budget()))
    yield from (Control(label, found[label]) for label in labels if label in found)


def _limits_of(budget: Budget) -> list[tuple[str, Path, object]]:
    return [
        ("cost limit", ("maxCostUsd",), budget.max_cost_usd),
        ("step limit", ("maxSteps",), budget.max_steps),
        ("time limit", ("maxDuration",), budget.max_duration),
        ("token and tool-call limits", ("resources", "maxTokens"), budget.resources.max_tokens),
        ("token and tool-call limits", ("resources", "maxToolCalls"), budget.resources.max_tool_calls),
    ]


def _confinement(setting: Setting, steps: list[Potential]) -> Iterator[Control]:
    workflow = setting.workflow
    declared: list[tuple[Path, Permissions, bool]] = [(*each, True) for each in workflow.manifest.permissions()]
    for agent in workflow.agents.values():
        if agent.source and agent.definition.permissions:
            declared.append((agent.source.path, agent.definition.permissions, False))
    by_host = (
        f"step {each.step.id} runs commands under allowHosts, and the sandbox has either all of the network or none"
        for each in steps
        if each.uses_sandbox and reach_of(workflow.permissions_of(workflow.agent_of(each.step))).hosts
    )
    obstacle = next(by_host, None)
    yield from (Control("tool permissions", path) for path, _, _ in declared)
    for path, permissions, here in declared:
        if permissions.network:
            yield Control("network policy", (*path, "network") if here else path, obstacle)
    for path, permissions, here in declared:
        if permissions.filesystem:
            yield Control("filesystem policy", (*path, "filesystem") if here else path)


def _governance(setting: Setting, steps: list[Potential]) -> Iterator[Control]:
    workflow, spec = setting.workflow, setting.workflow.spec
    for topic, flag in spec.shorthands():
        yield Control(f"{SHORTHANDS[topic, flag][1]} restriction", ("spec", "policies", topic))
    yield from (Control(f"policy {policy.reference}", policy.path) for policy in workflow.policies)
    if spec.data_policy:
        yield Control("data policy", ("spec", "dataPolicy"))
    if spec.model_policy:
        yield Control("model policy", ("spec", "modelPolicy"))
    if spec.environments is not None:
        yield Control("environment autonomy", ("spec", "environments"))
    if spec.audit:
        yield Control("audit", ("spec", "audit"), _audit_obstacle(setting))
    if spec.approval and spec.approval.separation_of_duties.enabled:
        needed = any(_requirements(workflow, steps))
        obstacle = "the only approver is the person who starts the run" if needed else None
        yield Control("separation of duties", ("spec", "approval", "separationOfDuties"), obstacle)


def _audit_obstacle(setting: Setting) -> str | None:
    audit, promised = setting.workflow.spec.audit, setting.bindings.retention
    if audit is None:
        return None
    if not audit.enabled:
        return "every run keeps a log"
    if audit.integrity.mode == "signed":
        return "logs are hash-chained, and not signed"
    if (wanted := audit.retention.duration) and (promised is None or seconds(promised) < seconds(wanted)):
        return f"no bindings promise a retention of {wanted}"
    return None


def start_approval(workflow: Workflow) -> Approval | None:
    """A critical risk needs an approval before the first step."""
    critical = any(risk_of(workflow, agent) == "critical" for agent in (None, *workflow.working_agents))
    return (workflow.spec.approval or Approval()) if critical else None


def _requirements(workflow: Workflow, steps: list[Potential]) -> Iterator[tuple[Path, Approval]]:
    if approval := start_approval(workflow):
        yield ("metadata", "risk"), approval
    for each in steps:
        for decision in each.decisions():
            yield from ((workflow.path_of(each.step), approval) for approval in decision.requirements)


def start_refusals(setting: Setting, steps: list[Potential]) -> Iterator[Problem]:
    """What the workflow's own rules, or our one approver, forbid before any step."""
    workflow, spec = setting.workflow, setting.workflow.spec
    if wrong := own_mismatch(workflow.manifest):
        yield wrong
    if spec.triggers is not None and all(trigger.type != "manual" for trigger in spec.triggers):
        yield Problem(_REFUSED, ("spec", "triggers"), "no trigger is manual, so it cannot be started by hand", "5.2")
    denials = (each for agent in (None, *workflow.working_agents) for each in environment_denials(setting, agent))
    for denial in dict.fromkeys(denials):
        message = f"{denial.source} forbids the run: {denial.detail}"
        path: Path = ("spec", denial.source.partition(".")[0])
        yield Problem(_REFUSED, path, message, "7.10", hint="choose another with --environment", at_key=True)
    for agent in workflow.agents.values():
        for denial in model_denials(setting, agent):
            yield Problem(_REFUSED, agent.path, f"modelPolicy forbids agent {agent.id}: {denial.detail}", "7.4")
    ceiling = spec.data_policy and (spec.data_policy.classification or workflow.metadata.classification)
    for place, each in enumerate(spec.inputs):
        data = setting.classes.of_value[f"inputs.{each.name}"]
        if ceiling and data and CLASS_RANKS[data] > CLASS_RANKS[ceiling]:
            message = f'input "{each.name}" is {data}, and dataPolicy allows no more than {ceiling}'
            yield Problem(_REFUSED, ("spec", "inputs", place), message, "7.2")
    for path, approval in _requirements(workflow, steps):
        if approval.min_approvals > 1:
            message = (
                f"it needs {approval.min_approvals} approvers, and only the person who starts the run can be asked"
            )
            yield Problem(_REFUSED, path, message, "7.6")
