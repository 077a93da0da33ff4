"""Prints `usage`. It imports no Typer, which takes a quarter of the time when the index is current."""

from awi_engine.core.gc_control import gc_paused
from awi_engine.history.catalog import refreshed
from awi_engine.history.spend import spend
from awi_engine.loading.workers import mapper_for
from awi_engine.results.as_json import json_text
from awi_engine.results.history.build import usage_value
from awi_engine.results.history.shapes import UsageValue
from awi_tui.cli.output import complain, emit, fitted, on_terminal, progress_line, wants_color


def print_usage(
    usage: UsageValue, form: str, *, filtered: bool = False, output: str | None = None, no_color: bool = False
) -> int:
    if form == "json":
        emit(json_text(usage), output)
        return 0
    from awi_engine.results.history.text import usage_csv, usage_text

    if form == "csv":
        for warning in usage.warnings:
            complain(warning)
        emit(usage_csv(usage), output)
    else:
        bars = on_terminal() and output is None
        emit(usage_text(usage, filtered=filtered, bars=bars, color=wants_color(no_color, output)), output)
    return 0


def print_daily_usage(*, as_json: bool) -> int:
    """`awi-tui usage`, with no option but `--json`."""
    with progress_line() as progress, gc_paused(then_spare=True):
        history = refreshed(mapper=mapper_for(), progress=progress, findings=False)
        usage = usage_value(history, spend(history.runs), "day")
    with fitted(to_file=False):
        return print_usage(usage, "json" if as_json else "text")
