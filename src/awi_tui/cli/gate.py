"""The flags that the commands share as gates."""

from typing import Annotated

from typer import Option

RulesFiles = Annotated[
    list[str] | None,
    Option("--rules", metavar="FILE.py", help="Run this Python file, and add the rules that it defines."),
]
BaselineFile = Annotated[str | None, Option("--baseline", metavar="FILE", help="The faults in this file do not fail.")]
UpdateBaseline = Annotated[bool, Option("--update-baseline", help="Write today's faults to the baseline.")]
ShowNames = Annotated[bool, Option("--show-names", help="Also name files, lines and tools.")]
