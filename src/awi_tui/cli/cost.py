"""`awi-tui cost`."""

from typing import Annotated, Literal

from typer import Option

from awi_engine.analysis.cost.groups import Grouping
from awi_engine.core.errors import AwiError
from awi_engine.loading.survey import inputs_of
from awi_engine.results.as_json import json_text
from awi_engine.results.cost.build import CostJob, cost_value
from awi_engine.results.cost.forks import counted_once
from awi_engine.results.cost.text import cost_text, folded_text
from awi_tui.cli import FAILED, options
from awi_tui.cli.output import emit, wants_color


def command(
    paths: options.Paths = None,
    latest: options.Latest = False,
    by: Annotated[Grouping, Option("--by", case_sensitive=False, help="What to add up by.")] = "tool",
    as_json: options.Json = False,
    form: Annotated[
        Literal["text", "json", "folded"] | None,
        Option("--format", case_sensitive=False, help="folded is for flame graphs."),
    ] = None,
    output: options.Output = None,
    show_content: options.ShowContent = False,
    redaction: options.Redaction = None,
    config_file: options.ConfigFile = None,
    input_format: options.InputFormat = "auto",
    log_config: options.LogConfig = None,
    no_color: options.NoColor = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> int:
    """What each token and cent was spent on.

    A tool's result is paid for again by every later model call that carries it. This names the results, prompts and
    replies that cost most, and the cache misses. The names of files and commands need --show-content.

    \b
    Examples:
      awi-tui cost --latest --show-content
      awi-tui cost runs/ --by command --show-content
    """
    if as_json and form not in (None, "json"):
        raise AwiError(f"--json and --format {form} ask for different things.")
    paths, content = options.paths_from(paths, latest), (redaction or "strict") if show_content else None
    job = CostJob(options.analyzer_from(config_file), by, content, stacks=form == "folded")
    reading = options.reading_from(input_format, log_config)
    found = counted_once(
        inputs_of(paths, reading), job, lambda inputs, job: options.surveyed(inputs, job, reading, jobs, scheduler)
    )
    cost = cost_value(found, job)
    if form == "folded":
        emit(folded_text(cost, found.results), output)
    elif as_json or form == "json":
        emit(json_text(cost), output)
    else:
        emit(cost_text(cost, show_content=show_content, color=wants_color(no_color, output)), output)
    return 0 if cost.complete else FAILED
