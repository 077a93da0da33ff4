"""`awi-tui export`."""

import os
import sys
from typing import Annotated, Literal, get_args

from typer import Option

from awi_engine.core.aliases import index_of
from awi_engine.core.errors import AwiError
from awi_engine.core.gc_control import gc_paused
from awi_engine.export.exporter import Exporter, only
from awi_engine.export.overview import STRICT_NOTICE, export_sentence
from awi_engine.export.shapes import Target
from awi_engine.gating import analyzer_of
from awi_engine.policy import load_policy
from awi_engine.results.as_json import json_text
from awi_tui import __version__
from awi_tui.cli import check, gate, options
from awi_tui.cli.output import STDOUT, complain, emit

_BY_SUFFIX: dict[str, Target] = {".html": "html", ".md": "markdown", ".zip": "bundle"}


def command(
    paths: options.Paths = None,
    *,
    target: Annotated[
        Target | None,
        Option("--to", case_sensitive=False, help="What to write. An --output in .html, .md or .zip implies it."),
    ] = None,
    latest: options.Latest = False,
    trace: Annotated[str | None, Option("--trace", metavar="trace-N", help="Only this one of several.")] = None,
    output: options.Output = None,
    redaction: Annotated[
        Literal["strict", "secrets"],
        Option("--redaction", case_sensitive=False, help="secrets keeps prompts, results and error texts."),
    ] = "strict",
    policy_file: Annotated[
        str | None, Option("--policy", metavar="FILE", help="Add this policy's verdicts to a page or bundle.")
    ] = None,
    role: check.Role = None,
    capture_manifest: check.CaptureManifest = None,
    config_file: options.ConfigFile = None,
    rules_files: gate.RulesFiles = None,
    input_format: options.InputFormat = "auto",
    log_config: options.LogConfig = None,
    as_json: Annotated[bool, Option("--json", help="With --output: print what was written and masked.")] = False,
) -> int:
    """Write a redacted copy of a run.

    awi and otlp are JSON for other tools, html is one page that needs no network, markdown is the conversation for a
    ticket, and bundle is a zip of the trace, report and page with their hashes. Credentials, e-mail addresses and
    the names of home folders are always masked. Tool arguments are not, so read an export before you send it.

    \b
    Examples:
      awi-tui export session.jsonl --to html --output run.html
      awi-tui export runs/ --trace trace-3 --to markdown --redaction secrets
      awi-tui export runs/ --to bundle --policy policy.yaml --output evidence.zip
    """
    paths, output = options.paths_from(paths, latest), None if output == STDOUT else output
    if (target := target or _BY_SUFFIX.get(os.path.splitext(output or "")[1].lower())) is None:
        raise AwiError(f"Say what to write: --to {'|'.join(get_args(Target))}.")
    if output is None and (as_json or (target == "bundle" and sys.stdout is not None and sys.stdout.isatty())):
        raise AwiError(f"{'--json' if as_json else 'A bundle'} needs --output FILE.")
    if policy_file is not None and target not in ("html", "bundle"):
        raise AwiError("Only a page or a bundle holds verdicts: use --policy with --to html or --to bundle.")
    if policy_file is None and (role or capture_manifest):
        raise AwiError("--role and --capture-manifest need --policy FILE.")
    analyzer = analyzer_of(config_file, rules=rules_files or ())
    policy = None if policy_file is None else load_policy(policy_file, role, capture_manifest, analyzer.rules)
    with gc_paused():
        found = options.surveyed(paths, lambda trace: trace, options.reading_from(input_format, log_config))
        found = found if trace is None else only(found, index_of(trace, "trace", len(found.results)))
        exporter = Exporter(found, redaction, generator=f"awi-tui {__version__}", analyzer=analyzer, policy=policy)
        data, summary = exporter.write(target)
    emit(data, output)
    if as_json:
        emit(json_text(summary))
    else:
        notice = [STRICT_NOTICE] if summary.masked.content and redaction == "strict" else []
        complain("\n".join([*summary.warnings, export_sentence(summary, output), *notice]))
    return 0
