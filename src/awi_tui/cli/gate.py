"""The flags that the report and `check` share as gates, and what both say when they fail."""

from collections.abc import Sequence
from typing import Annotated

from typer import Option

from awi_engine.results.origins import Origins, ways_to_faults
from awi_tui.cli.output import complain

RulesFiles = Annotated[
    list[str] | None,
    Option("--rules", metavar="FILE.py", help="Run this Python file, and add the rules that it defines."),
]
BaselineFile = Annotated[str | None, Option("--baseline", metavar="FILE", help="The faults in this file do not fail.")]
UpdateBaseline = Annotated[bool, Option("--update-baseline", help="Write today's faults to the baseline.")]
ShowNames = Annotated[bool, Option("--show-names", help="Also name files, lines and tools.")]


def show_the_way(
    origins: Sequence[Origins], faults: dict[int, int | None], flags: dict[str, str | list[str] | None]
) -> None:
    """Standard error names the files, which the report does not. `flags` are those that the app needs too."""
    given = {flag: [value] if isinstance(value, str) else value or [] for flag, value in flags.items()}
    words = [word for flag, values in given.items() for value in values for word in (flag, value)]
    if faults:
        complain("\n".join(["To open each failing run:", *ways_to_faults(origins, faults, words)]))
