"""Every command: its file in this folder, and one line here. The file is imported only when the command runs."""

from enum import Enum, auto
from typing import NamedTuple


class Job(Enum):
    """`--help` lists commands under these, in this order."""

    ONE_RUN = "Look into a run"
    MANY_RUNS = "Look across runs"
    GATE = "Fail CI, or stop a call"
    CAPTURE = "Capture a run"
    SHARE = "Share a run"
    AWP = "Agentic Workflow Protocol"
    REFERENCE = "Reference"


class Entry(Enum):
    """What a command's file holds."""

    FUNCTION = auto()  # `command`, a Typer function that returns the exit code
    GROUP = auto()  # `app`, a Typer of subcommands
    LIGHT = auto()  # `main(args)`, which parses its own arguments, so that Typer is never imported


class Command(NamedTuple):
    name: str
    job: Job
    summary: str
    entry: Entry = Entry.FUNCTION
    usage_exit: int = 1  # Click would exit 2, which reads as a finding
    failure_exit: int = 1  # when it could not do its work
    passes_on: bool = False  # the words from its first argument on are another program's, flags included

    @property
    def module(self) -> str:
        return f"awi_tui.cli.{self.name}"


_COMMANDS = (
    Command("stats", Job.ONE_RUN, "Totals, cost, tools, models, git and test facts"),
    Command("cost", Job.ONE_RUN, "What each token and cent was spent on"),
    Command("changes", Job.ONE_RUN, "The files that a run changed, with their diffs"),
    Command("events", Job.ONE_RUN, "One line for each event of a run"),
    Command("diff", Job.ONE_RUN, "Where two runs part"),
    Command("ls", Job.MANY_RUNS, "Every agent's runs, newest first"),
    Command("usage", Job.MANY_RUNS, "Spend by day, project, agent or model"),
    Command("grep", Job.MANY_RUNS, "Find calls and messages in any run"),
    Command("note", Job.MANY_RUNS, "Write a note on a run, or list its notes"),
    Command("check", Job.GATE, "A verdict for each rule of a policy"),
    Command("recheck", Job.GATE, "Which recorded calls a policy would decide differently"),
    Command("guard", Job.GATE, "A coding agent's hook, which stops a call before it runs", Entry.LIGHT),
    Command("record", Job.CAPTURE, "Run a command, and report on the spans that it sends", passes_on=True),
    Command("listen", Job.CAPTURE, "Receive OTLP/HTTP and debug it live"),
    Command("export", Job.SHARE, "Write a redacted trace, page or evidence bundle"),
    Command("verify", Job.SHARE, "Check that a bundle is intact"),
    Command("mcp", Job.SHARE, "Serve traces, read-only, to a coding agent"),
    Command(
        "awp",
        Job.AWP,
        "Check, plan and run AWP workflows, and verify their logs",
        Entry.GROUP,
        usage_exit=2,
        failure_exit=3,
    ),
    Command("rules", Job.REFERENCE, "Explain the rules"),
    Command("schema", Job.REFERENCE, "Print a JSON Schema"),
)
COMMANDS = {command.name: command for command in _COMMANDS}
# What each program runs when its first word names none of the above.
PROGRAMS = {
    "awi-tui": Command("inspect", Job.ONE_RUN, "The app, or the report"),
    "awi": Command("awi", Job.ONE_RUN, "AWI 2.0's command line", Entry.GROUP),
}


def listing() -> str:
    """For `--help`. Click leaves a paragraph that starts with a backspace unwrapped."""
    paragraphs = ["Commands (each has --help; to open a file of such a name, write ./stats):"]
    for job in Job:
        if lines := [f"  {each.name:<9}{each.summary}" for each in _COMMANDS if each.job is job]:
            paragraphs.append("\n".join([f"\b\n{job.value}:", *lines]))
    return "\n\n".join(paragraphs)
