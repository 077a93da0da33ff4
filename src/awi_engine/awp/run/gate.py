"""What every action and model call passes through: the decision, the budget, an approval, and the log."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec
from msgspec import Struct
from ulid import ULID

from awi_engine.awp.decide.decision import Decision, Finding, Request, Setting, combined, decide
from awi_engine.awp.manifest.expressions import MissingValue, as_text, references, render
from awi_engine.awp.manifest.model import Approval, Step
from awi_engine.awp.manifest.vocabulary import SHELL, seconds
from awi_engine.awp.run.approvals import Terminal
from awi_engine.awp.run.failures import EXPIRED, REJECTED, Failure, FinalFailure, Halt, Waiting
from awi_engine.awp.run.ledger import COST, STEPS, TOKENS, TOOL_CALLS, Ledger
from awi_engine.awp.run.log import RUNTIME, Actor, Event, Log, timestamp
from awi_engine.awp.run.vault import Vault
from awi_engine.formats.logs.awp import MODEL_CALL

_LONGEST_WAIT = timedelta(days=365 * 1000).total_seconds()  # a later expiry has no timestamp


class Call(Struct):
    action: str
    arguments: dict[str, Any]
    server: str | None = None
    resource: str | None = None


class Answer(Struct):
    """What came of an action that ran."""

    text: str  # without secrets
    failed: bool = False
    exit_code: int | None = None


class Denied(FinalFailure):
    """An agent is told and goes on. A command's step fails."""


class Unapproved(Failure):
    def __init__(self, reason: str, message: str, *, fails_step: bool = False) -> None:
        super().__init__(reason, message)
        self.fails_step = fails_step

    def halt(self) -> Halt:
        return Halt(self.reason, str(self))


def actor_of(step: Step) -> Actor:
    return {"type": "agent", "id": step.agent} if step.agent else RUNTIME


class Gate:
    def __init__(self, setting: Setting, log: Log, vault: Vault, terminal: Terminal, values: dict[str, Any]) -> None:
        self.setting, self.log, self.vault = setting, log, vault
        self.values = values  # by reference; outputs are added as their steps succeed
        self.human: Actor = {"type": "human", "id": f"user:{terminal.user}"}
        self._terminal = terminal

    def rendered(self, text: str) -> str:
        try:
            return render(text, self.values)
        except MissingValue as missing:
            raise FinalFailure("missingValue", f"{missing} has no value") from None

    async def act(self, step: Step, ledger: Ledger, call: Call, perform: Callable[[], Awaitable[Answer]]) -> Answer:
        """Raises `Denied` or `Unapproved` where `perform` is never called."""
        log, named = self.log, {"action": call.action}
        decision = decide(self.setting, Request(step, call.action, self.values, call.resource))
        data: Event = named | ({"server": call.server} if call.server else {})
        data |= {"arguments": log.content(call.arguments), "decision": self._record(step, call.action, decision)}
        request_id = log.emit("tool.requested", step, data, actor_of(step))
        counted = (TOOL_CALLS, STEPS) if call.action == SHELL else (TOOL_CALLS,)
        if cause := self._evaluate(step, named, decision):
            reason = cause.source.partition(".")[0]
            reason = reason if reason in ("permissions", "dataPolicy") else "policy"
            log.emit("tool.denied", step, named | {"reason": reason, "policy": cause.source}, actor_of(step))
            raise _denial(call.action, cause)
        try:
            ledger.require(*counted)
            if decision.requirements:
                arguments = self.vault.value(call.arguments).items()
                facts = [("Action", call.action), *((f"  {name}", as_text(value)) for name, value in arguments)]
                await self.approve(step, request_id, named, decision.requirements, facts + _reasons(decision))
        except (Failure, asyncio.CancelledError) as error:
            reason = "budget" if isinstance(error, Halt) else "approval"
            log.emit("tool.denied", step, named | {"reason": reason}, actor_of(step))
            raise
        ledger.count(*counted)
        return await self._perform(step, named, perform)

    async def _perform(self, step: Step, named: Event, perform: Callable[[], Awaitable[Answer]]) -> Answer:
        self.log.sync()
        began, outcome = time.monotonic(), {"outcome": "error", "error": "interrupted"}
        try:
            answer = await perform()
            outcome = {"outcome": "error" if answer.failed else "success", "result": self.log.content(answer.text)}
            named = named if answer.exit_code is None else named | {"exitCode": answer.exit_code}
            return answer
        except Failure as failure:
            outcome["error"] = str(failure)
            raise
        finally:
            lasted = round((time.monotonic() - began) * 1000)
            self.log.emit("tool.executed", step, named | outcome | {"durationMs": lasted}, actor_of(step))

    async def admit_model_call(self, step: Step, ledger: Ledger, model: str, *, priced: bool) -> None:
        named = {"operation": MODEL_CALL}
        decision = decide(self.setting, Request(step, None))
        if cause := self._evaluate(step, named, decision):
            raise _denial("the model call", cause)
        ledger.require(STEPS, TOKENS, COST)
        if limit := ledger.uncounted():
            raise Halt("costUnknown", f"an unanswered call may have been charged for, so {limit} cannot be kept")
        if ledger.limits(COST) and not priced:
            message = f"{model} has no known price, so maxCostUsd cannot be kept; give one under the bindings' prices"
            raise Halt("costUnknown", message)
        if decision.requirements:
            facts = [("Model call", model), *_reasons(decision)]
            try:
                await self.approve(step, str(ULID()), named, decision.requirements, facts)
            except Unapproved as refusal:
                raise refusal.halt() from None
        ledger.count(STEPS)

    def _evaluate(self, step: Step, named: Event, decision: Decision) -> Finding | None:
        """Logs a decision, and returns what denies it."""
        evaluated = [
            {"source": each.source, "result": each.result} | ({"detail": each.detail} if each.detail else {})
            for each in decision.findings
        ]
        self.log.emit("policy.evaluated", step, named | {"decision": decision.verdict, "evaluated": evaluated})
        if decision.verdict != "deny":
            return None
        (operation,), cause = named.values(), decision.causes[0]
        self.log.emit("policy.denied", step, {"rule": cause.source, "operation": operation})
        return cause

    def _record(self, step: Step, action: str, decision: Decision) -> Event:
        """Why the action is asked for, in facts that the runtime can see."""
        used = dict.fromkeys(reference for _, text in step.templates() for reference in references(text))
        kinds = {"inputs": "input", "steps": "artifact"}
        parts = (reference.split(".") for reference in used)
        evidence = [{"type": kinds[words[0]], "ref": words[-1]} for words in parts if words[0] in kinds]
        summary = f"Agent {step.agent} asked for it in step {step.id}." if step.agent else f"It is step {step.id}."
        return {
            "action": action,
            "reason": {"type": "task-requirement", "summary": summary},
            "evidence": [{"type": "step", "ref": step.id}, *evidence],
            "policyChecks": [finding.source for finding in decision.findings],
        }

    async def approve(
        self,
        step: Step | None,
        request_id: str,
        subject: Event,
        requirements: list[Approval],
        facts: Sequence[tuple[str, str]],
    ) -> None:
        """Returns once it is granted. Raises `Unapproved`, or `Waiting` if nobody can be asked."""
        terms, named, log = combined(requirements), {"requestId": request_id}, self.log
        messages = [self.rendered(text) for text in dict.fromkeys(each.message for each in requirements) if text]
        wait = min(seconds(terms.timeout), _LONGEST_WAIT) if terms.timeout else None
        expiry = None if wait is None else timestamp(datetime.now(UTC) + timedelta(seconds=wait))
        asked = {"approvers": msgspec.to_builtins(terms.approvers), "minApprovals": terms.min_approvals}
        log.emit("approval.requested", step, named | subject | asked | {"expiresAt": expiry})
        if obstacle := self._terminal.obstacle(requirements):
            raise Waiting(obstacle)
        shown = [*self._context(step), *facts, *(("Message", self.vault.text(text)) for text in messages)]
        try:
            async with asyncio.timeout(wait):
                granted = await self._terminal.ask(shown + ([("Expires in", terms.timeout)] if terms.timeout else []))
        except (TimeoutError, asyncio.CancelledError) as error:
            log.emit("approval.expired", step, named)
            if isinstance(error, TimeoutError):
                raise Unapproved(EXPIRED, "the approval expired", fails_step=terms.on_timeout == "fail") from None
            raise
        named["approver"] = self.human["id"]
        if not granted:
            log.emit("approval.rejected", step, named | {"reason": "declined"}, self.human)
            raise Unapproved(REJECTED, "the approval was rejected")
        log.emit("approval.granted", step, named, self.human)

    def _context(self, step: Step | None) -> list[tuple[str, str]]:
        setting, metadata = self.setting, self.setting.workflow.metadata
        data = setting.classes.of_step[step.id] if step else metadata.classification
        facts = {
            "Workflow": f"{metadata.name} {metadata.version}",
            "Environment": setting.environment,
            "Step": step and (f"{step.id} (agent {step.agent})" if step.agent else step.id),
            "Data": data or "of no known class",
        }
        return [(label, text) for label, text in facts.items() if isinstance(text, str)]


def _denial(what: str, cause: Finding) -> Denied:
    return Denied("denied", f"{what} is denied by {cause.source}" + (f" ({cause.detail})" if cause.detail else ""))


def _reasons(decision: Decision) -> list[tuple[str, str]]:
    return [("Needed by", " ".join(filter(None, (cause.source, cause.detail)))) for cause in decision.causes]
