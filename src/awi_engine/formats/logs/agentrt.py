"""agentrt's event log, as its JSONL observer or `agentrt -json events` writes it."""

from typing import Any

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.model import UNSET, Decision, Operation, Origin, Trace, Usage, resolve
from awi_engine.core.profiles import Profile
from awi_engine.core.times import parse_time
from awi_engine.formats.clock import is_unread
from awi_engine.formats.conversation import Conversation
from awi_engine.formats.fields import count, dig, dollars, mapping, text
from awi_engine.formats.reader import LogReader
from awi_engine.sources.records import Line, Record

_DECISIONS: dict[str | None, Decision] = {
    "allow": "allow",
    "require_approval": "require_approval",
    "deny": "deny",
    "abort": "deny",
}
_NOTICES = ("limit.exceeded", "loop.detected", "lease.taken_over", "run.resumed", "step.interrupted")


def _event(line: Any) -> Any:
    return line


def _arguments(line: Any) -> Any:
    return line["payload"]["args"]


class AgentrtReader(LogReader):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._events: dict[str, dict[int, tuple[Any, Origin, Line | None]]] = {}  # by run and `seq`
        self._runs: dict[str, _Run] = {}  # those whose events came in order

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        return line.keys() >= {"seq", "run_id", "at", "type"}

    def add_line(self, record: Record) -> None:
        line = record.value
        run_id, seq = text(line.get("run_id")), count(line.get("seq"))
        if run_id is None or seq is None or not text(line.get("type")):
            if "payload" in line or "run_id" in line:
                self.warn(DamageKind.UNPLACED_EVENT, record.origin)
            return
        if run_id not in self._events:
            self._events[run_id], self._runs[run_id] = {}, _Run(record.origin)
        events = self._events[run_id]
        if seq not in events:  # pages of an export can overlap
            events[seq] = record.keep(_event), record.origin, record.line
            if (run := self._runs.get(run_id)) and run.seq < seq:
                run.add(record, seq)
            else:
                self._runs.pop(run_id, None)

    def traces(self) -> list[Trace]:
        for run_id in self._events.keys() - self._runs.keys():
            events = self._events[run_id]
            run = self._runs[run_id] = _Run(events[min(events)][1])
            for seq in sorted(events):
                event, origin, line = events[seq]
                run.add(Record(resolve(event), origin, line), seq)
        return [run.trace(run_id) for run_id, run in self._runs.items()]


class _Run:
    def __init__(self, origin: Origin) -> None:
        self.seq = -1
        self._conversation = Conversation()
        self._agent = self._conversation.enclose(origin, None, "run")
        self._damage: list[Damage] = []
        self._attempts: dict[str, Operation] = {}
        self._responses: dict[str | None, Operation] = {}  # by step
        self._calls: dict[str | None, Operation] = {}  # by step
        self._approvals: dict[str | None, tuple[Operation, Operation | None]] = {}

    def trace(self, run_id: str) -> Trace:
        conversation = self._conversation
        trace = Trace(run_id, list(conversation.operations), "agentrt", ordered=True, ending=conversation.ending)
        trace.harness, trace.damage = "agentrt", list(self._damage)
        return trace

    def add(self, record: Record, seq: int) -> None:
        line, origin, conversation = record.value, record.origin, self._conversation
        kind, step, time = line["type"], text(line.get("step_id")), parse_time(line.get("at"))
        if is_unread(line.get("at"), time):
            self._damage.append(Damage(DamageKind.UNREADABLE_TIME, origin))
        payload = mapping(line.get("payload"))
        self.seq = seq
        if line.get("invalid_payload") or line.get("truncated") or payload.get("truncated") is True:
            self._garbled(record, kind, step, time)
        elif kind == "run.created":
            self._agent.messages = conversation.tell("user", payload.get("goal"))
            self._agent.extra = {"metadata": {"limits": payload["limits"]}} if "limits" in payload else None
        elif kind == "run.finished":
            self._finish(origin, time, payload)
        elif kind.startswith("model."):
            self._model(origin, time, step, kind, payload)
        elif kind.startswith("approval."):
            self._approval(origin, time, step, kind, payload)
        elif kind in _NOTICES:
            conversation.event(origin, time, kind).extra = {"metadata": payload}
        elif kind.startswith("step."):
            self._step(record, time, step, kind, payload)
        conversation.tick(time)

    def _garbled(self, record: Record, kind: str, step: str | None, time: int | None) -> None:
        recorded = record.value.get("payload")
        if kind == "step.tool_started" and step not in self._calls:
            operation = self._call(record, time, step, {})
        else:
            operation = self._conversation.event(record.origin, time, kind)
        operation.arguments, operation.garbled, operation.status = recorded, True, "unknown"
        self._damage.append(Damage(DamageKind.CUT_PAYLOAD, record.origin))

    def _model(self, origin: Origin, time: int | None, step: str | None, kind: str, payload: dict[str, Any]) -> None:
        key = f"{step} {payload.get('call_id')} {payload.get('attempt')}"
        if (response := self._attempts.pop(key, None)) is None:
            response = self._responses[step] = self._conversation.respond(origin, time, text(payload.get("model")))
        if kind == "model.dispatched":
            response.status, response.start, response.end = "unknown", time, None
            self._attempts[key] = response
            return
        response.status, response.end = "ok", time
        if kind == "model.failed":
            response.result = UNSET
            self._responses.pop(step, None)
            self._conversation.fail(response, payload.get("error"))
        given, output, cached = (
            count(dig(payload, "usage", f"{name}_tokens")) for name in ("input", "output", "cached_input")
        )
        if given or output:  # an ambiguous call's counts are the runtime's guess
            response.usage = Usage(given, output, None, cached, at_least=payload.get("status") == "ambiguous")
        if micros := count(payload.get("cost_micros")):  # zero may mean that the model has no price
            response.cost = dollars(micros / 10**6)

    def _call(self, record: Record, time: int | None, step: str | None, payload: dict[str, Any]) -> Operation:
        name = text(payload.get("tool"))
        arguments = UNSET if payload.get("args") is None else record.keep(_arguments)
        response = self._responses.get(step)
        call = self._calls[step] = self._conversation.call(
            record.origin, time, response, step, name or "tool", arguments
        )
        call.unnamed = name is None
        if payload.get("invalid_args"):
            call.arguments, call.garbled = text(payload["invalid_args"]) or arguments, True
        return call

    def _step(self, record: Record, time: int | None, step: str | None, kind: str, payload: dict[str, Any]) -> None:
        conversation, call = self._conversation, self._calls.get(step)
        if kind == "step.decided":
            if payload.get("kind") == "tool_call":
                self._call(record, time, step, payload)
            if response := self._responses.get(step):
                conversation.say(response, payload.get("message") or payload.get("reason"))
            if payload.get("kind") == "complete":
                self._agent.result = payload.get("result", UNSET)
        elif kind == "step.tool_started":
            # The tool's own time lies between its two events: `duration_ms` counts from the start of the step.
            (call if call and call.status == "unknown" else self._call(record, time, step, payload)).start = time
        elif kind == "step.failed":
            cause, detail = text(payload.get("observation")), payload.get("detail")
            if call is None:
                conversation.fail(conversation.event(record.origin, time, "step failed"), detail, cause)
            elif call.status != "error":  # a tool's failure is told twice
                call.end = time
                conversation.fail(call, detail, declined=cause in ("policy_denied", "interrupted"))
        elif kind in ("step.policy", "step.tool_finished") and call is None:
            self._damage.append(Damage(DamageKind.STRAY_RESULT, record.origin))
        elif kind == "step.policy" and call:
            decision = _DECISIONS.get(text(payload.get("outcome")))
            if call.decision is None or decision == "deny":  # it is asked again on resuming
                call.decision = decision
            call.extra = {"metadata": {"policy": payload}}
            if decision == "deny":
                call.end = time
                conversation.fail(call, payload.get("reason"), declined=True)
        elif kind == "step.tool_finished" and call:
            facts = mapping(payload.get("observation")) | payload
            conversation.answer(
                call, time, {key: facts[key] for key in ("summary", "content_hash") if key in facts} or UNSET
            )
            if error := facts.get("error"):
                conversation.fail(call, error)

    def _approval(self, origin: Origin, time: int | None, step: str | None, kind: str, payload: dict[str, Any]) -> None:
        key = text(payload.get("approval_id"))
        if key not in self._approvals:
            self._approvals[key] = self._conversation.event(origin, time, "approval"), self._calls.get(step)
        approval, call = self._approvals[key]
        if kind == "approval.requested":
            approval.status, approval.end, approval.arguments = "unknown", None, payload
            return
        approval.status, approval.end, approval.result = "ok", time, payload
        if call and (status := payload.get("status")) in ("rejected", "expired"):
            call.end = time
            self._conversation.fail(call, text(payload.get("note")) or f"approval {status}", declined=True)

    def _finish(self, origin: Origin, time: int | None, payload: dict[str, Any]) -> None:
        conversation, reason = self._conversation, text(payload.get("reason")) or ""
        if payload.get("status") == "COMPLETED":
            conversation.end("completed")
        elif reason in ("operator_cancelled", "approval_rejected") or payload.get("status") == "CANCELLED":
            conversation.interrupt(origin, time)
        else:
            detail = text(payload.get("detail"))
            conversation.stop(origin, time, "limit" if reason.startswith("limit_") else "error", reason or None, detail)
