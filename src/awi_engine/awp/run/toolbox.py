"""The tools that an agent is offered in one step, and what becomes of each call."""

import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic_ai.tools import ToolDefinition

from awi_engine.awp.decide.reach import reach_of
from awi_engine.awp.manifest.model import Step
from awi_engine.awp.manifest.resolve import Agent
from awi_engine.awp.manifest.vocabulary import SHELL
from awi_engine.awp.run.failures import FinalFailure
from awi_engine.awp.run.gate import Answer, Call, Denied, Gate, Unapproved
from awi_engine.awp.run.ledger import Ledger
from awi_engine.awp.run.sandbox import Sandbox

if TYPE_CHECKING:
    from awi_engine.awp.run.servers import Session

_LONGEST_NAME = 64  # that providers take
_SHELL_TOOL = ToolDefinition(
    name="shell",
    description="Runs a command with sh in /workspace, and gives its output and exit code.",
    parameters_json_schema={"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]},
)


class BadCall(Exception):
    """The model asked for something that is no action. It is told why."""


class Toolbox:
    def __init__(self, gate: Gate, sandbox: Sandbox, step: Step, agent: Agent, sessions: list["Session"]) -> None:
        self._gate, self._sandbox, self._step, self._agent = gate, sandbox, step, agent
        self.sessions = sessions
        self.offered = [_SHELL_TOOL] if "shell" in agent.builtins else []
        # Hidden tools have names too, so that a call of one is denied and logged as what it is.
        self._by_name: dict[str, tuple[Session, str]] = {}
        for session in sessions:
            for tool in session.tools.values():
                name = self._free_name(gate.vault.text(f"{session.name}__{tool.name}"))
                self._by_name[name] = session, tool.name
                if agent.sees(f"{session.name}.{tool.name}"):
                    schema, description = gate.vault.value([tool.input_schema, tool.description])
                    self.offered.append(
                        ToolDefinition(name=name, description=description, parameters_json_schema=schema, strict=False)
                    )
            listed = (
                tool for each in agent.definition.tools if each.server == session.name for tool in each.tools or ()
            )
            if missing := [tool for tool in listed if tool not in session.tools]:
                raise FinalFailure("serverError", f"server {session.name} has no tool {', '.join(missing)}")

    def _free_name(self, wanted: str) -> str:
        name = plain = re.sub("[^a-zA-Z0-9_-]", "_", wanted)[:_LONGEST_NAME]
        for number in range(2, len(self._by_name) + 2):
            if name not in self._by_name:
                break
            name = f"{plain[: _LONGEST_NAME - 8]}_{number}"
        return name

    def action_of(self, name: str) -> str | None:
        if name in self._by_name:
            session, tool = self._by_name[name]
            return self._gate.vault.text(f"{session.name}.{tool}")
        return SHELL if name == _SHELL_TOOL.name else None

    async def call(self, name: str, arguments: dict[str, Any], ledger: Ledger) -> str:
        """What the model is told. Raises `BadCall`."""
        if (action := self.action_of(name)) is None:
            raise BadCall("there is no such tool")
        if name in self._by_name:
            session, tool = self._by_name[name]
            target = arguments.get(session.bound.resources[tool]) if tool in session.bound.resources else None
            call = Call(action, arguments, session.name, str(target) if type(target) in (str, int) else None)
            perform = partial(session.call, tool, arguments)
        elif type(arguments.get("command")) is str and "\0" not in arguments["command"]:
            call, perform = Call(action, arguments), partial(self._shell, arguments["command"])
        else:
            raise BadCall("command must be text")
        try:
            answer = await self._gate.act(self._step, ledger, call, perform)
        except (Denied, Unapproved) as refusal:
            if isinstance(refusal, Unapproved) and refusal.fails_step:
                raise refusal.halt() from None
            return f"Refused: {refusal}. The call did not run."
        if answer.exit_code is not None:
            return f"{answer.text}\n[exit code {answer.exit_code}]"
        return f"Error: {answer.text}" if answer.failed else answer.text

    async def _shell(self, command: str) -> Answer:
        """It gets no secret: the model writes its commands, and could print one in any disguise."""
        ran = await self._sandbox.run(command, reach_of(self._gate.setting.workflow.permissions_of(self._agent)), {})
        return Answer(ran.output, ran.exit_code != 0, ran.exit_code)


@asynccontextmanager
async def toolbox(gate: Gate, sandbox: Sandbox, step: Step, agent: Agent) -> AsyncIterator[Toolbox]:
    """Its servers run for this one try of the step, with the secrets that this agent may use."""
    bindings, sessions = gate.setting.bindings, []
    async with AsyncExitStack() as stack:
        for name in agent.servers:
            from awi_engine.awp.run.servers import Session

            session = Session(name, bindings.servers[name], bindings.folder, gate.vault)
            declared = gate.setting.workflow.servers.get(name)
            sessions.append(await stack.enter_async_context(session.opened(declared, gate.vault.given_to(name, agent))))
        yield Toolbox(gate, sandbox, step, agent, sessions)
