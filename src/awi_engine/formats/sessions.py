"""Finds the sessions that agents keep in their home folders."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path
from string import Template

from msgspec import Struct

from awi_engine.formats import AGENTS, FORMATS, reader_class
from awi_engine.formats.entry import Home

_FORMAT_OF = {agent.id: name for name in reversed(FORMATS) for agent in FORMATS[name].agents}


class Session(Struct, frozen=True):
    agent: str  # a key of `AGENTS`
    path: str
    modified: int  # nanoseconds since the epoch
    size: int  # bytes; 0 for a session in a database
    format: str | None = None  # a key of `FORMATS`, as its `Home` has it
    subagent: bool = False


def list_sessions(project: str | os.PathLike[str] | None = None) -> Iterator[Session]:
    """Every known agent's sessions, or those run in `project`, newest first.

    Subagents' files are left out: a session brings them. A file's project is looked up only when its turn comes.
    """
    ordered = sorted(
        (each for each in every_log() if not each.subagent), key=lambda session: (-session.modified, session.path)
    )
    if project is None:
        return iter(ordered)
    spellings = {_comparable(os.path.abspath(project)), _comparable(os.path.realpath(project))}
    return (session for session in ordered if (ran := project_of(session)) and _comparable(ran) in spellings)


def latest_session() -> Session | None:
    """The newest that ran in this folder or, failing that, in the nearest one above it in the same repository."""
    here = Path.cwd()
    folders = [here, *here.parents]
    top = next((place for place, folder in enumerate(folders) if os.path.exists(folder / ".git")), 0)
    return next((session for folder in folders[: top + 1] for session in list_sessions(folder)), None)


def every_log() -> list[Session]:
    """With the subagents' files that lie among the sessions, as no session may bring one. In no order."""
    return list({each.path: each for agent in AGENTS for each in _sessions_of(agent)}.values())


def project_of(session: Session) -> str | None:
    """The folder in which it was run, as far as its first records tell."""
    return reader_class(session.format or _FORMAT_OF[session.agent]).project_of(session.path)


def folder_of(home: Home) -> str | None:
    """None if it depends on a variable that is not set."""
    variables = {name: value for name in re.findall(r"\$(\w+)", home.folder) if (value := os.environ.get(name))}
    for choice in map(Template, home.folder.split("|")):
        if variables.keys() >= set(choice.get_identifiers()):
            return os.path.abspath(os.path.expanduser(choice.substitute(variables)))
    return None


def _sessions_of(agent: str) -> Iterator[Session]:
    for home in AGENTS[agent].homes:
        if (folder := folder_of(home)) is None:
            continue
        for file in glob.iglob(os.path.join(glob.escape(folder), *filter(None, home.files.split("/"))), recursive=True):
            reader = reader_class(home.format or _FORMAT_OF[agent])
            try:
                found = list(reader.sessions_in(file))
                subagent = bool(found) and reader.is_subagent(file)
            except OSError:  # it went away
                continue
            yield from (Session(agent, *entry, home.format, subagent) for entry in found)


def _comparable(path: str) -> str:
    """Windows spells one folder in several ways."""
    path = path.removeprefix("\\\\?\\")
    return (path.replace("\\", "/").lower() if re.match(r"[A-Za-z]:|\\\\", path) else path).rstrip("/")
