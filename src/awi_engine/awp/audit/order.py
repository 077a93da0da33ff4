"""Causal order within one execution: its start and end, and each request, decision, approval and outcome."""

from collections import OrderedDict, defaultdict, deque
from typing import Any, Literal

from awi_engine.awp.audit.envelope import time_of
from awi_engine.awp.audit.log import ORDER, Place
from awi_engine.awp.audit.shapes import Diagnostic, Severity
from awi_engine.formats.fields import count, dig, mapping, text

ENDINGS = ("workflow.completed", "workflow.failed", "workflow.cancelled")
_State = Literal["free", "held", "refused"]
_Key = tuple[str | None, str | None]  # step and action
_RAN_THOUGH = {
    "held": "the action ran before it had the approvals that it needed",
    "refused": "the action ran though it had been denied, or its approval rejected or left to expire",
}


class _Request:
    def __init__(self, key: _Key, place: Place) -> None:
        self.key, self.place = key, place
        self.state: _State | None = None  # None once it has an outcome
        self.gated = False  # an approval event has answered it


class _Approval:
    def __init__(self, request: _Request | None, needed: int) -> None:
        self.request, self.needed = request, needed
        self.approvers: set[str] = set()


class Order:
    """Nothing ties an outcome to its request. Of one step's requests for one action, the oldest that fits is taken."""

    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        self.ending: str | None = None
        self.undecided_approvals: set[str | None] = set()
        self._diagnostics = diagnostics
        self._last: Place | None = None
        self._time: int | None = None
        self._overran = False
        self._pools: defaultdict[tuple[_Key, _State], OrderedDict[_Request, None]] = defaultdict(OrderedDict)
        self._unevaluated: defaultdict[_Key, deque[_Request]] = defaultdict(deque)
        self._by_id: dict[str | None, _Request] = {}
        self._approvals: dict[str | None, _Approval] = {}

    def add(self, event: dict[str, Any], place: Place) -> None:
        kind, data = text(event.get("type")) or "", mapping(event.get("data"))
        self._frame(kind, time_of(event), place)
        key = text(event.get("stepId")), text(data.get("action")) or text(data.get("operation"))
        if kind == "tool.requested":
            request = self._by_id[text(event.get("id"))] = _Request(key, place)
            self._move(request, "free")
            self._unevaluated[key].append(request)
        elif kind == "policy.evaluated":
            self._evaluate(key, data.get("decision"))
        elif kind in ("tool.executed", "tool.denied"):
            self._answer(kind, key, place)
        elif kind == "approval.requested":
            self._ask(key, data)
        elif kind in ("approval.granted", "approval.rejected", "approval.expired"):
            self._decide(kind, event, place)

    def finish(self) -> None:
        for pool in self._pools.values():
            for request in pool:
                if not request.gated:
                    self._fault(request.place, "tool.requested has no tool.executed, tool.denied or approval after it")
        if self.ending is None and self._last is not None:
            self._fault(self._last, "the execution has no closing event: the log was cut short, or it is still running")

    def _fault(self, place: Place, message: str, severity: Severity = "error") -> None:
        self._diagnostics.append(place.diagnostic(ORDER, message, severity))

    def _frame(self, kind: str, time: int | None, place: Place) -> None:
        if self._last is None and kind != "workflow.started":
            self._fault(place, "the execution's first event is not workflow.started")
        elif self._last is not None and kind == "workflow.started":
            self._fault(place, "workflow.started is not the execution's first event")
        if self.ending and not self._overran:
            self._overran = True
            self._fault(place, f"events go on after {self.ending}")
        if time is not None and self._time is not None and time < self._time:  # clocks do get set back
            self._fault(place, "the event's time is earlier than that of the one before it", "warning")
        self._last, self._time = place, time
        self.ending = self.ending or (kind if kind in ENDINGS else None)

    def _move(self, request: _Request, state: _State | None) -> None:
        if request.state:
            del self._pools[request.key, request.state][request]
        if state:
            self._pools[request.key, state][request] = None
        request.state = state

    def _oldest(self, key: _Key, *states: _State) -> _Request | None:
        return next((request for state in states for request in self._pools[key, state]), None)

    def _evaluate(self, key: _Key, decision: Any) -> None:
        waiting = self._unevaluated[key]
        while waiting:
            if (request := waiting.popleft()).state == "free" and not request.gated:
                if decision in ("deny", "requireApproval"):
                    self._move(request, "refused" if decision == "deny" else "held")
                return

    def _answer(self, kind: str, key: _Key, place: Place) -> None:
        ran = kind == "tool.executed"
        request = self._oldest(key, "free", "held", "refused") if ran else self._oldest(key, "refused", "held", "free")
        if request is None:
            self._fault(place, f"{kind} has no tool.requested before it")
            return
        if ran and request.state in _RAN_THOUGH:
            self._fault(place, _RAN_THOUGH[request.state])
        self._move(request, None)

    def _ask(self, key: _Key, data: dict[str, Any]) -> None:
        request_id = text(data.get("requestId"))
        ungated = (each for state in ("held", "free") for each in self._pools[key, state] if not each.gated)
        request = self._by_id.get(request_id) or next(ungated, None)  # none for an approval step
        self._approvals[request_id] = _Approval(request, count(data.get("minApprovals")) or 1)
        self.undecided_approvals.add(request_id)
        if request and request.state:
            request.gated = True
            self._move(request, "refused" if request.state == "refused" else "held")

    def _decide(self, kind: str, event: dict[str, Any], place: Place) -> None:
        request_id = text(dig(event, "data", "requestId"))
        if (approval := self._approvals.get(request_id)) is None:
            self._fault(place, f"{kind} has no approval.requested before it")
            return
        granted = kind == "approval.granted"
        if granted:
            if "agent" in (dig(event, "actor", "type"), dig(event, "data", "approver", "type")):
                self._fault(place, "an agent granted the approval, which only a human may")
            approval.approvers.add(repr(dig(event, "data", "approver") or event.get("actor")))
            if len(approval.approvers) < approval.needed:
                return
        self.undecided_approvals.discard(request_id)
        if (request := approval.request) and request.state in ("held", "free"):
            self._move(request, "free" if granted else "refused")
