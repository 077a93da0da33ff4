"""One execution, from `workflow.started` to its record. Steps run one at a time."""

import asyncio
import logging
import signal
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, ExitStack, closing, contextmanager
from importlib import import_module
from tempfile import TemporaryDirectory
from typing import Any, Literal

from msgspec import Struct
from ulid import ULID

from awi_engine.awp.decide.controls import start_approval
from awi_engine.awp.diagnostics import Exit, Refusal
from awi_engine.awp.manifest.digest import digest_of
from awi_engine.awp.manifest.model import Audit, Step
from awi_engine.awp.manifest.resolve import Agent
from awi_engine.awp.manifest.vocabulary import CLASS_RANKS, DEFAULT_ENVIRONMENT, seconds
from awi_engine.awp.run.approvals import Terminal
from awi_engine.awp.run.commands import run_command
from awi_engine.awp.run.failures import EXPIRED, INTERNAL, Failure, FinalFailure, Halt, StepFailure, Waiting
from awi_engine.awp.run.gate import Gate, Unapproved, actor_of
from awi_engine.awp.run.ledger import Account, Ledger
from awi_engine.awp.run.log import Event, Log, LogError, timestamp
from awi_engine.awp.run.preflight import Launch, missing_extra
from awi_engine.awp.run.record import Seen, record
from awi_engine.awp.run.sandbox import Sandbox
from awi_engine.formats.logs.awp import STEP_FINISHED, STEP_STARTED

Status = Literal["succeeded", "failed", "cancelled", "waitingForApproval"]


class Ended(Struct):
    execution_id: str
    environment: str
    status: Status
    reason: str | None
    message: str | None
    usage: dict[str, Any]
    log_path: str
    record_path: str


def execute(
    launch: Launch, terminal: Terminal, log_path: str | None, guarded: list[str], listener: Callable[[Event], None]
) -> Ended:
    """`guarded` files cannot be changed by a command. Raises `Refusal`."""
    audit = launch.setting.workflow.spec.audit or Audit()
    with ExitStack() as stack:
        stack.enter_context(_libraries_silenced())
        _load_libraries(launch)
        log = stack.enter_context(closing(Log(log_path, audit, launch.vault, listener)))
        workspace = launch.workspace or stack.enter_context(
            TemporaryDirectory(prefix="awi-workspace-", ignore_cleanup_errors=True)
        )
        sandbox = Sandbox(workspace, launch.reaches, [*guarded, log.path, log.record_path], launch.vault)
        return asyncio.run(_Execution(launch, terminal, log, sandbox).run())


def _load_libraries(launch: Launch) -> None:
    """Before any clock runs. A workflow of commands and approvals needs none of them."""
    workflow = launch.setting.workflow
    for agent in workflow.working_agents:
        assert agent.model
        try:
            import_module("awi_engine.awp.run.models").load(launch.setting.bindings.providers[agent.model.provider])
            if agent.servers:
                import_module("awi_engine.awp.run.servers")
        except ImportError:  # there, as the preflight saw, but in another version
            raise Refusal(Exit.UNABLE, workflow.document.diagnostics([missing_extra(agent)])) from None


@contextmanager
def _libraries_silenced() -> Iterator[None]:
    """They would log what a server sent, secrets and all."""
    before = logging.root.manager.disable
    logging.disable()
    try:
        yield
    finally:
        logging.disable(before)


class _Execution:
    def __init__(self, launch: Launch, terminal: Terminal, log: Log, sandbox: Sandbox) -> None:
        setting = launch.setting
        self._launch, self._log, self._sandbox, self._workflow = launch, log, sandbox, setting.workflow
        self._environment = setting.environment or DEFAULT_ENVIRONMENT
        values = {f"inputs.{name}": value for name, value in launch.inputs.items()}
        values |= {"execution.id": log.execution_id, "execution.environment": self._environment}
        self._gate = Gate(setting, log, launch.vault, terminal, values)
        self._account = Account("workflow", [self._workflow.spec.budget])
        self._of_agents = {agent.id: Account("agent", agent.budgets) for agent in self._workflow.working_agents}
        self._seen = Seen()
        self._started = timestamp()

    async def run(self) -> Ended:
        work, loop = asyncio.ensure_future(self._steps()), asyncio.get_running_loop()
        interrupted = False

        def interrupt() -> None:
            nonlocal interrupted
            if not interrupted:  # a second one would cut short the ending of the children
                interrupted = work.cancel()

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
                loop.add_signal_handler(number, interrupt)
        self._begin()
        try:
            await work
        except asyncio.CancelledError:
            return self._end("cancelled")
        except Waiting as waiting:
            return self._end("waitingForApproval", message=str(waiting))
        except Failure as failure:
            return self._end("failed", **failure.data)
        except LogError:
            raise
        except Exception as error:  # a fault of ours must not cost the log its ending; its text may hold content
            return self._end("failed", reason=INTERNAL, message=f"unexpected {type(error).__name__}")
        return self._end("succeeded")

    def _begin(self) -> None:
        workflow, log, metadata = self._workflow, self._log, self._workflow.metadata
        inputs = {name: log.content(value) for name, value in self._launch.inputs.items()}
        log.emit(
            "workflow.started",
            None,
            {"trigger": {"type": "manual"}, "inputs": inputs, "owner": {"team": metadata.team}},
            self._gate.human,
            workflow={"name": metadata.name, "version": metadata.version, "digest": workflow.digest},
            environment=self._environment,
        )
        self._write_record("running", None)

    def _end(self, status: Status, **data: Any) -> Ended:
        log, usage = self._log, self._account.usage()
        if status == "cancelled":
            log.emit("workflow.cancelled", None, {"status": status, "usage": usage}, self._gate.human)
        elif status != "waitingForApproval":
            kind = "workflow.completed" if status == "succeeded" else "workflow.failed"
            log.emit(kind, None, {"status": status, **data, "usage": usage})
        log.sync()
        self._write_record(status, None if status == "waitingForApproval" else timestamp())
        reason, message = data.get("reason"), data.get("message")
        return Ended(log.execution_id, self._environment, status, reason, message, usage, log.path, log.record_path)

    def _write_record(self, status: str, finished: str | None) -> None:
        facts = {"executionId": self._log.execution_id, "startedAt": self._started, "finishedAt": finished}
        facts |= {"status": status, "environment": self._environment}
        self._log.write_record(record(self._launch, self._seen, facts))

    async def _steps(self) -> None:
        succeeded: set[str] = set()
        first: Failure | None = None
        async with self._account.running():
            await self._approve_start()
            for step in self._workflow.steps:
                if not succeeded.issuperset(step.depends_on):
                    self._log.emit(STEP_FINISHED, step, {"status": "skipped"})
                    continue
                try:
                    await self._step(step)
                    succeeded.add(step.id)
                except StepFailure as failure:
                    first = first or Failure(failure.reason, f"step {step.id}: {failure}", stepId=step.id)
        if first:
            raise first

    async def _approve_start(self) -> None:
        if approval := start_approval(self._workflow):
            subject, facts = {"action": "workflow.start"}, [("Action", "start the run, whose risk is critical")]
            try:
                await self._gate.approve(None, str(ULID()), subject, [approval], facts)
            except Unapproved as refusal:
                raise refusal.halt() from None

    async def _step(self, step: Step) -> None:
        agent, log = self._workflow.agent_of(step), self._log
        own = [Account("step", [step.budget]), *([self._of_agents[agent.id]] if agent else [])]
        log.emit(STEP_STARTED, step, {"type": step.type})
        try:
            async with AsyncExitStack() as clocks:
                for account in own:
                    await clocks.enter_async_context(account.running())
                outputs = await self._in_time(step, agent, Ledger(self._account, *own))
        except Failure as failure:
            log.emit(STEP_FINISHED, step, {"status": "failed", **failure.data})
            raise
        except asyncio.CancelledError:
            log.emit(STEP_FINISHED, step, {"status": "cancelled"})
            raise
        for name, value in outputs.items():
            self._keep(step, name, self._launch.vault.value(value))
        log.emit(STEP_FINISHED, step, {"status": "succeeded"})

    async def _in_time(self, step: Step, agent: Agent | None, ledger: Ledger) -> dict[str, Any]:
        """A step's timeout covers all its tries."""
        limits = [budget.resources.max_retries for budget in agent.budgets] if agent else []
        retries = min([step.retries, *filter(None, limits)])
        try:
            async with asyncio.timeout(seconds(step.timeout) if step.timeout else None):
                while True:
                    try:
                        return await self._try(step, agent, ledger)
                    except StepFailure as failure:
                        if isinstance(failure, FinalFailure) or not retries:
                            raise
                    retries -= 1
                    await asyncio.sleep(0)  # a try that fails at once must still let a deadline or Ctrl+C in
        except TimeoutError:
            if step.type == "approval":
                raise Halt(EXPIRED, "the approval expired") from None
            raise FinalFailure("timeout", f"it took longer than its timeout of {step.timeout}") from None

    async def _try(self, step: Step, agent: Agent | None, ledger: Ledger) -> dict[str, Any]:
        if agent:
            return await self._agent(step, agent, ledger)
        if step.approval is None:
            return await run_command(self._gate, self._sandbox, step, ledger)
        try:
            await self._gate.approve(step, str(ULID()), {"stepId": step.id}, [step.approval], [])
        except Unapproved as refusal:
            raise refusal.halt() from None
        return {}

    async def _agent(self, step: Step, agent: Agent, ledger: Ledger) -> dict[str, Any]:
        from awi_engine.awp.run.agents import run_agent

        assert agent.model
        log, named, actor, this_try = self._log, {"agentId": agent.id}, actor_of(step), Account("try")
        model = {"provider": agent.model.provider, "name": agent.model.name, "version": agent.model.version}
        log.emit("agent.started", step, named | {"model": {key: text for key, text in model.items() if text}}, actor)
        ledger, instructions = Ledger(*ledger.accounts, this_try), self._launch.instructions(agent)
        try:
            async with this_try.running():
                outputs = await run_agent(self._gate, self._sandbox, step, agent, ledger, instructions, self._seen)
        except (Failure, asyncio.CancelledError) as error:
            why = error.data if isinstance(error, Failure) else {"reason": "interrupted"}
            log.emit("agent.failed", step, named | why | {"usage": this_try.usage()}, actor)
            raise
        log.emit("agent.completed", step, named | {"status": "succeeded", "usage": this_try.usage()}, actor)
        return outputs

    def _keep(self, step: Step, name: str, value: Any) -> None:
        classes, reference = self._launch.setting.classes, f"steps.{step.id}.outputs.{name}"
        handled, declared = classes.of_step[step.id], classes.of_value[reference]
        lowered = bool(handled and declared and CLASS_RANKS[declared] < CLASS_RANKS[handled])
        artifact = {"name": name, "stepId": step.id, "digest": digest_of(value)}
        data = artifact | {"classification": declared, "declassified": lowered}
        content = {"content": self._log.content(value)} if self._log.full else {}
        self._log.emit("artifact.created", step, data | content, actor_of(step))
        self._gate.values[reference] = value
        self._seen.artifacts.append(artifact)
