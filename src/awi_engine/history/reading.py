"""Opens runs again, for what the index does not hold."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Generic, TypeVar

from msgspec import Struct

from awi_engine.core.errors import AwiError
from awi_engine.core.gc_control import free_last_run, gc_paused
from awi_engine.core.model import Trace
from awi_engine.core.run_ids import run_id
from awi_engine.history.summary import RunSummary
from awi_engine.loading.run import Options, Run
from awi_engine.loading.survey import Group, Mapper
from awi_engine.sources.inputs import Input

T = TypeVar("T")


class Answer(Struct, Generic[T]):
    run: RunSummary
    value: T | None = None
    error: str | None = None  # why its files could not be read this time


def read_each(runs: Iterable[RunSummary], job: Callable[[Trace], T], mapper: Mapper = map) -> Iterator[Answer[T]]:
    """`job` done on each run. With the default mapper they come in order, and no sooner than they are asked for."""
    sharing: dict[tuple[str, ...], list[RunSummary]] = {}
    options = Options()
    for run in runs:
        options = Options(log_config=run.log_config)  # the same for all
        sharing.setdefault(run.sources, []).append(run)
    groups = [
        tuple(Input(path, runs=frozenset(run.id for run in members)) for path in sources)
        for sources, members in sharing.items()
    ]
    for group, values, error in mapper(partial(_work, job, options), groups):
        for run in sharing[tuple(source.path for source in group)]:
            yield Answer(run, values.get(run.id), error)


def _work(job: Callable[[Trace], T], options: Options, group: Group) -> tuple[Group, dict[str, T], str | None]:
    free_last_run()
    with gc_paused():
        try:
            run = Run(group, options)
            run.read()
            return group, {run_id(trace.id): job(trace) for trace in run.traces()}, None
        except AwiError as error:
            return group, {}, str(error)
