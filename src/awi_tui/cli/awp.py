"""`awi-tui awp audit`, with the output and exit codes of AWP's own command."""

import os
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option, Typer

from awi_engine.awp.audit.shapes import Diagnostic
from awi_engine.awp.audit.text import audit_text
from awi_engine.awp.audit.verify import Audit, Expected, Payload, verify
from awi_engine.core.errors import AwiError
from awi_engine.results.report.build import json_text
from awi_engine.sources.inputs import Input, find_inputs
from awi_tui.cli import options
from awi_tui.cli.output import color_allowed, complain, emit, on_terminal, wants_color

VERIFIED, NOT_VERIFIED, USAGE_EXIT, UNREADABLE = 0, 1, 2, 3

app = Typer(
    help="""Work with logs of the Agentic Workflow Protocol.

    \b
    Example:
      awi-tui awp audit --log run.events.jsonl
    """
)


@app.command("audit")
def command(
    logs: Annotated[
        list[str], Option("--log", metavar="FILE...", help="Events as JSON Lines or YAML, or - for standard input.")
    ],
    more_logs: Annotated[list[str] | None, Argument(metavar="[FILE]...", hidden=True)] = None,
    record: Annotated[
        str | None, Option("--record", metavar="FILE", help="A reproducibility record that the log must match.")
    ] = None,
    payload: Annotated[
        Payload | None,
        Option("--payload", case_sensitive=False, help="The manifest's audit.payload. metadata forbids content."),
    ] = None,
    integrity: Annotated[
        Literal["none", "hash-chain"],
        Option("--integrity", case_sensitive=False, help="hash-chain fails a log that has no chain."),
    ] = "none",
    form: Annotated[
        Literal["text", "json"] | None,
        Option("--output", case_sensitive=False, help="The form of the result. Default: text."),
    ] = None,
    as_json: options.Json = False,
    no_color: options.NoColor = False,
    no_unicode: Annotated[bool, Option("--no-unicode", help="Mark checks with [ok] and [x].")] = False,
) -> int:
    """Verify an AWP v1alpha1 audit log: envelopes, causal order, hash chain, content and record.

    Exits 0 if it is verified, 1 if it failed, 2 on a usage error and 3 if a file cannot be read.

    \b
    Examples:
      awi-tui awp audit --log run.events.jsonl
      awi-tui awp audit --log *.events.jsonl --payload metadata --integrity hash-chain --output json
    """
    if as_json and form == "text":
        raise BadParameter("--json and --output text ask for different things.")
    as_json = as_json or form == "json"
    try:
        sources = dict.fromkeys(map(_file, [*logs, *(more_logs or ())]))
        audit = verify(sources, None if record is None else _file(record), Expected(payload, integrity))
        if as_json:
            emit(json_text(audit.value()))
        else:
            unicode = not no_unicode and on_terminal() and color_allowed(False)
            emit(audit_text(audit, color=wants_color(no_color, None), unicode=unicode))
    except AwiError as error:
        complain(str(error))
        if as_json:
            unreadable = Diagnostic(severity="error", code="audit.unreadable", message=str(error), path="")
            emit(json_text(Audit([], [unreadable]).value()))
        return UNREADABLE
    return VERIFIED if audit.ok else NOT_VERIFIED


def _file(path: str) -> Input:
    if os.path.isdir(path):
        raise AwiError(f"{path}: is a folder. Name the files in it.")
    return find_inputs([path])[0]
