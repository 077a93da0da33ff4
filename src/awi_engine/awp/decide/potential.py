"""Everything that a workflow's steps could do, each with its decision."""

from collections.abc import Iterator

from msgspec import Struct

from awi_engine.awp.decide.decision import Decision, Request, Setting, decide, decide_approval_step
from awi_engine.awp.manifest.model import Step
from awi_engine.awp.manifest.resolve import Agent, Workflow
from awi_engine.awp.manifest.vocabulary import SHELL

APPROVAL_REQUEST = "approval.request"  # stands for an approval step, which has no action


class Potential(Struct):
    step: Step
    actions: dict[str, Decision]
    model_call: Decision | None = None

    def decisions(self) -> list[Decision]:
        return [*self.actions.values(), *filter(None, [self.model_call])]

    @property
    def uses_sandbox(self) -> bool:
        return SHELL in self.actions and self.actions[SHELL].verdict != "deny"


def potentials(setting: Setting, actor: str | None = None) -> list[Potential]:
    """In the order that the steps run in."""
    workflow, found = setting.workflow, []
    actions = {agent.id: actions_of(workflow, agent) for agent in workflow.working_agents}

    def ask(step: Step, action: str | None) -> Decision:
        return decide(setting, Request(step, action, potential=True, actor=actor))

    for step in workflow.steps:
        if agent := workflow.agent_of(step):
            decided = {action: ask(step, action) for action in actions[agent.id]}
            found.append(Potential(step, decided, ask(step, None) if agent.model else None))
        elif step.type == "command":
            found.append(Potential(step, {SHELL: ask(step, SHELL)}))
        else:
            found.append(Potential(step, {APPROVAL_REQUEST: decide_approval_step(setting, step)}))
    return found


def actions_of(workflow: Workflow, agent: Agent) -> list[str]:
    """A server that is seen whole gives each tool that the manifests name, and then `server.*` for the rest."""
    actions = []
    for action in agent.exposed:
        if action.endswith(".*"):
            actions += [each for each in _named(workflow, agent) if each.startswith(action[:-1]) and each != action]
        actions.append(action)
    return list(dict.fromkeys(actions))


def _named(workflow: Workflow, agent: Agent) -> Iterator[str]:
    spec = workflow.spec
    yield from (*workflow.groups.of_action, *agent.groups.of_action)
    keys = [key for permissions in workflow.permissions_of(agent) for key in permissions.tools]
    keys += spec.approval.required_for if spec.approval else []
    keys += [key for environment in (spec.environments or {}).values() for key in environment.auto_approve]
    for rule in (rule for policy in workflow.policies for rule in policy.manifest.spec.rules):
        condition = rule.when.get("action", {})
        for name, operand in (condition if type(condition) is dict else {"equals": condition}).items():
            if not name.startswith("x-"):
                keys += operand if type(operand) is list else [operand]
    yield from (key for key in keys if key not in workflow.groups.names and key not in agent.groups.names)
