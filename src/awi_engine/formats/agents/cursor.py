"""Cursor's agent transcripts. They hold what was said and asked for, and no results, tokens, model or times."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from awi_engine.core.model import Origin
from awi_engine.formats.agents.session_reader import SessionReader, inside
from awi_engine.formats.agents.transcript import Transcript, content_at
from awi_engine.formats.fields import content_id, dig, text
from awi_engine.sources.records import Record

_FOLDER = "agent-transcripts"


class _Session(Transcript):
    delegating = ("Task",)

    def add(self, record: Record) -> None:
        line, origin = record.value, record.origin
        if self.id is None:
            self._identify(line, origin)
        if line.get("role") == "assistant":
            response = self.reply(origin, None, None, None)
            self.blocks(record, None, response, "message", "content")
            self.conclude(response)
        elif line.get("role") == "user":
            self.prompt(origin, None, record.keep(_query))
        elif line.get("type") == "turn_ended":
            if line.get("status") == "error":
                self.stop(origin, None, "error", None, text(line.get("error")))
            elif line.get("status") == "aborted":
                self.interrupt(origin, None)
            elif self.ending is None:
                self.end("completed")
        else:
            self.pass_over(line, origin)

    def _identify(self, line: dict[str, Any], origin: Origin) -> None:
        """Only its path tells a session's id and project."""
        path = Path(origin.file)
        self.id = path.stem if _FOLDER in path.parts else content_id(line)
        self.cwd = CursorReader.project_of(origin.file)
        if CursorReader.is_subagent(origin.file):
            self.enclose(origin, None, "subagent", path.stem)


class CursorReader(SessionReader[_Session]):
    agent, transcript = "cursor", _Session

    @staticmethod
    def recognises_line(line: dict[str, Any]) -> bool:
        said = line.get("role") in ("user", "assistant") and type(dig(line, "message", "content")) is list
        return said and "content" not in line and "uuid" not in line

    @staticmethod
    def is_subagent(file: str) -> bool:
        return Path(file).parent.name == "subagents"

    @staticmethod
    def project_of(path: str) -> str | None:
        steps = Path(path).parts
        return _folder_named(steps[steps.index(_FOLDER) - 1]) if _FOLDER in steps else None

    def companions(self) -> Iterator[str]:
        for file in self.files:
            yield from _subagent_files(file)

    def transcripts(self) -> Iterable[Transcript]:
        for file, session in self.files.items():
            for path in _subagent_files(file):
                if path in self.files:
                    self.files[path].parent_id = session.id
        return super().transcripts()


def _subagent_files(file: str) -> list[str]:
    path = Path(file)
    own = path.is_absolute() and path.parent.name == path.stem
    return inside(str(path.parent / "subagents"), ".jsonl") if own else []


def _query(line: Any) -> Any:
    said = content_at(line, "message", "content")
    if type(said) is not str or "<user_query>" not in said:
        return said
    return said.partition("<user_query>")[2].rpartition("</user_query>")[0].strip() or said


def _folder_named(dashed: str) -> str | None:
    """The folder of this machine whose path is spelled so, with a dash for all but letters and digits."""
    drive = os.name == "nt" and re.match(r"[A-Za-z]-", dashed)
    waiting = [(f"{dashed[0]}:\\", dashed[2:]) if drive else (os.sep, dashed)]
    while waiting:
        folder, rest = waiting.pop()
        if not rest:
            return folder
        try:
            names = os.listdir(folder)
        except OSError:
            continue
        for name in sorted(names, reverse=True):
            spelled = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")
            if spelled and f"{rest}-".startswith(f"{spelled}-"):
                waiting.append((os.path.join(folder, name), rest[len(spelled) :].lstrip("-")))
    return None
