"""`awi-tui events`."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from threading import Event as Stop
from typing import Annotated

from typer import Option

from awi_engine.core.damage import DamageKind
from awi_engine.core.errors import AwiError
from awi_engine.core.model import Trace
from awi_engine.loading.live import Live
from awi_engine.loading.run import Options
from awi_engine.loading.survey import Survey
from awi_engine.results.events.lines import json_line, text_line
from awi_engine.results.events.shapes import Event
from awi_engine.results.events.stream import EventStream
from awi_engine.results.layout import Page
from awi_engine.results.warnings import damage_warnings, folder_warnings
from awi_engine.sources.inputs import shown
from awi_tui.cli import options
from awi_tui.cli.output import complain, emit, wants_color

_LINES_AT_ONCE = 256


def command(
    paths: options.Paths = None,
    latest: options.Latest = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object a line.")] = False,
    follow: Annotated[bool, Option("--follow", "-f", help="Keep printing as the files grow, until Ctrl+C.")] = False,
    show_content: options.ShowContent = False,
    redaction: options.Redaction = None,
    output: options.Output = None,
    input_format: options.InputFormat = "auto",
    log_config: options.LogConfig = None,
    no_color: options.NoColor = False,
) -> int:
    """Print a run in order: one line when each operation starts, and one when it finishes.

    \b
    Examples:
      awi-tui events session.jsonl --follow
      awi-tui events trace.json --json | jq 'select(.type == "tool.failed")'
    """
    paths = options.paths_from(paths, latest)
    if follow and output:
        raise AwiError("--output writes a finished file, so it cannot go with --follow. Redirect the output instead.")
    reading = options.reading_from(input_format, log_config)
    stream = EventStream((redaction or "strict") if show_content else None, growing=follow)
    page = Page(color=wants_color(no_color, output))

    def writer(several: bool) -> Callable[[Event], str]:
        return json_line if as_json else partial(text_line, page=page, name_trace=several)

    if follow:
        for traces, several in _followed(paths, reading, stream):
            if not _print(map(writer(several), (event for trace in traces for event in stream.events(trace)))):
                break
        return 0
    found = options.surveyed(paths, _itself, reading)
    lines = map(writer(len(found.results) > 1), (event for trace in found.results for event in stream.events(trace)))
    if emit("".join(lines), output) if output else _print(lines):
        for warning in folder_warnings(found, shown) + damage_warnings((each.damage for each in found.results), shown):
            complain(warning)
    return 0


def _itself(trace: Trace) -> Trace:
    return trace


def _print(lines: Iterator[str]) -> bool:
    """False if whoever was reading has gone."""
    while some := "".join(islice(lines, _LINES_AT_ONCE)):
        if not emit(some):
            return False
    return True


def _followed(paths: list[str], reading: Options, stream: EventStream) -> Iterator[tuple[list[Trace], bool]]:
    """The traces that have changed, and whether there are several in all."""
    reading.formats()
    known: dict[str, Trace] = {}
    warned: set[str] = set()
    readings: dict[str, object] = {}
    live = Live(paths, _itself, reading)
    for found in live.watch(Stop()):
        changed = [trace for trace in found.results if known.get(trace.id) is not trace]
        known |= {trace.id: trace for trace in changed}
        now = live.readings()
        for trace in changed:
            if readings.get(trace.id) is not now[trace.id]:
                stream.start_over(trace)
        readings |= now
        yield changed, len(known) > 1
        for warning in _warnings_so_far(found, changed):
            if warning not in warned:
                warned.add(warning)
                complain(warning)


def _warnings_so_far(found: Survey[Trace], changed: list[Trace]) -> list[str]:
    # Spans are written as they end, so a missing parent is most likely still running.
    damage = [[each for each in trace.damage if each.kind is not DamageKind.ORPHAN] for trace in changed]
    waiting = [] if found.results else [*found.skipped.values(), "Waiting for a trace."]
    return [*found.failed.values(), *waiting, *damage_warnings(damage, shown)]
