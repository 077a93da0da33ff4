"""A session's subagents: which lines are theirs, where their files lie, and which call started each."""

import os
import re
from collections.abc import Iterator

from awi_engine.core.model import Operation, Origin, resolve
from awi_engine.core.patterns import lazy
from awi_engine.formats.agents.claude_code.entries import Entry, Outer
from awi_engine.formats.agents.claude_code.thread import Thread
from awi_engine.formats.conversation import Conversation
from awi_engine.formats.family import Starters, family
from awi_engine.formats.fields import dig, text
from awi_engine.sources.records import Record

_SAFE_NAME = lazy(r"[\w-]{1,128}", re.A)  # a recorded id must not lead out of the folder
_AGENT_FILE = lazy(r"agent-(.+?)\.(?:meta\.json|jsonl)")


class Subagents:
    def __init__(self, main: Thread) -> None:
        self._main = main
        self._threads: dict[str, Thread] = {}
        self._chains: dict[str, str] = {}  # line uuid -> subagent, in versions that give subagents no id
        self._calls: dict[str, str] = {}  # subagent -> the recorded id of its call, where its own records say
        self._types: dict[str, str] = {}

    def threads(self) -> list[Thread]:
        """The session's own, and then the subagents'."""
        return [self._main, *(self._threads[name] for name in sorted(self._threads))]

    def thread(self, entry: Entry, origin: Origin) -> Thread:
        """That of a line which is marked as a subagent's."""
        if name := entry.parent_call:
            self._calls[name] = name
        elif not (name := entry.agent):
            uuid = entry.uuid or "subagent"
            name = self._chains[uuid] = self._chains.get(entry.parent or "", uuid)
        return self._named(name, origin)

    def _named(self, name: str, origin: Origin) -> Thread:
        if (thread := self._threads.get(name)) is None:
            thread = self._threads[name] = Thread(self._main.warn, self._main.requests, self._main.cwd)
            thread.enclose(origin, None, "subagent", name)
        return thread

    def add_embedded(self, record: Record, outer: Outer) -> None:
        """A `progress` line, which may hold a subagent's."""
        if outer.data is None or not isinstance(entry := outer.data.message, Entry):
            return
        if not (name := outer.data.agent_id or outer.of_call) or entry.type not in ("assistant", "user"):
            return
        if outer.of_call:
            self._calls.setdefault(name, outer.of_call)
        thread = self._named(name, record.origin)
        entry.cwd = outer.cwd
        (thread.add_assistant if entry.type == "assistant" else thread.add_user)(record, entry)

    def describe(self, record: Record) -> None:
        """The content of a `.meta.json`."""
        if found := _AGENT_FILE.match(os.path.basename(record.origin.file)):
            if kind := text(record.value.get("agentType")):
                self._types[found[1]] = kind
            if call_id := text(record.value.get("toolUseId")):
                self._calls[found[1]] = call_id

    def files_of(self, file: str, sessions: list[str]) -> Iterator[str]:
        """Older versions keep them beside the session's file, newer ones in a folder of its name."""
        folder, name = os.path.split(file)
        paths = [os.path.join(folder, f"agent-{agent}.jsonl") for agent in filter(_SAFE_NAME.fullmatch, self._links())]
        for own in {name.partition(".jsonl")[0], *filter(_SAFE_NAME.fullmatch, sessions)}:
            if os.path.isdir(top := os.path.join(folder, own, "subagents")):
                import glob  # most sessions have none

                paths += glob.glob(os.path.join(glob.escape(top), "**", "agent-*.json*"), recursive=True)
        return filter(os.path.isfile, paths)

    @staticmethod
    def description_of(file: str) -> Iterator[str]:
        folder, name = os.path.split(file)
        return filter(os.path.isfile, [os.path.join(folder, f"{name.partition('.jsonl')[0]}.meta.json")])

    def operations(self) -> list[Operation]:
        """Of the whole run."""
        if not self._threads:
            return list(self._main.operations)
        threads = self.threads()
        starters = self._starters(threads)
        for name, thread in self._threads.items():
            asked = resolve(starters[thread][1].arguments) if thread in starters else None
            thread.operations[0].name = self._types.get(name) or text(dig(asked, "subagent_type")) or "subagent"
        return family(self._main, threads[1:], starters, _copied(threads))

    def _links(self) -> dict[str, str]:
        told = {name: call_id for thread in self.threads() for name, call_id in thread.started.items()}
        return told | self._calls

    def _starters(self, threads: list[Thread]) -> Starters:
        """Links by recorded id. One that is still running, or was interrupted, is known only by its prompt."""
        links = self._links()
        calls = {call_id: (thread, call) for thread in reversed(threads) for call_id, call in thread.calls.items()}
        taken = {links.get(name) for name in self._threads}
        by_prompt: dict[str | None, list[tuple[Thread, Operation]]] = {}
        for thread in reversed(threads):
            for call in reversed(thread.delegations):
                if call.call_id not in taken and (prompt := text(dig(resolve(call.arguments), "prompt"))):
                    by_prompt.setdefault(prompt, []).append((thread, call))
        starters: Starters = {}
        for name in sorted(self._threads, key=lambda name: (self._threads[name].operations[0].start or 0, name)):
            thread, starter = self._threads[name], calls.get(links.get(name, ""))
            if starter is None and by_prompt and (same := by_prompt.get(text(resolve(thread.task)))):
                starter = same.pop()
            if starter is not None and starter[0] is not thread:
                starters[thread] = starter
                starter[1].delegates = True
        return starters


def _copied(threads: list[Thread]) -> dict[Conversation, set[str]]:
    """A forked subagent's file starts with its parent's lines. They count for the first thread that has them."""
    copied: dict[Conversation, set[str]] = {}
    seen: set[str] = set()
    for thread in threads:
        keyed = {**thread.lines, **thread.responses}
        ids = copied[thread] = {operation.id for key, operation in keyed.items() if operation and key in seen}
        ids.update([call.id for key, call in thread.calls.items() if key in seen and call.issued_by in ids])
        seen.update(keyed, thread.calls)
    return copied
