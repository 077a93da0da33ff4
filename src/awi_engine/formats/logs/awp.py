"""Audit logs of the Agentic Workflow Protocol, as JSON Lines.

AWP's own events hold decisions, but no model calls or results. `awp run` adds those.
"""

from collections import deque
from collections.abc import Callable
from typing import Any

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.model import UNSET, Cost, Decision, FinishReason, Operation, Origin, Trace, Usage
from awi_engine.core.profiles import Profile
from awi_engine.core.times import MILLISECOND, from_epoch
from awi_engine.formats.clock import time_of
from awi_engine.formats.content import Heard, Reply, Said
from awi_engine.formats.conversation import Conversation
from awi_engine.formats.fields import content_id, count, dig, dollars, mapping, objects, text
from awi_engine.formats.logs.awp_chain import HEADLESS, Chain
from awi_engine.formats.reader import Reader
from awi_engine.sources.records import Record

# The events that `awp run` adds. AWP asks for a reversed domain, and nobody owns .local.
_OURS = "local.awi."
STEP_STARTED, STEP_FINISHED = f"{_OURS}step.started", f"{_OURS}step.finished"
MODEL_STARTED, MODEL_FINISHED = f"{_OURS}model.started", f"{_OURS}model.finished"
BAD_CALL = f"{_OURS}call.invalid"
MODEL_CALL = "model.invoke"  # the `operation` of a decision on one
COST_PARTS = ("input", "cacheRead", "cacheWrite", "output", "fees")  # of a model call's `costPartsUsd`

_FINISH_REASONS: dict[str | None, FinishReason] = {
    "stop": "stop",
    "tool_call": "tool_calls",
    "length": "length",
    "content_filter": "content_filter",
    "error": "error",
}
_DECISIONS: dict[str | None, Decision] = {"allow": "allow", "deny": "deny", "requireApproval": "require_approval"}
_HINT = "AWP records arguments only with `audit.payload: full` in the manifest."


def _arguments(event: Any) -> Any:
    return event["data"]["arguments"]


def _result(event: Any) -> Any:
    return event["data"]["result"]


class AwpReader(Reader):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._executions: dict[str, _Execution] = {}

    @staticmethod
    def recognises(value: Any) -> bool:
        return mapping(dig(value, 0) or value).keys() >= {"type", "time", "executionId", "actor"}

    def add(self, record: Record) -> None:
        if type(record.value) is list:
            for member in objects(record.value):
                self.add(Record(member, record.origin))
            return
        event = mapping(record.value)
        kind, execution_id = text(event.get("type")), text(event.get("executionId"))
        if kind is None or execution_id is None:
            if (kind or "").startswith("tool.") or "action" in mapping(event.get("data")):
                self.warn(DamageKind.UNREADABLE_CALL, record.origin)
        elif not kind.startswith("x-awp.cli."):
            if execution_id not in self._executions:
                self._executions[execution_id] = _Execution(self.warn, record.origin)
            self._executions[execution_id].add(record, kind)

    def traces(self) -> list[Trace]:
        return [execution.trace(execution_id) for execution_id, execution in self._executions.items()]


class _Requests:
    """One step's unanswered requests for one action. Nothing ties an outcome to its request: the oldest is taken."""

    def __init__(self) -> None:
        self.undecided: deque[Operation] = deque()
        self.open: deque[Operation] = deque()
        self.refused: deque[Operation] = deque()  # their `tool.denied` is still to come

    def oldest(self) -> Operation | None:
        while self.open:
            if (call := self.open.popleft()).status == "unknown":
                return call
        return None


class _Execution:
    def __init__(self, warn: Callable[[DamageKind, Origin], None], origin: Origin) -> None:
        self._warn = warn
        self._conversation = Conversation()
        self._workflow = self._conversation.enclose(origin, None, "workflow")
        self._workflow.type = "workflow"
        self._seen: set[str] = set()
        self._chains: dict[str, Chain] = {}  # by file, as a log's parts may overlap and come in any order
        self._breaks: list[tuple[Operation, Damage, str | None]] = []  # with the hash that another part may supply
        self._agents: dict[str | None, Operation] = {}  # by step
        self._requests: dict[tuple[str | None, str | None], _Requests] = {}
        self._responses: dict[str | None, Operation] = {}  # by step, the latest model call
        self._unheard: dict[str | None, list[Said | Operation]] = {}  # and what the next one is given
        self._by_event: dict[str | None, tuple[Operation, _Requests]] = {}

    def trace(self, execution_id: str) -> Trace:
        conversation = self._conversation
        trace = Trace(execution_id, list(conversation.operations), self._workflow.name, ordered=True)
        trace.ending, trace.harness, trace.capture_hint = conversation.ending, "AWP", _HINT
        mended = set()
        for operation, damage, wanted in self._breaks:
            if any(wanted in chain.hashes for file, chain in self._chains.items() if file != damage.origin.file):
                mended.add(operation.id)
            else:
                trace.damage.append(damage)
        if mended:
            trace.operations = [operation for operation in trace.operations if operation.id not in mended]
        return trace

    def add(self, record: Record, kind: str) -> None:
        event, origin, conversation = record.value, record.origin, self._conversation
        time = time_of(event.get("time"), origin, self._warn)
        step, data = text(event.get("stepId")), mapping(event.get("data"))
        self._follow_chain(record, kind, time, self._agents.get(step))
        if (digest := content_id(event)) in self._seen:
            return
        self._seen.add(digest)
        known, ending = len(conversation.operations), conversation.ending
        parent = self._agents.get(step)
        topic, _, verb = kind.partition(".")
        if topic == "workflow":
            self._workflow_event(record, verb, time, data)
        elif topic == "agent":
            parent = None
            self._agent_event(origin, verb, time, step, data)
        elif topic == "tool":
            self._tool_event(record, verb, time, step, data)
        elif topic == "approval":
            self._approval_event(origin, verb, time, data)
        elif kind.startswith(_OURS):
            self._own_event(record, kind, time, step, data)
        elif kind != "policy.evaluated" or not self._decide(step, data):
            conversation.event(origin, time, kind).extra = {"metadata": data}
        for operation in conversation.operations[known:]:  # steps run side by side, so the event says whose it is
            operation.parent_id = parent.id if parent else operation.parent_id
        conversation.ending = conversation.ending or ending
        conversation.tick(time)

    def _follow_chain(self, record: Record, kind: str, time: int | None, agent: Operation | None) -> None:
        """A break is a failed operation at its event's place."""
        event, origin = record.value, record.origin
        chain = self._chains.get(origin.file) or self._chains.setdefault(origin.file, Chain())
        if (found := chain.follow(event)) is None:
            return
        operation = self._conversation.event(origin, time, f"broken chain at {kind}")
        operation.parent_id = agent.id if agent else operation.parent_id
        operation.extra = {"metadata": {key: event[key] for key in ("id", "type", "integrity") if key in event}}
        self._conversation.fail(operation, f"Line {origin.line}: {found.what}.", found.code)
        wanted = event["integrity"]["prev"] if found is HEADLESS else None
        self._breaks.append((operation, Damage(DamageKind.BROKEN_CHAIN, origin, found.what), wanted))

    def _workflow_event(self, record: Record, verb: str, time: int | None, data: dict[str, Any]) -> None:
        conversation, workflow, event = self._conversation, self._workflow, record.value
        _measure(workflow, data)
        if verb == "started":
            workflow.name, workflow.arguments = (
                text(dig(event, "workflow", "name")) or "workflow",
                data.get("inputs", UNSET),
            )
            workflow.extra = {
                "metadata": {key: event[key] for key in ("workflow", "environment", "actor") if key in event}
            }
        elif verb == "failed":
            reason = text(data.get("reason"))
            conversation.stop(record.origin, time, "limit" if reason == "budgetExceeded" else "error", None, reason)
        elif verb in ("completed", "cancelled"):
            last = conversation.event(record.origin, time, f"workflow.{verb}")
            conversation.end("completed" if verb == "completed" else "interrupted", last)

    def _agent_event(self, origin: Origin, verb: str, time: int | None, step: str | None, data: dict[str, Any]) -> None:
        if verb == "started" or step not in self._agents:
            agent = self._agents[step] = self._conversation.event(origin, time, text(data.get("agentId")) or "agent")
            agent.type, agent.status, agent.end = "agent", "unknown", None
            self._unheard.pop(step, None)
            agent.model, agent.provider = text(dig(data, "model", "name")), text(dig(data, "model", "provider"))
        if verb != "started":
            agent = self._agents.pop(step)
            self._responses.pop(step, None)
            agent.status, agent.end = "ok", time
            _measure(agent, data)
            if verb == "failed" or data.get("status") == "failed":
                self._conversation.fail(agent, data.get("reason"))

    def _own_event(self, record: Record, kind: str, time: int | None, step: str | None, data: dict[str, Any]) -> None:
        conversation, origin = self._conversation, record.origin
        if kind == MODEL_STARTED:
            response = self._responses[step] = conversation.respond(origin, time, text(dig(data, "model", "name")))
            response.status, response.start, response.end = "unknown", time, None
            response.provider, response.instructions = (
                text(dig(data, "model", "provider")),
                text(data.get("instructions")),
            )
            heard = self._unheard.pop(step, []) + ([Said("user", said)] if (said := text(data.get("prompt"))) else [])
            response.messages = Heard(heard) if heard else None
        elif kind == MODEL_FINISHED and step in self._responses:
            self._finish(self._responses[step], time, data)
        elif kind == BAD_CALL:
            call = self._call(record, time, step, text(data.get("action")) or "unknown")
            call.end, call.garbled = time, True
            conversation.fail(call, data.get("error"))
        elif kind == STEP_FINISHED and data.get("status") != "succeeded":
            event = conversation.event(origin, time, f"step {step} {text(data.get('status'))}")
            event.extra = {"metadata": data}

    def _finish(self, response: Operation, time: int | None, data: dict[str, Any]) -> None:
        response.status, response.end = "ok", time
        response.finish_reason = _FINISH_REASONS.get(text(data.get("finishReason")))
        if content := data.get("content"):  # a digest, unless the payload is full
            response.result = Reply([text(content) or text(dig(content, "digest"))])
        if usage := mapping(data.get("usage")):
            tokens = (count(usage.get(f"{kind}Tokens")) for kind in ("input", "output", "cacheRead", "cacheWrite"))
            given, made, read, written = tokens
            response.usage = Usage(given, made, cache_read=read, cache_write=written)
            response.cost = _cost(usage)
        if data.get("outcome") == "error":
            self._conversation.fail(response, data.get("error"))

    def _call(self, record: Record, time: int | None, step: str | None, action: str) -> Operation:
        data, response = mapping(record.value.get("data")), self._responses.get(step)
        arguments = UNSET if data.get("arguments") is None else record.keep(_arguments)
        call = self._conversation.call(record.origin, time, response, text(record.value.get("id")), action, arguments)
        call.extra = {"metadata": {"stepId": step} | {key: data[key] for key in ("server", "decision") if key in data}}
        if response:
            self._unheard.setdefault(step, []).append(call)
        return call

    def _decide(self, step: str | None, data: dict[str, Any]) -> bool:
        if data.get("operation") == MODEL_CALL:  # one that is allowed speaks for itself
            return data.get("decision") == "allow"
        requests = self._requests.get((step, text(data.get("action")) or text(data.get("operation"))))
        while requests and requests.undecided:
            if (call := requests.undecided.popleft()).status == "unknown":
                call.decision = _DECISIONS.get(text(data.get("decision")))
                call.extra["metadata"]["evaluated"] = data.get("evaluated")
                if call.decision == "deny":
                    self._conversation.fail(call, None, declined=True)
                    requests.refused.append(call)
                return True
        return False

    def _tool_event(self, record: Record, verb: str, time: int | None, step: str | None, data: dict[str, Any]) -> None:
        conversation, action = self._conversation, text(data.get("action"))
        if action is None or verb not in ("requested", "executed", "denied"):
            self._warn(DamageKind.UNREADABLE_CALL, record.origin)
            return
        requests = self._requests.get((step, action)) or self._requests.setdefault((step, action), _Requests())
        call = None
        if verb == "denied" and requests.refused:
            call = requests.refused.popleft()
        elif verb != "requested":  # a call that ran though it was refused must not pass for declined
            call = requests.oldest() or (requests.refused.popleft() if requests.refused else None)
        call = call or self._call(record, time, step, action)
        if verb == "requested":
            requests.open.append(call)
            requests.undecided.append(call)
            self._by_event[call.call_id] = call, requests
        elif verb == "denied":
            reason, call.end = text(data.get("reason")), time
            call.decision = call.decision or ("require_approval" if reason == "approval" else "deny")
            conversation.fail(call, ": ".join(filter(None, (reason, text(data.get("policy"))))), declined=True)
        else:
            call.status, call.end, call.declined, call.error = "ok", time, False, None
            if time and (lasted := from_epoch(data.get("durationMs"), MILLISECOND)):
                call.start = max(time - lasted, 0)  # the request may have waited for an approval
            if data.get("result") is not None:
                call.result, call.exit_code = record.keep(_result), count(data.get("exitCode"))
            if data.get("outcome") == "error":
                conversation.fail(call, data.get("error") or text(data.get("result")))

    def _approval_event(self, origin: Origin, verb: str, time: int | None, data: dict[str, Any]) -> None:
        event = self._conversation.event(origin, time, f"approval.{verb}")
        event.extra = {"metadata": data}
        request_id = text(data.get("requestId"))
        if request_id is None or request_id not in self._by_event:
            return
        call, requests = self._by_event[request_id]
        call.decision = call.decision or "require_approval"
        if verb in ("rejected", "expired") and call.status == "unknown":
            call.end = time
            self._conversation.fail(call, f"approval {verb}", declined=True)
            requests.refused.append(call)


def _cost(usage: dict[str, Any]) -> Cost | None:
    whole, parts = dollars(usage.get("costUsd")), mapping(usage.get("costPartsUsd"))
    if whole is None or not parts:
        return whole
    given, read, written, made, fees = ((dollars(parts.get(name)) or Cost(0)).amount for name in COST_PARTS)
    return Cost(whole.amount, parts=(given, read, written, made, fees))


def _measure(operation: Operation, data: dict[str, Any]) -> None:
    usage = mapping(data.get("usage"))
    if (tokens := count(usage.get("tokens"))) is not None:
        operation.usage = Usage(total=tokens)
    if usage.get("costKnown") is not False:
        operation.cost = dollars(usage.get("costUsd"))
