"""Does a command's job on every trace."""

from collections.abc import Callable, Sequence

from awi_engine.core.gc_control import gc_paused
from awi_engine.core.model import Trace
from awi_engine.loading.run import Options
from awi_engine.loading.survey import Survey, T, survey
from awi_engine.loading.workers import mapper_for
from awi_engine.sources.inputs import Input
from awi_tui.cli.output import complain, progress_line


def surveyed(
    paths: Sequence[str | Input],
    job: Callable[[Trace], T],
    options: Options,
    jobs: int | None = 1,
    scheduler: str | None = None,
) -> Survey[T]:
    """`job` done on every trace, with progress shown and a folder's bad files named on standard error."""
    with progress_line() as progress, gc_paused(then_spare=True):
        found = survey(paths, job, options, mapper=mapper_for(jobs, scheduler), progress=progress)
    for reason in found.failed.values():
        complain(reason)
    return found
