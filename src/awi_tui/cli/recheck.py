"""`awi-tui recheck`."""

from typing import Annotated

from typer import Option

from awi_engine.results.check.recheck import Rechecking, build_recheck, recheck_text, recheck_value
from awi_engine.results.report.build import json_text
from awi_tui.cli import FAILED, FOUND, check, options
from awi_tui.cli.output import emit, wants_color


def command(
    paths: options.Paths = None,
    latest: options.Latest = False,
    policy_file: check.PolicyFile = None,
    strict: Annotated[bool, Option("--strict", help="Also exit 2 if a call is skipped or may be missing.")] = False,
    role: check.Role = None,
    capture_manifest: check.CaptureManifest = None,
    as_json: options.Json = False,
    output: options.Output = None,
    input_format: options.InputFormat = "auto",
    log_config: options.LogConfig = None,
    show_content: options.ShowContent = False,
    redaction: options.Redaction = None,
    no_color: options.NoColor = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> int:
    """Before tightening a policy, see which recorded calls it would have decided differently.

    A call's recorded decision is its policy event, or else whether it ran or was declined.
    Exits 2 on a difference, 1 if nothing was rechecked or a file could not be read, and otherwise 0.

    \b
    Example:
      awi-tui recheck runs/ --policy tighter.yaml --show-content
    """
    paths = options.paths_from(paths, latest)
    policy = check.policy_from(policy_file, role, capture_manifest)
    job = Rechecking(policy, (redaction or "strict") if show_content else None)
    found = options.surveyed(paths, job, options.reading_from(input_format, log_config), jobs, scheduler)
    rechecked, color = build_recheck(found, policy), wants_color(no_color, output)
    emit(json_text(recheck_value(rechecked)) if as_json else recheck_text(rechecked, color=color), output)
    counts = rechecked.counts()
    if counts.different:
        return FOUND
    if not (counts.rechecked and rechecked.all_read):
        return FAILED
    return FOUND if strict and not rechecked.complete else 0
