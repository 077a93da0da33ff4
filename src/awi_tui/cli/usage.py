"""`awi-tui usage`."""

from typing import Annotated, Literal

from typer import Option

from awi_engine.core.errors import AwiError
from awi_engine.history.dates import zone_named
from awi_engine.history.selection import selection_from
from awi_engine.history.spend import GROUPINGS, spend
from awi_engine.loading.workers import mapper_for
from awi_engine.results.history.build import usage_value
from awi_tui.cli import history_options as shared
from awi_tui.cli import options
from awi_tui.cli.spending import print_usage

_Grouping = Literal["day", "week", "month", "project", "agent", "model", "service", "user", "session", "environment"]


def command(
    paths: shared.Paths = None,
    by: Annotated[_Grouping, Option("--by", case_sensitive=False, help="What to add up by.")] = "day",
    flagged: shared.Flagged = False,
    projects: shared.Projects = None,
    agents: shared.Agents = None,
    since: shared.Since = None,
    until: shared.Until = None,
    where: shared.Where = None,
    timezone: shared.Timezone = None,
    as_json: options.Json = False,
    form: Annotated[
        Literal["text", "json", "csv"] | None, Option("--format", case_sensitive=False, help="Print it in this form.")
    ] = None,
    output: options.Output = None,
    config_file: options.ConfigFile = None,
    log_config: options.LogConfig = None,
    no_color: options.NoColor = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> int:
    """Tokens and estimated cost across runs.

    Spend falls on the day of each call. A response that a resumed or forked session repeats is counted once.

    \b
    Examples:
      awi-tui usage --since 7d
      awi-tui usage --by project --since 2026-03 --until 2026-03 --format csv
    """
    if as_json and form not in (None, "json"):
        raise AwiError(f"--json and --format {form} ask for different things.")
    zone, attribute = zone_named(timezone), None if by in GROUPINGS else by
    selection = selection_from(flagged, projects, agents, since, until, zone)
    found = shared.chosen(
        paths, selection, where, config_file, mapper_for(jobs, scheduler), attribute, log_config=log_config
    )
    usage = usage_value(
        found.history, spend(found.history.runs, found.groups if attribute else by, zone, selection), by
    )
    form = "json" if as_json else form or "text"
    return print_usage(usage, form, filtered=found.filtered, output=output, no_color=no_color)
