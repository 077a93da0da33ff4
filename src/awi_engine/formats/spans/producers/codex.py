"""Codex, which traces its own functions: a thousand spans, of which a dozen are calls. Content is in log events."""

from typing import Any

from awi_engine.core.model import Failure, Operation, Trace, Usage
from awi_engine.formats.agents.codex.output import body_of, outcome_of
from awi_engine.formats.content import Said, decoded
from awi_engine.formats.fields import count, text
from awi_engine.formats.spans.dialects import dialect as ours
from awi_engine.formats.spans.dialects.payloads import recorded
from awi_engine.formats.spans.producers.producer import Producer, is_false, span_of
from awi_engine.formats.spans.span import Event, Span
from awi_engine.formats.stated import Stated, reconciled

_TURN, _REQUEST = "session_task.turn", "try_run_sampling_request"
_RESULT, _DECISION, _PROMPT = "codex.tool_result", "codex.tool_decision", "codex.user_prompt"
_DEEPEST = 64  # spans between a call and its turn


class Codex(Producer):
    name = "Codex"
    hint = "Codex sends arguments as log events: give its otel.exporter the same receiver as otel.trace_exporter."
    events = (_RESULT, _DECISION, _PROMPT)
    chatters = True

    def restated(self, span: Span) -> dict[str, Any]:
        get = span.attributes.get
        if get("call_id") and (tool := text(get("tool_name"))) and (span.name == tool or "aborted" in span.attributes):
            return {ours.KIND: ours.TOOL_CALL, ours.TOOL: tool, ours.CALL_ID: get("call_id")}
        if span.name == "handle_responses" and ours.INPUT in span.attributes:
            return {ours.KIND: ours.MODEL_CALL}
        return {ours.KIND: ours.AGENT_RUN, ours.AGENT: self.name} if span.name == _TURN else {}

    def relate(self, operations: list[Operation], logged: list[Event], trace: Trace) -> list[Operation]:
        by_id = {each.id: each for each in operations}
        kept = {each.id: each for each in operations if each.type != "generic" or each.failed or each.usage}
        shown = [each for each in operations if each.type != "generic" or each.failed or each.usage]
        told = [*(event for each in operations for event in span_of(each).events), *logged]
        facts: dict[str | None, dict[str, Any]] = {}
        for event in told:
            if event.attributes.get("event.name") in (_RESULT, _DECISION):
                facts.setdefault(text(event.attributes.get("call_id")), {}).update(event.attributes)
        turns: dict[str | None, list[Operation]] = {}
        for operation, above in [(each, _ancestors(each, by_id)) for each in shown]:
            if operation.type == "model":
                _place_request(operation, above)
                turn = next((each.id for each in above if span_of(each).name == _TURN), None)
                turns.setdefault(turn, []).append(operation)
            elif operation.type == "tool":
                _answer(operation, facts.get(operation.call_id or "", {}))
            operation.parent_id = next(
                (each.id for each in above if each.id in kept), [operation, *above][-1].parent_id
            )
        _add_prompt(shown, logged)
        return shown + [rest for each in shown if each.type == "agent" for rest in _rest(each, turns, trace)]


def _ancestors(operation: Operation, by_id: dict[str, Operation]) -> list[Operation]:
    above: list[Operation] = []
    while len(above) < _DEEPEST and (parent := by_id.get(operation.parent_id or "")):
        above.append(operation := parent)
    return above


def _place_request(call: Operation, above: list[Operation]) -> None:
    """Its own span only handles the response's last event."""
    call.model = next(filter(None, (text(span_of(each).attributes.get("model")) for each in above)), None)
    call.name = call.model or call.name
    call.start = next((each.start for each in above if each.name == _REQUEST), call.start)


def _answer(call: Operation, facts: dict[str, Any]) -> None:
    if "arguments" in facts:
        call.arguments, garbled = decoded(facts["arguments"])
        call.garbled = garbled and call.arguments.startswith("{")  # a patch or a script is plain text
    call.declined = span_of(call).attributes.get("aborted") is True or facts.get("decision") in ("denied", "abort")
    failed = is_false(facts.get("success"))
    if output := text(facts.get("output")):
        outcome = outcome_of(output)
        call.result, call.exit_code = body_of(output, outcome.start, outcome.wrapped), outcome.exit_code
        failed, call.declined = failed or outcome.failed, call.declined or outcome.declined
    elif call.tool in ("exec_command", "write_stdin") and not call.failed:
        call.status = "unknown"  # it is a success that the command ran, whatever its exit code
    if failed or call.declined:
        call.status, call.error = "error", Failure(None, text(call.result))
    call.poll = call.tool == "write_stdin" and type(call.arguments) is dict and not call.arguments.get("chars")


def _add_prompt(shown: list[Operation], logged: list[Event]) -> None:
    prompt = next((text(event.attributes.get("prompt")) for event in logged if event.name == _PROMPT), None)
    turn = min((each for each in shown if each.type == "agent"), key=lambda each: each.start or 0, default=None)
    if turn and prompt and recorded(prompt):
        turn.messages = Said("user", prompt)


def _rest(turn: Operation, turns: dict[str | None, list[Operation]], trace: Trace) -> list[Operation]:
    """What a turn's own totals hold beyond its calls."""
    attributes, calls = span_of(turn).attributes, turns.get(turn.id, [])
    given, output, read, written = (
        count(attributes.get(f"codex.turn.token_usage.{kind}_tokens"))
        for kind in ("input", "output", "cached_input", "cache_write_input")
    )
    if not given:
        return []
    checked = reconciled(Trace(trace.id, calls), [Stated(turn.origin, Usage(given, output, None, read, written))])
    trace.damage += checked.damage
    for rest in checked.operations[len(calls) :]:
        rest.id, rest.parent_id = rest.id + turn.id, turn.id
        rest.model = rest.model or text(attributes.get("model"))
    return checked.operations[len(calls) :]


PRODUCER = Codex()
