"""`awi inspect`: a drop-in for AWI 2.0's command."""

from typing import Annotated, Literal

from typer import Argument, Option, Typer

from awi_tui.cli import inspect, options

app = Typer()


def root(version: inspect.Version = False) -> None:
    """AWI 2.0's command line, with AWI's results. `awi-tui` reads more and finds more.

    \b
    Example:
      awi inspect trace.json --format json
    """


@app.command("inspect")
def command(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Trace files, folders, or - for standard input.")],
    form: Annotated[Literal["human", "json"], Option("--format", help="The form of the report.")] = "human",
    input_format: Annotated[Literal["auto", "awi", "otel"], Option("--input-format", help="What to read.")] = "auto",
    config_file: options.ConfigFile = None,
    fail_on: options.FailOn = "high",
    output: options.Output = None,
    show_content: options.ShowContent = False,
    no_color: options.NoColor = False,
) -> int:
    """Report the findings in native or OTLP JSON files.

    \b
    Example:
      awi inspect traces/ --fail-on medium
    """
    return inspect.command(
        paths,
        form="json" if form == "json" else "text",
        output=output,
        fail_on=fail_on,
        config_file=config_file,
        profile_name="awi",
        input_format=input_format,
        show_content=show_content,
        no_color=no_color,
    )
