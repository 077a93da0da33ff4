"""Finds the transcripts that Claude Code and Codex keep for a project."""

import os
import re
from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import Struct

from awi_engine.sources.peek import peek

_LONGEST_FOLDER_NAME = 200  # Claude Code cuts a longer one here and adds a hash
_OPENING_LINES = 50


class Recent(Struct, frozen=True):
    path: Path
    harness: str  # "Claude Code" or "Codex"
    modified: int  # nanoseconds since the epoch
    size: int  # bytes


def recent_transcripts(project: Path, limit: int = 10) -> list[Recent]:
    """The sessions that were run in `project`, newest first. Subagents' files are left out: a session brings them."""
    spellings = {os.path.abspath(project), os.path.realpath(project)}
    found = merge(_claude_code(spellings), _codex(spellings), key=lambda recent: -recent.modified)
    return list(islice(found, limit))


def _claude_code(project: set[str]) -> Iterator[Recent]:
    projects = _home("CLAUDE_CONFIG_DIR", ".claude") / "projects"
    names = {re.sub(r"[^A-Za-z0-9]", "-", spelling) for spelling in project}
    patterns = {name if len(name) <= _LONGEST_FOLDER_NAME else f"{name[:_LONGEST_FOLDER_NAME]}*" for name in names}
    files = {file for pattern in patterns for file in projects.glob(f"{pattern}/*.jsonl")}
    for recent in _newest_first((file for file in files if not file.name.startswith("agent-")), "Claude Code"):
        lines = (line for line in peek(str(recent.path), _OPENING_LINES) if type(line) is dict and "uuid" in line)
        # The folder's name is ambiguous (`a/b`, `a-b`), and some files hold only a summary.
        if (first := next(lines, None)) and not first.get("isSidechain") and _within(first.get("cwd"), project):
            yield recent


def _codex(project: set[str]) -> Iterator[Recent]:
    wanted = set(map(_comparable, project))
    for recent in _newest_first((_home("CODEX_HOME", ".codex") / "sessions").rglob("rollout-*.jsonl*"), "Codex"):
        line = next(peek(str(recent.path)), None)
        if type(line) is dict and type(header := line.get("payload")) is dict:
            source, cwd = header.get("source"), header.get("cwd")
            subagent = header.get("parent_thread_id") or (type(source) is dict and "subagent" in source)
            if not subagent and type(cwd) is str and _comparable(cwd) in wanted:
                yield recent


def _home(variable: str, default: str) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable) or f"~/{default}"))


def _newest_first(files: Iterable[Path], harness: str) -> list[Recent]:
    found = []
    for file in files:
        try:
            status = file.stat()
        except OSError:
            continue
        found.append(Recent(file, harness, status.st_mtime_ns, status.st_size))
    return sorted(found, key=lambda recent: (-recent.modified, recent.path))


def _within(cwd: Any, project: set[str]) -> bool:
    return type(cwd) is not str or any(f"{_comparable(cwd)}/".startswith(f"{_comparable(top)}/") for top in project)


def _comparable(path: str) -> str:
    """Windows spells one folder in several ways."""
    path = path.removeprefix("\\\\?\\")
    return (path.replace("\\", "/").lower() if re.match(r"[A-Za-z]:|\\\\", path) else path).rstrip("/")
