"""`awi-tui diff`."""

from typing import Annotated, Literal

from typer import Argument, Option

from awi_engine.core.aliases import parse_alias
from awi_engine.core.errors import AwiError
from awi_engine.core.gc_control import gc_paused
from awi_engine.core.model import Trace, trace_alias
from awi_engine.loading.run import Options
from awi_engine.results.as_json import json_text
from awi_engine.results.diff.build import diff_value
from awi_engine.results.diff.comparison import Comparison, compare
from awi_engine.results.diff.text import diff_text
from awi_engine.sources.inputs import shown
from awi_tui.cli import gate_code, options
from awi_tui.cli.output import color_allowed, complain, emit, on_terminal, wants_color

_CALLS = ("tool", "model")


def command(
    a: Annotated[str, Argument(metavar="A", help="The run before: a file, a folder, an id from `ls`, or -.")],
    b: Annotated[str, Argument(metavar="B", help="The run after.")],
    as_json: options.Json = False,
    form: Annotated[
        Literal["text", "json"] | None, Option("--format", case_sensitive=False, help="Print the result in this form.")
    ] = None,
    output: options.Output = None,
    fail_on: options.FailOn = "high",
    config_file: options.ConfigFile = None,
    input_format: options.InputFormat = "auto",
    log_config: options.LogConfig = None,
    trace_a: Annotated[str | None, Option("--trace-a", metavar="trace-N", help="Which, if A holds several.")] = None,
    trace_b: Annotated[str | None, Option("--trace-b", metavar="trace-N", help="Which, if B holds several.")] = None,
    show_content: options.ShowContent = False,
    redaction: options.Redaction = None,
    no_color: options.NoColor = False,
    private: Annotated[bool, Option("--private", help="App: aliases only, for sharing a screen.")] = False,
) -> int:
    """Where two runs part: their set-up and answer, calls, findings, time, tokens and cost.

    On a terminal this shows them side by side. With --json, --format or --output, or when piped, it prints the
    result, and exits 2 if B has a new finding at or above --fail-on, or else 1 if a record of either is lost.

    \b
    Examples:
      awi-tui diff before.json after.json
      awi-tui diff main.jsonl branch.jsonl --json --fail-on medium
    """
    if a == b == "-":
        raise AwiError("Only one of A and B can be standard input.")
    if as_json and form == "text":
        raise AwiError("--json and --format text ask for different things.")
    if private and show_content:
        raise AwiError("--private and --show-content ask for different things.")
    analyzer, reading = options.analyzer_from(config_file), options.reading_from(input_format, log_config)

    def load() -> Comparison:
        with gc_paused(then_spare=True):  # else the collector's next pass would walk both runs
            runs = _one(a, trace_a, "--trace-a", reading), _one(b, trace_b, "--trace-b", reading)
            return compare(*map(analyzer, runs))

    if on_terminal() and not (as_json or form or output):
        from awi_tui.launch import Launch, run_diff

        level, color = redaction or "secrets", color_allowed(no_color)
        request = Launch(show_content=show_content, redaction=level, private=private, color=color)
        piped = load() if any(path == "-" or path.startswith("/dev/") for path in (a, b)) else None
        return run_diff(lambda: piped or load(), request)

    comparison = load()
    result = diff_value(comparison, (redaction or "strict") if show_content else None)
    as_json = as_json or form == "json"
    emit(json_text(result) if as_json else diff_text(result, color=wants_color(no_color, output)), output)
    return gate_code(comparison.regresses(fail_on), result.complete, fail_on)


def _one(path: str, alias: str | None, flag: str, reading: Options) -> Trace:
    found = options.surveyed(options.with_runs([path]), _itself, reading)
    traces = {trace_alias(number): trace for number, trace in enumerate(found.results)}
    if found.failed:
        raise AwiError(f"{shown(path)}: a file in it could not be read, so the run may not be whole.")
    if alias is None and len(traces) > 1:
        # Frameworks often export a stray span or two beside the run.
        runs = [name for name, trace in traces.items() if any(each.type in _CALLS for each in trace.operations)]
        if len(runs) == 1:
            complain(f"{shown(path)}: took {runs[0]}, the only one of its {len(traces):,} traces with any call.")
            return traces[runs[0]]
        raise AwiError(
            f"{shown(path)}: holds {len(traces):,} traces. Choose one with {flag} trace-N; `awi-tui stats` lists them."
        )
    index = 0 if alias is None else parse_alias(alias, "trace", bare=True)
    if index is None or index >= len(traces):
        raise AwiError(f"{flag}: expected trace-1" + (f" to trace-{len(traces)}." if len(traces) > 1 else "."))
    return found.results[index]


def _itself(trace: Trace) -> Trace:
    return trace
