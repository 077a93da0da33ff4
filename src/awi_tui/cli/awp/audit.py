"""`awi-tui awp audit`, of manifests or of logs."""

import os
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, BadParameter, Option

from awi_engine.core.errors import AwiError
from awi_tui.cli.awp import options
from awi_tui.cli.output import complain, emit, wants_color

if TYPE_CHECKING:
    from awi_engine.sources.inputs import Input

VERIFIED, NOT_VERIFIED, UNREADABLE = 0, 1, 3


def audit(
    paths: Annotated[
        list[str] | None, Argument(metavar="[MANIFEST]...", help="Manifests; after --log, more logs.")
    ] = None,
    logs: Annotated[
        list[str] | None,
        Option("--log", metavar="FILE...", help="Events as JSON Lines or YAML, or - for standard input."),
    ] = None,
    record: Annotated[
        str | None, Option("--record", metavar="FILE", help="A reproducibility record that the log must match.")
    ] = None,
    payload: Annotated[
        Literal["metadata", "full"] | None,
        Option("--payload", case_sensitive=False, help="The manifest's audit.payload. metadata forbids content."),
    ] = None,
    integrity: Annotated[
        Literal["none", "hash-chain"] | None,
        Option("--integrity", case_sensitive=False, help="hash-chain fails a log that has no chain."),
    ] = None,
    profiles: options.Profiles = None,
    strict: options.Strict = False,
    form: options.Form = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    no_color: options.NoColor = False,
    no_unicode: options.NoUnicode = False,
    version: options.Version = False,
) -> int:
    """List a manifest's controls, or verify an audit log.

    A log is checked for envelopes, causal order, hash chain, content and record. Exits 0 if all holds, 1 if not, 2 on
    a usage error and 3 if a file cannot be read.

    \b
    Examples:
      awi-tui awp audit workflow.yaml
      awi-tui awp audit --log *.events.jsonl --payload metadata --integrity hash-chain --output json
    """
    chosen, output = options.profiles_from(profiles), options.form_from(form, as_json)
    if not logs:
        if not paths or record or payload or integrity:
            raise BadParameter(
                "name a manifest, or a log with --log. --record, --payload and --integrity are for logs."
            )
        return _of_manifests(paths, chosen, output, strict, quiet, no_color, no_unicode)

    from awi_engine.awp.audit.shapes import Diagnostic
    from awi_engine.awp.audit.text import audit_text, errors_text
    from awi_engine.awp.audit.verify import Audit, Expected, verify
    from awi_engine.results.as_json import json_text

    try:
        sources = dict.fromkeys(map(_file, [*logs, *(paths or ())]))
        found = verify(sources, None if record is None else _file(record), Expected(payload, integrity or "none"))
        found.strict = strict
        if output == "json":
            emit(json_text(found.value()))
        elif quiet:
            emit(errors_text(found))
        else:
            emit(audit_text(found, color=wants_color(no_color, None), unicode=options.wants_unicode(no_unicode)))
    except AwiError as error:
        complain(str(error))
        if output == "json":
            unreadable = Diagnostic(severity="error", code="audit.unreadable", message=str(error), path="")
            emit(json_text(Audit([], [unreadable]).value()))
        return UNREADABLE
    return VERIFIED if found.ok else NOT_VERIFIED


def _of_manifests(
    paths: list[str], profiles: list[str], form: str, strict: bool, quiet: bool, no_color: bool, no_unicode: bool
) -> int:
    from awi_engine.awp.files import Files
    from awi_engine.awp.manifest.validate import Validated, validate_file
    from awi_engine.awp.results.common import outcomes
    from awi_engine.awp.results.posture import posture

    files = Files()

    def linted(path: str) -> list[Validated]:
        return validate_file(files.read(path), profiles, lint=True)

    audited = partial(posture, strict=strict)
    made = [outcome for path in dict.fromkeys(paths) for outcome in outcomes(partial(linted, path), audited)]
    return options.show("audit", made, form, options.look_from(no_color, no_unicode, files), quiet=quiet)


def _file(path: str) -> "Input":
    from awi_engine.sources.inputs import find_inputs

    if os.path.isdir(path):
        raise AwiError(f"{path}: is a folder. Name the files in it.")
    return find_inputs([path])[0]
