"""`awi-tui recheck`."""

import re
from typing import TYPE_CHECKING, Annotated

from typer import Option

from awi_engine.core.errors import AwiError
from awi_engine.policy import DEFAULT_POLICY
from awi_engine.results.as_json import json_text
from awi_engine.results.check.recheck import Rechecking, build_recheck, recheck_text, recheck_value
from awi_engine.sources.inputs import Input
from awi_engine.sources.streams import opened
from awi_tui.cli import FAILED, FOUND, check, options
from awi_tui.cli.output import emit, wants_color

if TYPE_CHECKING:
    from awi_engine.awp.recheck import WorkflowRechecking

_AWP = re.compile(rb"""apiVersion["']?\s*:\s*["']?awp\.""")


def _is_awp_manifest(path: str) -> bool:
    with opened(Input(path)) as (stream, _):
        return bool(_AWP.search(stream.read(4 * 2**20)))


def command(
    paths: options.Paths = None,
    latest: options.Latest = False,
    policy_file: Annotated[
        str | None,
        Option("--policy", metavar="FILE", help=f"A policy, or an AWP workflow's manifest. Default: {DEFAULT_POLICY}."),
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Also exit 2 if a call is skipped or may be missing.")] = False,
    role: check.Role = None,
    capture_manifest: check.CaptureManifest = None,
    environment: Annotated[
        str | None, Option("--environment", metavar="NAME", help="For a manifest. Default: the one that is recorded.")
    ] = None,
    bindings: Annotated[
        str | None, Option("--bindings", metavar="FILE", help="For a manifest: regions, read-only tools and targets.")
    ] = None,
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
    content = (redaction or "strict") if show_content else None
    job: Rechecking | WorkflowRechecking
    if policy_file is not None and _is_awp_manifest(policy_file):
        from awi_engine.awp.recheck import rechecking

        if role or capture_manifest:
            raise AwiError("--role and --capture-manifest are for a policy, and this is an AWP manifest.")
        job = rechecking(policy_file, environment, bindings, content)
    elif environment or bindings:
        raise AwiError("--environment and --bindings need an AWP manifest as --policy.")
    else:
        job = Rechecking(check.policy_from(policy_file, role, capture_manifest), content)
    found = options.surveyed(paths, job, options.reading_from(input_format, log_config), jobs, scheduler)
    rechecked, color = build_recheck(found, job.policy), wants_color(no_color, output)
    emit(json_text(recheck_value(rechecked)) if as_json else recheck_text(rechecked, color=color), output)
    counts = rechecked.counts()
    if counts.different:
        return FOUND
    if not (counts.rechecked and rechecked.all_read):
        return FAILED
    return FOUND if strict and not rechecked.complete else 0
