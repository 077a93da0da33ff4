"""`awi-tui stats`."""

from awi_engine.gating import analyzer_of
from awi_engine.results.as_json import json_text
from awi_engine.results.stats.build import stats_value
from awi_engine.results.stats.text import stats_text
from awi_engine.results.stats.trace import StatsJob
from awi_tui.cli import FAILED, gate, options
from awi_tui.cli.output import emit, wants_color


def command(
    paths: options.Paths = None,
    latest: options.Latest = False,
    as_json: options.Json = False,
    output: options.Output = None,
    config_file: options.ConfigFile = None,
    rules_files: gate.RulesFiles = None,
    input_format: options.InputFormat = "auto",
    log_config: options.LogConfig = None,
    no_color: options.NoColor = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> int:
    """Totals, estimated cost, tools, models, git and test facts, and which file each trace-N came from.

    For a folder, also which rules and tools waste most and which runs are worst.

    \b
    Examples:
      awi-tui stats --latest
      awi-tui stats runs/ --json
    """
    paths = options.paths_from(paths, latest)
    job = StatsJob(analyzer_of(config_file, rules=rules_files or ()))
    stats = stats_value(options.surveyed(paths, job, options.reading_from(input_format, log_config), jobs, scheduler))
    emit(
        json_text(stats) if as_json else stats_text(stats, job.analyzer.rules, color=wants_color(no_color, output)),
        output,
    )
    return 0 if stats.complete else FAILED
