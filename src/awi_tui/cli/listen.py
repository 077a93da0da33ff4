"""`awi-tui listen`."""

from __future__ import annotations

import os
import shlex
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from awi_engine.core.errors import AwiError
from awi_engine.gating import analyzer_of
from awi_engine.results.report.build import Report, ReportJob
from awi_tui.cli import gate, gate_code, options
from awi_tui.cli.output import color_allowed, complain, emit, on_terminal, wants_color
from awi_tui.listen.headless import Commentary, stopped_by_signal
from awi_tui.listen.inbox import Arrivals

if TYPE_CHECKING:
    from awi_tui.launch import Launch
    from awi_tui.listen.server import Receiver

Save = Annotated[
    str | None,
    Option("--save", metavar="FILE", help="Append what arrives, UNREDACTED, as OTLP JSON Lines with mode 0600."),
]


def command(
    host: Annotated[
        str, Option("--host", metavar="ADDRESS", help="Any but a loopback address lets other machines send.")
    ] = "127.0.0.1",
    port: Annotated[int, Option("--port", min=0, max=65535, metavar="N", help="0 takes any free port.")] = 4318,
    save: Save = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object a line.")] = False,
    form: Annotated[
        Literal["text", "json"] | None, Option("--format", case_sensitive=False, help="Print, even on a terminal.")
    ] = None,
    fail_on: options.FailOn = "high",
    config_file: options.ConfigFile = None,
    rules_files: gate.RulesFiles = None,
    baseline: gate.BaselineFile = None,
    show_content: options.ShowContent = False,
    redaction: options.Redaction = None,
    cost: Annotated[bool, Option("--cost", help="Add estimated prices to what is printed.")] = False,
    no_color: options.NoColor = False,
    private: Annotated[bool, Option("--private", help="App: aliases only, for sharing a screen.")] = False,
    policy: Annotated[str | None, Option("--policy", metavar="FILE", help="App: list this policy's verdicts.")] = None,
) -> int:
    """Receive a running agent's OpenTelemetry spans, and debug it live.

    Takes OTLP/HTTP, as protobuf or JSON, up to 64 MiB a request. On a terminal this opens the debugger.
    With --json or --format, or when piped, it prints findings as they arise; on Ctrl+C or SIGTERM it then prints the
    report, and exits 2 on a finding at or above --fail-on, or 1 if nothing was received or a request was refused.

    \b
    Example:
      awi-tui listen --save run.jsonl
      OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318 python agent.py    # in another terminal
    """
    from awi_tui.listen.server import Receiver

    analyzer = analyzer_of(config_file, rules=rules_files or (), baseline=baseline)
    if as_json and form == "text":
        raise AwiError("--json and --format text ask for different things.")
    if private and show_content:
        raise AwiError("--private and --show-content ask for different things.")
    if on_terminal() and not (as_json or form):
        from awi_engine.policy import load_policy
        from awi_tui.launch import Launch

        request = Launch(
            analyzer=analyzer,
            policy=None if policy is None else load_policy(policy, rules=analyzer.rules),
            show_content=show_content,
            redaction=redaction or "secrets",
            private=private,
            follow=True,
            color=color_allowed(no_color),
        )
        code = _show(Receiver(host, port, save), request)
        point_to(save)
        return code
    if policy is not None:
        raise AwiError("--policy is for the app. Without it, use --save FILE and then `awi-tui check FILE --policy`.")

    job = ReportJob(analyzer, priced=cost, content=(redaction or "strict") if show_content else None)
    commentary = Commentary(job, as_json=as_json or form == "json")
    _comment(receiver := Receiver(host, port, save), commentary)
    if not (report := commentary.report(receiver.inbox.losses())).diagnoses:
        complain("No spans were received.")
    emit(commentary.closing(report, color=wants_color(no_color, None)))
    point_to(save)
    return exit_code(report, fail_on)


def exit_code(report: Report, fail_on: str) -> int:
    return gate_code(report.reaches(fail_on), report.complete, fail_on)


def point_to(saved: str | None) -> None:
    if saved is not None and os.path.isfile(saved) and os.path.getsize(saved):
        complain(f"The spans are saved, unredacted. To open them: awi-tui {shlex.quote(saved)}")


def _show(receiver: Receiver, request: Launch) -> int:
    from awi_tui.launch import run_app
    from awi_tui.listen.source import Received

    with receiver:
        return run_app(Received(receiver.inbox, receiver.endpoint, request.loader), request)


def _comment(receiver: Receiver, commentary: Commentary) -> None:
    def tell(arrivals: Arrivals) -> bool:
        for note in arrivals.notes:
            complain(note)
        for trace_id in arrivals.gone:
            commentary.forget(trace_id)
        return emit("".join(map(commentary.news, arrivals.traces)))

    with stopped_by_signal() as stop, receiver:
        complain(f"Listening. Run the agent with OTEL_EXPORTER_OTLP_ENDPOINT={receiver.endpoint} and end with Ctrl+C.")
        emit(commentary.opening(receiver.endpoint))
        for arrivals in receiver.inbox.watch(stop):
            if not tell(arrivals):
                break
    if last := receiver.inbox.take():
        tell(last)
