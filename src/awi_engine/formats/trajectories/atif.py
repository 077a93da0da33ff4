"""ATIF, the Agent Trajectory Interchange Format, with its subagents' and continuations' files."""

import os
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.model import Later, Mark, Operation, Origin, Trace, Usage
from awi_engine.core.profiles import Profile
from awi_engine.core.times import parse_time
from awi_engine.formats.clock import is_unread
from awi_engine.formats.content import decoded, flatten
from awi_engine.formats.conversation import Conversation
from awi_engine.formats.family import Starters, family, missing_subagents
from awi_engine.formats.fields import content_id, count, dig, dollars, items, mapping, objects, text
from awi_engine.formats.finish import finish_reason
from awi_engine.formats.reader import Reader
from awi_engine.formats.stated import Stated, reconciled
from awi_engine.formats.toolset import tool_definitions
from awi_engine.formats.trajectories.atif_steps import answer, subagent_of, usage_of
from awi_engine.sources.records import Record

_COMPACTION = re.compile(r"summari[sz]|compact|condens", re.I)


class _Document(Struct, eq=False):
    value: dict[str, Any]
    origin: Origin

    @property
    def id(self) -> str | None:
        return text(self.value.get("trajectory_id")) or text(self.value.get("session_id"))

    def file(self, reference: Any) -> str | None:
        """The file that a reference names, if that lies in this document's own folder tree."""
        if not text(reference) or not reference.isprintable() or not os.path.isabs(self.origin.file):
            return None
        folder = os.path.dirname(self.origin.file)
        path = os.path.realpath(os.path.join(folder, reference))
        return path if path.startswith(os.path.join(folder, "")) and os.path.isfile(path) else None

    def files(self) -> set[str]:
        references = [self.value.get("continued_trajectory_ref")] + [
            reference.get("trajectory_path")
            for step in objects(self.value.get("steps"))
            if not step.get("is_copied_context")
            for result in objects(dig(step, "observation", "results"))
            for reference in _references(result)
        ]
        return set(filter(None, map(self.file, references)))


def _references(result: dict[str, Any]) -> list[dict[str, Any]]:
    recorded = result.get("subagent_trajectory_ref")
    return objects(recorded if type(recorded) is list else [recorded])


class AtifReader(Reader):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._documents: list[_Document] = []
        self._referenced: set[str] = set()
        self._traces: list[Trace] | None = None

    @staticmethod
    def recognises(value: Any) -> bool:
        return type(dig(value, "steps")) is list and "schema_version" in value and "agent" in value

    def add(self, record: Record) -> None:
        if type(dig(record.value, "steps")) is not list:
            self.warn(DamageKind.NOT_A_TRAJECTORY, record.origin)
            return
        self._documents.append(document := _Document(record.value, record.origin))
        self._referenced |= document.files() - {record.origin.file}
        self._traces = None

    def companions(self) -> Iterator[str]:
        return iter(self._referenced)

    def traces(self) -> list[Trace]:
        if self._traces is None:
            self._traces = self._build()
        return self._traces

    def _build(self) -> list[Trace]:
        by_file = {document.origin.file: document for document in self._documents}
        taken: set[_Document] = set()
        namesakes: dict[str | None, list[tuple[_Document, Trace]]] = {}
        for document in sorted(self._documents, key=lambda d: (d.origin.file in self._referenced, d.origin.file)):
            if document not in taken:
                namesakes.setdefault(document.id, []).append((document, _Run(by_file, taken).trace(document)))
        traces: dict[str, Trace] = {}
        for name, runs in namesakes.items():
            for document, trace in runs:  # some producers give every run one id
                trace.id = name if name and len(runs) == 1 else content_id(document.value)
                traces.setdefault(trace.id, trace)
        return list(traces.values())


class _Run:
    def __init__(self, by_file: dict[str, _Document], taken: set[_Document]) -> None:
        self._by_file, self._taken = by_file, taken
        self._damage: list[Damage] = []
        self._waiting: list[tuple[_Document, Conversation]] = []
        self._starters: Starters = {}
        self._sidechains: dict[str, Conversation] = {}  # subagents whose steps are among their parent's, by id
        self._callers: dict[str, tuple[Conversation, Operation]] = {}  # likewise
        self._instructions: dict[Conversation, str] = {}
        self._chain: list[_Document] = []  # the top document and those that go on from it

    def trace(self, top: _Document) -> Trace:
        root = self._open(top)
        for document, conversation in self._waiting:
            self._read(document, conversation)
        for agent_id, sidechain in self._sidechains.items():
            if agent_id in self._callers:
                self._starters[sidechain] = self._callers[agent_id]
        subagents = [*(conversation for _, conversation in self._waiting[1:]), *self._sidechains.values()]
        operations = family(root, subagents, self._starters)
        name, version = text(dig(top.value, "agent", "name")), text(dig(top.value, "agent", "version"))
        trace = Trace(
            "",
            operations,
            name=name,
            ordered=True,
            conversational=True,
            cwd=text(dig(top.value, "agent", "extra", "cwd")) or text(dig(top.value, "agent", "extra", "cwds", 0)),
            ending=root.ending,
            harness=" ".join(filter(None, (name, version))) or None,
            harness_known=str(top.value.get("schema_version")).startswith("ATIF-v1."),
            damage=self._damage + missing_subagents(operations),
        )
        return self._with_totals(trace)

    def _with_totals(self, trace: Trace) -> Trace:
        last = self._chain[-1]
        totals = mapping(last.value.get("final_metrics"))
        usage, cost = usage_of(totals, "total_"), dollars(totals.get("total_cost_usd") or None)
        # What a missing subagent spent is warned of as not counted, and is unknown to be in these totals.
        if not (usage or cost) or any(each.kind is DamageKind.MISSING_SUBAGENT for each in trace.damage):
            return trace
        checked = reconciled(trace, [Stated(last.origin, usage, cost.amount if cost else None)])
        for rest in checked.operations[len(trace.operations) :]:
            rest.model = rest.model or text(dig(last.value, "agent", "model_name"))
        # Writers differ on whether a document's totals cover the other documents of its run.
        partial = len(self._chain) + len(self._waiting) > 2
        return trace if partial and any(each.kind is DamageKind.ABOVE_STATED for each in checked.damage) else checked

    def _speaker(self, document: _Document, conversation: Conversation, step: Any) -> Conversation:
        if dig(step, "extra", "is_sidechain") is not True:
            return conversation
        agent_id = text(dig(step, "extra", "agent_id")) or "subagent"
        if agent_id not in self._sidechains:
            self._sidechains[agent_id] = Conversation()
            self._sidechains[agent_id].enclose(document.origin, None, "subagent", agent_id)
        return self._sidechains[agent_id]

    def _open(self, document: _Document) -> Conversation:
        conversation = Conversation()
        if self._waiting:
            name = text(dig(document.value, "agent", "name")) or "subagent"
            conversation.enclose(document.origin, None, name, document.id or name)
        self._taken.add(document)
        self._waiting.append((document, conversation))
        return conversation

    def _read(self, document: _Document, conversation: Conversation) -> None:
        while True:
            if conversation is self._waiting[0][1]:
                self._chain.append(document)
            inner = [
                _Document(value, document.origin) for value in objects(document.value.get("subagent_trajectories"))
            ]
            embedded = {child.id: child for child in inner}
            for step in items(document.value.get("steps")):
                speaker = self._speaker(document, conversation, step)
                for starter, reference in self._step(document, speaker, step):
                    starter.delegates = True
                    child = embedded.get(text(reference.get("trajectory_id")) or text(reference.get("session_id")))
                    child = child or self._by_file.get(document.file(reference.get("trajectory_path")) or "")
                    if child is not None and child not in self._taken:
                        self._starters[self._open(child)] = speaker, starter
            for child in inner:
                if child not in self._taken:
                    self._open(child)
            if not (sequel := document.value.get("continued_trajectory_ref")):
                return
            following = self._by_file.get(document.file(sequel) or "")
            if following is None:
                self._damage.append(Damage(DamageKind.MISSING_CONTINUATION, document.origin))
            if following is None or following in self._taken:
                return
            self._taken.add(document := following)

    def _step(self, document: _Document, conversation: Conversation, step: Any) -> list[tuple[Operation, Any]]:
        """Adds a step, and returns its references to subagents, each with what started it."""
        origin, source = document.origin, dig(step, "source")
        if source not in ("system", "user", "agent"):
            self._damage.append(Damage(DamageKind.UNREADABLE_MESSAGE, origin))
            return []
        if step.get("is_copied_context"):
            return []
        time, message = parse_time(step.get("timestamp")), flatten(step.get("message"))
        if is_unread(step.get("timestamp"), time):
            self._damage.append(Damage(DamageKind.UNREADABLE_TIME, origin))
        results = objects(dig(step, "observation", "results"))
        references = [reference for result in results for reference in _references(result)]
        if source == "agent":
            return self._act(document, conversation, step, time, results)
        if source == "user":
            starter = conversation.prompt(origin, time, message)
        elif references or dig(step, "extra", "context_management"):
            compacts = dig(step, "extra", "context_management") or _COMPACTION.search((text(message) or "")[:200])
            mark: Mark | None = "compaction" if compacts else None
            starter = conversation.event(origin, time, mark or "system", mark)
            starter.result = message
        else:
            conversation.tell("system", message)
            if text(message):
                self._instructions.setdefault(conversation, message)
            return []
        return [(starter, reference) for reference in references]

    def _act(
        self, document: _Document, conversation: Conversation, step: Any, time: int | None, results: list[Any]
    ) -> list[tuple[Operation, Any]]:
        origin = document.origin
        response = None if step.get("llm_call_count") == 0 else self._respond(document, conversation, step, time)
        calls = []
        recorded: Any = step.get("tool_calls") or []
        for entry in recorded if type(recorded) is list else [recorded]:
            if name := text(dig(entry, "function_name")):
                arguments, garbled = decoded(dig(entry, "arguments"))
                call = conversation.call(origin, time, response, text(dig(entry, "tool_call_id")), name, arguments)
                call.garbled, call.poll = garbled, dig(arguments, "keystrokes") == ""
                calls.append(call)
            else:
                self._damage.append(Damage(DamageKind.UNREADABLE_CALL, origin))
        if not calls and not results:
            conversation.end("completed", response)
        if 0 < len(results) < len(calls):
            self._damage.append(Damage(DamageKind.SHARED_RESULT, origin))
        started = []
        for answered, result in zip(_answered(conversation, calls, results), results, strict=True):
            if answered is None:
                answered = conversation.hosted(origin, time, response, "unrecorded action", None)
            flagged = len(calls) == 1 and bool(dig(step, "extra", "tool_result_is_error"))
            answer(conversation, answered, result, text(dig(document.value, "agent", "name")), flagged)
            if agent_id := subagent_of(result):
                answered.delegates = True
                self._callers.setdefault(agent_id, (conversation, answered))
            started += [(answered, reference) for reference in _references(result)]
        return started

    def _respond(self, document: _Document, conversation: Conversation, step: Any, time: int | None) -> Operation:
        agent, metrics = mapping(document.value.get("agent")), mapping(step.get("metrics"))
        model = text(step.get("model_name")) or text(agent.get("model_name"))
        response = conversation.respond(document.origin, time, model)
        response.usage = usage_of(metrics)
        response.cost = dollars(metrics.get("cost_usd") or None)  # zero stands for withheld or unpriced
        if (calls := count(step.get("llm_call_count")) or 1) > 1:
            response.usage = response.usage or Usage()
            response.usage.calls = calls
        response.instructions = self._instructions.get(conversation)
        if agent.get("tool_definitions"):
            response.tool_definitions = Later(tool_definitions, (agent["tool_definitions"],))
        response.finish_reason = finish_reason(dig(step, "extra", "stop_reason") or dig(step, "extra", "finish_reason"))
        conversation.say(response, flatten(step.get("message")))
        if thought := text(step.get("reasoning_content")):
            conversation.say(response, thought, thought=True)
        return response


def _answered(conversation: Conversation, calls: list[Operation], results: list[Any]) -> list[Operation | None]:
    """Each result's call. Those that name none answer the last calls: a terminal's screen follows all keystrokes."""
    named = [text(result.get("source_call_id")) or "" for result in results]
    taken = set(named)
    free = [call for call in calls if call.call_id not in taken]
    return [conversation.calls.get(name) or (free.pop() if free else None) for name in reversed(named)][::-1]
