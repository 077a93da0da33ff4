"""Finds the rollouts of a thread's subagents, and makes one trace of each family."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec.structs import replace

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.jsontext import dump
from awi_engine.core.model import Origin, Trace, Usage, resolve
from awi_engine.core.profiles import Profile
from awi_engine.core.times import SECOND
from awi_engine.formats.agents.codex.folders import children_in
from awi_engine.formats.agents.codex.lines import item_of, parent_of
from awi_engine.formats.agents.codex.rollout import Rollout
from awi_engine.formats.family import Starters, family, missing_subagents
from awi_engine.formats.fields import content_id, dig, mapping, text
from awi_engine.formats.reader import LogReader
from awi_engine.formats.stated import Stated, reconciled
from awi_engine.sources.peek import peek
from awi_engine.sources.records import Record

_ENVELOPES = ("session_meta", "response_item", "turn_context", "event_msg")
_LAST_SECOND = 2**33


def _folders(file: str, rollout: Rollout) -> set[str]:
    """Codex files a rollout under the local date of its start, so a subagent's may lie in a later day's folder."""
    folder = os.path.dirname(file)
    top, *date = folder.rsplit(os.sep, 3)
    folders = {folder}
    if len(date) == 3 and all(map(str.isdigit, date)):
        for call, _ in rollout.calls.spawns:
            if call.start and 0 < call.start // SECOND < _LAST_SECOND:
                moment = datetime.fromtimestamp(call.start // SECOND, UTC)
                days = (moment + timedelta(hours=hours) for hours in (-12, 0, 14))
                folders.update(os.path.join(top, f"{day:%Y}", f"{day:%m}", f"{day:%d}") for day in days)
    return folders


class CodexReader(LogReader):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._rollouts: dict[str, Rollout] = {}  # by file
        self._fallback_ids: dict[str, str] = {}

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        if "payload" in line:
            return line.get("type") in _ENVELOPES and type(line["payload"]) is dict
        return line.get("record_type") == "state" or (line.keys() >= {"id", "timestamp", "instructions"})

    @staticmethod
    def is_subagent(file: str) -> bool:
        header = item_of(mapping(next(peek(file), None)))
        return bool(parent_of(header)) or "subagent" in mapping(dig(header, "source"))

    @staticmethod
    def project_of(path: str) -> str | None:
        return text(dig(next(peek(path), None), "payload", "cwd"))

    def add_line(self, record: Record) -> None:
        file = record.origin.file
        if (rollout := self._rollouts.get(file)) is None:
            rollout = self._rollouts[file] = Rollout(file, self.warn)
        rollout.add(record)
        if rollout.id is None and file not in self._fallback_ids:
            self._fallback_ids[file] = content_id(record.value)

    def companions(self) -> Iterator[str]:
        for file, rollout in self._rollouts.items():
            if not rollout.calls.spawns or not os.path.isabs(file):
                continue
            spawned = {child for _, child in rollout.calls.spawns if child}
            for folder in _folders(file, rollout):
                yield from children_in(folder, rollout.id, spawned)

    def traces(self) -> list[Trace]:
        threads: dict[str, Rollout] = {}
        namesakes: dict[str, Rollout] = {}
        for file, rollout in sorted(self._rollouts.items(), key=lambda item: (-item[1].records, item[0])):
            own = rollout.id or self._fallback_ids[file]
            longer = threads.setdefault(own, rollout)
            if longer is not rollout and (more := _deeds(rollout) - _deeds(longer)):  # else it is only a copy
                namesakes.setdefault(f"{own}#{content_id(sorted(more))[:8]}", rollout)
        threads |= namesakes
        spawned_by = {child: own for own, rollout in threads.items() for _, child in rollout.calls.spawns}
        children: dict[str | None, list[str]] = {}
        for own in sorted(threads):
            parent = parent_of(threads[own].header) or spawned_by.get(own)
            children.setdefault(parent if parent in threads else None, []).append(own)
        traces = []
        placed: set[str] = set()
        for top in [*children.get(None, ()), *sorted(threads)]:  # the rest claim to descend from each other
            if top not in placed:
                traces.append(_trace(top, threads, children, placed))
        for trace in traces:
            if trace.id in namesakes:
                trace.damage.append(Damage(DamageKind.SHARED_THREAD, Origin(namesakes[trace.id].file)))
        return traces


def _deeds(rollout: Rollout) -> set[str]:
    """Its calls and its spending."""
    return {
        dump([each.name, each.call_id, resolve(each.arguments) or None, each.usage])
        for each in rollout.conversation.operations
        if each.tool or each.usage
    }


def _trace(top: str, threads: dict[str, Rollout], children: dict[str | None, list[str]], placed: set[str]) -> Trace:
    members = [top]
    placed.add(top)
    starters: Starters = {}
    for own in members:
        parent = threads[own]
        calls = {child: call for call, child in parent.calls.spawns}
        reviews = (call for call, _ in parent.calls.spawns if call.type != "tool")
        for name in children.get(own, ()):
            if name not in placed:
                placed.add(name)
                members.append(name)
                header = threads[name].header
                path = dig(header, "source", "subagent", "thread_spawn", "agent_path") or header.get("agent_path")
                call = calls.get(name) or calls.get(text(path) or name)
                if call is None and dig(header, "source", "subagent") == "review":
                    call = next(reviews, None)
                if call is not None:
                    starters[threads[name].conversation] = parent.conversation, call
    root, *subagents = rollouts = [threads[own] for own in members]
    operations = family(root.conversation, [rollout.conversation for rollout in subagents], starters)
    if elsewhere := {rollout.file: rollout.cwd for rollout in subagents if rollout.cwd != root.cwd}:
        for place, operation in enumerate(operations):
            if operation.type == "tool" and operation.cwd is None and operation.origin.file in elsewhere:
                operations[place] = replace(operation, cwd=elsewhere[operation.origin.file])
    trace = Trace(
        top,
        operations,
        name="Codex",
        ordered=True,
        conversational=True,
        cwd=root.cwd,
        ending=root.conversation.ending,
        harness=" ".join(["Codex", *root.versions[:1]]),
        harness_known=all(version.startswith("0.") for rollout in rollouts for version in rollout.versions),
        damage=missing_subagents(operations) if root.calls.spawns else [],
    )
    if not (missed := [each for rollout in rollouts for each in rollout.responses.missed]):
        return trace
    usages = [*(each.usage for each in operations if each.usage), *(usage for _, usage in missed)]
    given, output, read = (sum(getattr(each, key) or 0 for each in usages) for key in ("input", "output", "cache_read"))
    return replace(reconciled(trace, [Stated(missed[0][0], Usage(given, output, None, read))]), totalled=False)
