"""SWE-agent trajectories (`.traj`). They have no times, and usage only for the whole run."""

import re
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.jsontext import embedded
from awi_engine.core.model import Origin, Trace, Usage
from awi_engine.core.profiles import Profile
from awi_engine.formats.content import flatten
from awi_engine.formats.conversation import Conversation
from awi_engine.formats.fields import content_id, count, dig, dollars, items, mapping, objects, text
from awi_engine.formats.reader import Reader
from awi_engine.sources.records import Record

_PROGRAM = re.compile(r"\s*(?:\S*/)?([\w.+-]{1,64})(?:\s|\Z)", re.A)
# There is no error flag. These are what SWE-agent's own tools answer when they do nothing.
_REFUSED = re.compile(
    r"\s*(?:Your proposed edit has introduced|Your edit was not applied|No replacement was performed|No file open)"
)
_EDITS_OPEN_FILE = ("edit", "insert", "append")  # their commands name no file
_LIMIT = re.compile(r"cost|context|time|limit")


class SweAgentReader(Reader):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._traces: dict[str, Trace] = {}

    @staticmethod
    def recognises(value: Any) -> bool:
        return type(dig(value, "trajectory")) is list and "info" in value and "history" in value

    def traces(self) -> list[Trace]:
        return list(self._traces.values())

    def add(self, record: Record) -> None:
        run, origin = mapping(record.value), record.origin
        if type(run.get("trajectory")) is not list:
            self.warn(DamageKind.NOT_A_TRAJECTORY, origin)
            return
        info = mapping(run.get("info"))
        conversation = Conversation()
        agent = conversation.enclose(origin, None, "SWE-agent")
        agent.model = text(dig(embedded(run.get("replay_config")), "agent", "model", "name"))
        totals = mapping(info.get("model_stats"))
        sent, received = count(totals.get("tokens_sent")), count(totals.get("tokens_received"))
        if sent or received:  # a replayed demonstration records zeros
            agent.usage, agent.cost = Usage(sent, received), dollars(totals.get("instance_cost") or None)
        history = objects(run.get("history"))
        if task := next((entry for entry in history if entry.get("role") == "user" and not entry.get("is_demo")), None):
            conversation.prompt(origin, None, flatten(task.get("content")))
        states = [embedded(dig(step, "state")) for step in items(run["trajectory"])]
        cwd = text(dig(states, 0, "working_dir"))
        for place, step in enumerate(run["trajectory"]):
            here = text(dig(states, max(place - 1, 0), "working_dir"))  # a state is taken after its step
            self._step(conversation, origin, step, agent.model, None if here == cwd else here)
        system = next((text(flatten(entry.get("content"))) for entry in history if entry.get("role") == "system"), None)
        for operation in conversation.operations:
            operation.instructions = system if operation.type == "model" else None
        _finish(conversation, origin, text(info.get("exit_status")))
        trace_id = content_id([run["trajectory"], info])
        self._traces[trace_id] = Trace(
            trace_id,
            conversation.operations,
            name="SWE-agent",
            ordered=True,
            conversational=True,
            cwd=cwd,
            ending=conversation.ending,
            harness=f"SWE-agent {text(info.get('swe_agent_version')) or ''}".rstrip(),
        )

    def _step(self, conversation: Conversation, origin: Origin, step: Any, model: str | None, cwd: str | None) -> None:
        if type(action := dig(step, "action")) is not str:
            self.warn(DamageKind.UNREADABLE_CALL, origin)
            return
        response = conversation.respond(origin, None, model)
        conversation.say(response, text(step.get("thought")) or text(step.get("response")))
        program = _PROGRAM.match(action[:500])
        tool, arguments = program[1] if program else "bash", {"command": action}
        open_file = text(dig(embedded(step.get("state")), "open_file"))
        if tool in _EDITS_OPEN_FILE and open_file and open_file != "n/a":
            arguments["open_file"] = open_file
        call = conversation.call(origin, None, response, None, tool, arguments)
        call.cwd = cwd
        if "execution_time" in step:
            call.extra = {"metadata": {"execution_time": step["execution_time"]}}
        if "observation" in step:
            observation = step["observation"] or ""
            conversation.answer(call, None, observation)
            if _REFUSED.match(text(observation) or ""):
                conversation.fail(call, observation)


def _finish(conversation: Conversation, origin: Origin, status: str | None) -> None:
    """`submitted (exit_cost)` is a run that was cut off, whose work so far was handed in."""
    if status in ("submitted", "exit_command"):
        conversation.end("completed")
    elif status:
        conversation.stop(origin, None, "limit" if _LIMIT.search(status) else "error", status)
