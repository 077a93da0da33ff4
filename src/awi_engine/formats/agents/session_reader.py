"""Makes a trace of each session's transcripts: its own, and its subagents'."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Generic, TypeVar

from msgspec.structs import replace

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.model import Operation, Origin, Trace, resolve
from awi_engine.core.profiles import Profile
from awi_engine.formats import AGENTS
from awi_engine.formats.agents.transcript import Totals, Transcript, added
from awi_engine.formats.family import Starters, family, missing_subagents
from awi_engine.formats.fields import content_id, dig, text
from awi_engine.formats.reader import LogReader
from awi_engine.formats.stated import Stated, reconciled
from awi_engine.sources.records import Record

T = TypeVar("T", bound=Transcript)
_SAFE_NAME = re.compile(r"[\w-]{1,128}", re.A)


class SessionReader(LogReader, Generic[T]):
    """By default a file is one transcript."""

    agent: ClassVar[str]  # a key of `AGENTS`
    opens_once: ClassVar[bool] = False  # so where the same first line comes again, a copy of the log begins
    transcript: type[T]

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self.files: dict[str, T] = {}  # the latest of each
        self._earlier: list[T] = []
        self._fresh: list[Damage] = []

    @staticmethod
    def opens_session(line: dict[str, Any]) -> str | None:
        """The id of the session whose first line this is. Logs that were put end to end are told apart by it."""
        return None

    def add_line(self, record: Record) -> None:
        file = record.origin.file
        transcript = self.files.get(file)
        opened = self.opens_session(record.value)
        if opened and transcript and transcript.id and (self.opens_once or opened != transcript.id):
            self._earlier.append(transcript)
            transcript = None
        if transcript is None:
            transcript = self.files[file] = self.transcript(self.warn)
        transcript.add(record)

    def transcripts(self) -> Iterable[Transcript]:
        return [each for top in (*self._earlier, *self.files.values()) for each in (top, *top.subagents.values())]

    def warn_afresh(self, kind: DamageKind, origin: Origin) -> None:
        """For a reader whose `transcripts` builds them anew each time, and so finds the same faults again."""
        self._fresh.append(Damage(kind, origin))

    def traces(self) -> list[Trace]:
        self._fresh = []
        distinct = _distinct(self.transcripts())
        starters = _starters(distinct)
        children: dict[Transcript | None, list[Transcript]] = {}
        for transcript in distinct.values():
            parent = starters[transcript][0] if transcript in starters else distinct.get(transcript.parent_id or "")
            children.setdefault(parent if isinstance(parent, Transcript) else None, []).append(transcript)
        ids = {transcript: key for key, transcript in distinct.items()}
        traces = []
        for root in [*children.get(None, ()), *distinct.values()]:  # the rest claim to descend from each other
            if root_id := ids.pop(root, None):
                members = [root]
                for member in members:
                    members += [child for child in children.get(member, ()) if ids.pop(child, None)]
                traces.append(self._trace(root_id, members, starters))
        return traces

    def _trace(self, trace_id: str, members: list[Transcript], starters: Starters) -> Trace:
        root, *subagents = members
        operations = family(root, subagents, starters)
        agent = root.writer or self.agent
        name = AGENTS[agent].name
        trace = Trace(
            trace_id,
            operations,
            name=root.name or name,
            ordered=True,
            conversational=True,
            cwd=root.cwd,
            ending=root.ending,
            harness=f"{name} {root.version or ''}".strip(),
            metadata=root.metadata or None,
            damage=self._fresh + missing_subagents(operations),
            agent=root.writer,
        )
        if not (totals := _totals(members)) or not totals.by_model:
            return trace
        trace = _checked(trace, totals)
        if not totals.with_subagents and not all(each.totals or _is_metered(each) for each in members):
            trace.totalled = False
        if totals.with_subagents and trace.totalled:
            trace.damage = [
                replace(each, kind=DamageKind.SUBAGENT_IN_TOTALS) if each.kind is DamageKind.MISSING_SUBAGENT else each
                for each in trace.damage
            ]
        return trace


def _totals(members: list[Transcript]) -> Totals | None:
    """Where each member states its own, the calls of one that does not stand in for them."""
    first = members[0].totals
    if first is None or first.with_subagents:
        return first
    whole = replace(first, by_model={})
    for member in members:
        own = ((each.model, each.usage) for each in member.operations)
        for model, usage in member.totals.by_model.items() if member.totals else own:
            whole.add(model, usage)
    return whole


def _is_metered(transcript: Transcript) -> bool:
    return all(each.usage for each in transcript.operations if each.type == "model")


def _checked(trace: Trace, totals: Totals) -> Trace:
    """Compares model by model where the calls and the totals name them alike."""
    by_model = totals.by_model
    if any(each.model not in by_model for each in trace.operations if each.usage or each.type == "model"):
        by_model = {None: added(list(by_model.values()))}
    statements = [
        Stated(totals.origin, usage, model=model, until=totals.until, explained=totals.explained)
        for model, usage in by_model.items()
    ]
    return reconciled(trace, statements)


def beside(file: str, *steps: str) -> Iterator[str]:
    """The file at `steps` from the folder of `file`, if it is there."""
    path = os.path.join(os.path.dirname(file), *steps)
    if os.path.isabs(file) and os.path.isfile(path):
        yield path


def inside(folder: str, ending: str) -> list[str]:
    """The files of a folder that may not be there."""
    try:
        return [entry.path for entry in os.scandir(folder) if entry.name.endswith(ending) and entry.is_file()]
    except (OSError, ValueError):
        return []


def is_safe_name(recorded: str | None) -> bool:
    """A recorded id must not lead out of a folder."""
    return _SAFE_NAME.fullmatch(recorded or "") is not None


def _distinct(transcripts: Iterable[Transcript]) -> dict[str, Transcript]:
    """By id. A copy that only lacks the end of another is left out; one that differs gets an id of its own."""
    distinct: dict[str, Transcript] = {}
    for transcript in sorted(transcripts, key=_longest_first):
        key = transcript.id or content_id(_outline(transcript.operations[:2]))
        if (longer := distinct.get(key)) is not None:
            outline = _outline(transcript.operations)
            if outline == _outline(longer.operations[: len(outline)]):
                continue
            key = f"{key} {content_id(outline)}"
        distinct[key] = transcript
    return dict(sorted(distinct.items(), key=lambda item: (_start(item[1]), item[0])))


def _longest_first(transcript: Transcript) -> tuple[int, int, str]:
    operations = transcript.operations
    return -len(operations), -(transcript.clock or 0), operations[0].origin.file if operations else ""


def _start(transcript: Transcript) -> int:
    return (transcript.operations[0].start or 0) if transcript.operations else 0


def _outline(operations: list[Operation]) -> list[Any]:
    return [
        [each.name, each.call_id, resolve(each.arguments) or None, resolve(each.messages) if each.mark else None]
        for each in operations
    ]


def _starters(transcripts: dict[str, Transcript]) -> Starters:
    """Links by recorded id. A subagent that is still running, or was interrupted, may be known only by its task."""
    starters: Starters = {}
    for parent in transcripts.values():
        for child_id, call in parent.started.items():
            if (child := transcripts.get(child_id)) and child.agent and child is not parent:
                starters.setdefault(child, (parent, call))
    taken = {id(call) for _, call in starters.values()}
    by_task: dict[Transcript, dict[str, list[Operation]]] = {}
    for child in transcripts.values():
        above = transcripts.get(child.parent_id or "")
        if child in starters or not child.agent or above is None or above is child:
            continue
        if (asking := above.calls.get(child.asked_by or "")) is None:
            if above not in by_task:
                by_task[above] = _open_tasks(above, taken)
            same = by_task[above].get((text(dig(resolve(child.agent.messages), 0, "content")) or "").strip())
            asking = same.pop() if same else None
        if asking is not None:
            starters[child] = above, asking
    for child_thread, (_, call) in starters.items():
        call.delegates = True
        if child_thread.agent and child_thread.agent.name == "subagent":
            child_thread.agent.name = _argument(call, "subagent_type", "agent_name", "agent") or "subagent"
    return starters


def _open_tasks(parent: Transcript, taken: set[int]) -> dict[str, list[Operation]]:
    tasks: dict[str, list[Operation]] = {}
    for call in reversed(parent.operations):
        if call.delegates and id(call) not in taken and (task := _argument(call, "prompt", "task", "message")):
            tasks.setdefault(task.strip(), []).append(call)
    return tasks


def _argument(call: Operation, *keys: str) -> str | None:
    arguments = resolve(call.arguments)
    return next(filter(None, (text(dig(arguments, key)) for key in keys)), None)
