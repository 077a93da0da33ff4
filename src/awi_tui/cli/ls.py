"""`awi-tui ls`."""

from typing import Annotated

from typer import Option

from awi_engine.history.dates import zone_named
from awi_engine.history.selection import selection_from
from awi_engine.loading.workers import mapper_for
from awi_engine.results.as_json import json_text
from awi_engine.results.history.build import list_value
from awi_engine.results.history.text import list_text
from awi_tui.cli import history_options as shared
from awi_tui.cli import options
from awi_tui.cli.output import emit, on_terminal, wants_color

_ON_A_TERMINAL = 30


def command(
    paths: shared.Paths = None,
    flagged: shared.Flagged = False,
    projects: shared.Projects = None,
    agents: shared.Agents = None,
    since: shared.Since = None,
    until: shared.Until = None,
    where: shared.Where = None,
    timezone: shared.Timezone = None,
    by: Annotated[
        str | None, Option("--by", metavar="KEY", help="Group by project, agent, service, user or any attribute.")
    ] = None,
    limit: Annotated[
        int | None,
        Option(
            "--limit", "-n", min=0, metavar="N", help="The newest N; 0 for all. Default: all, but 30 on a terminal."
        ),
    ] = None,
    as_json: options.Json = False,
    output: options.Output = None,
    show_content: options.ShowContent = False,
    redaction: options.Redaction = None,
    config_file: options.ConfigFile = None,
    log_config: options.LogConfig = None,
    no_color: options.NoColor = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> int:
    """Runs, newest first. Any command takes a run's id in place of a path.

    A run's title is its first prompt, so it needs --show-content --redaction secrets.

    \b
    Examples:
      awi-tui ls --project . --since 7d --show-content --redaction secrets
      awi-tui ls spans/ --where user.id=42 --by service
    """
    zone, indexed = zone_named(timezone), by in ("project", "agent")
    selection = selection_from(flagged, projects, agents, since, until, zone)
    found = shared.chosen(
        paths,
        selection,
        where,
        config_file,
        mapper_for(jobs, scheduler),
        None if indexed else by,
        log_config=log_config,
        findings=True,
    )
    groups = {run.id: getattr(run, by) for run in found.history.runs} if by and indexed else found.groups
    if limit is None and on_terminal() and not (as_json or output):
        limit = _ON_A_TERMINAL
    titles = (redaction or "strict") if show_content else None
    listed = list_value(found.history, titles=titles, groups=groups if by else None, limit=limit or None)
    color = wants_color(no_color, output)
    emit(json_text(listed) if as_json else list_text(listed, zone, filtered=found.filtered, color=color), output)
    return 0
