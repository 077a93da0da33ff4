"""OpenCode's JSON: an export, the output of `opencode run --format json`, and the tree that it kept up to 1.1."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.profiles import Profile
from awi_engine.formats.agents.opencode.session import Session
from awi_engine.formats.agents.session_reader import SessionReader, beside, inside, is_safe_name
from awi_engine.formats.agents.transcript import Transcript
from awi_engine.formats.fields import dig, text
from awi_engine.sources.peek import document
from awi_engine.sources.records import Record


def _is_session(info: Any) -> bool:
    return (text(dig(info, "id")) or "").startswith("ses_")


class _Export(Session):
    def add(self, record: Record) -> None:
        if not ExportReader.recognises_line(record.value):
            self.warn(DamageKind.UNREADABLE_MESSAGE, record.origin)
        elif not self.is_repeat(record):
            self.describe(record.value["info"], record.origin)
            for message in record.value["messages"]:
                self.message(message, record.origin)


class ExportReader(SessionReader[_Export]):
    agent, transcript = "opencode", _Export

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        return _is_session(line.get("info")) and type(line.get("messages")) is list

    @staticmethod
    def opens_session(line: dict[str, Any]) -> str | None:
        return text(dig(line, "info", "id"))


class _Stream(Session):
    def add(self, record: Record) -> None:
        line, origin = record.value, record.origin
        time = self.time(line.get("timestamp"), origin)
        self.id = self.id or f"stream {text(line.get('sessionID'))} {time}"  # a session may be run on many times
        self.metadata = self.metadata or {"sessionId": line.get("sessionID")}
        if self.is_repeat(record):
            return
        if "part" in line:
            self.part(line["part"], origin, time)
            self.tick(time)
        elif line.get("type") == "error":
            said = dig(line, "error", "data", "message") or dig(line, "error", "message")
            self.give_up(origin, time, said, dig(line, "error", "name"))
        else:
            self.pass_over(line, origin)


class StreamReader(SessionReader[_Stream]):
    agent, transcript = "opencode", _Stream

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        return (text(line.get("sessionID")) or "").startswith("ses_") and ("part" in line or "error" in line)


class TreeReader(SessionReader[Session]):
    """A session's file leads to a file for each of its messages, and each of those to one for each of its parts."""

    agent = "opencode"

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._sessions: dict[str, Record] = {}  # by file
        self._members: dict[str | None, dict[str, Record]] = {}  # of each session and message, by their ids

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        return _is_session(line)

    @classmethod
    def sessions_in(cls, file: str) -> Iterator[tuple[str, int, int]]:
        from awi_engine.formats.agents.opencode.database import DatabaseReader  # which took over the tree's sessions

        databases = beside(file, *[os.pardir] * 3, "opencode.db")
        if not any(DatabaseReader.holds(database, Path(file).stem) for database in databases):
            yield from super().sessions_in(file)

    @staticmethod
    def is_subagent(file: str) -> bool:
        return bool(dig(document(file), "parentID"))

    @staticmethod
    def project_of(path: str) -> str | None:
        return text(dig(document(path), "directory"))

    def add_line(self, record: Record) -> None:
        value = record.value
        owner, own = text(value.get("messageID")) or text(value.get("sessionID")), text(value.get("id"))
        if owner and own:
            self._members.setdefault(owner, {})[own] = Record(value, record.origin)
        elif _is_session(value):
            self._sessions[record.origin.file] = record
        else:
            self.warn(DamageKind.UNREADABLE_MESSAGE, record.origin)

    def sidecars(self) -> Iterator[str]:
        for file, session in self._sessions.items():
            own = session.value["id"]
            if not os.path.isabs(file) or not is_safe_name(own):
                continue
            storage = Path(file).parent.parent.parent
            yield from inside(str(storage / "message" / own), ".json")
            for message in filter(is_safe_name, self._members.get(own, ())):
                yield from inside(str(storage / "part" / message), ".json")
                for part in self._members.get(message, {}).values():
                    if is_safe_name(child := text(dig(part.value, "state", "metadata", "sessionId"))):
                        yield from beside(file, f"{child}.json")

    def transcripts(self) -> Iterable[Transcript]:
        return [self._session(record) for record in self._sessions.values()]

    def _session(self, record: Record) -> Session:
        session = Session(self.warn_afresh)
        session.describe(record.value, record.origin)
        if session.id not in self._members:
            self.warn_afresh(DamageKind.EMPTY_RUN, record.origin)
        for message in self._in_order(session.id):
            parts = [part.value for part in self._in_order(message.value["id"])]
            session.message({"info": message.value, "parts": parts}, message.origin)
        return session

    def _in_order(self, owner: str | None) -> list[Record]:
        members = self._members.get(owner, {})
        return [members[own] for own in sorted(members)]
