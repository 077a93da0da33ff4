"""The filters that `ls`, `usage` and `grep` share, and the runs that they come to."""

from typing import Annotated

from msgspec import Struct
from typer import Argument, Option

from awi_engine.core.gc_control import gc_paused
from awi_engine.formats import AGENTS
from awi_engine.history.catalog import History, refreshed
from awi_engine.history.selection import Selection
from awi_engine.loading.survey import Mapper
from awi_tui.cli import options
from awi_tui.cli.output import progress_line

Paths = Annotated[
    list[str] | None,
    Argument(metavar="[PATH]...", help="Trace files, folders or runs' ids. By default, every agent's home folder."),
]
Flagged = Annotated[bool, Option("--flagged", help="Only runs with a finding.")]
Projects = Annotated[
    list[str] | None, Option("--project", metavar="FOLDER", help="Only runs in this folder, or in one of this name.")
]
Agents = Annotated[
    list[str] | None,
    Option("--agent", metavar="NAME", autocompletion=lambda: list(AGENTS), help=f"{', '.join(AGENTS)}."),
]
Since = Annotated[str | None, Option("--since", metavar="DATE", help="From 2026-03-02, yesterday, 7d or 12h on.")]
Until = Annotated[str | None, Option("--until", metavar="DATE", help="Up to and including this day.")]
Timezone = Annotated[
    str | None, Option("--timezone", metavar="ZONE", help="Where days begin, such as UTC. Default: this machine's.")
]
Where = Annotated[
    list[str] | None,
    Option("--where", metavar="KEY=VALUE", help="Only runs with this attribute, or with id= this recorded id."),
]


class Chosen(Struct):
    history: History
    selection: Selection
    filtered: bool
    groups: dict[str, str | None]  # each run's value of the attribute to group by


def chosen(
    paths: list[str] | None,
    selection: Selection,
    where: list[str] | None,
    config_file: str | None,
    mapper: Mapper,
    group_by: str | None = None,
    *,
    log_config: str | None,
    findings: bool = False,
) -> Chosen:
    """`findings`: whether the command shows them."""
    conditions = []
    if where:
        from awi_engine.analysis.attributes import parse_where

        conditions = list(map(parse_where, where))
    config, named = options.config_from(config_file), options.with_runs(paths)
    with progress_line() as progress, gc_paused(then_spare=True):
        reading, findings = options.reading_from("auto", log_config), findings or selection.flagged
        history = refreshed(named, config, mapper=mapper, progress=progress, options=reading, findings=findings)
    history.runs, groups = selection.among(history.runs), {}
    if conditions or group_by:
        from awi_engine.history.attributes import sifted

        found = sifted(history.runs, conditions, group_by, mapper)
        history.runs, groups, history.warnings = found.runs, found.values, found.warnings
    return Chosen(history, selection, bool(where) or selection != Selection(), groups)
