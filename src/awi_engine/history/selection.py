"""Which runs are wanted, by what the index knows of them."""

import os
import re
from collections.abc import Iterable
from datetime import tzinfo
from fnmatch import fnmatchcase

from msgspec import Struct

from awi_engine.core.errors import AwiError
from awi_engine.formats import AGENTS
from awi_engine.history.dates import period
from awi_engine.history.summary import RunSummary


class Selection(Struct, frozen=True):
    flagged: bool = False
    projects: tuple[str, ...] = ()  # any of these: a folder, a folder's name, or a shell pattern for either
    agents: tuple[str, ...] = ()  # any of these keys of `AGENTS`
    since: int | None = None
    until: int | None = None  # the first moment that is left out

    def among(self, runs: Iterable[RunSummary]) -> list[RunSummary]:
        """A run is in the period if any part of it is."""
        runs = list(runs)
        projects = {run.project for run in runs}
        if self.projects:
            projects = {each for each in projects if each and any(is_in(each, wanted) for wanted in self.projects)}
        return [
            run
            for run in runs
            if run.project in projects
            and (run.findings or not self.flagged)
            and (run.agent in self.agents or not self.agents)
            and (self.since is None or (run.end or run.modified) >= self.since)
            and (self.until is None or run.time < self.until)
        ]

    def covers(self, time: int) -> bool:
        return (self.since is None or time >= self.since) and (self.until is None or time < self.until)


def selection_from(
    flagged: bool,
    projects: list[str] | None,
    agents: list[str] | None,
    since: str | None,
    until: str | None,
    zone: tzinfo | None,
) -> Selection:
    first = None if since is None else period(since, zone)[0]
    after = None if until is None else period(until, zone)[1]
    if first is not None and after is not None and after <= first:
        raise AwiError(f"--since {since} is later than --until {until}.")
    return Selection(flagged, tuple(projects or ()), tuple(map(agent_named, agents or ())), first, after)


def is_in(project: str, wanted: str) -> bool:
    """Whether a run's folder is, or lies in, the one that is named."""
    folder = _plain(project)
    if wanted.startswith((".", "~", "/")) or os.path.isabs(wanted):
        given = os.path.expanduser(wanted)
        tops = {_plain(os.path.abspath(given)), _plain(os.path.realpath(given))}
        return any(f"{folder}/".startswith(f"{top}/") or fnmatchcase(folder, top) for top in tops)
    name = _plain(wanted).lower()
    return f"/{name}/" in f"/{folder.lower()}/" or fnmatchcase(f"/{folder.lower()}", f"*/{name}")


def _plain(path: str) -> str:
    path = path.replace("\\", "/").rstrip("/")
    return path.lower() if path[1:2] == ":" else path


def agent_named(written: str) -> str:
    """By its id or name, or the start of just one's."""
    wanted = _letters(written)
    names = {key: (_letters(key), _letters(agent.name)) for key, agent in AGENTS.items()}
    exact = [key for key, spellings in names.items() if wanted in spellings]
    found = exact or [key for key, spellings in names.items() if any(each.startswith(wanted) for each in spellings)]
    if len(found) != 1:
        raise AwiError(f"--agent {written}: expected one of {', '.join(sorted(found or AGENTS))}.")
    return found[0]


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
