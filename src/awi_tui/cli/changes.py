"""`awi-tui changes`."""

from awi_engine.results.as_json import json_text
from awi_engine.results.changes.build import ChangesJob, changes_value
from awi_engine.results.changes.text import changes_text
from awi_tui.cli import FAILED, options
from awi_tui.cli.output import emit, wants_color


def command(
    paths: options.Paths = None,
    latest: options.Latest = False,
    as_json: options.Json = False,
    output: options.Output = None,
    show_content: options.ShowContent = False,
    redaction: options.Redaction = None,
    input_format: options.InputFormat = "auto",
    log_config: options.LogConfig = None,
    no_color: options.NoColor = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> int:
    """The files that a run changed, with the lines added and removed. Paths and diffs need --show-content.

    It goes by the run's own calls: edits, writes and patches that succeeded, and shell commands that name what they
    change. It never looks at the files themselves.

    \b
    Examples:
      awi-tui changes --latest --show-content
    """
    paths = options.paths_from(paths, latest)
    job = ChangesJob(content=(redaction or "strict") if show_content else None)
    changes = changes_value(
        options.surveyed(paths, job, options.reading_from(input_format, log_config), jobs, scheduler)
    )
    color = wants_color(no_color, output)
    emit(json_text(changes) if as_json else changes_text(changes, show_content=show_content, color=color), output)
    return 0 if changes.complete else FAILED
