"""The tools that `--history` adds. Like the others, they are described by their signatures and docstrings."""

from collections.abc import Callable
from typing import Annotated, Any

from msgspec import Struct
from msgspec.structs import replace
from pydantic import Field

from awi_engine.core.errors import AwiError
from awi_engine.core.result import to_dict
from awi_engine.history.catalog import History
from awi_engine.history.search import Query, search
from awi_engine.history.selection import selection_from
from awi_engine.history.summary import RunSummary
from awi_engine.history.titles import title_of
from awi_engine.loading.run import Options
from awi_engine.loading.survey import Mapper, survey
from awi_engine.privacy.names import safe_name
from awi_engine.privacy.redact import MASK, Level
from awi_engine.results.history.build import grep_value, list_value
from awi_tui.mcp.replies import Page, page
from awi_tui.mcp.tools import NO_CONTENT, Limit, Offset, Tools

HISTORY_TOOLS = ("list_runs", "search_runs", "open_run")

Project = Annotated[str | None, Field(description="A folder, or a folder's name. `.` is where the server runs.")]
Agent = Annotated[str | None, Field(description="Such as claude-code or codex.")]
Day = Annotated[str | None, Field(description="Such as 2026-03-02, yesterday or 7d.")]
Text = Annotated[str | None, Field(max_length=200, description="Literal, in any letter case.")]
File = Annotated[str | None, Field(max_length=200, description="A path or a shell pattern.")]
Command = Annotated[str | None, Field(max_length=200, description="Such as git push --force.")]

_LISTED = (
    *("id", "agent", "startTime", "durationMs", "running", "ending", "complete", "toolCalls", "failedToolCalls"),
    *("estimatedCostUsd", "costIsLowerBound", "findings", "worstSeverity", "ruleIds"),
)


class Past(Struct, frozen=True):
    """The past runs that the user lets the server see."""

    history: Callable[[], History]  # up to date
    mapper: Mapper = map
    options: Options = Options()


class HistoryTools:
    def __init__(self, past: Past, tools: Tools, content: Level | None) -> None:
        self._past, self._tools, self._content = past, tools, content

    def list_runs(
        self,
        project: Project = None,
        agent: Agent = None,
        since: Day = None,
        until: Day = None,
        flagged: Annotated[bool, Field(description="Only runs with a finding.")] = False,
        offset: Offset = 0,
        limit: Limit = 20,
    ) -> Page:
        """Past runs, newest first, each with its project, cost and findings. To look into one, call open_run."""
        history = self._chosen(project, agent, since, until, flagged)

        def item(run: RunSummary) -> dict[str, Any]:
            value = to_dict(list_value(History([run])).runs[0])
            title = {"title": title_of(run)} if self._content == "secrets" else {}
            return {key: value[key] for key in _LISTED} | {"project": run.project and safe_name(run.project)} | title

        return page(history.runs, item, offset, limit, {"warnings": list_value(history, limit=0).warnings})

    def search_runs(
        self,
        text: Text = None,
        edited: File = None,
        read: File = None,
        ran: Command = None,
        project: Project = None,
        agent: Agent = None,
        since: Day = None,
        until: Day = None,
        offset: Offset = 0,
        limit: Limit = 20,
    ) -> Page:
        """Operations of past runs that hold a text, edited or read a file, or ran a command; the newest run's first."""
        if self._content is None:  # whether something matches is content too
            raise AwiError(NO_CONTENT)
        query = Query(text, edited, read, ran, ignore_case=True, show=self._content)
        if not text and not query.of_deeds:
            raise AwiError("Give a text, or one of edited, read and ran.")
        history = self._chosen(project, agent, since, until, flagged=False)
        found = grep_value(history, search(history.runs, query, self._past.mapper))
        matches = [match for match in found.matches if match.line != MASK]
        about = {"searched": found.searched, "warnings": found.warnings, "redaction": self._content}
        return page(matches, to_dict, offset, limit, about)

    def open_run(self, run_id: Annotated[str, Field(description="From list_runs or search_runs.")]) -> dict[str, Any]:
        """Reads a past run as it now is, and gives the trace_id by which the other tools know it."""
        run = next((run for run in self._past.history().runs if run.id == run_id.strip().lower()), None)
        if run is None:
            raise AwiError("There is no such run. list_runs has their ids.")
        return {"traceId": self._tools.take(survey(run.paths, lambda trace: trace, self._past.options))}

    def _chosen(
        self, project: str | None, agent: str | None, since: str | None, until: str | None, flagged: bool
    ) -> History:
        projects, agents = ([each] if each else None for each in (project, agent))
        selection = selection_from(flagged, projects, agents, since or None, until or None, None)
        history = self._past.history()
        return replace(history, runs=selection.among(history.runs))
