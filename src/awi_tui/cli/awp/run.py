"""`awi-tui awp run`."""

import os
from functools import partial
from typing import Annotated, Literal

from typer import BadParameter, Option

from awi_engine.awp.manifest.vocabulary import RUN_PROFILES
from awi_tui.cli.awp import options
from awi_tui.cli.output import complain, emit


def run(
    manifest: options.Manifest,
    bindings: options.BindingsFile = None,
    environment: options.Environment = None,
    inputs: options.Inputs = None,
    no_wait: Annotated[bool, Option("--no-wait", help="Exit 11 at the first approval, and do not ask.")] = False,
    audit_out: Annotated[
        str | None, Option("--audit-out", metavar="FILE", help="A new file for the log. Default: ./ID.events.jsonl.")
    ] = None,
    workspace: Annotated[
        str | None,
        Option("--workspace", metavar="FOLDER", help="What commands see as /workspace. Default: a scratch folder."),
    ] = None,
    profiles: Annotated[
        str | None,
        Option("--profiles", metavar="LIST", help=f"Refuse fields outside these, of {','.join(RUN_PROFILES)}."),
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Do not start if the manifest has a warning.")] = False,
    form: Annotated[
        Literal["text", "json", "jsonl"] | None,
        Option("--output", case_sensitive=False, help="jsonl prints the events, then the summary. Default: text."),
    ] = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    no_color: options.NoColor = False,
    no_unicode: options.NoUnicode = False,
    version: options.Version = False,
) -> int:
    """Run a workflow under its declared controls, and log what it did.

    Exits 0 if it succeeded, 10 if it failed, and 11 if it was cancelled or an approval was not given. It does not
    start, and exits 1, if it is invalid or a control cannot be enforced, or 3 if something that it needs is missing.

    \b
    Example:
      awi-tui awp run workflow.yaml --bindings bindings.yaml --input version=1.4.0 --audit-out run.events.jsonl
    """
    from awi_engine.awp.diagnostics import Refusal
    from awi_engine.awp.files import Files
    from awi_engine.awp.results.common import Outcome, Sheet, refused
    from awi_engine.awp.results.run import exit_code, summary, summary_line, write_summary
    from awi_engine.awp.run.approvals import Terminal
    from awi_engine.awp.run.execution import execute
    from awi_engine.awp.run.log import line_of
    from awi_engine.awp.run.preflight import prepare
    from awi_engine.awp.settings import settings
    from awi_tui.cli.awp.progress import Progress

    chosen, output = options.profiles_from(profiles, RUN_PROFILES), options.form_from(form, as_json)
    if audit_out == "-":
        raise BadParameter("the log is a file. --output jsonl prints its events.", param_hint="--audit-out")
    files, given = Files(), options.inputs_from(inputs)
    look = options.look_from(no_color, no_unicode, files)
    try:
        setting, *others = settings(manifest, files, chosen, environment, bindings)
        if others:
            raise BadParameter(f"{manifest} holds {len(others) + 1} workflows, and a run takes one.")
        launch = prepare(setting, given, workspace, strict=strict)
        terminal = Terminal(setting.bindings, wait=not no_wait)
        with Progress(setting.workflow, terminal, output, look, quiet=quiet) as progress:
            guarded = [name for name in files.by_name if os.path.isfile(name)]
            ended = execute(launch, terminal, audit_out, guarded, progress.show)
    except Refusal as refusal:
        if output != "jsonl":
            return options.show("run", [refused(refusal)], output, look, quiet=quiet)
        (sheet := Sheet(options.look_from(True, True, files))).diagnostics(refusal.diagnostics)
        complain(sheet.text().rstrip())
        return refusal.code
    code = exit_code(ended)
    if output == "jsonl":
        emit(line_of(summary_line(ended)))
    elif quiet and output == "text":
        if code:
            complain(
                f"Execution {ended.execution_id}: {ended.status}" + (f": {ended.message}" if ended.message else "")
            )
    else:
        if output == "text":
            emit("\n")
        options.show(
            "run", [Outcome(code, summary(ended), [], partial(write_summary, ended))], output, look, quiet=False
        )
    return code
