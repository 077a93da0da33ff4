"""`awi-tui record`."""

import os
from typing import Annotated

from typer import Argument, Option

from awi_engine.core.errors import AwiError
from awi_engine.gating import analyzer_of
from awi_engine.results.as_json import json_text
from awi_engine.results.report.build import ReportJob, report_value
from awi_engine.results.report.text import report_text
from awi_tui.cli import gate, options
from awi_tui.cli.listen import Save, exit_code, point_to
from awi_tui.cli.output import STDOUT, complain, emit, wants_color

_NOTHING = (
    "The command sent no spans. It needs OpenTelemetry instrumentation with an OTLP/HTTP exporter that reads "
    "OTEL_EXPORTER_OTLP_ENDPOINT, and must flush before it exits. Without OpenTelemetry, use awi_engine.capture "
    "or --log-config."
)


def command(
    words: Annotated[list[str], Argument(metavar="-- COMMAND...", help="The program to run, with its arguments.")],
    save: Save = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON. The command then prints to standard error.")] = False,
    output: options.Output = None,
    fail_on: options.FailOn = "high",
    config_file: options.ConfigFile = None,
    rules_files: gate.RulesFiles = None,
    baseline: gate.BaselineFile = None,
    show_content: options.ShowContent = False,
    redaction: options.Redaction = None,
    cost: Annotated[bool, Option("--cost", help="Add estimated prices to the report.")] = False,
    no_color: options.NoColor = False,
) -> int:
    """Run a command with OpenTelemetry pointed at a receiver of our own, and report on what it sent.

    Content capture is switched on, as is the telemetry of Claude Code, Codex and Gemini CLI. If the command fails,
    the exit code is its own. Otherwise it is 2 on a finding at or above --fail-on, 1 if nothing was received or a
    request was refused, and else 0.

    \b
    Examples:
      awi-tui record -- python agent.py
      awi-tui record --save run.jsonl -- claude -p "Fix the failing test"
    """
    from awi_tui.listen import child
    from awi_tui.listen.environment import command_line, environment
    from awi_tui.listen.headless import Commentary
    from awi_tui.listen.server import Receiver

    analyzer = analyzer_of(config_file, rules=rules_files or (), baseline=baseline)
    if save and output and os.path.realpath(save) == os.path.realpath(output):
        raise AwiError("--save and --output name the same file.")
    job = ReportJob(analyzer, cost, (redaction or "strict") if show_content else None)
    with Receiver("127.0.0.1", 0, save) as receiver:
        ended = child.run(
            command_line(words, receiver.endpoint),
            environment(os.environ, receiver.endpoint),
            spare_stdout=as_json and output in (None, STDOUT),
        )
    commentary = Commentary(job, as_json=as_json)
    if arrivals := receiver.inbox.take():
        for note in arrivals.notes:
            complain(note)
        for trace in arrivals.traces:
            commentary.examine(trace)
    report = commentary.report(receiver.inbox.losses())
    if as_json:
        emit(json_text(report_value(report)), output)
    elif report.diagnoses:
        emit(report_text(report, color=wants_color(no_color, output), on_disk=False), output)
    if not report.diagnoses:
        complain(_NOTHING)
    point_to(save)
    if ended:
        complain(f"The command exited with {ended}." if ended > 0 else f"The command was ended by signal {-ended}.")
    return (ended if ended >= 0 else 128 - ended) or exit_code(report, fail_on)
