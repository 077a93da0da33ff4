"""`awi-tui schema`."""

from typing import Annotated

from typer import Argument, Option

from awi_engine.results.as_json import json_text
from awi_engine.schemas import SCHEMAS, schema
from awi_tui.cli import options
from awi_tui.cli.output import emit


def command(
    name: Annotated[str, Argument(metavar="NAME", autocompletion=lambda: list(SCHEMAS), help=f"{', '.join(SCHEMAS)}.")],
    output: options.Output = None,
    as_json: Annotated[bool, Option("--json", hidden=True)] = False,  # every command takes it
) -> int:
    """Print the JSON Schema of a file that we read or of a result that we print.

    \b
    Example:
      awi-tui schema config --output config.schema.json
    """
    emit(json_text(schema(name.lower())), output)
    return 0
