"""`awi-tui note`."""

import re
from typing import Annotated

from typer import Argument, Option

from awi_engine.core.errors import AwiError
from awi_engine.core.model import Trace
from awi_engine.core.run_ids import run_id
from awi_engine.history.notes import add_note, notes_of, remove_note
from awi_engine.results.as_json import json_text
from awi_engine.results.history.build import notes_value
from awi_engine.results.history.text import notes_text
from awi_tui.cli import options
from awi_tui.cli.output import emit, wants_color

_ALIAS = re.compile(r"(?:op-?)?([0-9]{1,9})", re.IGNORECASE)


def command(
    run: Annotated[str | None, Argument(metavar="[RUN]", help="A run's id from `ls`, or its file.")] = None,
    latest: options.Latest = False,
    log_config: options.LogConfig = None,
    at: Annotated[str | None, Option("--at", metavar="op-N", help="The operation. Default: the whole run.")] = None,
    add: Annotated[str | None, Option("--add", metavar="TEXT", help="Write this note.")] = None,
    remove: Annotated[int | None, Option("--remove", metavar="N", help="Delete the note of this number.")] = None,
    as_json: options.Json = False,
    no_color: options.NoColor = False,
) -> int:
    """A run's notes. They are kept in your data folder, and stay on their operation as the run grows.

    \b
    Examples:
      awi-tui note 3fa9c01b2e --at op-14 --add "It goes wrong here."
      awi-tui note --latest
    """
    if add is not None and remove is not None:
        raise AwiError("--add and --remove ask for different things.")
    traces = options.surveyed(
        options.paths_from([run] if run else None, latest), _itself, options.reading_from("auto", log_config)
    ).results
    if len(traces) > 1:
        raise AwiError(f"That is {len(traces):,} runs. Name one by its id, which `awi-tui ls {run}` shows.")
    [trace] = traces
    operation = None if at is None else _operation(at, trace)
    if add is not None:
        add_note(trace, add, operation)
    elif remove is not None:
        notes = notes_of(trace)
        if not 0 < remove <= len(notes):
            raise AwiError(f"--remove {remove}: there is no such note. The run has {len(notes) or 'none'}.")
        remove_note(notes[remove - 1])
    found = notes_value(run_id(trace.id), notes_of(trace))
    if operation is not None and add is None and remove is None:
        found.notes = [note for note in found.notes if note.operation_id == f"op-{operation + 1}"]
    emit(json_text(found) if as_json else notes_text(found, color=wants_color(no_color, None)))
    return 0


def _itself(trace: Trace) -> Trace:
    return trace


def _operation(alias: str, trace: Trace) -> int:
    if not (found := _ALIAS.fullmatch(alias.strip())) or not 0 < int(found[1]) <= len(trace.operations):
        raise AwiError(f"--at {alias}: expected op-1 to op-{len(trace.operations)}.")
    return int(found[1]) - 1
