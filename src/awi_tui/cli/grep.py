"""`awi-tui grep`."""

import os
import re
from typing import Annotated

from typer import Argument, Option

from awi_engine.core.errors import AwiError
from awi_engine.core.run_ids import run_id_in
from awi_engine.history.dates import zone_named
from awi_engine.history.search import Query, search
from awi_engine.history.selection import selection_from
from awi_engine.loading.workers import mapper_for
from awi_engine.results.as_json import json_text
from awi_engine.results.history.build import grep_value
from awi_engine.results.history.text import grep_text
from awi_tui.cli import history_options as shared
from awi_tui.cli import options
from awi_tui.cli.output import complain, emit, wants_color

_LIKE_A_PATTERN = r"\.[*+]|\w\\?\|\w|\\[bdsw]|^\^|\[\w-\w"


def command(
    text: Annotated[
        str | None, Argument(metavar="[TEXT]", help="As it stands; in any letter case unless it has a capital.")
    ] = None,
    paths: shared.Paths = None,
    edited: Annotated[str | None, Option("--edited", metavar="FILE", help="Calls that changed such a file.")] = None,
    read: Annotated[str | None, Option("--read", metavar="FILE", help="Calls that read such a file.")] = None,
    ran: Annotated[str | None, Option("--ran", metavar="COMMAND", help="Calls that ran such a command.")] = None,
    ignore_case: Annotated[bool, Option("--ignore-case", "-i", help="In any letter case, capitals or not.")] = False,
    flagged: shared.Flagged = False,
    projects: shared.Projects = None,
    agents: shared.Agents = None,
    since: shared.Since = None,
    until: shared.Until = None,
    where: shared.Where = None,
    timezone: shared.Timezone = None,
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
    """Calls and messages across runs. Secrets are masked first, so none can be found.

    --edited, --read and --ran go by what a call did, not by what its text mentions. With one of them TEXT may be left
    out, and a first word that is a path or a run's id is taken as that.

    \b
    Examples:
      awi-tui grep "connection refused" --show-content --redaction secrets
      awi-tui grep --edited 'migrations/*.sql' --project .
      awi-tui grep --ran 'git push --force'
    """
    if text and any((edited, read, ran)) and (os.path.lexists(text) or run_id_in(text)):
        paths = [text, *(paths or ())]
        text = None
    query = Query(text, edited, read, ran, ignore_case, (redaction or "strict") if show_content else None)
    if not text and not query.of_deeds:
        raise AwiError("Say what to look for: a text, or --edited, --read or --ran.")
    zone, mapper = zone_named(timezone), mapper_for(jobs, scheduler)
    selection = selection_from(flagged, projects, agents, since, until, zone)
    history = shared.chosen(paths, selection, where, config_file, mapper, log_config=log_config).history
    found = grep_value(history, search(history.runs, query, mapper))
    color = wants_color(no_color, output)
    emit(json_text(found) if as_json else grep_text(found, zone, show_content=show_content, color=color), output)
    if text and not found.matches and re.search(_LIKE_A_PATTERN, text):
        complain("The text is taken as it stands, not as a regular expression.")
    return 0
