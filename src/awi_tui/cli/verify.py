"""`awi-tui verify`."""

import os
from typing import Annotated

from typer import Argument

from awi_engine.core.errors import AwiError
from awi_engine.core.wording import counted
from awi_engine.export.bundle import verify
from awi_engine.results.as_json import json_text
from awi_engine.results.layout import Page
from awi_engine.sources.inputs import find_inputs
from awi_tui.cli import FOUND, options
from awi_tui.cli.output import emit, wants_color


def command(
    path: Annotated[str, Argument(metavar="BUNDLE", help="A zip from `export --to bundle`, or - for standard input.")],
    as_json: options.Json = False,
    no_color: options.NoColor = False,
) -> int:
    """Check every file in a bundle against its manifest.

    Exits 0 if it is intact, 2 if a file is changed, missing or extra, and 1 if it is no bundle. A bundle is not
    signed: to know that it is the one that was sent, compare the manifest's hash with the sender's.

    \b
    Example:
      awi-tui verify evidence.zip
    """
    if os.path.isdir(path):
        raise AwiError(f"{path}: expected a bundle's zip file, but it is a folder.")
    result = verify(find_inputs([path])[0])
    if as_json:
        emit(json_text(result))
    else:
        page = Page(color=wants_color(no_color, None))
        faults = [file for file in result.files if file.status != "intact"]
        page.add(*(page.paint(f"{file.status:<9}", "bad") + file.path for file in faults))
        matching = f"Intact: {counted(len(result.files), 'file')} as the manifest lists them."
        page.add(page.paint("The bundle is not intact.", "bad") if faults else page.paint(matching, "good"))
        page.add(f"Manifest SHA-256: {result.manifest_sha256}")
        emit(page.text())
    return 0 if result.intact else FOUND
