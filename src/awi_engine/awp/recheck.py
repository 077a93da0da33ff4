"""Which recorded calls a workflow's manifest would have decided differently."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec import Struct

from awi_engine.awp.decide.decision import Decision, Request, Setting, decide
from awi_engine.awp.decide.potential import actions_of
from awi_engine.awp.diagnostics import Refusal
from awi_engine.awp.files import Files
from awi_engine.awp.manifest.expressions import references
from awi_engine.awp.manifest.model import Step
from awi_engine.awp.manifest.vocabulary import DEFAULT_ENVIRONMENT, PROFILES, SHELL
from awi_engine.awp.results.common import Look, Sheet, safe
from awi_engine.awp.settings import settings
from awi_engine.core import model
from awi_engine.core.errors import AwiError
from awi_engine.core.model import Operation, Trace, resolve
from awi_engine.effects import shell_command
from awi_engine.formats.fields import dig, mapping, text
from awi_engine.policy.model import Policy
from awi_engine.policy.recheck import Evaluation, Recheck, recheck
from awi_engine.privacy.redact import MASK, Level, Redactor
from awi_engine.results.call_line import call_gist
from awi_engine.trace_analysis import Analyzer

_DECISIONS: dict[str, model.Decision] = {"allow": "allow", "deny": "deny", "requireApproval": "require_approval"}


class WorkflowRechecking(Struct, frozen=True):
    """The job that `recheck` needs done on each trace, where its policy is a manifest."""

    setting: Setting
    environment: str | None  # in place of the one that each run recorded
    policy: Policy  # it has no rules, and only lists the calls
    content: Level | None

    def __call__(self, trace: Trace) -> Recheck:
        describe = self.content and partial(call_gist, redactor=Redactor(self.content))
        analysis = Analyzer()(trace)
        listed, judge = recheck(analysis, self.policy, describe), _Judge(self.setting, self.environment, trace)
        for evaluation in listed.evaluations:
            if evaluation.recorded is not None:
                judge.fill_in(evaluation, analysis.shape.operations[evaluation.operation])
        return listed


def rechecking(path: str, environment: str | None, bindings: str | None, content: Level | None) -> WorkflowRechecking:
    """Raises `AwiError`."""
    try:
        setting, *others = settings(path, Files(), PROFILES, environment, bindings)
    except Refusal as refusal:
        (sheet := Sheet(Look())).diagnostics(each for each in refusal.diagnostics if each.severity == "error")
        raise AwiError(sheet.text().rstrip()) from None
    if others:
        raise AwiError(f"{path}: holds {len(others) + 1} workflows, and recheck takes one.")
    spec = setting.workflow.spec
    budgeted = (
        spec.budget
        or any(each.budget for each in spec.steps)
        or any(each.budgets for each in setting.workflow.agents.values())
    )
    warnings = ("The manifest's budgets are left out: only permissions, policies and approvals are rechecked.",)
    return WorkflowRechecking(setting, environment, Policy(path, (), warnings=warnings if budgeted else ()), content)


class _Judge:
    def __init__(self, setting: Setting, environment: str | None, trace: Trace) -> None:
        workflow = self._workflow = setting.workflow
        root = next((each for each in trace.operations if each.type == "workflow" and each.parent_id is None), None)
        recorded = text(dig(resolve(root.extra), "metadata", "environment")) if root else None
        chosen = environment or (None if recorded == DEFAULT_ENVIRONMENT else recorded)
        self._setting = Setting(workflow, chosen, setting.bindings, setting.today)
        inputs = mapping(resolve(root.arguments)) if root else {}
        self._values = {f"inputs.{name}": value for name, value in inputs.items() if _is_recorded(value)}
        self._values |= {"execution.environment": self._setting.environment or DEFAULT_ENVIRONMENT}
        scopes = (
            template
            for agent in (None, *workflow.working_agents)
            for permissions in workflow.permissions_of(agent)
            for grant in permissions.tools.values()
            for template in grant.resources or ()
        )
        self._scopes_known = all(name in self._values for template in scopes for name in references(template))
        self._steps = {step.id: step for step in workflow.steps}
        self._by_tool: dict[str, set[str]] = {}  # the actions that a bare name may stand for
        for action in (each for agent in workflow.working_agents for each in actions_of(workflow, agent)):
            self._by_tool.setdefault(action.partition(".")[2], set()).add(action)
        self._decided: dict[tuple[str, str | None, str | None], list[Decision]] = {}

    def fill_in(self, evaluation: Evaluation, call: Operation) -> None:
        evaluation.rechecked, evaluation.rule_ids, evaluation.reason = None, [], None
        if (action := self._action(call)) is None:
            evaluation.reason = "no-action"
            return
        key = action, text(dig(resolve(call.extra), "metadata", "stepId")), self._resource(action, call)
        if key not in self._decided:
            self._decided[key] = list(self._decisions(*key))
        decisions = self._decided[key]
        verdicts = {each.verdict for each in decisions} or {"deny"}
        sources = [safe(cause.source) for each in decisions for cause in each.causes] if decisions else ["permissions"]
        evaluation.rule_ids = list(dict.fromkeys(sources))
        if len(verdicts) > 1:
            evaluation.reason = "step-unrecorded"
        elif not all(each.determinable for each in decisions):
            evaluation.reason = "not-determinable"
        else:
            evaluation.rechecked = _DECISIONS[verdicts.pop()]

    def _action(self, call: Operation) -> str | None:
        name = call.identity
        if "__" in name and "." not in name:  # mcp__server__tool, or server__tool
            return name.removeprefix("mcp__").replace("__", ".", 1)
        if name in self._by_tool and len(self._by_tool[name]) == 1:
            return next(iter(self._by_tool[name]))
        if name.partition(".")[0] not in self._workflow.servers and shell_command(call) is not None:
            return SHELL
        return name if "." in name else None

    def _resource(self, action: str, call: Operation) -> str | None:
        server, _, tool = action.partition(".")
        bound = self._setting.bindings.servers.get(server)
        if not (bound and tool in bound.resources and self._scopes_known):
            return None
        target = mapping(resolve(call.arguments)).get(bound.resources[tool])
        return str(target) if type(target) in (str, int) and _is_recorded(target) else None

    def _decisions(self, action: str, step_id: str | None, resource: str | None) -> Iterator[Decision]:
        """In the recorded step, or else in each that could make the call."""
        steps = [self._steps[step_id]] if step_id in self._steps else self._workflow.steps
        for step in steps:
            if self._could_call(step, action):
                yield decide(self._setting, Request(step, action, self._values, resource, potential=True))

    def _could_call(self, step: Step, action: str) -> bool:
        agent = self._workflow.agent_of(step)
        return agent.sees(action) if agent else step.type == "command" and action == SHELL


def _is_recorded(value: Any) -> bool:
    """As against a digest or a mask."""
    return "digest" not in mapping(value) and not (
        type(value) is str and (MASK in value or value.startswith("sha256:"))
    )
