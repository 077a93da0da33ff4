"""Prints the report. It imports no Typer, which takes a third of a small trace's time."""

import os
from collections.abc import Sequence
from functools import partial

from awi_engine.core.gc_control import leave_unfreed
from awi_engine.core.model import Trace
from awi_engine.gating import save_baseline
from awi_engine.loading.run import Options
from awi_engine.results.origins import Faults, Flags, Origins, ways_to_faults
from awi_engine.results.render import Format, render
from awi_engine.results.report.build import ReportJob, TraceReport, build_report
from awi_tui.cli import FAILED, gate_code
from awi_tui.cli.output import complain, emit, wants_color
from awi_tui.cli.surveying import surveyed


def print_report(
    paths: list[str],
    job: ReportJob,
    reading: Options,
    form: Format,
    *,
    fail_on: str = "high",
    output: str | None = None,
    no_color: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    flags: Flags | None = None,
) -> int:
    """Returns the exit code. `flags` are those that the app needs to show the same."""
    alone = len(paths) == 1 and os.path.isfile(paths[0]) and not scheduler
    found = surveyed(paths, partial(_without_freeing, job) if alone else job, reading, jobs, scheduler)
    report = build_report(found, reading.profile, job.analyzer)
    save_baseline(report.accepted, found, [each.damage for each in report.diagnoses])
    emit(render(report, form, color=wants_color(no_color, output), fail_on=fail_on), output)
    if reading.profile.max_findings is None:
        # Whoever names one file knows where it is, and may paste all that is printed.
        show_the_way(report.origins, report.faults(fail_on), flags or {}, folders=job.names or not alone)
    elif not report.complete:
        return FAILED  # as AWI does, whatever was found
    return gate_code(report.reaches(fail_on), report.complete, fail_on)


def print_json_report(paths: list[str]) -> int:
    """`awi-tui PATH... --json`."""
    return print_report(paths, ReportJob(), Options(), "json")


def _without_freeing(job: ReportJob, trace: Trace) -> TraceReport:
    leave_unfreed(analysis := job.analyzer(trace))
    return job.of(analysis)


def show_the_way(origins: Sequence[Origins], faults: Faults, flags: Flags, *, folders: bool = True) -> None:
    """Standard error names the files, which the report does not."""
    if lines := ways_to_faults(origins, faults, flags, folders=folders):
        complain("\n".join(lines))
