"""An agent step. The loop is ours, so that every model call and tool call passes the gate."""

import asyncio
import time
from typing import Any

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.tools import ToolDefinition

from awi_engine.analysis.pricing import Price
from awi_engine.awp.manifest.expressions import as_text
from awi_engine.awp.manifest.model import Model, Step
from awi_engine.awp.manifest.resolve import Agent
from awi_engine.awp.run.commands import MAX_OUTPUT
from awi_engine.awp.run.failures import FinalFailure, Halt, StepFailure
from awi_engine.awp.run.gate import Gate, actor_of
from awi_engine.awp.run.ledger import COST, STEPS, TOKENS, Ledger
from awi_engine.awp.run.log import Event
from awi_engine.awp.run.models import Connection, Unanswered, connected
from awi_engine.awp.run.record import Seen
from awi_engine.awp.run.sandbox import Sandbox
from awi_engine.awp.run.toolbox import BadCall, Toolbox, toolbox
from awi_engine.core import jsontext
from awi_engine.core.errors import LimitError
from awi_engine.core.model import Usage
from awi_engine.formats.logs.awp import BAD_CALL, COST_PARTS, MODEL_FINISHED, MODEL_STARTED
from awi_engine.formats.logs.awp_chain import canonical

MOST_CALLS = 200  # of the model in one try of a step, where no maxSteps applies
_REMINDERS = 2
_COMPLETE = "complete_step"
_HOW_TO_FINISH = f"When the task is done, call {_COMPLETE}, by itself, with the step's outputs."


async def run_agent(
    gate: Gate, sandbox: Sandbox, step: Step, agent: Agent, ledger: Ledger, instructions: str, seen: Seen
) -> dict[str, Any]:
    """Returns the step's outputs."""
    assert agent.model, "a remote agent is refused before the start"
    task = gate.vault.text(gate.rendered(step.task)) if step.task else "Do as your instructions say."
    provider, key = gate.setting.bindings.providers[agent.model.provider], gate.vault.keys.get(agent.model.provider)
    async with toolbox(gate, sandbox, step, agent) as tools, connected(agent.model, provider, key) as connection:
        seen.server_versions |= {session.name: session.version for session in tools.sessions}
        told = "\n\n".join(filter(None, (gate.vault.text(instructions).strip(), _HOW_TO_FINISH)))
        return await _Loop(gate, step, agent.model, ledger, tools, connection, told, seen).run(task)


class _Loop:
    def __init__(
        self,
        gate: Gate,
        step: Step,
        model: Model,
        ledger: Ledger,
        tools: Toolbox,
        connection: Connection,
        instructions: str,
        seen: Seen,
    ) -> None:
        self._gate, self._log, self._step, self._model, self._ledger = gate, gate.log, step, model, ledger
        self._tools, self._connection, self._instructions, self._seen = tools, connection, instructions, seen
        self._messages: list[ModelMessage] = []
        self._calls = 0
        outputs = {each.name: {"type": "string", "description": each.description or each.name} for each in step.outputs}
        schema = {"type": "object", "properties": outputs, "required": list(outputs)}
        complete = ToolDefinition(name=_COMPLETE, description="Ends the step.", parameters_json_schema=schema)
        self._offered = [*tools.offered, complete]

    async def run(self, task: str) -> dict[str, Any]:
        parts: list[ModelRequestPart] = [UserPromptPart(task)]
        silences = 0
        while True:
            calls = (await self._ask(parts)).tool_calls
            silences = 0 if calls else silences + 1
            if silences > _REMINDERS:
                raise StepFailure("notCompleted", f"the model replied {silences} times without calling {_COMPLETE}")
            parts = [] if calls else [UserPromptPart(_HOW_TO_FINISH)]
            for call in calls:
                try:
                    if call.tool_name == _COMPLETE:
                        return self._outputs(_arguments(call), alone=len(calls) == 1)
                    told = await self._tools.call(call.tool_name, _arguments(call), self._ledger)
                except BadCall as fault:
                    told = f"Error: {fault}."
                    self._log_bad_call(call, str(fault))
                parts.append(ToolReturnPart(call.tool_name, told, call.tool_call_id))

    def _outputs(self, arguments: dict[str, Any], *, alone: bool) -> dict[str, Any]:
        names = [output.name for output in self._step.outputs]
        if not alone:
            raise BadCall("call it by itself, once you have seen the results of your other calls")
        if missing := [name for name in names if arguments.get(name) is None]:
            raise BadCall(f"these outputs are missing: {', '.join(missing)}")
        if large := [name for name in names if len(as_text(arguments[name]).encode()) > MAX_OUTPUT]:
            raise StepFailure("invalidOutput", f"output {large[0]} is over the limit of {MAX_OUTPUT // 2**10} KiB")
        return {name: arguments[name] for name in names}

    def _log_bad_call(self, call: ToolCallPart, fault: str) -> None:
        """A name that the model made up is content like any other."""
        action = _COMPLETE if call.tool_name == _COMPLETE else self._tools.action_of(call.tool_name)
        asked = self._log.content({"tool": call.tool_name, "arguments": _raw_arguments(call)})
        data = {"action": action or "unknown", "arguments": asked, "error": fault}
        self._log.emit(BAD_CALL, self._step, data, actor_of(self._step))

    async def _ask(self, parts: list[ModelRequestPart]) -> ModelResponse:
        ledger, connection = self._ledger, self._connection
        if self._calls >= MOST_CALLS and not ledger.limits(STEPS):
            raise FinalFailure("notCompleted", f"the step took {MOST_CALLS} model calls; set maxSteps to allow more")
        priced = connection.price(Usage(1, 1)) is not None
        await self._gate.admit_model_call(self._step, ledger, connection.model_id, priced=priced)
        self._log_start(parts)
        self._calls += 1
        self._messages.append(ModelRequest(parts, instructions=self._instructions))
        began = time.monotonic()
        try:
            response = await connection.request(self._messages, self._offered)
        except (StepFailure, asyncio.CancelledError) as error:
            if isinstance(error, Unanswered | asyncio.CancelledError):
                ledger.charge(None, None)
            self._log_end(began, {"outcome": "error", "error": str(error) or "interrupted"})
            raise
        self._messages.append(response)
        self._account(response, began)
        return response

    def _log_start(self, parts: list[ModelRequestPart]) -> None:
        data: Event = {"model": {"provider": self._model.provider, "name": self._connection.model_id}}
        if isinstance(first := parts[0], UserPromptPart):
            data["prompt"] = self._log.content(first.content)
        if not self._messages:
            data["instructions"] = self._log.content(self._instructions)
        self._log.emit(MODEL_STARTED, self._step, data, actor_of(self._step))
        self._log.sync()

    def _log_end(self, began: float, data: Event) -> None:
        lasted = round((time.monotonic() - began) * 1000)
        self._log.emit(MODEL_FINISHED, self._step, data | {"durationMs": lasted}, actor_of(self._step))

    def _account(self, response: ModelResponse, began: float) -> None:
        ledger, usage = self._ledger, self._connection.usage(response)
        price = self._connection.price(usage) if usage else None
        cost = round(price.total, 12) if price else None
        data: Event = {"outcome": "success", "finishReason": response.finish_reason}
        if response.model_name:
            data["version"] = self._gate.vault.text(response.model_name)[:200]
            self._seen.model_versions[self._step.agent or ""] = data["version"]
        if usage:
            counts = {
                "inputTokens": usage.input,
                "outputTokens": usage.output,
                "cacheReadTokens": usage.cache_read,
                "cacheWriteTokens": usage.cache_write,
                "costKnown": cost is not None,
                "costUsd": cost,
                "costPartsUsd": price and _parts(price),
            }
            data["usage"] = {name: count for name, count in counts.items() if count is not None}
        if response.text:
            data["content"] = self._log.content(response.text)
        ledger.charge((usage.input or 0) + (usage.output or 0) if usage else None, cost)
        self._log_end(began, data)
        if usage is None and (ledger.limits(TOKENS) or ledger.limits(COST)):
            raise Halt("costUnknown", f"{self._model.provider} reports no token counts, so the budget cannot be kept")
        ledger.check_overrun()


def _parts(price: Price) -> dict[str, float]:
    """The debugger does not have the bindings' prices, and could not split the cost without them."""
    amounts = price.input, price.cache_read, price.cache_write, price.output, price.fees
    return {name: round(amount, 12) for name, amount in zip(COST_PARTS, amounts, strict=True) if amount}


def _raw_arguments(call: ToolCallPart) -> str:
    return call.args if isinstance(call.args, str) else jsontext.dump(call.args or {})


def _arguments(call: ToolCallPart) -> dict[str, Any]:
    try:
        arguments = jsontext.parse(_raw_arguments(call).strip() or "{}", strict=True)
        canonical(arguments)  # the log needs its digest
    except (ValueError, LimitError, RecursionError):
        arguments = None
    if type(arguments) is not dict:
        raise BadCall("the arguments are not a JSON object")
    return arguments
