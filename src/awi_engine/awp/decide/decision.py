"""The one decision: permissions, then whatever denies, then whatever needs approval, and otherwise allow."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from awi_engine.awp.bindings import Bindings
from awi_engine.awp.decide.classes import Classes
from awi_engine.awp.decide.conditions import ABSENT, Keys, holds
from awi_engine.awp.manifest.actions import refusal
from awi_engine.awp.manifest.expressions import MissingValue, Values, render
from awi_engine.awp.manifest.model import Approval, Model, Permissions, Rule, Step
from awi_engine.awp.manifest.resolve import Agent, Workflow
from awi_engine.awp.manifest.vocabulary import (
    CLASS_RANKS,
    DEFAULT_ENVIRONMENT,
    EXTERNAL,
    RISK_RANKS,
    SHORTHANDS,
    WELL_KNOWN,
    seconds,
)

Verdict = Literal["allow", "deny", "requireApproval"]
_ON_MODEL_CALLS = ("destination.", "model.", "data.")


class Setting:
    """What stays the same throughout one execution."""

    def __init__(self, workflow: Workflow, environment: str | None, bindings: Bindings, today: str) -> None:
        self.workflow, self.bindings = workflow, bindings
        self.environment = workflow.environment(environment)
        self.today = today  # YYYY-MM-DD
        self.classes = Classes(workflow)

    def region_of(self, model: Model) -> str | None:
        provider = self.bindings.providers.get(model.provider)
        return model.region or (provider.region if provider else None)


class Request(Struct, frozen=True):
    step: Step
    action: str | None  # None for a call of the step's model
    values: Values = {}  # for the expressions in resource scopes
    resource: str | None = None  # the call's target, if that is known
    potential: bool = False  # the call is only imagined, so it may yet have a target within scope
    actor: str | None = None  # the type of actor, in place of the step's own


class Finding(Struct, frozen=True):
    """What one source of rules says."""

    source: str
    result: Verdict
    detail: str | None = None
    certain: bool = True  # false where it rests on a fact that is not known
    approval: Approval | None = None


class Decision(Struct, frozen=True):
    findings: list[Finding]  # in the order of the algorithm
    groups: list[str] = []  # the well-known groups that hold the action

    @property
    def verdict(self) -> Verdict:
        results = {finding.result for finding in self.findings}
        return "deny" if "deny" in results else "requireApproval" if "requireApproval" in results else "allow"

    @property
    def causes(self) -> list[Finding]:
        verdict = self.verdict
        return [finding for finding in self.findings if finding.result == verdict != "allow"]

    @property
    def determinable(self) -> bool:
        """Whether the verdict stands whatever the unknown facts turn out to be."""
        doubted = any(not finding.certain for finding in self.findings if finding.result == "allow")
        if self.verdict == "allow":
            return not doubted
        return any(cause.certain for cause in self.causes) and (self.verdict == "deny" or not doubted)

    @property
    def requirements(self) -> list[Approval]:
        """Each needs an approver of its own list."""
        return [cause.approval for cause in self.causes if cause.approval]


def combined(requirements: list[Approval]) -> Approval:
    """The strictest of each."""
    return Approval(
        approvers=list(dict.fromkeys(approver for each in requirements for approver in each.approvers)),
        min_approvals=max(each.min_approvals for each in requirements),
        timeout=min((each.timeout for each in requirements if each.timeout), key=seconds, default=None),
        on_timeout="fail" if any(each.on_timeout == "fail" for each in requirements) else "reject",
    )


def decide(setting: Setting, request: Request) -> Decision:
    """`simulate`, `plan`, `recheck` and `run` all ask this."""
    workflow, action = setting.workflow, request.action
    agent = workflow.agent_of(request.step)
    granting = workflow.groups.keys(action) if action else set()
    keys = Keys(granting, granting | agent.groups.keys(action) if agent and action else granting)
    groups = [name for name in WELL_KNOWN if name in keys.restricting and name != action]
    findings = [_permissions(setting, request, agent, keys)] if action else []
    if findings and findings[0].result == "deny":
        return Decision(findings, groups)
    by_rules = list(_rules(setting, request, agent, keys))
    denials = [
        *_shorthands(workflow, keys),
        *(finding for finding in by_rules if finding.result == "deny"),
        *_data_policy(setting, request, agent, keys),
        *model_denials(setting, agent),
        *environment_denials(setting, agent),
    ]
    if denials:
        return Decision(findings + denials, groups)
    return Decision([*findings, *by_rules, *(_approvals(setting, action, agent, keys) if action else ())], groups)


def decide_approval_step(setting: Setting, step: Step) -> Decision:
    asked = Finding("step", "requireApproval", "type=approval", approval=step.approval)
    return Decision(list(environment_denials(setting, None)) or [asked])


def _permissions(setting: Setting, request: Request, agent: Agent | None, keys: Keys) -> Finding:
    if agent and not agent.sees(request.action or ""):
        return Finding("permissions", "deny", "not among the agent's tools")
    scopes = []
    own = agent.definition.permissions if agent and agent.source else None
    for permissions in setting.workflow.permissions_of(agent):
        if why := refusal(permissions, keys.restricting if permissions is own else keys.granting, keys.restricting):
            return Finding("permissions", "deny", why)
        scopes += _scopes(permissions, keys)
    if scopes and request.resource is None:
        if request.potential and all(scope for _, scope in scopes):
            return Finding(
                "permissions", "allow", f"allowed only on the resources listed under {scopes[0][0]}", certain=False
            )
        return Finding("permissions", "deny", f"{scopes[0][0]} is scoped, and the call's resource is not known")
    for key, scope in scopes:
        if request.resource not in list(_rendered(scope, request.values)):
            return Finding("permissions", "deny", f"outside the resources of {key}")
    return Finding("permissions", "allow")


def _scopes(permissions: Permissions, keys: Keys) -> list[tuple[str, list[str]]]:
    """A wider key with no scope does not lift a narrower one's."""
    grants = ((key, permissions.tools[key]) for key in sorted(keys.restricting) if key in permissions.tools)
    return [(key, grant.resources) for key, grant in grants if grant.resources is not None]


def _rendered(scope: list[str], values: Values) -> Iterator[str]:
    for text in scope:
        try:
            yield render(text, values)
        except MissingValue:
            continue


def _shorthands(workflow: Workflow, keys: Keys) -> Iterator[Finding]:
    for topic, flag in workflow.spec.shorthands():
        if SHORTHANDS[topic, flag][0] in keys.restricting:
            yield Finding(f"policies.{topic}", "deny", f"{flag}=false")


def _destination(setting: Setting, agent: Agent | None) -> tuple[str | None, str | None]:
    """The provider and region that an agent's data goes to."""
    if agent and agent.model:
        return agent.model.provider, setting.region_of(agent.model)
    return (agent.host if agent else None), None


def _rules(setting: Setting, request: Request, agent: Agent | None, keys: Keys) -> Iterator[Finding]:
    workflow, model = setting.workflow, agent.model if agent else None
    provider, region = _destination(setting, agent)
    no_model = None if agent else ABSENT  # a remote agent has one that we cannot see
    facts = {
        "environment.name": setting.environment,
        "risk.level": workflow.metadata.risk_level,
        "data.classification": setting.classes.of_step[request.step.id],
        "destination.provider": provider,
        "destination.region": region,
        "model.provider": model.provider if model else no_model,
        "model.name": model.name if model else no_model,
        "actor.type": request.actor or ("agent" if agent else "runtime"),
        "workflow.name": workflow.metadata.name,
        "step.id": request.step.id,
        "agent.id": agent.id if agent else ABSENT,
    }
    for policy in workflow.policies:
        for rule in policy.manifest.spec.rules:
            if _concerns(rule, request, agent) and (held := holds(rule.when, facts, keys)) is not False:
                unknown = ", ".join(name for name in rule.when if facts.get(name, ABSENT) is None)
                detail = rule.message if held else f"{unknown} is not known"
                source = f"policy {policy.reference}/{rule.id}"
                yield Finding(source, rule.effect, detail, bool(held), rule.approval)


def _concerns(rule: Rule, request: Request, agent: Agent | None) -> bool:
    if request.action is None:
        return "action" not in rule.when and any(name.startswith(_ON_MODEL_CALLS) for name in rule.when)
    return bool(agent and agent.form == "remote") or not any(name.startswith("destination.") for name in rule.when)


def _data_policy(setting: Setting, request: Request, agent: Agent | None, keys: Keys) -> Iterator[Finding]:
    if (policy := setting.workflow.spec.data_policy) is None:
        return
    leaves = EXTERNAL in keys.restricting or bool(agent and agent.form == "remote")
    data = setting.classes.of_step[request.step.id]
    if leaves and policy.restrictions.external_transfer == "deny" and (data is None or CLASS_RANKS[data]):
        detail = f"externalTransfer=deny, and the data is {data or 'of no known class'}"
        yield Finding("dataPolicy.restrictions", "deny", detail, data is not None)
    if agent is None:
        return
    provider, region = _destination(setting, agent)
    allowed, forbidden = policy.processing.allowed_providers, policy.processing.forbidden_providers or []
    if agent.form == "remote":  # host names have no case
        allowed, forbidden = allowed and [each.lower() for each in allowed], [each.lower() for each in forbidden]
    if provider in forbidden or (allowed is not None and provider not in allowed):
        yield Finding("dataPolicy.processing", "deny", f"{provider} may not receive data")
    if policy.residency.allowed is not None and region not in policy.residency.allowed:
        detail = f"the region of {provider} is {region or 'not known'}"
        yield Finding("dataPolicy.residency", "deny", detail, region is not None)


def model_denials(setting: Setting, agent: Agent | None) -> Iterator[Finding]:
    policy, model = setting.workflow.spec.model_policy, agent.model if agent else None
    if policy is None or model is None:
        return

    def denial(detail: str, certain: bool = True) -> Finding:
        return Finding("modelPolicy", "deny", detail, certain)

    needs, provider = policy.requirements, setting.bindings.providers.get(model.provider)
    if policy.allowed_providers is not None and model.provider not in policy.allowed_providers:
        yield denial(f"the provider {model.provider} is not allowed")
    if model.name in policy.forbidden_models:
        yield denial(f"{model.name} is forbidden")
    elif policy.allowed_models is not None and model.name not in policy.allowed_models:
        yield denial(f"{model.name} is not allowed")
    if needs.approval_status and model.approval.status != needs.approval_status:
        yield denial(f"the approval status of {model.name} is not {needs.approval_status}")
    elif needs.approval_status and model.approval.expires and model.approval.expires < setting.today:
        yield denial(f"the approval of {model.name} expired on {model.approval.expires}")
    if needs.evaluation_status and model.evaluation.status != needs.evaluation_status:
        yield denial(f"the evaluation status of {model.name} is not {needs.evaluation_status}")
    if needs.region and (region := setting.region_of(model)) != needs.region:
        yield denial(f"the region of {model.name} is {region or 'not known'}", region is not None)
    if needs.encryption and provider and not provider.encrypted:
        yield denial(f"{model.provider} is bound to plain HTTP")


def environment_denials(setting: Setting, agent: Agent | None) -> Iterator[Finding]:
    name, listed = setting.environment or DEFAULT_ENVIRONMENT, setting.workflow.spec.environments
    chosen = setting.environment is not None
    unlisted = f"{name} is not listed" if chosen else "no environment is chosen"
    if listed is not None and name not in listed:
        yield Finding("environments", "deny", unlisted, chosen)
    elif listed is not None and listed[name].autonomy == "prohibited":
        yield Finding(f"environments.{name}", "deny", "autonomy=prohibited")
    permitted = (each.environments for each in setting.workflow.permissions_of(agent))
    if any(names is not None and name not in names for names in permitted):
        yield Finding("permissions.environments", "deny", unlisted, chosen)


def risk_of(workflow: Workflow, agent: Agent | None) -> str:
    """The higher of the workflow's and a referenced agent's."""
    own = agent.source.manifest.metadata.risk_level if agent and agent.source else None
    return max(workflow.metadata.risk_level or "low", own or "low", key=RISK_RANKS.__getitem__)


def _approvals(setting: Setting, action: str, agent: Agent | None, keys: Keys) -> Iterator[Finding]:
    spec = setting.workflow.spec
    approval = spec.approval or Approval()
    if matched := [key for key in approval.required_for if key in keys.restricting]:
        yield Finding("approval", "requireApproval", f"requiredFor={matched[0]}", approval=approval)
    name = setting.environment or DEFAULT_ENVIRONMENT
    here = (spec.environments or {}).get(name)
    if here and here.autonomy == "approval-required" and keys.granting.isdisjoint(here.auto_approve):
        yield Finding(f"environments.{name}", "requireApproval", "autonomy=approval-required", approval=approval)
    if (risk := risk_of(setting.workflow, agent)) in ("high", "critical"):
        server, _, tool = action.partition(".")
        of_server = bool(agent and server in agent.servers)
        bound = setting.bindings.servers.get(server) if of_server else None
        if bound is None or tool not in bound.read_only:
            yield Finding("risk", "requireApproval", f"level={risk}", bool(bound) or not of_server, approval)
