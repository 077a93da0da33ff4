"""`awi-tui PATH...`: the app, or the same report without it."""

import os
from typing import Annotated, Literal

from typer import Argument, Context, Exit, Option

from awi_engine.core.errors import AwiError
from awi_engine.core.profiles import PROFILES
from awi_engine.gating import analyzer_of
from awi_engine.results.origins import flags_of
from awi_engine.results.render import Format
from awi_engine.results.report.build import ReportJob
from awi_engine.sources.inputs import STDIN
from awi_tui import __version__
from awi_tui.cli import gate, options
from awi_tui.cli.commands import COMMANDS
from awi_tui.cli.output import color_allowed, emit, on_terminal
from awi_tui.cli.reporting import print_report

_HOW_TO_START = """\
Name a trace file or folder, or pipe one to `awi-tui -`.
  awi-tui --demo      opens an example
  awi-tui ls          lists every coding agent's sessions
  awi-tui --latest    opens this project's newest one
  awi-tui listen      receives a running agent's OpenTelemetry spans"""
# What other programs call these.
_MEANT = {
    "help": "--help",
    "version": "--version",
    "demo": "--demo",
    "latest": "--latest",
    "list": "ls",
    "sessions": "ls",
    "history": "ls",
    "search": "grep",
    "compare": "diff",
    "share": "export",
}


def _version(context: Context, asked: bool) -> None:
    if asked and not context.resilient_parsing:
        emit(f"awi-tui {__version__}\n")
        raise Exit


def _commands(incomplete: str) -> list[str]:
    """The shell offers files only if we offer nothing, so a file's name goes before a command's."""
    if not incomplete or any(name.startswith(incomplete) for name in os.listdir()):
        return []
    return [name for name in COMMANDS if name.startswith(incomplete)]


Version = Annotated[bool, Option("--version", is_eager=True, callback=_version, help="Print the version.")]


def command(
    paths: Annotated[
        list[str] | None,
        Argument(metavar="[PATH]...", autocompletion=_commands, help="Trace files, folders, or - for standard input."),
    ] = None,
    as_json: options.Json = False,
    form: Annotated[
        Format | None, Option("--format", case_sensitive=False, help="Print the report in this form.")
    ] = None,
    output: options.Output = None,
    fail_on: options.FailOn = "high",
    config_file: options.ConfigFile = None,
    rules_files: gate.RulesFiles = None,
    baseline: gate.BaselineFile = None,
    update_baseline: gate.UpdateBaseline = False,
    profile_name: Annotated[
        Literal["default", "awi"],
        Option("--profile", case_sensitive=False, help="awi gives exactly AWI 2.0's results."),
    ] = "default",
    input_format: options.InputFormat = "auto",
    log_config: options.LogConfig = None,
    show_names: gate.ShowNames = False,
    show_content: options.ShowContent = False,
    redaction: options.Redaction = None,
    cost: Annotated[bool, Option("--cost", help="Add estimated prices to the report.")] = False,
    no_color: options.NoColor = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    latest: options.Latest = False,
    demo: Annotated[bool, Option("--demo", help="A made-up run with a fault, and a cost worth explaining.")] = False,
    at: Annotated[str | None, Option("--at", metavar="[trace-N:]op-N", help="App: start on this operation.")] = None,
    follow: Annotated[bool, Option("--follow", help="App: keep reading as the files grow.")] = False,
    private: Annotated[bool, Option("--private", help="App: aliases only, for sharing a screen.")] = False,
    policy: Annotated[str | None, Option("--policy", metavar="FILE", help="App: list this policy's verdicts.")] = None,
    version: Version = False,
) -> int:
    """Find the loops, retries and waste in an AI agent's trace.

    On a terminal this opens the debugger. With --json, --format or --output, or when piped, it prints the report,
    and exits 2 on a finding at or above --fail-on, 1 if it could not do the job, and otherwise 0.

    \b
    Examples:
      awi-tui trace.json
      awi-tui runs/ --json --fail-on medium
    """
    if paths and profile_name == "default":
        _refuse_misplaced_command(paths[0])
    profile = PROFILES[profile_name]
    reading = options.reading_from(input_format, log_config, profile)
    reading.formats()
    analyzer = analyzer_of(config_file, profile, rules_files or (), baseline, "gate" if update_baseline else None)
    paths = [
        *options.with_runs(paths),
        *([options.latest_transcript()] if latest else ()),
        *([_demo()] if demo else ()),
    ]
    if as_json and form not in (None, "json"):
        raise AwiError(f"--json and --format {form} ask for different things.")
    if private and (show_content or show_names):
        raise AwiError(f"--private and --show-{'content' if show_content else 'names'} ask for different things.")

    if on_terminal() and not (as_json or form or output or scheduler or update_baseline):
        from awi_tui.launch import Launch, launch

        rules = None
        if policy is not None:
            from awi_engine.policy import load_policy

            rules = load_policy(policy, rules=analyzer.rules)
        level = redaction or "secrets"
        return launch(
            Launch(
                paths=paths,
                options=reading,
                analyzer=analyzer,
                policy=rules,
                show_content=show_content,
                redaction=level,
                private=private,
                follow=follow,
                at=at,
                color=color_allowed(no_color),
                jobs=jobs,
            )
        )

    if not paths:
        raise AwiError(_HOW_TO_START)
    if policy or follow:
        instead = "check PATH --policy FILE" if policy else "events PATH --follow"
        raise AwiError(f"{'--policy' if policy else '--follow'} is for the app. Without it, use `awi-tui {instead}`.")
    job = ReportJob(analyzer, cost, (redaction or "strict") if show_content else None, show_names, form == "sarif")
    return print_report(
        paths,
        job,
        reading,
        "json" if as_json else form or "text",
        fail_on=fail_on,
        output=output,
        no_color=no_color,
        jobs=jobs,
        scheduler=scheduler,
        flags=flags_of(config=config_file, rules=rules_files, baseline=baseline, log_config=log_config),
    )


def _demo() -> str:
    return os.path.join(os.path.dirname(os.path.dirname(__file__)), "demo.jsonl")


def _refuse_misplaced_command(word: str) -> None:
    """A first path that does not exist and is much like a command's name was most likely meant as one."""
    if word == STDIN or os.path.lexists(word):
        return
    from difflib import get_close_matches

    meant = [_MEANT[word]] if word in _MEANT else get_close_matches(word.lower(), COMMANDS, 1, 0.75)
    if meant and word.isalpha():
        misplaced = " A command comes first." * (word in COMMANDS)
        raise AwiError(f"{word}: no such file or folder. Did you mean `awi-tui {meant[0]}`?{misplaced}")
