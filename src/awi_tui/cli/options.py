"""Arguments and flags that several commands share, and the work that follows from them."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from awi_engine.core.config import DEFAULTS, Config
from awi_engine.core.errors import AwiError
from awi_engine.core.profiles import DEFAULT, Profile
from awi_engine.core.run_ids import run_id_in
from awi_engine.formats import FORMATS
from awi_engine.loading.run import Options
from awi_engine.loading.workers import mapper_for
from awi_tui.cli.output import check_output, progress_line
from awi_tui.cli.surveying import surveyed as surveyed

if TYPE_CHECKING:
    from awi_engine.trace_analysis import Analyzer

Paths = Annotated[
    list[str] | None,
    Argument(metavar="[PATH]...", help="Trace files, folders, ids from `ls`, or - for standard input."),
]
Latest = Annotated[bool, Option("--latest", help="This project's newest session, of any coding agent.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Output = Annotated[
    str | None,
    Option("--output", metavar="FILE", callback=check_output, help="Write to this new file, with mode 0600."),
]
NoColor = Annotated[bool, Option("--no-color", help="No colour. NO_COLOR works too.")]
ConfigFile = Annotated[str | None, Option("--config", metavar="FILE", help="Thresholds and tool lists, in JSON.")]
InputFormat = Annotated[
    str,
    Option(
        "--input-format",
        metavar="NAME",
        show_default=False,
        callback=lambda name: name.lower(),
        autocompletion=lambda: ["auto", *FORMATS],
        help=f"auto (the default), {', '.join(FORMATS)}.",
    ),
]
LogConfig = Annotated[
    str | None, Option("--log-config", metavar="FILE", help="Also read application logs, as this JSON file says.")
]
FailOn = Annotated[
    Literal["low", "medium", "high", "none"],
    Option("--fail-on", case_sensitive=False, help="Exit 2 on a finding of this severity or above."),
]
ShowContent = Annotated[bool, Option("--show-content", help="Also show what was recorded, redacted.")]
Redaction = Annotated[
    Literal["strict", "secrets"] | None,
    Option(
        "--redaction",
        case_sensitive=False,
        help="secrets masks credentials; strict also prompts and results. Default: strict, but secrets in the app.",
    ),
]
Jobs = Annotated[int | None, Option("--jobs", min=1, metavar="N", help="Most processes to use. Default: one a core.")]
Scheduler = Annotated[str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")]


def latest_transcript() -> str:
    from awi_engine.formats.sessions import latest_session

    if not (latest := latest_session()):
        raise AwiError("No coding agent's session was found for this folder. Run it where the agent ran.")
    return latest.path


def with_runs(words: Iterable[str] | None) -> list[str]:
    """Paths, with each run's id replaced by its files."""
    paths = []
    for word in words or ():
        if os.path.lexists(word) or run_id_in(word) is None:
            paths.append(word)
            continue
        from awi_engine.history.catalog import paths_of

        with progress_line() as progress:
            paths += paths_of(word, mapper=mapper_for(), progress=progress)
    return paths


def paths_from(paths: list[str] | None, latest: bool) -> list[str]:
    if not paths and not latest:
        raise AwiError("Name a trace file or folder, or - for standard input, or pass --latest.")
    return [*with_runs(paths), *([latest_transcript()] if latest else ())]


def reading_from(input_format: str, log_config: str | None, profile: Profile = DEFAULT) -> Options:
    return Options.of(profile, input_format, log_config)


def config_from(path: str | None, profile: Profile = DEFAULT) -> Config:
    if path is None:
        return DEFAULTS
    from awi_engine.config_file import read_config

    return read_config(path, profile)


def analyzer_from(config_file: str | None, profile: Profile = DEFAULT) -> "Analyzer":
    from awi_engine.gating import analyzer_of

    return analyzer_of(config_file, profile)
